"""A text as the networks see it: its words, each with a vector and a shape."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from skill_md.understanding.routing.networks import Floats
from skill_md.values.text import HAN, fold

WordVectors = Callable[[Sequence[str]], Floats]
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+|\S")
# Stand-ins in the table of characters.
LATIN, NUMBER, UNKNOWN = "a", "0", "\ufffd"


@dataclass(frozen=True)
class Sentence:
    """A text cut into words, with the place and the vector of each."""

    text: str
    words: tuple[str, ...]
    """The folded words. Each Chinese character and each punctuation mark is one."""
    spans: tuple[tuple[int, int], ...]
    vectors: Floats
    """A unit vector a word."""

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return stems_of(self.words)

    def shapes(self) -> list[list[bool]]:
        """For each word, the facts of how it was typed, such as capitals and digits, in the networks' order."""
        typed = [self.text[start:end] for start, end in self.spans]
        opens = [place == 0 or self.words[place - 1] in ".!?。" for place in range(len(typed))]
        # In a message with no capitals at all, a lower-case word may still be a name.
        is_cased = any(
            word[0].isupper() and word != "I" and not first for word, first in zip(typed, opens, strict=True)
        )
        ends = [-1, *(end for _, end in self.spans)]
        return [
            [
                word[0].isupper(),
                len(word) > 1 and word.isupper(),
                any(map(str.isdecimal, word)),
                not word.isalnum(),
                word.isascii() and word.isalpha(),
                opens[place],
                is_cased,
                self.spans[place][0] == ends[place],
            ]
            for place, word in enumerate(typed)
        ]


def words_of(text: str) -> tuple[tuple[str, ...], tuple[tuple[int, int], ...]]:
    """A text's folded words, and where each stands."""
    matches = list(_WORD.finditer(fold(text)))
    return tuple(match[0] for match in matches), tuple(match.span() for match in matches)


def stems_of(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(_stem, words))


def sentence_of(text: str, vectors: WordVectors) -> Sentence:
    words, spans = words_of(text)
    return Sentence(text, words, spans, unit(vectors(words)))


def unit(vectors: Floats) -> Floats:
    """The vectors, scaled to a length of 1."""
    length = np.sqrt(np.sum(vectors * vectors, axis=-1, keepdims=True))
    scaled: Floats = (vectors / np.maximum(length, 1e-6)).astype(np.float32)
    return scaled


class Characters:
    """Vectors for a script that the sentence encoder can't read, from a table of single characters."""

    def __init__(self, file: Path) -> None:
        with np.load(file) as saved:
            self._rows = {character: row for row, character in enumerate(str(saved["characters"]))}
            self._table = saved["vectors"]

    def __call__(self, words: Sequence[str]) -> Floats:
        vectors: Floats = self._table[[self._row(word) for word in words]].astype(np.float32)
        return vectors

    def _row(self, word: str) -> int:
        if word.isalnum() and not HAN.match(word):
            word = NUMBER if word[0].isdecimal() else LATIN
        return self._rows.get(word, self._rows[UNKNOWN])


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|s|e)$", "", word)
