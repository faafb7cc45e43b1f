"""What outlives a turn: circuits, cached results and users' rates. Each runs on the real clock, and is bounded."""

import copy
import json
import random
import time
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

FAILURES_TO_OPEN = 5
OPEN_SECONDS = 60
MAX_CACHED_CHARACTERS = 20_000_000
MAX_CACHED_RESULTS = 10_000
MAX_USERS = 100_000
FIRST_BACKOFF, MAX_BACKOFF = 0.1, 2.0


def backoff(tries: int) -> float:
    """With jitter, so that callers who failed together don't come back together."""
    return float(min(FIRST_BACKOFF * 2**tries, MAX_BACKOFF) * random.uniform(0.5, 1))


@dataclass
class Circuit:
    """Spares a backend that is down, and its callers the wait."""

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


class ResultCache:
    def __init__(self) -> None:
        self._results: OrderedDict[Hashable, tuple[float, int, dict[str, Any]]] = OrderedDict()
        self._characters = 0
        self.writes = 0
        """A result that was being read while this grew may be stale already."""

    def get(self, key: Hashable) -> dict[str, Any] | None:
        expires, _, output = self._results.get(key, (0, 0, None))
        if time.monotonic() >= expires:
            return None
        self._results.move_to_end(key)
        return copy.deepcopy(output)

    def put(self, key: Hashable, output: dict[str, Any], seconds: float) -> None:
        if (size := len(json.dumps(output))) > MAX_CACHED_CHARACTERS:
            return
        self._characters += size - self._results.pop(key, (0, 0))[1]
        self._results[key] = time.monotonic() + seconds, size, copy.deepcopy(output)
        while self._characters > MAX_CACHED_CHARACTERS or len(self._results) > MAX_CACHED_RESULTS:
            self._characters -= self._results.popitem(last=False)[1][1]

    def forget(self, user: str | None) -> None:
        """After a write, what this user read before may be untrue."""
        self.writes += 1
        for key in [key for key in self._results if isinstance(key, tuple) and key[0] == user]:
            self._characters -= self._results.pop(key)[1]


class RateLimit:
    """A bucket for each user, which holds a minute's runs and fills steadily."""

    def __init__(self, per_minute: int | None) -> None:
        self._per_minute = per_minute
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def admits(self, user: Hashable) -> bool:
        if self._per_minute is None:
            return True
        now = time.monotonic()
        left, then = self._buckets.pop(user, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * self._per_minute / 60)
        self._buckets[user] = left - (left >= 1), now
        if len(self._buckets) > MAX_USERS:
            self._buckets.popitem(last=False)
        return left >= 1
