"""Decides between three answers: this skill, one of these, or nothing."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from skill_md.contract.model import Contract
from skill_md.routing.encoder import Encoder
from skill_md.routing.ranking import Ranker
from skill_md.routing.reading import gist, refuses


@dataclass(frozen=True)
class Match:
    skill: str
    score: float
    nearest: str


@dataclass(frozen=True)
class Routing:
    outcome: Literal["confident", "unsure", "none"]
    confidence: float
    candidates: tuple[Match, ...]
    offered: tuple[str, ...] = ()


class Router:
    def __init__(self, contracts: Sequence[Contract], encoder: Encoder | None) -> None:
        self._ranker = Ranker(contracts, encoder) if contracts else None

    def route(self, text: str, hidden: Collection[str] = ()) -> Routing:
        read = gist(text)
        ranked = self._ranker.rank(self._ranker.read(read), list(hidden), 5) if self._ranker else []
        if not ranked:
            return Routing("none", 0, ())
        best = ranked[0]
        margin = best.score - max([0, *(each.score for each in ranked[1:])])
        confidence = 0 if best.ruled_out else 1 / (1 + math.exp(4.5 - 8 * best.score - 8 * margin))
        candidates = tuple(Match(each.contract.id, min(max(each.score, 0), 1), each.nearest.written) for each in ranked)
        if confidence > 0.75 and not refuses(read):
            return Routing("confident", confidence, candidates)
        if confidence > 0.3:
            offered = tuple(each.contract.id for each in ranked[:3] if each.score > best.score / 2)
            return Routing("unsure", confidence, candidates, offered)
        return Routing("none", confidence, candidates)
