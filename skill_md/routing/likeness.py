"""How alike texts are, in meaning and in spelling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skill_md.routing.encoder import Encoder, Floats
from skill_md.routing.examples import Example
from skill_md.routing.ngrams import NgramIndex, Rows
from skill_md.routing.reading import wording

# The share of a likeness that comes from meaning, for text that the encoder can't read and for text that it can.
MEANING = (0.2, 0.8)
SHARPNESS = 1.5


@dataclass(frozen=True)
class Message:
    vector: Floats
    words: int
    legibility: float
    meaning_share: float
    spelling: Floats
    """Its n-gram cosine with every example."""


@dataclass(frozen=True)
class Likeness:
    blend: Floats
    """Meaning and spelling as one cosine."""
    kernel: Floats
    """The same, with near texts counting for more."""


class Space:
    """A catalog's examples, ready to be compared."""

    def __init__(self, examples: Sequence[Example], encoder: Encoder | None) -> None:
        self._encoder = encoder
        self._wordings = [example.wording for example in examples]
        self._ngrams = NgramIndex(self._wordings)
        self.vectors, _, shares = self._encode([example.gist for example in examples])
        # Each text scales its own two parts, which keeps the kernel positive definite in a catalog of mixed scripts.
        self._by_meaning, self._by_spelling = np.sqrt(shares), np.sqrt(1 - shares)

    def read(self, gist: str) -> Message:
        vectors, legibility, shares = self._encode([gist])
        words = wording(gist)
        spelling = self._ngrams.compare(words)
        return Message(vectors[0], len(words.split()), float(legibility[0]), float(shares[0]), spelling)

    def compare(self, message: Message, rows: Rows) -> Likeness:
        # Picking rows copies them, which costs more than a product with all of them unless they are few.
        few = 3 * len(rows) < len(self.vectors)
        return _likeness(
            self.vectors[rows] @ message.vector if few else (self.vectors @ message.vector)[rows],
            self._by_meaning[rows] * message.meaning_share**0.5,
            self._by_spelling[rows] * (1 - message.meaning_share) ** 0.5 * message.spelling[rows],
        )

    def among(self, rows: Rows) -> Likeness:
        vectors, by_meaning, by_spelling = self.vectors[rows], self._by_meaning[rows], self._by_spelling[rows]
        spelling = np.outer(by_spelling, by_spelling) * self._ngrams.among(rows)
        return _likeness(vectors @ vectors.T, np.outer(by_meaning, by_meaning), spelling)

    def closest(self, rows: Rows, others: slice) -> Floats:
        """For each of a few examples, its blended cosine with the nearest of many others."""
        blend = self.vectors[rows] @ self.vectors[others].T * np.outer(self._by_meaning[rows], self._by_meaning[others])
        for line, row in zip(blend, rows, strict=True):
            line += self._by_spelling[row] * (self._by_spelling * self._ngrams.compare(self._wordings[row]))[others]
        return np.asarray(blend.max(axis=1))

    def _encode(self, gists: Sequence[str]) -> tuple[Floats, Floats, Floats]:
        if self._encoder is None:
            nothing = np.zeros(len(gists), np.float32)
            return nothing[:, None], nothing, nothing
        legibility = np.array([self._encoder.legibility(gist) for gist in gists], np.float32)
        return self._encoder.encode(gists), legibility, MEANING[0] + (MEANING[1] - MEANING[0]) * legibility


def _likeness(meaning: Floats, weight: Floats, spelling: Floats) -> Likeness:
    return Likeness(weight * meaning + spelling, weight * np.exp(SHARPNESS * (meaning - 1)) + spelling)
