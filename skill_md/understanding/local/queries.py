"""What a contract asks of a message, and how well each word answers each query.

The networks see a parameter almost only through likenesses between its words and the message's, and so they read
parameters that they were never fitted on.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np

from skill_md.contract.model import Contract, Parameter, Wording
from skill_md.locales import language_of
from skill_md.understanding.extraction.free_text import words_around_marks
from skill_md.understanding.local.sentences import Sentence, stems_of, unit, words_of
from skill_md.understanding.routing.networks import Floats
from skill_md.values.finding import is_free_text
from skill_md.values.types import NUMERIC

MAX_EXAMPLES = 6
MAX_CHOICES = 12
MAX_DESCRIPTION = 120
LIKENESSES = 12
Read = Callable[[str], Sentence]
Stems = frozenset[str | tuple[str, str]]


class Kind(IntEnum):
    """What a query asks for. The networks were fitted to these in this order."""

    TEXT = 0
    NUMBER = 1
    DATE = 2
    TIME = 3
    CHOICE = 4
    BOOLEAN = 5
    FIELD = 6


@dataclass(frozen=True)
class Query:
    """A parameter, one choice of a parameter, or an output field."""

    kind: Kind
    name: str
    choice: str | None
    means: Floats
    """Three vectors: of its description, of its name or choice, and of its examples. Zero where it has none."""
    vectors: tuple[Floats, Floats, Floats]
    """A vector for each word of the same three."""
    own: Stems
    """The stems of its description and its name."""
    cues: Stems
    """The words that lead to its value: its aliases, and what stands before its marks."""
    in_examples: Stems
    is_described: bool
    """Whether anything is known of it in this language."""


@dataclass(frozen=True)
class Queries:
    """The queries of one contract, in one language."""

    parameters: tuple[Query, ...]
    fields: tuple[Query, ...]
    frame: Stems
    """The words of the triggers that are no value."""


def queries_of(contract: Contract, language: str, read: Read) -> Queries:
    """Turn a contract's parameters and output fields into queries, from its texts in this language."""

    def legible(texts: Iterable[str]) -> list[str]:
        return [text[:MAX_DESCRIPTION] for text in texts if language_of(text) in (language, None) and text.strip()]

    def described(wording: Wording) -> list[str]:
        return legible(wording.texts)[:1]

    parameters: list[Query] = []
    for each in contract.parameters:
        if (kind := _kind(each)) is None:
            continue
        about, names = described(each.description) or described(each.labels), legible([_spaced(each.name)])
        marks = [(marked, mark) for marked in contract.triggers for mark in marked.marks if mark.parameter == each.name]
        cues = legible(
            [*each.aliases, *(word for marked, mark in marks for word in words_of(marked.text[: mark.start])[0][-1:])]
        )
        examples = legible([each.example or "", *(marked.text[mark.start : mark.end] for marked, mark in marks)])
        if kind is not Kind.CHOICE:
            parameters.append(_query(kind, each.name, None, (about, names, examples[:MAX_EXAMPLES]), cues, read))
        elif len(each.type.choices) <= MAX_CHOICES:
            for choice in each.type.choices:
                if spellings := legible([_spaced(choice.value), *choice.synonyms])[:MAX_EXAMPLES]:
                    parameters.append(
                        _query(kind, each.name, choice.value, (about or names, spellings[:1], spellings), cues, read)
                    )
    fields = [
        _query(Kind.FIELD, each.name, None, (described(each.description), legible([_spaced(each.name)]), []), [], read)
        for each in contract.output
    ]
    frame = _stems(words for trigger in contract.triggers for words in words_around_marks(trigger))
    return Queries(tuple(parameters), tuple(fields), frame)


def inputs_for(sentence: Sentence, queries: Sequence[Query], frame: Stems, asked: str | None) -> dict[str, Floats]:
    """What a network takes, by the names of its inputs."""
    stems, vectors = sentence.stems, sentence.vectors
    pairs = [(None, *pairwise(stems)), (*pairwise(stems), None)]

    def hits(known: Stems) -> list[list[bool]]:
        """For each word, whether it is known, and whether it is together with a neighbour."""
        if known.isdisjoint(stems):
            return [[False] * len(stems)] * 2
        return [[stem in known for stem in stems], [a in known or b in known for a, b in zip(*pairs, strict=True)]]

    known = np.array([[*hits(frame), [bool(frame)] * len(stems), [bool(asked)] * len(stems)]], np.float32)[0]
    means = np.stack([query.means for query in queries])
    words = [each for query in queries for each in query.vectors]
    starts = np.cumsum([0, *map(len, words[:-1])])
    # einsum, since with @ BLAS would wake its threads, which then spin.
    nearest = np.maximum.reduceat(np.einsum("wd,td->wt", np.concatenate(words), vectors), starts)
    likenesses = [
        np.einsum("qkd,td->qkt", means, vectors),
        nearest.reshape(len(queries), 3, -1),
        np.array([[*hits(query.own), *hits(query.cues), *hits(query.in_examples)] for query in queries], np.float32),
    ]
    traits = [
        [*(query.kind is kind for kind in Kind), query.name == asked, bool(query.in_examples), bool(query.cues)]
        for query in queries
    ]
    return {
        "vectors": vectors,
        "shapes": np.concatenate([np.array(sentence.shapes(), np.float32), known.T], axis=1),
        "meanings": unit(means[:, 0] + means[:, 1]),
        "traits": np.array(traits, np.float32),
        "likenesses": np.concatenate(likenesses, axis=1),
    }


def _kind(parameter: Parameter) -> Kind | None:
    """The kind of query for a parameter, or None if the local reader does not look for it."""
    kind = parameter.type.kind
    if parameter.lookup or parameter.source:
        return None
    if kind == "string":
        return Kind.TEXT if is_free_text(parameter.type) else None
    usual = {"date": Kind.DATE, "time": Kind.TIME, "enum": Kind.CHOICE, "boolean": Kind.BOOLEAN}
    return Kind.NUMBER if kind in NUMERIC else usual.get(kind)


def _query(kind: Kind, name: str, choice: str | None, parts: Sequence[list[str]], cues: list[str], read: Read) -> Query:
    """Build a query. `parts` are the texts of its description, of its name and of its examples."""
    about, names, examples = ([*map(read, texts)] for texts in parts)
    nothing = np.zeros_like(read("-").vectors)
    first, second, third = (
        np.concatenate([each.vectors for each in part]) if part else nothing for part in (about, names, examples)
    )
    return Query(
        kind=kind,
        name=name,
        choice=choice,
        means=unit(np.stack([first.sum(axis=0), second.sum(axis=0), third.sum(axis=0)])),
        vectors=(first, second, third),
        own=_stems(each.words for each in (*about, *names)),
        cues=_stems(words_of(cue)[0] for cue in cues),
        in_examples=_stems(each.words for each in examples),
        is_described=bool(about or names or cues),
    )


def _stems(texts: Iterable[Sequence[str]]) -> Stems:
    """The stems of these texts' words, and each pair of neighbouring ones."""
    every = [stems_of(words) for words in texts]
    return frozenset(
        {*(stem for stems in every for stem in stems), *(pair for stems in every for pair in pairwise(stems))}
    )


def _spaced(name: str) -> str:
    return name.replace("_", " ")
