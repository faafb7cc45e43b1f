"""What outlives a turn: circuits, cached results and users' rates. Each runs on the real clock, and is bounded."""

import copy
import json
import random
import time
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

FAILURES_TO_OPEN = 5
OPEN_SECONDS = 60
MAX_CACHED_CHARACTERS = 20_000_000
MAX_CACHED_RESULTS = 10_000
MAX_USERS = 100_000
FIRST_BACKOFF, MAX_BACKOFF = 0.1, 2.0


def backoff(tries: int) -> float:
    """The seconds to wait before a retry. With jitter, callers who failed together don't come back together."""
    return float(min(FIRST_BACKOFF * 2**tries, MAX_BACKOFF) * random.uniform(0.5, 1))


@dataclass
class Circuit:
    """Refuses calls for a while after several outages in a row, to spare the backend and its callers the wait."""

    failures: int = 0
    closed_from: float = 0

    def admits(self) -> bool:
        if self.failures < FAILURES_TO_OPEN:
            return True
        if time.monotonic() < self.closed_from:
            return False
        self.closed_from = time.monotonic() + OPEN_SECONDS  # this call probes, and the others keep waiting
        return True

    def record(self, is_outage: bool) -> None:
        self.failures = self.failures + 1 if is_outage else 0
        self.closed_from = time.monotonic() + OPEN_SECONDS


class _Cached(NamedTuple):
    output: dict[str, Any]
    characters: int
    expires: float


CacheKey = tuple[str | None, str, str]
"""The user's id, the skill's digest, and all else that its tools can see."""


class ResultCache:
    """The outputs of skills that set `cache`. When it is full, the least recently used goes."""

    def __init__(self) -> None:
        self._results: OrderedDict[CacheKey, _Cached] = OrderedDict()
        self._characters = 0
        self.writes = 0
        """A result that was being read while this grew may be stale already."""

    def get(self, key: CacheKey) -> dict[str, Any] | None:
        cached = self._results.get(key)
        if not cached or time.monotonic() >= cached.expires:
            return None
        self._results.move_to_end(key)
        return copy.deepcopy(cached.output)

    def put(self, key: CacheKey, output: dict[str, Any], seconds: float) -> None:
        characters = len(json.dumps(output))
        if characters > MAX_CACHED_CHARACTERS:
            return
        if key in self._results:
            self._remove(key)
        self._results[key] = _Cached(copy.deepcopy(output), characters, time.monotonic() + seconds)
        self._characters += characters
        while self._characters > MAX_CACHED_CHARACTERS or len(self._results) > MAX_CACHED_RESULTS:
            self._remove(next(iter(self._results)))

    def forget(self, user: str | None) -> None:
        """Drops a user's results after a write, which may have made them untrue."""
        self.writes += 1
        for key in [key for key in self._results if key[0] == user]:
            self._remove(key)

    def _remove(self, key: CacheKey) -> None:
        self._characters -= self._results.pop(key).characters


class RateLimit:
    """A bucket for each user, which holds a minute's runs and fills steadily."""

    def __init__(self, per_minute: int | None) -> None:
        self._per_minute = per_minute
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def admits(self, user: Hashable) -> bool:
        """Whether the user has a run left, which is then counted."""
        if self._per_minute is None:
            return True
        now = time.monotonic()
        left, then = self._buckets.pop(user, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * self._per_minute / 60)
        is_admitted = left >= 1
        self._buckets[user] = (left - 1 if is_admitted else left), now
        if len(self._buckets) > MAX_USERS:
            self._buckets.popitem(last=False)
        return is_admitted
