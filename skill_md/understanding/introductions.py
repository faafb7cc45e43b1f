"""Reads "Cancel my order, I'm ann@example.com" as one request, with the facts for the skill that it rests on."""

from dataclasses import replace

from skill_md.dialogue.providers import rests_on
from skill_md.locales import phrases
from skill_md.policy.binding import missing
from skill_md.understanding import requesting
from skill_md.understanding.requests import MAX_LENGTH
from skill_md.understanding.situation import Situation, Understood

MAX_PARTS = 8


async def with_request(situation: Situation) -> Understood | None:
    if not situation.catalog.provided or len(situation.utterance.text) > MAX_LENGTH:
        return None
    for provider in filter(situation.may_use, situation.catalog.provided):
        if not (rest := _without_introduction(situation, provider)):
            continue
        choice, skills = rest.routing.choice, situation.catalog.skills
        wanted = tuple(
            each for each in ([choice] if choice else rest.routing.offered) if rests_on(each, provider, skills)
        )
        if wanted and not choice:
            return requesting.offering(situation, wanted)
        if wanted:
            understood = await requesting.start(rest, wanted[0], "local")
            # Nothing of the last request is carried over, as that may have been someone else's.
            return understood._replace(reading=replace(understood.reading, renews=provider, carried={}))
    return None


def _without_introduction(situation: Situation, provider: str) -> Situation | None:
    """The message less the parts that ask for the provider, if those give all that it needs and there is more."""
    contract, text = situation.contract(provider), situation.utterance.text
    ends = [each.end() for each in phrases("acts", "parts").finditer(situation.utterance.folded)][: MAX_PARTS - 1]
    if not ends or contract.secrets or not situation.opening(provider).found.values:
        return None
    parts = [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
    own = [each for each in parts if each.strip() and situation.about(each.strip()).routing.choice == provider]
    if not own or len(own) == len(parts):
        return None
    given = situation.about("".join(own).strip()).opening(provider).found.values
    rest = "".join(each for each in parts if each not in own).strip(" ,，、")
    return situation.about(rest) if rest and given and not missing(contract, given) else None
