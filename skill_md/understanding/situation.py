"""What the stages that read a message are given, and what they return."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.llm.client import LlmClient, Usage
from skill_md.locales import phrases
from skill_md.policy.redaction import Redactor
from skill_md.state import State, Task
from skill_md.support.caching import cached_property
from skill_md.understanding.acts import ActClause, act_in
from skill_md.understanding.commands import command_in
from skill_md.understanding.extraction.extract import extract, single_spaced
from skill_md.understanding.extraction.free_text import PASTED
from skill_md.understanding.llm_routes import LlmRoutes
from skill_md.understanding.local.reader import Act, LocalReader
from skill_md.understanding.records import add_records
from skill_md.understanding.routing.router import Router, Routing
from skill_md.understanding.routing.similarity import Query
from skill_md.values.finding import Utterance
from skill_md.values.naming import place_in
from skill_md.values.text import fold

# How much of a long message is searched for a pronoun or a pick.
OPENING = 500
# Patterns alone may settle an answer of no more characters than this.
SHORT = 24
Chooser = Literal["local", "llm", "user", "context"]
"""Who settled which skill a message is for."""


class Understood(NamedTuple):
    """A reading, and how it came about."""

    reading: Reading
    by: Chooser | None = None
    routing: Routing | None = None
    """The router's answer, if it was asked."""
    request: str | None = None
    """The text that was read, where that is not the whole message."""


@dataclass(frozen=True, kw_only=True)
class Situation:
    """A message in its conversation. Each property follows from the fields alone, and is worked out at most once."""

    utterance: Utterance
    state: State
    catalog: Catalog
    hidden: Collection[str]
    """The skills that this caller may not use."""
    config: Config
    router: Router
    reader: LocalReader
    llm: LlmClient | None
    llm_routes: LlmRoutes
    usage: Usage
    redactor: Redactor
    saw_question: bool = True
    """False when the message was sent before the open question, or names another turn."""
    is_shared: bool = False
    """Whether strangers may share the conversation."""
    query: Query | None = None
    """The router's query for the message, where that was worked out ahead."""
    record: Contract | None = None
    """Stands in for the running skill's contract, while the message is read as an answer about one of its lines."""

    def about(self, text: str) -> "Situation":
        """The same situation with another text as its message, such as a part of this one."""
        return replace(self, utterance=Utterance(text, self.utterance.conventions))

    def after(self, position: int) -> "Situation":
        """The same situation with the rest of the message, from this position and past any punctuation."""
        return self.about(self.utterance.text[position:].lstrip(" ,.;!，。、"))

    def contract(self, skill: str) -> Contract:
        """A skill's contract, with only the parameters that the user supplies."""
        if self.record and self.record.id == skill:
            return self.record.user_supplied
        return self.catalog.skills[skill].contract.user_supplied

    def may_use(self, skill: str) -> bool:
        return skill in self.catalog.skills and skill not in self.hidden

    def as_request(self, skill: str) -> Reading:
        """Read the message as one that opens a request for this skill, with patterns and the local reader."""
        if skill not in self._requests:
            found = self.extract(self.contract(skill))
            self._requests[skill] = Reading(skill=skill, found=found, points_back=self.points_back, row=self.row)
        return self._requests[skill]

    def extract(self, contract: Contract, task: Task | None = None) -> Extraction:
        """The message's values for a contract, read as an answer to `task` if one is given.

        Patterns settle a short answer that leaves no word over. Else the local reader has its say.
        """
        if not contract.records:
            return self._extract(contract, task)
        outer = task.but(asking=None) if task and task.asking in contract.records else task
        found = self._extract(contract.without_records, outer)
        if not found.answer:
            add_records(found, contract, self.utterance, task, self._extract_piece, self.previous)
        return found

    def _extract_piece(self, record: Contract, text: str) -> Extraction:
        return self.about(text)._extract(record, None)

    def _extract(self, contract: Contract, task: Task | None) -> Extraction:
        asking = task.asking if task else None
        insists = bool(task and task.misses > 0 and self._repeats_earlier_words)
        held = {name: value for name, value in task.values.items() if name in contract.by_name} if task else {}
        text = self.utterance.text if contract.pasted_text else single_spaced(self.utterance.text)
        network = self.reader.network_for(text) if contract.parameters and asking not in contract.secrets else None

        def patterns_suffice() -> bool:
            found = extract(contract, self.utterance, asking, held)
            return bool(found) and not found.unexplained

        if not network or (task and len(self.utterance.text) <= SHORT and patterns_suffice()):
            return extract(contract, self.utterance, asking, held, insists=insists)
        utterance = self.utterance if text == self.utterance.text else Utterance(text, self.utterance.conventions)
        return extract(contract, utterance, asking, held, network.values(contract, text, asking), insists=insists)

    @property
    def _repeats_earlier_words(self) -> bool:
        """Whether it repeats words of an earlier message, as someone does who was asked for the value alone."""
        return any(role == "user" and self.bare in fold(text) for role, text in self.state.history)

    @property
    def previous(self) -> str:
        """The user's message before this one."""
        return next((text for role, text in reversed(self.state.history) if role == "user"), "")

    @property
    def head(self) -> str:
        """The start of the folded message, which is all that is searched of a long one."""
        return self.utterance.folded[:OPENING]

    @property
    def bare(self) -> str:
        """The folded message without the spaces and stops at its ends."""
        return self.utterance.folded.strip(" .!。")

    @cached_property
    def _requests(self) -> dict[str, Reading]:
        return {}

    @cached_property
    def acts(self) -> Mapping[Act, float]:
        """The chance of each act, by the local reader. All are 0 where it can't read the message."""
        network = self.reader.network_for(self.utterance.text)
        return network.acts(self.utterance.text) if network else dict.fromkeys(Act, 0)

    @property
    def likeliest_act(self) -> Act:
        return max(self.acts, key=self.acts.__getitem__)

    @cached_property
    def act_clause(self) -> ActClause | None:
        """The clause that is an act by the tables of acts.toml, such as "never mind"."""
        return act_in(self.utterance.folded)

    @cached_property
    def command(self) -> Command | None:
        """The command that the whole message is, if it is one."""
        return command_in(self.utterance.folded)

    @cached_property
    def routing(self) -> Routing:
        return self.before_pasted_text or self.router.route(self.utterance.text, self.hidden, self.query)

    @cached_property
    def before_pasted_text(self) -> Routing | None:
        """The routing of the words before a pasted text, if they ask for a skill that takes one.

        A ticket that is pasted to be classified reads like a request itself, so it must not count.
        """
        if not (self.catalog.takes_pasted_text and (pasted := PASTED.match(self.utterance.folded))):
            return None
        routing = self.router.route(self.utterance.text[: pasted.end(1)], self.hidden)
        return routing if routing.choice and self.contract(routing.choice).pasted_text else None

    @cached_property
    def points_back(self) -> bool:
        """Whether the message refers to an earlier value or row, as with "it" or "the second one"."""
        if self.row is not None:
            return True
        has_pronoun = self.state.recent and phrases("speech", "pronouns").search(self.head)
        return bool(has_pronoun and not phrases("speech", "something_else").search(self.head))

    @cached_property
    def row(self) -> int | None:
        """Which row of the last result it points at."""
        count = len(self.state.listed)
        return place_in(self.head, count, within_sentence=True) if count else None
