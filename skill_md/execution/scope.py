"""What a run has around it: what lasts as long as the engine, and what lasts for one turn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.execution.in_process import InProcess
from skill_md.execution.policies import Circuit, RateLimit, ResultCache
from skill_md.execution.workers import Workers
from skill_md.llm.client import LlmClient, Usage
from skill_md.llm.protocol import Entry
from skill_md.support.traces import TracedLog
from skill_md.values.types import Conventions


class Runtime:
    def __init__(self, root: Path, config: Config, llm: LlmClient | None) -> None:
        self.root, self.config, self.llm = root, config, llm
        self.in_process = InProcess()
        self.workers = Workers(config.limits.workers, config.limits.worker_megabytes)
        self.rate_limit = RateLimit(config.limits.runs_per_minute)
        self.forget()

    def forget(self) -> None:
        """For when tools are edited: what the old code returned, or how it failed, says nothing of the new."""
        self.cache = ResultCache()
        self.circuits: defaultdict[tuple[str, str], Circuit] = defaultdict(Circuit)

    def close(self) -> None:
        self.in_process.close()
        self.workers.close()


@dataclass(kw_only=True)
class Scope:
    """Shared by a skill, its steps and its fallback."""

    runtime: Runtime
    catalog: Catalog
    user: Mapping[str, Any]
    conversation: str
    roles: Collection[str]
    language: str
    conventions: Conventions
    log: TracedLog
    usage: Usage
    progress: Callable[[str], None] | None = None
    stream: Callable[[str], None] | None = None
    """Gets an LLM's prose piece by piece."""
    request: str = ""
    """For a skill that the LLM runs: the user's message, the conversation before it, and the skill's earlier talk."""
    history: tuple[Entry, ...] = ()
    thread: list[Entry] = field(default_factory=list)
    calls: Counter[str] = field(default_factory=Counter)
    """How many calls were started, by the key of the call that started them."""
    writes: int = 0
    """How many have succeeded, counting as one those before a pause."""
    unrepeatable: int = 0
    """How many calls were made that must not be made again."""

    @property
    def wrote(self) -> bool:
        return self.writes > 0
