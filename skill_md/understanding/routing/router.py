"""Decides between three answers: this skill, one of these, or nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Literal

from skill_md.contract.model import Contract, Trigger, file_id
from skill_md.locales import phrases
from skill_md.understanding.routing import normalising
from skill_md.understanding.routing.confidence import Calibration, chance, evidence, fitted
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.ranking import Ranked, Ranker, Ranking
from skill_md.understanding.routing.similarity import Ahead, Query
from skill_md.understanding.routing.vectors import VectorCache
from skill_md.values.text import tokens

# How many skills a routing names, and how many of them the user is asked about.
CANDIDATES = 5
OFFERS = 3
# The confidence at which the first candidate is chosen without a question.
CONFIDENT = 0.77
# Reading a message in parts gives it several tries, so each must clear a higher bar.
CONFIDENT_OF_A_PART = 0.9
PARTS = 3
# The chance that some candidate is right, below which a question would only annoy.
WORTH_ASKING = 0.35
# A skill is offered when its score is at least this share of the best.
WORTH_OFFERING = 0.6
# Scores this close can't be told apart. Skills that are nearest by the very same trigger get more room.
TIE = 0.02
TIE_ON_ONE_TRIGGER = 0.2


@dataclass(frozen=True)
class Match:
    """A candidate skill, with its score from 0 to 1."""

    skill: str
    score: float
    nearest: str
    """The trigger or description that the message is nearest to."""


@dataclass(frozen=True)
class Routing:
    """The router's answer for one message."""

    outcome: Literal["confident", "unsure", "none"]
    confidence: float
    """The chance that the first candidate is right."""
    candidates: tuple[Match, ...]
    offered: tuple[str, ...] = ()
    """When unsure, the skills that are worth asking the user about."""
    tied: bool = False
    """Whether those fit equally, so that only the user can tell."""
    excluded: tuple[str, ...] = ()
    """The skills that a line of their `Not for` ruled out. They rank last, so they may be no candidates."""

    @property
    def choice(self) -> str | None:
        """The skill to go on with, when confident."""
        return self.candidates[0].skill if self.outcome == "confident" else None

    @property
    def is_trigger(self) -> bool:
        """Whether the message is one skill's trigger word for word, which leaves no doubt."""
        return self.confidence == 1


