"""Health, and Prometheus metrics. No label holds anything that a caller typed."""

import asyncio
import time
from collections.abc import Sized
from functools import partial
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from skill_md.contract.findings import first_errors
from skill_md.errors import StoreDown
from skill_md.store.probe import PROBE_BYTES, PROBE_BYTES_AFTER_FAILURE, write_and_delete
from skill_md.turn.engine import Engine
from skill_md.turn.model import Turn

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
PROBE_SECONDS = 1


class Metrics:
    """The metrics of this process alone.

    prometheus_client's multiprocess mode would add up the workers, but it has neither the `process_` metrics nor gauges
    that are read from a function.
    """

    def __init__(self, engine: Engine, open_turns: Sized) -> None:
        self.registry = CollectorRegistry()
        common: dict[str, Any] = {"namespace": "skill_md", "registry": self.registry}
        ProcessCollector(registry=self.registry)
        self._turns = Counter("turns", "Turns answered.", ["entry", "skill", "status", "base"], **common)
        self._seconds = Histogram("turn_seconds", "The time of a turn.", ["entry"], buckets=BUCKETS, **common)
        self._llm_calls = Counter("llm_calls", "Calls to the LLM.", **common)
        self.refusals = Counter("refusals", "Requests turned away before the engine saw them.", ["code"], **common)
        Gauge("open_turns", "Turns at work.", **common).set_function(lambda: len(open_turns))
        Gauge("skills", "Skills that run.", **common).set_function(lambda: len(engine.catalog.skills))
        Gauge("failed_files", "Files with an error.", **common).set_function(
            lambda: len(first_errors(engine.catalog.findings))
        )

    def count(self, entry: str, turn: Turn, seconds: float) -> None:
        """Count a turn that has ended. `entry` is "chat" or "run"."""
        self._turns.labels(entry, turn.skill or "", turn.status, turn.error.base if turn.error else "").inc()
        self._seconds.labels(entry).observe(seconds)
        self._llm_calls.inc(turn.llm_calls)


class Health:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._probe: asyncio.Task[bool] | None = None
        self._probed_at = 0.0
        self._failures = 0

    async def report(self, *, in_full: bool) -> dict[str, Any]:
        """Return the `status`, and with `in_full` the details that only an operator may read."""
        has_store = await self._has_store()
        catalog = self._engine.catalog
        failed = first_errors(catalog.findings)
        status = "degraded" if failed else "ok"
        summary = {"status": status if has_store else "down"}
        details = {
            "store": "up" if has_store else "down",
            "skills": len(catalog.skills),
            "failed": [each.as_json() for each in failed],
            "notices": self._engine.notices,
        }
        return summary | details if in_full else summary

    async def _has_store(self) -> bool:
        """Whether the store takes a write. Anyone may ask, so callers share one probe every PROBE_SECONDS."""
        if not self._probe or (self._probe.done() and time.monotonic() - self._probed_at > PROBE_SECONDS):
            self._probe, self._probed_at = asyncio.create_task(self._ask_store()), time.monotonic()
        return await asyncio.shield(self._probe)

    async def _ask_store(self) -> bool:
        """Write a row and delete it. After any failure it is a large one, since a full store may fit a small one."""
        database = self._engine.store.database
        failures = database.failures
        size = PROBE_BYTES if failures == self._failures else PROBE_BYTES_AFTER_FAILURE
        try:
            await database.run(partial(write_and_delete, size=size))
        except StoreDown:
            return False
        self._failures = failures
        return True
