"""Routes in context: weighs the router's candidates by the values that each would get, and by the last result."""

import math
from typing import NamedTuple

from skill_md.dialogue.reading import Reading
from skill_md.locales import phrases
from skill_md.understanding import carrying
from skill_md.understanding.routing import normalising
from skill_md.understanding.routing.router import OFFERS, Routing
from skill_md.understanding.situation import Situation
from skill_md.values.text import tokens

# Above this, the router is not second-guessed.
BEYOND_DOUBT = 0.9
# How many of the router's candidates are weighed, and how many skills that the last result could feed.
WEIGHED = 3
# The log-odds that each fact of `evidence` adds. Against them stands "none of these", with 0.
WEIGHTS = {
    "base": -4.5,
    "score": 15,
    "confident": 2,
    "values": 0.7,
    "complete": 3,
    "last": 2.5,
    "change": 4,
    "fed": 1,
    "fed_by_output": 1,
    "taken_up": 4,
}
# The chance at which a skill is chosen against the router, and that at which it is offered.
SURE = 0.75
WORTH_OFFERING = 0.08
# Where the router found nothing, the best must pass this chance for any to be offered.
WORTH_ASKING = 0.3
# A skill that the router did not rank counts as having this share of the lowest score.
UNRANKED = 0.8
MAX_COUNTED_VALUES = 3


class Verdict(NamedTuple):
    """The skill that a message is taken to be for, if any, and the chance that this is right."""

    skill: str | None = None
    chance: float = 0
    offered: tuple[str, ...] = ()
    """With no skill, those that are worth asking the user about."""


def choose(situation: Situation) -> Verdict:
    """Pick the skill for a new request.

    The router's answer stands unless it is in doubt and the context has more to say.
    """
    routing, result = situation.routing, situation.state.result
    if result and situation.may_use(result.skill) and _is_only_change(situation, result.skill):
        return Verdict(result.skill, 1)
    is_refusal = not result and normalising.refuses(situation.head)
    if routing.tied or is_refusal or (routing.choice and routing.confidence >= BEYOND_DOUBT):
        return Verdict(routing.choice, routing.confidence, routing.offered)
    facts = {skill: evidence(situation, skill) for skill in candidates(situation) if _may_matter(situation, skill)}
    if not any(each["values"] or each["fed"] or each["change"] for each in facts.values()):
        return Verdict(routing.choice, routing.confidence, routing.offered)
    odds = {skill: math.exp(sum(WEIGHTS[name] * fact for name, fact in each.items())) for skill, each in facts.items()}
    chances = sorted(((each / (1 + sum(odds.values())), skill) for skill, each in odds.items()), reverse=True)
    chance, best = chances[0]
    if chance >= SURE or best == routing.choice:
        return Verdict(best, chance)
    offered = tuple(skill for each, skill in chances[:OFFERS] if each >= WORTH_OFFERING)
    return Verdict(None, chance, offered if routing.outcome != "none" or chance > WORTH_ASKING else ())


def _may_matter(situation: Situation, skill: str) -> bool:
    """Whether values could make up for this skill's score. If not, it is not worth the time to look for them."""
    scores = [match.score for match in situation.routing.candidates]
    gap = max(scores, default=0) - _score(situation.routing, skill)
    return bool(situation.state.result) or WEIGHTS["score"] * gap < WEIGHTS["complete"] + 2 * WEIGHTS["values"]


def candidates(situation: Situation) -> list[str]:
    """The router's best, the last skill, and those that the last result could feed."""
    ranked, result = [match.skill for match in situation.routing.candidates], situation.state.result
    if not (result and situation.may_use(result.skill)):
        return ranked[:WEIGHED]
    takers = [
        skill
        for name in result.shown.keys() - result.values.keys()
        for skill in situation.catalog.needing.get(name, ())
    ]
    fed = [
        skill
        for skill in dict.fromkeys([*ranked, *sorted(takers)])
        if situation.may_use(skill) and _fed(situation, skill)
    ]
    return [*dict.fromkeys([*ranked[:WEIGHED], result.skill, *fed[:WEIGHED]])]


def evidence(situation: Situation, skill: str) -> dict[str, float]:
    """The facts that speak for a skill, under the names of their weights."""
    routing, reading, result = situation.routing, situation.as_request(skill), situation.state.result
    found, needed = reading.found, _needed(situation, skill)
    is_last = bool(result and result.skill == skill)
    # A code that comes once too often asks for nothing.
    given = {*found.values, *found.candidates, *found.cleared} - situation.contract(skill).secrets
    if is_last:  # "and a normal city bike?" is a change, though it has to be asked about
        given |= {name for name, problem in found.problems.items() if problem.reason == "unsure"}
    fed = set() if is_last else _fed(situation, skill)
    is_fed_by_output = bool(result and fed - result.values.keys())
    return {
        "base": 1,
        "score": _score(routing, skill),
        "confident": skill == routing.choice,
        "values": min(len(given), MAX_COUNTED_VALUES) ** 0.5,
        "complete": bool(needed) and needed <= given and not is_last,
        "last": is_last and bool(given),
        "change": is_last and bool(given) and _looks_like_change(situation, reading),
        "fed": len(fed) / len(needed) if needed else 0,
        "fed_by_output": is_fed_by_output,
        "taken_up": is_fed_by_output and bool(phrases("acts", "takes_up").search(situation.head)),
    }


def _score(routing: Routing, skill: str) -> float:
    scores = {match.skill: match.score for match in routing.candidates}
    return scores.get(skill, min(scores.values(), default=0) * UNRANKED)


def _is_only_change(situation: Situation, skill: str) -> bool:
    """Whether the message only changes a value of the last request, as "what about Friday?" does."""
    follows_up = phrases("acts", "follows_up")
    if situation.routing.is_trigger or not follows_up.search(situation.head):
        return False
    found = situation.as_request(skill).found
    left = set(found.unexplained) - set(tokens(" ".join(follows_up.findall(situation.utterance.folded))))
    return bool(found.values.keys() - found.guessed or found.cleared) and not left


def _looks_like_change(situation: Situation, reading: Reading) -> bool:
    is_marked = phrases("acts", "follows_up").search(situation.head)
    return bool(is_marked or not reading.found.unexplained)


def _needed(situation: Situation, skill: str) -> set[str]:
    return {each.name for each in situation.contract(skill).parameters if each.must_be_given}


def _fed(situation: Situation, skill: str) -> set[str]:
    """The needed parameters of a skill that the last result has values for."""
    return _needed(situation, skill) & carrying.fed(situation, skill).keys()
