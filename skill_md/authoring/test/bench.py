"""A project's engine, set up to run its tests one at a time."""

import itertools
import logging
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from skill_md.authoring.call_graph import has_unplaced_write, reached, reached_from, role_checks
from skill_md.authoring.project import Project
from skill_md.authoring.test.judging import judge_content, judge_ending, judge_trigger
from skill_md.authoring.test.stand_ins import RowStubs, StandIns
from skill_md.authoring.test.suite import Mismatch, Skip, TestCase, TestResult
from skill_md.authoring.test.verdicts import judge_reply
from skill_md.catalog.loader import Loader
from skill_md.catalog.skills import Catalog, Skill
from skill_md.config import MEMORY, Config, LlmConfig, StoreConfig
from skill_md.contract.expected import Expectation
from skill_md.contract.findings import Finding, closest
from skill_md.contract.model import Trigger, file_id
from skill_md.errors import ProjectError
from skill_md.execution.scope import Mode
from skill_md.locales import LANGUAGES, did_you_mean, lookup, say, sentence
from skill_md.policy.masks import MASK
from skill_md.support.background import BackgroundLoop
from skill_md.support.files import File
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message, Turn
from skill_md.understanding.llm_routes import LlmRoutes
from skill_md.understanding.reader import read

# A Wednesday in the middle of a month, so that "tomorrow" and "Friday" have no edge to fall over.
NOW = datetime(2026, 1, 14, 9)
USER = "test"

Caller = tuple[tuple[str, str], ...] | None
"""The attributes of who is calling. With None it is the test's usual user, and with none it is nobody."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The options of `skill-md test`."""

    now: str | None = None
    """The time at which the tests take place, in ISO form."""
    user: str | None = None
    roles: tuple[str, ...] = ()
    """The caller's roles, besides those that the skill under test and those that it leads to ask for."""
    allow_writes: bool = False
    llm: bool = False
    language: str | None = None


@dataclass
class _Conversation:
    id: str
    caller: Caller = None
    talk: list[tuple[str, str]] = field(default_factory=list)
    """Each message and its reply, with no secret."""


