"""What a run has around it: what lasts as long as the engine, and what lasts for one turn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.execution.attached import Attached
from skill_md.execution.in_process import InProcess
from skill_md.execution.policies import Circuit, RateLimit, ResultCache
from skill_md.execution.workers import Workers
from skill_md.llm.client import LlmClient, Usage
from skill_md.llm.protocol import Entry
from skill_md.policy.consent import NONE, Consent
from skill_md.policy.redaction import Redactor
from skill_md.state import Origin
from skill_md.support.traces import TracedLog
from skill_md.values.types import Conventions

Listener = Callable[[str], None]


class Runtime:
    """What outlives a turn: the tools' threads and workers, the cache, the circuits and the rate limit."""

    def __init__(self, root: Path, config: Config, llm: LlmClient | None) -> None:
        self.root, self.config, self.llm = root, config, llm
        self.in_process = InProcess()
        self.workers = Workers(config.limits.workers, config.limits.worker_megabytes, config.limits.import_seconds)
        self.rate_limit = RateLimit(config.limits.runs_per_minute)
        self.forget()

    def forget(self) -> None:
        """Empties the cache and the circuits after an edit of the tools, since the old code says nothing of the new."""
        self.cache = ResultCache()
        self.circuits: defaultdict[tuple[str, str], Circuit] = defaultdict(Circuit)

    def close(self) -> None:
        self.in_process.close()
        self.workers.close()


class Mode(Enum):
    """Who started a run, and so who can be asked."""

    CHAT = auto()
    DIRECT = auto()
    """A caller, on given values. It may say yes to them, but never sees what an LLM comes up with."""
    STEP = auto()
    """Another skill, or the engine. Nobody can be asked."""


@dataclass
class Tally:
    """What one turn has done so far."""

    is_admitted: bool = False
    """Whether the rate limit has let it in. A turn is counted once."""
    calls: Counter[str] = field(default_factory=Counter)
    """How many calls were started, by the key of the call that started them."""
    planned: list[str] = field(default_factory=list)
    """The skills that it has dealt with as steps of a plan."""
    passed: list[tuple[str, str, str | None]] = field(default_factory=list)
    """Each skill that ended and led on to another, by a Source or `go to`, with its version and its error."""


@dataclass
class Writes:
    """What one run has written, with its steps and its fallback."""

    has_tried: bool = False
    """Whether a write was started, whatever came of it."""
    done: int = 0
    """How many have succeeded, counting as one those before a pause."""
    unrepeatable: int = 0
    """How many calls were made that must not be made again."""
    left_out: list[str] = field(default_factory=list)
    """The fields of its result that were too large to pass on."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The facts of one turn. It keeps the catalog that it began with, so a live edit can't change a turn halfway."""

    mode: Mode
    runtime: Runtime
    catalog: Catalog
    user: Mapping[str, Any]
    conversation: str
    roles: Collection[str]
    language: str
    conventions: Conventions
    log: TracedLog
    usage: Usage
    redactor: Redactor
    attached: Attached
    tally: Tally = field(default_factory=Tally)
    progress: Listener | None = None
    stream: Listener | None = None
    """Gets an LLM's prose piece by piece."""

    # Each run gets a copy of the scope, with its own values for the fields below.
    consent: Consent = NONE
    writes: Writes = field(default_factory=Writes)
    feeds_step: bool = False
    """Whether its result goes to another skill's step, and not to the caller."""
    origin: Origin = field(default_factory=Origin)
    history: tuple[Entry, ...] = ()
    """The conversation before this turn, for a skill that the LLM runs."""
    provided: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """What other skills have given in this conversation, for Sources."""

    @property
    def config(self) -> Config:
        return self.runtime.config

    @property
    def wrote(self) -> bool:
        return self.writes.done > 0
