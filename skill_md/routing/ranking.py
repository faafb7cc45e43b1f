"""Scores skills for a message by kernel ridge regression, which has a closed form and so needs no training step."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from skill_md.contract.model import Contract
from skill_md.routing.encoder import Encoder, Floats
from skill_md.routing.examples import Example, counterexamples_of, examples_of
from skill_md.routing.likeness import Message, Space
from skill_md.routing.ngrams import Rows

PENALTY = 0.08
CENTROID_WEIGHT = 0.5
# The solve is cubic. Up to this many examples it is done once; above it, for each message, over a shortlist.
SOLVED_AT_ONCE = 2500
SHORTLIST_SKILLS = 16
SHORTLIST_EXAMPLES = 12
# Further away than this, a `Not for` example is about something else.
COUNTEREXAMPLE_REACH = 0.45


@dataclass(frozen=True)
class Standing:
    """How one skill does on a message."""

    contract: Contract
    score: float
    vote: float
    """The regression's answer: near 1 for this skill's messages, and near 0 for any other."""
    centroid: float
    nearest: Example
    likeness: float
    meaning: float
    spelling: float
    quoted: float
    examples: int
    ruled_out: bool


class Ridge:
    """The regression over some examples, given skill by skill."""

    def __init__(self, space: Space, groups: Sequence[Rows]) -> None:
        self.groups = groups
        sizes = [len(group) for group in groups]
        self.starts = np.cumsum([0, *sizes[:-1]])
        among = space.among(np.concatenate(groups))
        members = np.repeat(np.eye(len(groups), dtype=np.float32), sizes, axis=0)
        among.kernel[np.diag_indices(len(members))] += PENALTY
        self.weights: Floats = np.linalg.solve(among.kernel, members).astype(np.float32)
        self.centroid_lengths: Floats = np.sqrt(((among.blend @ members) * members).sum(axis=0).clip(1e-6))


class Ranker:
    def __init__(self, contracts: Sequence[Contract], encoder: Encoder | None) -> None:
        self._contracts = contracts
        self._places = {contract.id: place for place, contract in enumerate(contracts)}
        texts = [*map(examples_of, contracts), *map(counterexamples_of, contracts)]
        self.examples = list(chain.from_iterable(texts))
        self._space = Space(self.examples, encoder)
        self._starts = np.cumsum([0, *map(len, texts)])
        self._end = int(self._starts[len(contracts)])
        self._ridge = None
        if self._end <= SOLVED_AT_ONCE:
            self._ridge = Ridge(self._space, [self._rows(skill) for skill in range(len(contracts))])
        else:
            sums = np.add.reduceat(self._space.vectors[: self._end], self._starts[: len(contracts)])
            self._centroids = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6)

    def read(self, gist: str) -> Message:
        return self._space.read(gist)

    def rank(self, message: Message, hidden: Sequence[str], count: int) -> list[Standing]:
        """The best skills, best first."""
        shown = np.ones(len(self._contracts), bool)
        shown[[self._places[skill] for skill in hidden if skill in self._places]] = False
        if self._ridge:
            # A hidden skill stays in the regression, so that its messages don't fall to the skill next to it.
            skills, ridge = np.arange(len(shown)), self._ridge
            likeness = self._space.compare(message, slice(self._end))
        else:
            skills = self._shortlist(message, shown)
            ridge = Ridge(self._space, [self._closest_rows(message, skill) for skill in skills])
            likeness = self._space.compare(message, np.concatenate(ridge.groups))
        votes = likeness.kernel @ ridge.weights
        centroids = np.add.reduceat(likeness.blend, ridge.starts) / ridge.centroid_lengths
        scores = (votes + CENTROID_WEIGHT * centroids) / (1 + CENTROID_WEIGHT)
        order = np.argsort(-scores, kind="stable")
        standings = []
        for place in order[shown[skills[order]]][:count].tolist():
            rows = ridge.groups[place]
            own = slice(ridge.starts[place], ridge.starts[place] + len(rows))
            nearest = int(likeness.blend[own].argmax())
            closeness = float(likeness.blend[own][nearest])
            standings.append(
                Standing(
                    contract=self._contracts[skills[place]],
                    score=float(scores[place]),
                    vote=float(votes[place]),
                    centroid=float(centroids[place]),
                    nearest=self.examples[rows[nearest]],
                    likeness=closeness,
                    meaning=float(likeness.meaning[own].max()),
                    spelling=float(message.spelling[rows].max()),
                    quoted=float(message.quoted[rows].max()),
                    examples=len(rows),
                    ruled_out=self._rules_out(message, skills[place], closeness),
                )
            )
        return sorted(standings, key=lambda standing: standing.ruled_out)

    def _rows(self, group: int) -> Rows:
        return np.arange(self._starts[group], self._starts[group + 1])

    def _rules_out(self, message: Message, skill: int, closeness: float) -> bool:
        if not self._contracts[skill].not_for:
            return False
        against = self._space.compare(message, self._rows(len(self._contracts) + skill)).blend.max()
        return bool(against >= max(closeness, COUNTEREXAMPLE_REACH))

    def _shortlist(self, message: Message, shown: Rows) -> Rows:
        spelling = np.maximum.reduceat(message.spelling[: self._end], self._starts[: len(shown)])
        rough = message.meaning_share * (self._centroids @ message.vector) + (1 - message.meaning_share) * spelling
        return np.union1d(_best(rough, SHORTLIST_SKILLS), _best(rough - 2 * ~shown, SHORTLIST_SKILLS))

    def _closest_rows(self, message: Message, skill: int) -> Rows:
        rows = self._rows(skill)
        if len(rows) <= SHORTLIST_EXAMPLES:
            return rows
        return rows[_best(self._space.compare(message, rows).blend, SHORTLIST_EXAMPLES)]


def _best(scores: Floats, count: int) -> Rows:
    return np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
