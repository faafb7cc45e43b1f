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
    """Read a message that says who is asking beside a request for a skill that needs to know."""
    if not situation.catalog.provided or len(situation.utterance.text) > MAX_LENGTH:
        return None
    for provider in filter(situation.may_use, situation.catalog.provided):
        if not (parted := _parted(situation, provider)):
            continue
        introduction, request = parted
        rest = situation.about(request)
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
    """Split the message into what says who is asking, and the rest. None unless the first gives all that is needed."""
    contract, text = situation.contract(provider), situation.utterance.text
    ends = [each.end() for each in phrases("acts", "parts").finditer(situation.utterance.folded)][: MAX_PARTS - 1]
    if not ends or contract.secrets or not situation.as_request(provider).found.values:
        return None
    introduction, rest, introduces = "", "", False
    for part in (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)):
        piece = situation.about(part[: _end_of(part)])
        found = piece.as_request(provider).found
        # A bare postcode goes on from "I'm Ann Example", and opens nothing.
        goes_on = introduces or phrases("acts", "introduces").search(piece.utterance.folded)
        introduces = bool(found.values and ((goes_on and not found.unexplained) or piece.routing.choice == provider))
        if introduces:
            introduction += part
        else:
            rest += part
    introduction, rest = introduction[: _end_of(introduction)], rest[: _end_of(rest)]
    given = situation.about(introduction).as_request(provider).found.values if introduction and rest.strip() else {}
    return (introduction, rest) if given and not missing(contract, given) else None


def _end_of(text: str) -> int:
    """Where a part ends, before the mark or the "and" that leads on to the next."""
    joints = phrases("acts", "parts").finditer(fold(text))
    return next((each.start() for each in joints if each.end() == len(text)), len(text))
