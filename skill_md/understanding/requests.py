"""Whether one message asks for several things."""

from collections.abc import Collection
from dataclasses import dataclass

from skill_md.catalog.skills import Catalog
from skill_md.locales import phrases
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.routing.router import Router, Routing
from skill_md.values.finding import Utterance
from skill_md.values.text import tokens

MAX_LENGTH = 400
MAX_PARTS = 4
# A part with fewer words belongs to the one before it.
MIN_WORDS = 2
# A part is short and has lost its context, so without a joining word the router must be surer of it than usual.
SURE = 0.9
# At this confidence a part may be a request of its own, which is enough to ask the LLM for a plan.
POSSIBLE = 0.3


@dataclass(frozen=True)
class Part:
    """A stretch of the message that may be a request of its own."""

    text: str
    routing: Routing
    skill: str | None
    """The skill that it plainly asks for."""


@dataclass(frozen=True)
class Requests:
    """What a message's parts ask for. It is empty for a message that is one request."""

    parts: tuple[Part, ...] = ()
    sure: tuple[str, ...] = ()
    """The skills that its parts plainly ask for, in order, if there are several."""
    may_be_several: bool = False

    def without(self, others: Collection[str]) -> str:
        """The message without the parts that ask for these skills."""
        return ", ".join(part.text for part in self.parts if part.skill not in others)


def requests_in(
    utterance: Utterance, whole: Routing, router: Router, catalog: Catalog, hidden: Collection[str]
) -> Requests:
    """Cut a message at words such as "and then", and route each part. `whole` is the routing of all of it."""
    text, folded = utterance.text, utterance.folded
    if len(text) > MAX_LENGTH or "\n" in text or whole.is_trigger:  # a pasted block, or an author's own words
        return Requests()
    joints = list(phrases("speech", "next_request").finditer(folded))[: MAX_PARTS - 1]
    texts = _parted(utterance, [joint.span() for joint in joints])
    each_of = bool(phrases("speech", "each_of").search(folded))
    if len(texts) < 2:
        return Requests(may_be_several=each_of and whole.outcome != "none")
    is_joined = any(joint["word"] for joint in joints)
    routed = ((each.strip(), router.route(each, hidden)) for each in texts)
    parts = tuple(
        Part(each, routing, routing.choice if is_joined or routing.confidence >= SURE else None)
        for each, routing in routed
    )
    sure = tuple(dict.fromkeys(part.skill for part in parts if part.skill))
    likely = [
        part.routing.candidates[0].skill
        for part in parts
        if part.routing.confidence >= POSSIBLE and part.routing.candidates
    ]
    # An author's chain of steps comes first, unless the parts are about different things, such as two orders.
    chosen = catalog.skills[whole.choice] if whole.choice else None
    is_covered = chosen and chosen.contract.steps and {*sure} <= {chosen.id, *chosen.uses}
    if chosen and is_covered and not (each_of or extract(chosen.contract.user_supplied, utterance).candidates):
        return Requests()
    if len(sure) > 1:
        return Requests(parts, sure, may_be_several=True)
    return Requests(parts, may_be_several=each_of or (is_joined and len(set(likely)) > 1))


def _parted(utterance: Utterance, joints: list[tuple[int, int]]) -> list[str]:
    """The texts between the joints."""
    text, edges = utterance.text, [0, *(edge for joint in joints for edge in joint), len(utterance.text)]
    texts: list[str] = []
    last_end = 0
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        words = [word for word in tokens(utterance.folded[start:end]) if not word.isdecimal()]
        if texts and len(words) < MIN_WORDS:  # "order 1 and 2" is one request
            texts[-1] += text[last_end:end]
        else:
            texts.append(text[start:end])
        last_end = end
    return texts
