"""Sends the same messages through both revisions' routers."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from skill_md.authoring.diff.questions import earlier_rows
from skill_md.authoring.reports.model import Move
from skill_md.catalog.skills import Catalog
from skill_md.contract.model import file_id
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.networks import Floats
from skill_md.understanding.routing.router import Router
from skill_md.understanding.routing.vectors import VectorCache


class _SharedEncoder:
    """Encodes a message once for both routers, since that is most of the work."""

    def __init__(self, encoder: Encoder) -> None:
        self.identity, self.legibility = encoder.identity, encoder.legibility
        self._encoder = encoder
        self._vector = cache(lambda text: encoder.encode([text])[0])

    def encode(self, texts: Sequence[str]) -> Floats:
        return np.array([self._vector(texts[0])]) if len(texts) == 1 else self._encoder.encode(texts)


def sample_messages(catalog: Catalog) -> Iterable[str]:
    """The messages that the skills' own files hold: triggers, Not for lines, questions and test rows."""
    for contract in (skill.contract for skill in catalog.skills.values()):
        yield from (each.text for each in (*contract.triggers, *contract.not_for))
        yield from (text for row in contract.questions for text in row.wordings)
        yield from (row.say for table in contract.tests for row in table if not row.say.startswith("/"))


def moves(
    catalogs: tuple[Catalog, Catalog],
    encoders: tuple[Encoder | None, Encoder | None],
    texts: Sequence[str],
    vectors: Path,
) -> list[Move]:
    """The messages that the new catalog routes differently from the old one.

    Each is routed as for a caller who may use every skill, at the start of a conversation.
    """
    old_contracts, new_contracts = ([skill.contract for skill in each.skills.values()] for each in catalogs)
    same_encoder = encoders[0] is encoders[1]
    old_encoder, new_encoder = (_SharedEncoder(each) if each else None for each in encoders)
    before = Router(old_contracts, old_encoder, cache=VectorCache(vectors), not_for=catalogs[0].not_for)
    after = Router(
        new_contracts,
        old_encoder if same_encoder else new_encoder,
        cache=VectorCache(vectors),
        previous=before if same_encoder else None,
        not_for=catalogs[1].not_for,
    )
    old, new = (each.skills for each in catalogs)
    # A row whose question is reworded has another id.
    earlier = {
        name: row.id
        for contract in new_contracts
        if contract.id in old
        for name, row in earlier_rows(old[contract.id].contract, contract).items()
    }
    moved = []
    for text in texts:
        was, now = before.choose(text), after.choose(text)
        if was != earlier.get(now or "", now):
            questions = was and old[was].contract.question, now and new[now].contract.question
            moved.append(Move(text, was and file_id(was), now and file_id(now), *questions))
    return sorted(moved, key=lambda move: move.before is None)