class Bench:
    """An engine with a store in memory and a stand-in before each tool. It has an LLM only if the setup asks."""

    def __init__(self, root: Path, config: Config, setup: Setup) -> None:
        self.language = setup.language or config.language
        try:
            self._now = datetime.fromisoformat(setup.now) if setup.now else NOW
        except ValueError:
            raise ProjectError(sentence(self.language, "testing", "bad_now", text=setup.now)) from None
        config = config.model_copy(update={"store": StoreConfig(url=MEMORY, log_days=0)})
        self.engine = Engine(root, config if setup.llm else config.model_copy(update={"llm": LlmConfig()}))
        if setup.llm and not self.engine.llm:
            raise ProjectError(" ".join(self.engine.notices) or lookup(self.language, "testing", "no_llm"))
        # The engine's own findings are in English.
        catalog = self.engine.catalog if self.language == "en" else Loader(root, config, self.language).load()
        self._stand_ins = StandIns(catalog, setup.allow_writes)
        self.engine.catalog = self._stand_ins.catalog
        self._setup = setup
        self._conversations = itertools.count()
        self._loop = BackgroundLoop("skill-md test")

    def run(self, case: TestCase) -> TestResult:
        if isinstance(finding := case.subject, Finding):
            return TestResult(case, self._with_source(case, replace(finding, level="error")))
        self.engine.warm_up()
        start = time.perf_counter()
        outcome = self._loop.submit(self._failure_of(case)).result()
        return TestResult(case, outcome, time.perf_counter() - start)

    def take(self, catalog: Catalog, suspects: Collection[tuple[str, str]]) -> None:
        """From now on, run these skills in place of the project's. `suspects` are as for `StandIns`."""
        self._stand_ins = StandIns(catalog, self._setup.allow_writes, suspects)
        contracts = [skill.contract for skill in catalog.skills.values()]
        self.engine.router = self.engine.router_for(contracts, self.engine.router, catalog.not_for)
        self.engine.catalog = self._stand_ins.catalog

    def chat(self, message: object) -> tuple[Turn, list[str]]:
        """The turn for a person's message, and the tools that a stand-in answered for."""
        self.engine.runtime.forget()  # a test's stub may be in the cache
        stubs = self._stand_ins.row_stubs = RowStubs(pretends=True)
        return self._loop.submit(self.engine.send(message)).result(), stubs.held_back

    def close(self) -> None:
        self._loop.submit(self.engine.close()).result()
        self._loop.close()

    async def _failure_of(self, case: TestCase) -> Finding | None:
        """Run a test, and return why it did not pass. A conversation stops at its first row that fails."""
        skill, line = self.engine.catalog.skills[case.row or case.skill or ""], case.line
        conversation = _Conversation(str(next(self._conversations)))
        rows = case.subject if isinstance(case.subject, tuple) else ()
        try:
            if isinstance(case.subject, Trigger):
                await self._test_trigger(case.subject, skill, wanted=case.kind == "trigger")
            for row in rows:
                line = row.line
                await self._test_row(row, skill, conversation)
                if row.judge and self.engine.llm:
                    await judge_reply(self.engine.llm, row.judge, conversation.talk)
            if unjudged := next((row for row in rows if row.judge and not self.engine.llm), None):
                line = unjudged.line
                raise Skip("skipped-judge", wanted=unjudged.judge)
        except Mismatch as mismatch:
            return self._with_source(case, mismatch.finding(case.file, line, self.language))
        return None

    def _message(self, text: str, skill: Skill, conversation: str = "", caller: Caller = None) -> Message:
        """A test's message, from a caller who has every role that the conversation could need."""
        catalog, skills = self.engine.catalog, reached(skill, self.engine.catalog)
        for each in skills:  # a conversation may go through a skill that provides a value, or on to another
            onward = [target for name in each.leads_to for target in catalog.targets(name, "")]
            skills += [new for new in reached_from(onward, catalog) if new not in skills]
        needed = sorted(frozenset().union(*role_checks(*skills)))
        return Message(
            text=text,
            conversation=conversation,
            user={} if caller == () else {"id": self._setup.user or USER} | dict(caller or ()),
            roles=(*needed, *self._setup.roles),
            now=self._now,
        )

    async def _test_trigger(self, trigger: Trigger, skill: Skill, *, wanted: bool) -> None:
        """Read a text as a conversation's first message. Raise Mismatch unless it finds the skill as `wanted`."""
        scope = self.engine.scope(self._message(trigger.text, skill), Mode.CHAT)
        reading = (await read(replace(self.engine.situation(trigger.text, scope), llm_routes=LlmRoutes()))).reading
        if scope.usage.failed:
            raise Mismatch("llm-failed", text=trigger.text)
        if wanted:
            judge_trigger(trigger, reading, skill.contract, scope)
        elif file_id(reading.skill or "") == skill.id:
            raise Mismatch("reached-skill", text=trigger.text, skill=skill.id)

    async def _test_row(self, row: Expectation, skill: Skill, conversation: _Conversation) -> None:
        """Send a row's message with its stubs in place. Raise Mismatch if the turn is not as the row expects."""
        known = self._stand_ins.names
        for stub in row.stubs:  # before the turn, or the tool that was meant would run for real
            if stub.tool and stub.tool not in known:
                hint = did_you_mean(self.language, closest(stub.tool, known))
                raise Mismatch("stub-unknown", tool=stub.tool, hint=hint)
        conversation.caller = conversation.caller if row.caller is None else row.caller
        message = self._message(row.say, skill, conversation.id, conversation.caller)
        message = message.but(files=tuple(File(name, f"A stand-in for {name}".encode()) for name in row.files))
        scope = self.engine.scope(message, Mode.CHAT)
        self.engine.runtime.forget()  # a cached result or an open circuit would keep a stub from being called
        unplaced = bool(skill.contract.steps) and has_unplaced_write(skill)
        stubs = self._stand_ins.row_stubs = RowStubs(row.stubs, all_may_write=unplaced)
        with _logged_faults() as faults:
            turn = await self.engine.send(message)
        if stubs.held_back:
            raise Mismatch("write-not-stubbed", text=row.say, tool=stubs.held_back[0])
        needs_llm = turn.error and turn.error.message in [say(each, "needs_llm") for each in LANGUAGES]
        if needs_llm and turn.skill == (row.skill or skill.id) and row.ending in ("done", "confirm"):
            raise Skip("skipped-skill", text=row.say, skill=turn.skill)
        judge_ending(row, turn, skill.id, next(iter(faults), ""))
        contract = self.engine.catalog.skills[turn.skill or skill.id].contract
        judge_content(row, turn, contract, scope.conventions)
        if unused := next((stub for stub in row.stubs if stub not in stubs.used), None):
            raise Mismatch("stub-skipped" if unused.tool else "stub-unused", text=row.say, tool=unused.tool)
        conversation.talk.append((MASK if turn.sensitive else row.say, turn.reply))

    def _with_source(self, case: TestCase, finding: Finding) -> Finding:
        """The finding with its skill and source line. A file that does not load may hold anything, and gets no line."""
        project = Project(self.engine.root, self.engine.config, self.engine.catalog)
        source = project.lines(case.file).get(finding.line, "") if case.skill else ""
        return replace(finding, skill=case.skill, source=source)


@contextmanager
def _logged_faults() -> Iterator[list[str]]:
    """Collect what the engine logs of a crash or a broken output. A user never sees that, and an author needs to."""
    faults: list[str] = []

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            lines = re.sub(r"^\[\w+\] ", "", record.getMessage()).split("\n")
            faults.append(lines[-1])  # of a traceback, the exception

    logger, listener = logging.getLogger("skill_md"), Listener(logging.ERROR)
    logger.addHandler(listener)
    try:
        yield faults
    finally:
        logger.removeHandler(listener)
