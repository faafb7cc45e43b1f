"""Puts similar troubled messages together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skill_md.authoring.inbox.troubles import Troubled
from skill_md.store.trouble import Trouble
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.examples import example_of
from skill_md.understanding.routing.similarity import Space

ALIKE = 0.5


@dataclass(frozen=True)
class Group:
    """Similar messages that had the same trouble in the same skill."""

    kind: Trouble
    skill: str | None
    messages: list[Troubled]
    """The most typical first."""


def groups(found: Sequence[Troubled], encoder: Encoder | None) -> list[Group]:
    """Group the messages that the router finds alike, the largest group first."""
    by_place: dict[tuple[Trouble, str | None], list[Troubled]] = {}
    for each in found:
        by_place.setdefault((each.kind, each.skill), []).append(each)
    every = [Group(*place, alike) for place, messages in by_place.items() for alike in _clusters(messages, encoder)]
    return sorted(every, key=lambda group: (-len(group.messages), -max(each.at for each in group.messages)))


def _clusters(found: list[Troubled], encoder: Encoder | None) -> list[list[Troubled]]:
    """Greedy clusters: the message with the most neighbours takes them all, and then the next one that is left."""
    if len(found) == 1 or found[0].kind in (Trouble.ABANDONED, Trouble.HANDOFF, Trouble.CORRECTED):
        return [found]  # here the skill is what they have in common
    space = Space([example_of(each.text) for each in found], encoder, None, None)
    near = (space.among(np.arange(len(found))).blend >= ALIKE) | np.eye(len(found), dtype=bool)
    left, together = np.ones(len(found), bool), []
    for centre in np.argsort(-near.sum(axis=1), kind="stable").tolist():
        if left[centre]:
            members = np.flatnonzero(near[centre] & left).tolist()
            together.append([found[each] for each in sorted(members, key=lambda each: each != centre)])
            left[members] = False
    return together
