"""Whether one message asks for several things."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from skill_md.catalog.skills import Catalog
from skill_md.locales import phrases
from skill_md.routing.router import Router, Routing
from skill_md.values.text import fold, tokens

MAX_LENGTH = 400
MAX_PARTS = 4
MIN_WORDS = 3
# A part is short and has lost its context, so the router must be surer of it than of a whole message.
SURE = 0.9
POSSIBLE = 0.3


@dataclass(frozen=True)
class Part:
    text: str
    routing: Routing

    @property
    def skill(self) -> str | None:
        return self.routing.choice if self.routing.confidence >= SURE else None


@dataclass(frozen=True)
class Requests:
    parts: tuple[Part, ...] = ()
    sure: tuple[str, ...] = ()
    """The skills that its parts plainly ask for, in order, if there are several."""
    may_be_several: bool = False

    def without(self, others: Collection[str]) -> str:
        return ", ".join(part.text for part in self.parts if part.skill not in others)


def requests_in(text: str, whole: Routing, router: Router, catalog: Catalog, hidden: Collection[str]) -> Requests:
    folded = fold(text)
    if len(text) > MAX_LENGTH or "\n" in text or whole.confidence == 1:  # a pasted block, or an author's own trigger
        return Requests()
    joints = list(phrases("speech", "next_request").finditer(folded))[: MAX_PARTS - 1]
    edges = [0, *(edge for joint in joints for edge in joint.span()), len(text)]
    texts: list[str] = []
    for index, (start, end) in enumerate(pairwise(edges)):
        is_short = len([word for word in tokens(folded[start:end]) if not word.isdecimal()]) < MIN_WORDS - 1
        if index % 2 == 0 and texts and is_short:  # "order 1 and 2" is one request
            texts[-1] += text[edges[index - 1] : end]
        elif index % 2 == 0:
            texts.append(text[start:end])
    each_of = bool(phrases("speech", "each_of").search(folded))
    if len(texts) < 2:
        return Requests(may_be_several=each_of and whole.outcome != "none")
    parts = tuple(Part(each.strip(), router.route(each, hidden)) for each in texts)
    sure = tuple(dict.fromkeys(part.skill for part in parts if part.skill))
    likely = [
        part.routing.candidates[0].skill
        for part in parts
        if part.routing.confidence >= POSSIBLE and part.routing.candidates
    ]
    # An author's chain of steps comes first.
    if whole.choice and (own := catalog.skills[whole.choice]).contract.steps and {*sure} <= {own.id, *own.uses}:
        return Requests()
    is_joined = any(joint["word"] for joint in joints)
    return Requests(
        parts, sure if len(sure) > 1 else (), len(sure) > 1 or each_of or (is_joined and len(set(likely)) > 1)
    )
