"""Scores skills for a message by kernel ridge regression, which has a closed form and so needs no training step."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache as memoised
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from skill_md.contract.model import Contract, Trigger
from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.examples import Example, counterexamples_of, examples_of, off_topic
from skill_md.understanding.routing.networks import Floats
from skill_md.understanding.routing.ngrams import Rows
from skill_md.understanding.routing.similarity import Ahead, Query, Space
from skill_md.understanding.routing.vectors import VectorCache

# The ridge's regularisation.
PENALTY = 0.05
# How much the similarity to a skill's centroid counts in its score, beside the regression's vote at 1.
CENTROID_WEIGHT = 0.75
# The solve is cubic. Up to this many examples it is done once; above it, for each message, over a shortlist.
SOLVED_AT_ONCE = 2500
SHORTLIST_SKILLS = 16
SHORTLIST_EXAMPLES = 12
# Two texts that are less alike than this are about different things.
SAME_SUBJECT = 0.45
# An example of what the whole assistant is not for stands against every skill, so it must be nearer to count.
MUCH_ALIKE = 0.7
NEAREST_OFF_TOPIC = 5
# How many skills a ranking holds.
RANKED = 8


@dataclass(frozen=True)
class Ranked:
    """How one skill does on a message."""

    contract: Contract
    score: float
    vote: float
    """The regression's part of the score. Skills that fit equally split one vote between them."""
    nearest: Example
    similarity: float
    """The message's similarity to the nearest example."""
    examples: int
    focus: float
    """Near 1 when the skill's examples all say much the same."""
    ruled_out: bool
    """Whether the message is more like what the skill is not for."""


@dataclass(frozen=True)
class Ranking:
    """The best skills for a message, with the facts from which confidence is worked out."""

    ranked: list[Ranked]
    """Best first."""
    off_topic: float
    """The mean similarity to the nearest off-topic sentences."""
    words: int
    legibility: float
    skills: int


class Ridge:
    """The regression from examples to skills. Off-topic sentences take part as examples of no skill."""

    def __init__(self, space: Space, skills: Sequence[Rows], off_topic: Rows) -> None:
        self.rows = np.concatenate([*skills, off_topic])
        self.sizes = [len(rows) for rows in skills]
        self.starts = np.cumsum([0, *self.sizes])
        among = space.among(self.rows)
        members = np.eye(len(skills) + 1, len(skills), dtype=np.float32).repeat([*self.sizes, len(off_topic)], axis=0)
        among.kernel[np.diag_indices(len(members))] += PENALTY
        self.weights: Floats = np.linalg.solve(among.kernel, members).astype(np.float32)
        self.centroid_lengths: Floats = np.sqrt(((among.blend @ members) * members).sum(axis=0).clip(1e-6))


