"""What the stages that read a message are given, and what they return."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Command, Reading
from skill_md.llm.client import LlmClient, Usage
from skill_md.locales import phrases
from skill_md.policy.redaction import Redactor
from skill_md.state import State
from skill_md.understanding.commands import command_in, pick_in
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.extraction.free_text import PASTED
from skill_md.understanding.llm_routes import LlmRoutes
from skill_md.understanding.routing.router import Router, Routing
from skill_md.understanding.routing.similarity import Encoded
from skill_md.values.finding import Utterance

# How much of a long message is searched for a pronoun or a pick.
OPENING = 500
Chooser = Literal["local", "llm", "user", "context"]


class Understood(NamedTuple):
    """A reading, and how it came about."""

    reading: Reading
    by: Chooser | None = None
    routing: Routing | None = None
    """If the router was asked."""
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
    llm: LlmClient | None
    llm_routes: LlmRoutes
    usage: Usage
    redactor: Redactor
    saw_question: bool = True
    """False when the message was sent before the open question, or names another turn."""
    among_others: bool = False
    """Whether other turns are open."""
    encoded: Encoded | None = None

    def about(self, text: str) -> "Situation":
        return replace(self, utterance=Utterance(text, self.utterance.conventions))

    def contract(self, skill: str) -> Contract:
        return self.catalog.skills[skill].contract.user_supplied

    def may_use(self, skill: str) -> bool:
        return skill in self.catalog.skills and skill not in self.hidden

    def opening(self, skill: str) -> Reading:
        """The message as a request for this skill, as far as patterns read it."""
        found = extract(self.contract(skill), self.utterance)
        return Reading(skill=skill, found=found, points_back=self.points_back, row=self.row)

    @cached_property
    def command(self) -> Command | None:
        return command_in(self.utterance.folded)

    @cached_property
    def routing(self) -> Routing:
        return self.before_pasted_text or self.router.route(self.utterance.text, self.hidden, self.encoded)

    @cached_property
    def before_pasted_text(self) -> Routing | None:
        """A ticket that is pasted to be classified reads like a request itself, so only the words before it count."""
        if not (self.catalog.takes_pasted_text and (pasted := PASTED.match(self.utterance.folded))):
            return None
        routing = self.router.route(self.utterance.text[: pasted.end(1)], self.hidden)
        return routing if routing.choice and self.contract(routing.choice).pasted_text else None

    @cached_property
    def points_back(self) -> bool:
        opening = self.utterance.folded[:OPENING]
        pronoun = self.state.recent and phrases("speech", "pronouns").search(opening)
        return bool(self.row is not None or (pronoun and not phrases("speech", "something_else").search(opening)))

    @cached_property
    def row(self) -> int | None:
        """Which row of the last result it points at."""
        count = len(self.state.listed)
        return pick_in(self.utterance.folded[:OPENING], count, within_sentence=True) if count else None
