"""Whether one message asks for several things."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from skill_md.catalog.skills import Catalog
from skill_md.locales import phrases
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.routing.router import Router, Routing
from skill_md.values.finding import Utterance
from skill_md.values.text import tokens

MAX_LENGTH = 400
MAX_PARTS = 4
MIN_WORDS = 2
# A part is short and has lost its context, so without a joining word the router must be surer of it than usual.
SURE = 0.9
POSSIBLE = 0.3


@dataclass(frozen=True)
class Part:
    text: str
    routing: Routing
    skill: str | None
    """The one that it plainly asks for."""


@dataclass(frozen=True)
class Requests:
    parts: tuple[Part, ...] = ()
    sure: tuple[str, ...] = ()
    """The skills that its parts plainly ask for, in order, if there are several."""
    may_be_several: bool = False

    def without(self, others: Collection[str]) -> str:
        return ", ".join(part.text for part in self.parts if part.skill not in others)


def requests_in(
    utterance: Utterance, whole: Routing, router: Router, catalog: Catalog, hidden: Collection[str]
) -> Requests:
    text, folded = utterance.text, utterance.folded
    if len(text) > MAX_LENGTH or "\n" in text or whole.confidence == 1:  # a pasted block, or an author's own trigger
        return Requests()
    joints = list(phrases("speech", "next_request").finditer(folded))[: MAX_PARTS - 1]
    edges = [0, *(edge for joint in joints for edge in joint.span()), len(text)]
    texts: list[str] = []
    for index, (start, end) in enumerate(pairwise(edges)):
        is_short = len([word for word in tokens(folded[start:end]) if not word.isdecimal()]) < MIN_WORDS
        if index % 2 == 0 and texts and is_short:  # "order 1 and 2" is one request
            texts[-1] += text[edges[index - 1] : end]
        elif index % 2 == 0:
            texts.append(text[start:end])
    each_of = bool(phrases("speech", "each_of").search(folded))
    if len(texts) < 2:
        return Requests(may_be_several=each_of and whole.outcome != "none")
    is_joined = any(joint["word"] for joint in joints)
    routed = ((each.strip(), router.route(each, hidden)) for each in texts)
    parts = tuple(Part(each, to, to.choice if is_joined or to.confidence >= SURE else None) for each, to in routed)
    sure = tuple(dict.fromkeys(part.skill for part in parts if part.skill))
    likely = [
        part.routing.candidates[0].skill
        for part in parts
        if part.routing.confidence >= POSSIBLE and part.routing.candidates
    ]
    # An author's chain of steps comes first, unless the parts are about different things, such as two orders.
    own = catalog.skills[whole.choice] if whole.choice else None
    is_covered = own and own.contract.steps and {*sure} <= {own.id, *own.uses}
    if own and is_covered and not (each_of or extract(own.contract.user_supplied, utterance).candidates):
        return Requests()
    return Requests(
        parts, sure if len(sure) > 1 else (), len(sure) > 1 or each_of or (is_joined and len(set(likely)) > 1)
    )