class Ranker:
    """Ranks a fixed set of skills for any message.

    Every example is a row of one `Space`. The rows come in groups: each skill's examples, the usual off-topic
    sentences, each skill's `Not for`, and last what is unwanted of the whole assistant.
    """

    def __init__(
        self,
        contracts: Sequence[Contract],
        encoder: Encoder | None,
        cache: VectorCache | None = None,
        previous: "Ranker | None" = None,
        not_for: tuple[Trigger, ...] = (),
    ) -> None:
        self._contracts: Sequence[Contract] = contracts
        self._places = {contract.id: place for place, contract in enumerate(contracts)}
        previous = previous if previous and previous._contracts else None
        kept = {_identity(each): previous.examples[each.id] for each in previous._contracts} if previous else {}
        self.examples: dict[str, list[Example]] = {
            each.id: kept.get(_identity(each)) or examples_of(each) for each in contracts
        }
        against = memoised(counterexamples_of)  # the rows of a table share their file's
        self.counterexamples = {each.id: against(each.not_for) for each in contracts}
        groups = [*self.examples.values(), off_topic(), *self.counterexamples.values(), against(not_for)]
        self._by_row = list(chain.from_iterable(groups))
        if not contracts:
            return
        self._starts: Rows = np.cumsum([0, *map(len, groups)])
        self._own = slice(int(self._starts[len(contracts)]))
        self._space: Space
        self._off_topic: Rows
        self._ridge: Ridge | None = None
        self._centroids: Floats = np.zeros(0, np.float32)
        # An edit of an answer or a Reply changes no example, and so nothing that was solved.
        if previous and previous._by_row == self._by_row and np.array_equal(previous._starts, self._starts):
            self._space, self._off_topic = previous._space.using(encoder), previous._off_topic
            self._ridge, self._centroids = previous._ridge, previous._centroids
        else:
            self._space = Space(self._by_row, encoder, cache, previous._space if previous else None)
            self._solve()

    def _solve(self) -> None:
        """Solve the regression, or for a very large catalog, work out the centroids that shortlist its skills."""
        count = len(self._contracts)
        # Whether small talk or the weather is off topic depends on the catalog.
        stray = self._rows(self._off_topic_group)
        usual = stray[self._space.closest(stray, self._own) < SAME_SUBJECT]
        self._off_topic = np.concatenate([usual, self._rows(self._unwanted_group)])
        if self._own.stop <= SOLVED_AT_ONCE:
            self._ridge = Ridge(self._space, [*map(self._rows, range(count))], self._off_topic)
        else:
            sums = np.add.reduceat(self._space.vectors[self._own], self._starts[:count])
            self._centroids = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6)

    def read_ahead(self, normalised: str, threads: Executor) -> Ahead | None:
        return self._space.read_ahead(normalised, threads) if self._contracts else None

    def rank(self, normalised: str, hidden: Collection[str] = (), known: Query | None = None) -> Ranking:
        """Rank the skills that are not `hidden`. `known` is used if it is the query for this very text."""
        if not self._contracts:
            return Ranking([], 0, 0, 0, 0)
        query = known if known and known.normalised == normalised else self._space.read(normalised)
        shown = np.ones(len(self._contracts), bool)
        shown[[self._places[skill] for skill in hidden if skill in self._places]] = False
        # A hidden skill stays in the regression, so that its messages don't fall to the skill next to it.
        if self._ridge:
            skills, ridge = np.arange(len(shown)), self._ridge
        else:
            skills = self._shortlist(query, shown)
            groups = [self._closest_rows(query, self._rows(skill)) for skill in skills.tolist()]
            ridge = Ridge(self._space, groups, self._closest_rows(query, self._off_topic))
        similarity = self._space.compare(query, ridge.rows)
        votes = np.einsum("e,es->s", similarity.kernel, ridge.weights)  # @ would wake BLAS's threads
        centroids = np.add.reduceat(similarity.blend[: ridge.starts[-1]], ridge.starts[:-1]) / ridge.centroid_lengths
        scores = (votes + CENTROID_WEIGHT * centroids) / (1 + CENTROID_WEIGHT)
        order = np.argsort(-scores, kind="stable")
        ranked, unwanted = [], self._nearest(query, self._unwanted_group)
        for place in order[shown[skills[order]]][:RANKED].tolist():
            skill, start, size = int(skills[place]), int(ridge.starts[place]), ridge.sizes[place]
            nearest = start + int(similarity.blend[start : start + size].argmax())
            closeness = float(similarity.blend[nearest])
            # It is more like an example of what the skill, or the whole assistant, is not for than like any other.
            against = max(unwanted * (unwanted >= MUCH_ALIKE), self._nearest(query, self._not_for_group(skill)))
            ruled_out = against >= max(closeness - 1e-4, SAME_SUBJECT)
            ranked.append(
                Ranked(
                    contract=self._contracts[skill],
                    score=0 if ruled_out else float(scores[place]),
                    vote=float(votes[place]),
                    nearest=self._by_row[ridge.rows[nearest]],
                    similarity=closeness,
                    examples=int(self._starts[skill + 1] - self._starts[skill]),
                    focus=float(ridge.centroid_lengths[place]) / size,
                    ruled_out=ruled_out,
                )
            )
        ranked.sort(key=lambda entry: entry.ruled_out)
        # The confidence was fitted to the usual off-topic sentences, and not to a project's own.
        usual = similarity.blend[ridge.starts[-1] :][ridge.rows[ridge.starts[-1] :] < self._starts[-2]]
        stray = float(np.sort(usual)[-NEAREST_OFF_TOPIC:].sum()) / NEAREST_OFF_TOPIC
        return Ranking(ranked, stray, query.words, query.legibility, len(shown))

    @property
    def _off_topic_group(self) -> int:
        return len(self._contracts)

    def _not_for_group(self, skill: int) -> int:
        return len(self._contracts) + 1 + skill

    @property
    def _unwanted_group(self) -> int:
        return 2 * len(self._contracts) + 1

    def _rows(self, group: int) -> Rows:
        return np.arange(self._starts[group], self._starts[group + 1])

    def _nearest(self, query: Query, group: int) -> float:
        """The similarity to the nearest example of a group, or 0 if it is empty."""
        is_empty = self._starts[group] == self._starts[group + 1]
        return 0 if is_empty else float(self._space.compare(query, self._rows(group)).blend.max())

    def _shortlist(self, query: Query, shown: NDArray[np.bool_]) -> Rows:
        """The skills worth a regression, by a rough score: the best of all, and the best of those that are shown."""
        spelling = np.maximum.reduceat(query.spelling[self._own], self._starts[: len(shown)])
        rough = query.meaning_share * np.vecdot(self._centroids, query.vector) + (1 - query.meaning_share) * spelling
        return np.union1d(_best(rough, SHORTLIST_SKILLS), _best(np.where(shown, rough, -2), SHORTLIST_SKILLS))

    def _closest_rows(self, query: Query, rows: Rows) -> Rows:
        if len(rows) <= SHORTLIST_EXAMPLES:
            return rows
        return rows[_best(self._space.compare(query, rows).blend, SHORTLIST_EXAMPLES)]


def _identity(contract: Contract) -> object:
    """What tells that a contract is unchanged. An edit of one row parses its whole file, so a row goes by its words."""
    return tuple(each.text for each in contract.triggers) if contract.question else id(contract)


def _best(scores: Floats, count: int) -> Rows:
    """The places of the highest scores, in no order."""
    return np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
