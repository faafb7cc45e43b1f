"""How alike texts are, in meaning and in spelling."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skill_md.understanding.routing.encoder import Encoder
from skill_md.understanding.routing.examples import Example
from skill_md.understanding.routing.networks import Floats
from skill_md.understanding.routing.ngrams import NgramIndex, Rows
from skill_md.understanding.routing.normalising import wording
from skill_md.understanding.routing.vectors import VectorCache

# The share of a similarity that comes from meaning, for text that the encoder can't read and for text that it can.
MEANING_IF_ILLEGIBLE = 0.2
MEANING_IF_LEGIBLE = 0.8
# How steeply the kernel falls as meanings part.
SHARPNESS = 1.5


class Spelled(NamedTuple):
    """The half of a query that the n-grams give."""

    words: int
    cosines: Floats


class Encoded(NamedTuple):
    """What the encoder makes of some texts, with a row for each."""

    vectors: Floats
    legibility: Floats
    meaning_shares: Floats


@dataclass(frozen=True)
class Query:
    """A user's message, ready to be compared with the examples."""

    normalised: str
    vector: Floats
    words: int
    legibility: float
    meaning_share: float
    spelling: Floats
    """Its n-gram cosine with every example."""


Ahead = Callable[[], Awaitable[Query]]
"""Finishes a query that another thread has begun."""


@dataclass(frozen=True)
class Similarity:
    """How alike texts are, in the two forms that ranking needs."""

    blend: Floats
    """Meaning and spelling as one cosine."""
    kernel: Floats
    """The same, with near texts counting for more."""


class Space:
    """A catalog's examples, ready to be compared."""

    def __init__(
        self, examples: Sequence[Example], encoder: Encoder | None, cache: VectorCache | None, previous: "Space | None"
    ) -> None:
        self._encoder = encoder
        self._wordings = [example.wording for example in examples]
        self._ngrams: NgramIndex = NgramIndex(self._wordings, previous._ngrams if previous else None)
        texts = [example.normalised for example in examples]
        self._rows: dict[str, int] = {normalised: row for row, normalised in enumerate(texts)}
        rows = np.array([previous._rows.get(normalised, -1) if previous else -1 for normalised in texts])
        new = np.flatnonzero(rows < 0)
        self.vectors: Floats
        self._shares: Floats
        if previous:
            self.vectors, self._shares = previous.vectors[rows], previous._shares[rows]
            if len(new):
                encoded = self._encode([texts[row] for row in new], cache)
                self.vectors[new], self._shares[new] = encoded.vectors, encoded.meaning_shares
        else:
            encoded = self._encode(texts, cache)
            self.vectors, self._shares = encoded.vectors, encoded.meaning_shares
        # Each text scales its own two parts, which keeps the kernel positive definite in a catalog of mixed scripts.
        self._by_meaning, self._by_spelling = np.sqrt(self._shares), np.sqrt(1 - self._shares)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_encoder": None}

    def using(self, encoder: Encoder | None) -> "Space":
        """A copy with this encoder, since a space that was kept on disk has none."""
        space = copy(self)
        space._encoder = encoder
        return space

    def read(self, normalised: str) -> Query:
        """Make a message ready to be compared with the examples."""
        return _query(normalised, self._spelled(normalised), self._encode([normalised]))

    def read_ahead(self, normalised: str, threads: Executor) -> Ahead:
        """Begin to read a message. The encoder frees the GIL, so it starts at once on another thread."""
        encoding = threads.submit(self._encode, [normalised])

        async def finish() -> Query:
            return _query(normalised, self._spelled(normalised), await asyncio.wrap_future(encoding))

        return finish

    def compare(self, query: Query, rows: Rows) -> Similarity:
        """The similarity of a message to each of these examples."""
        # Picking rows copies them, which costs more than a product with all of them unless they are few.
        few = 3 * len(rows) < len(self.vectors)
        # With @, BLAS would wake its threads, which then spin on the other cores until the next message.
        return _similarity(
            np.vecdot(self.vectors[rows], query.vector) if few else np.vecdot(self.vectors, query.vector)[rows],
            self._by_meaning[rows] * query.meaning_share**0.5,
            self._by_spelling[rows] * (1 - query.meaning_share) ** 0.5 * query.spelling[rows],
        )

    def among(self, rows: Rows) -> Similarity:
        """The similarity of each of these examples to each other."""
        vectors, by_meaning, by_spelling = self.vectors[rows], self._by_meaning[rows], self._by_spelling[rows]
        spelling = np.outer(by_spelling, by_spelling) * self._ngrams.among(rows)
        return _similarity(vectors @ vectors.T, np.outer(by_meaning, by_meaning), spelling)

    def closest(self, rows: Rows, others: slice) -> Floats:
        """For each of a few examples, its blended cosine with the nearest of many others."""
        products = (self.vectors[rows] * self._by_meaning[rows, None]) @ self.vectors[others].T
        nearest = []
        for line, row in zip(products, rows, strict=True):
            spelling = self._by_spelling[row] * (self._by_spelling * self._ngrams.compare(self._wordings[row]))[others]
            nearest.append((line * self._by_meaning[others] + spelling).max())
        return np.array(nearest)

    def _spelled(self, normalised: str) -> Spelled:
        words = wording(normalised)
        return Spelled(len(words.split()), self._ngrams.compare(words))

    def _encode(self, texts: Sequence[str], cache: VectorCache | None = None) -> Encoded:
        if self._encoder is None:
            nothing = np.zeros(len(texts), np.float32)
            return Encoded(nothing[:, None], nothing, nothing)
        legibility = np.array([self._encoder.legibility(normalised) for normalised in texts], np.float32)
        vectors = cache.encode(self._encoder, texts) if cache else self._encoder.encode(texts)
        shares = MEANING_IF_ILLEGIBLE + (MEANING_IF_LEGIBLE - MEANING_IF_ILLEGIBLE) * legibility
        return Encoded(vectors, legibility, shares)


def _query(normalised: str, spelled: Spelled, encoded: Encoded) -> Query:
    return Query(
        normalised=normalised,
        vector=encoded.vectors[0],
        words=spelled.words,
        legibility=float(encoded.legibility[0]),
        meaning_share=float(encoded.meaning_shares[0]),
        spelling=spelled.cosines,
    )


def _similarity(meaning: Floats, weight: Floats, spelling: Floats) -> Similarity:
    return Similarity(weight * meaning + spelling, weight * np.exp(SHARPNESS * (meaning - 1)) + spelling)
