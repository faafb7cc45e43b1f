"""Reads "Cancel my order, I'm ann@example.com" as one request, with the facts for the skill that it rests on."""

from dataclasses import replace

from skill_md.dialogue.providers import rests_on
from skill_md.locales import phrases
from skill_md.policy.binding import missing
from skill_md.understanding import requesting
from skill_md.understanding.requests import MAX_LENGTH
from skill_md.understanding.situation import Situation, Understood
from skill_md.values.text import fold

MAX_PARTS = 8


async def with_request(situation: Situation) -> Understood | None:
    if not situation.catalog.provided or len(situation.utterance.text) > MAX_LENGTH:
        return None
    for provider in filter(situation.may_use, situation.catalog.provided):
        if not (parted := _parted(situation, provider)):
            continue
        introduction, rest = parted[0], situation.about(parted[1])
        choice, skills = rest.routing.choice, situation.catalog.skills
        wanted = tuple(
            each for each in ([choice] if choice else rest.routing.offered) if rests_on(each, provider, skills)
        )
        if wanted and not choice:
            return requesting.offering(situation, wanted)
        if wanted:
            understood = await requesting.start(rest, wanted[0], "local")
            # Nothing of the last request is carried over, as that may have been someone else's.
            reading = replace(understood.reading, renews=provider, introduction=introduction, carried={})
            return understood._replace(reading=reading, request=rest.utterance.text)
    return None


def _parted(situation: Situation, provider: str) -> tuple[str, str] | None:
    """The parts of the message that say who is asking, if those give all that the provider needs, and the rest."""
    contract, text = situation.contract(provider), situation.utterance.text
    ends = [each.end() for each in phrases("acts", "parts").finditer(situation.utterance.folded)][: MAX_PARTS - 1]
    if not ends or contract.secrets or not situation.opening(provider).found.values:
        return None
    own, rest, is_open = "", "", False
    for part in (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)):
        said = situation.about(part[: _end_of(part)])
        found = said.opening(provider).found
        # A bare postcode goes on from "I'm Ann Example", and opens nothing.
        goes_on = is_open or phrases("acts", "introduces").search(said.utterance.folded)
        is_open = bool(found.values and ((goes_on and not found.unexplained) or said.routing.choice == provider))
        own, rest = (own + part, rest) if is_open else (own, rest + part)
    own, rest = own[: _end_of(own)], rest[: _end_of(rest)]
    given = situation.about(own).opening(provider).found.values if own and rest.strip() else {}
    return (own, rest) if given and not missing(contract, given) else None


def _end_of(text: str) -> int:
    """Before the mark or the "and" that leads on to the next part."""
    joints = phrases("acts", "parts").finditer(fold(text))
    return next((each.start() for each in joints if each.end() == len(text)), len(text))
