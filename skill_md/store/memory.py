"""Conversations in this process's memory, bounded in number and age."""

import asyncio
import time
from collections import OrderedDict
from weakref import WeakValueDictionary

MAX_CONVERSATIONS = 10_000
IDLE_SECONDS = 3600

Key = tuple[str | None, str]
"""A user's id and the conversation's: a conversation belongs to its user."""


class MemoryStore:
    """Holds each state as JSON text, so nothing that a turn returns can reach into it."""

    def __init__(self) -> None:
        self._states: OrderedDict[Key, tuple[float, str]] = OrderedDict()
        self._locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    def lock(self, key: Key) -> asyncio.Lock:
        """Held for a whole turn, so that two yeses make one call."""
        return self._locks.setdefault(key, asyncio.Lock())

    def load(self, key: Key) -> str | None:
        saved_at, state = self._states.get(key, (0, None))
        return state if time.time() - saved_at < IDLE_SECONDS else None

    def save(self, key: Key, state: str) -> None:
        self._states[key] = time.time(), state
        self._states.move_to_end(key)
        if len(self._states) > MAX_CONVERSATIONS:
            self._states.popitem(last=False)
