"""Similarity of spelling: tf-idf over character n-grams, in an inverted index."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from skill_md.understanding.routing.networks import Floats

Rows = NDArray[np.intp]

# The length of an n-gram, outside Chinese.
LETTERS = 4
# Two Chinese characters in a row are often no word at all.
PAIR_WEIGHT = 0.8
# How many n-grams `among` makes dense at a time, which bounds its memory.
BLOCK = 2048

_HAN_RUN = re.compile(r"[\u3400-\u9fff](?: [\u3400-\u9fff])*")


def ngrams(wording: str) -> list[str]:
    """A text's distinct n-grams: single Chinese characters and their pairs, and runs of letters for the rest."""
    found: list[str] = []
    if not wording.isascii():
        for run in _HAN_RUN.findall(wording):
            characters = run.split()
            found += [*characters, *map("".join, pairwise(characters))]
        wording = " ".join(_HAN_RUN.sub(" ", wording).split())
    if wording:
        padded = f" {wording} ".ljust(LETTERS)
        found += [padded[start : start + LETTERS] for start in range(len(padded) - LETTERS + 1)]
    return list(dict.fromkeys(found))


class NgramIndex:
    """Texts as tf-idf vectors, with a row for each text and a column for each n-gram."""

    def __init__(self, wordings: Sequence[str], previous: "NgramIndex | None" = None) -> None:
        """Index the texts. What `previous` worked out for a wording is not worked out again."""
        known, columns_known = (previous._by_wording, previous._columns) if previous else ({}, {})
        numbering = defaultdict(count(len(columns_known)).__next__, columns_known)
        held = [
            known.get(wording) or np.fromiter(map(numbering.__getitem__, ngrams(wording)), np.int32).tobytes()
            for wording in wordings
        ]
        self._by_wording: dict[str, bytes] = dict(zip(wordings, held, strict=True))
        self._columns: dict[str, int] = dict(numbering)
        self._size = len(held)
        self._held = held
        columns, rows = _unpacked(held)
        frequency = np.bincount(columns, minlength=len(numbering))
        # Squared, as every use multiplies a weight by itself.
        self._unseen = (np.log(1 + self._size) + 1) ** 2
        self._weights = (np.log((1 + self._size) / (1 + frequency)) + 1) ** 2
        self._weights *= [_discount(ngram) for ngram in numbering]
        self._lengths = np.sqrt(np.bincount(rows, self._weights[columns], self._size)).clip(1e-6)
        # The rows, sorted by column. Those that have an n-gram lie between its start and the next one's.
        self._postings = (np.sort(columns.astype(np.int64) << 32 | rows) & 0xFFFFFFFF).astype(np.int32)
        self._starts: list[int] = [0, *np.cumsum(frequency).tolist()]

    def compare(self, wording: str) -> Floats:
        """The cosine of this wording with each of the texts."""
        found = ngrams(wording)
        columns = [self._columns[ngram] for ngram in found if ngram in self._columns]
        if not columns:
            return np.zeros(self._size, np.float32)
        postings = [self._postings[self._starts[column] : self._starts[column + 1]] for column in columns]
        weights = self._weights[columns]
        unseen = self._unseen * sum(_discount(ngram) for ngram in found if ngram not in self._columns)
        shared = np.bincount(np.concatenate(postings), weights.repeat([len(each) for each in postings]), self._size)
        return np.asarray(shared / (self._lengths * (weights.sum() + unseen) ** 0.5), np.float32)

    def among(self, rows: Rows) -> Floats:
        """The cosine of each of these texts with each other."""
        columns, places = _unpacked([self._held[row] for row in rows])
        values = np.sqrt(self._weights[columns]) / self._lengths[rows][places]
        # An n-gram that only one text has adds nothing to any pair.
        shared = np.bincount(columns) > 1
        slots = np.where(shared, np.cumsum(shared) - 1, -1)[columns]
        cosines = np.zeros((len(rows), len(rows)), np.float32)
        for start in range(0, total := int(shared.sum()), BLOCK):
            inside = (slots >= start) & (slots < start + BLOCK)
            block = np.zeros((len(rows), min(BLOCK, total - start)), np.float32)
            block[places[inside], slots[inside] - start] = values[inside]
            cosines += block @ block.T
        np.fill_diagonal(cosines, 1)
        return cosines


def _unpacked(held: Sequence[bytes]) -> tuple[NDArray[np.int32], Rows]:
    """All the texts' columns, and the place of the text that each is from. Bytes load far quicker than small arrays."""
    columns = np.frombuffer(b"".join(held), np.int32)
    return columns, np.repeat(np.arange(len(held)), [len(each) // columns.itemsize for each in held])


def _discount(ngram: str) -> float:
    return PAIR_WEIGHT**2 if len(ngram) == 2 else 1