class Router:
    """Routes among a fixed set of skills. Nothing in it changes once it is built, so threads can share it."""

    def __init__(
        self,
        contracts: Sequence[Contract],
        encoder: Encoder | None,
        calibration: Calibration | None = None,
        *,
        cache: VectorCache | None = None,
        previous: "Router | None" = None,
        not_for: tuple[Trigger, ...] = (),
    ) -> None:
        """Build a router. `not_for` are examples of what none of the skills is for.

        `previous`, built with the same encoder, lends its work on the skills that have not changed.
        """
        self._contracts = {each.id: each for contract in contracts for each in contract.candidates}
        self._rows = {name for name in self._contracts if name != file_id(name)}
        self._ranker: Ranker = Ranker(
            [*self._contracts.values()], encoder, cache, previous._ranker if previous else None, not_for
        )
        self._calibration = calibration or fitted(encoder is not None)
        self._codes = {code for examples in self._ranker.examples.values() for each in examples for code in each.codes}
        self._by_trigger: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for skill, examples in self._ranker.examples.items():
            denied = {example.wording for example in self._ranker.counterexamples[skill]}
            for example in examples:
                if example.is_trigger and example.wording not in denied:
                    self._by_trigger[example.wording].append((skill, example.written))

    def read_ahead(self, text: str, threads: Executor) -> Ahead | None:
        """Begin on the query that `route` will want. None for a command or a word or two, which may never be routed."""
        normalised = self._normalise(normalising.lead(text) or text)
        is_likely = not text.startswith("/") and len(tokens(normalised)) >= normalising.SHORTEST_REQUEST
        return self._ranker.read_ahead(normalised, threads) if is_likely else None

    def route(self, text: str, hidden: Collection[str] = (), known: Query | None = None) -> Routing:
        """Find the skill that a message asks for.

        `hidden` names the skills that this caller may not use, and they appear nowhere in the answer. `known` is the
        query from `read_ahead`.
        """
        if (lead := normalising.lead(text)) and (routing := self._route(lead, hidden, known)).choice:
            return routing
        routing = self._route(text, hidden, known)
        is_for_row = routing.candidates and routing.candidates[0].skill in self._rows and not routing.is_trigger
        if is_for_row and _is_request(self._normalise(text)):
            return self._rather_than_row(routing, self._route(text, {*hidden, *self._rows}, known))
        return routing

    def row_for(self, text: str, skill: str) -> str | None:
        """The row of this skill's Questions table that the text asks."""
        others = {name for name in self._contracts if name not in self._rows or file_id(name) != skill}
        routing = self._route(text, others, None)
        return routing.choice or next(iter(routing.offered), None)

    def choose(self, text: str) -> str | None:
        """The same as `route(text).choice`, and much quicker for a trigger, which needs no ranking."""
        if not normalising.lead(text) and (triggered := self._triggered(self._normalise(text), ())):
            return self._settle(triggered, 1.0, []).choice
        return self.route(text).choice

    @staticmethod
    def _rather_than_row(row: Routing, doing: Routing) -> Routing:
        """Send a request to do something to the skill that does it, rather than to a Questions row about it."""
        if doing.choice:
            return doing
        if doing.candidates and doing.candidates[0].score >= WORTH_OFFERING * row.candidates[0].score:
            return replace(doing, outcome="unsure", offered=(doing.candidates[0].skill, row.candidates[0].skill))
        return row

    def _normalise(self, text: str) -> str:
        return normalising.without_codes(normalising.normalise(text), self._codes)

    def _route(self, text: str, hidden: Collection[str], known: Query | None) -> Routing:
        """Route a text as a whole, and look again if it is only a value, refuses something or is unclear."""
        normalised = self._normalise(text)
        whole = self._judge(normalised, hidden, known)
        if not whole.candidates or self._triggered(normalised, hidden):
            return whole
        if normalising.is_value(normalised):
            return Routing("none", 0.0, whole.candidates)
        if normalising.refuses(normalised):
            return self._despite_refusal(normalised, whole, hidden)
        if whole.choice:
            return whole
        return self._in_plainer_words(normalised, hidden) or self._in_parts(normalised, whole, hidden)

    def _in_plainer_words(self, normalised: str, hidden: Collection[str]) -> Routing | None:
        """The routing of the request as a trigger would word it, if that leaves no doubt."""
        plainer = normalising.plainer(normalised)
        if plainer == normalised or not normalising.has_words(plainer):
            return None
        routing = self._judge(plainer, hidden)
        return routing if routing.choice and routing.confidence >= CONFIDENT_OF_A_PART else None

    def _despite_refusal(self, normalised: str, whole: Routing, hidden: Collection[str]) -> Routing:
        """Be confident only of a trigger that refuses too, or of what the message asks for apart from its refusal."""
        if whole.choice and self._is_refusing_trigger(whole.candidates[0]):
            return whole
        wanted, refused = normalising.wanted_and_refused(normalised)
        if wanted and refused:
            rest = self._judge(wanted, hidden)
            if rest.choice and rest.choice != self._judge(refused, hidden).choice:
                return rest
        # The encoder hardly sees a "not", so this may as well be a request as its opposite.
        doubted = replace(whole, confidence=whole.confidence / 2)
        return replace(doubted, outcome="unsure", offered=(whole.choice,)) if whole.choice else doubted

    def _is_refusing_trigger(self, match: Match) -> bool:
        examples = self._ranker.examples[match.skill]
        return any(
            each.is_trigger and each.written == match.nearest and normalising.refuses(each.normalised)
            for each in examples
        )

    def _in_parts(self, normalised: str, whole: Routing, hidden: Collection[str]) -> Routing:
        """Details can drown a plain request, so read it again without the best skill's values, clause by clause."""
        best = self._contracts[whole.candidates[0].skill]
        if not best.parameters:
            return whole
        for part in normalising.clauses(normalising.without_values(normalised, best.parameters))[:PARTS]:
            routing = whole if part == normalised else self._judge(part, hidden)
            if routing.choice == best.id and routing.confidence >= CONFIDENT_OF_A_PART:
                return routing
        return whole

    def _triggered(self, normalised: str, hidden: Collection[str]) -> list[Match]:
        """The skills that have this very text as a trigger."""
        owners = self._by_trigger.get(normalising.wording(normalised), ())
        return [Match(skill, 1.0, trigger) for skill, trigger in owners if skill not in hidden]

    def _judge(self, normalised: str, hidden: Collection[str], known: Query | None = None) -> Routing:
        """Rank the skills for a text, and weigh the ranking."""
        ranking = self._ranker.rank(normalised, hidden, known)
        excluded = tuple(entry.contract.id for entry in ranking.ranked if entry.ruled_out)
        return replace(self._weigh(ranking, self._triggered(normalised, hidden)), excluded=excluded)

    def _weigh(self, ranking: Ranking, triggered: list[Match]) -> Routing:
        """Turn a ranking into one of the three outcomes. An exact trigger wins over any score."""
        matches = [*map(_match, ranking.ranked)]
        if triggered:
            return self._settle(triggered, 1.0, matches)
        allowed = [entry for entry in ranking.ranked if not entry.ruled_out]
        if not allowed:
            return Routing("none", 0.0, _candidates(matches))
        best = allowed[0]
        tied = [entry for entry in allowed if _ties(best, entry)]
        facts = evidence(ranking, tied)
        confidence = chance(self._calibration.first, facts)
        if confidence >= CONFIDENT:
            return self._settle([*map(_match, tied)], confidence, matches)
        if len(tied) > 1:
            facts = evidence(ranking, [best])
            confidence = chance(self._calibration.first, facts)
        if max(confidence, chance(self._calibration.listed, facts)) < WORTH_ASKING:
            return Routing("none", confidence, _candidates(matches))
        close = [each for each in allowed[1:OFFERS] if each.score >= WORTH_OFFERING * best.score]
        return Routing("unsure", confidence, _candidates(matches), tuple(each.contract.id for each in (best, *close)))

    def _settle(self, tied: list[Match], confidence: float, matches: list[Match]) -> Routing:
        """Choose among skills of which one is right: by their priority, or else by asking the user."""
        highest = max(self._contracts[match.skill].settings.priority for match in tied)
        winners = [match for match in tied if self._contracts[match.skill].settings.priority == highest]
        candidates = _candidates([*(replace(match, score=tied[0].score) for match in winners), *tied, *matches])
        if len(winners) == 1:
            return Routing("confident", confidence, candidates)
        offered = tuple(match.skill for match in winners)
        return Routing("unsure", confidence / len(winners), candidates, offered, tied=True)


def _is_request(normalised: str) -> bool:
    """Whether the text asks to have something done, rather than asking about it."""
    return bool(phrases("acts", "wishes").search(normalised) and not phrases("acts", "enquires").search(normalised))


def _ties(best: Ranked, other: Ranked) -> bool:
    same_trigger = best.nearest.wording == other.nearest.wording
    return best.score - other.score <= (TIE_ON_ONE_TRIGGER if same_trigger else TIE)


def _match(entry: Ranked) -> Match:
    return Match(entry.contract.id, min(max(entry.score, 0.0), 1.0), entry.nearest.written)


def _candidates(matches: Iterable[Match]) -> tuple[Match, ...]:
    """The first few matches, with each skill once."""
    distinct: dict[str, Match] = {}
    for match in matches:
        distinct.setdefault(match.skill, match)
    return tuple(distinct.values())[:CANDIDATES]
