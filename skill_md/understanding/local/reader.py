"""Runs the networks on a message, and turns their scores into chances. It decides nothing."""

from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Guess, Guesses
from skill_md.understanding.local.queries import Kind, Queries, Query, inputs_for, queries_of
from skill_md.understanding.local.sentences import Characters, Sentence, WordVectors, sentence_of, words_of
from skill_md.understanding.routing.encoder import ModelEncoder
from skill_md.understanding.routing.networks import Floats, onnx_session
from skill_md.values.text import HAN

WEIGHTS = Path(__file__).with_name("weights")
# A longer message is not read.
MAX_CHARACTERS = 400
MAX_WORDS = 100
# The most words of one guess, and the most guesses for one parameter.
MAX_SPAN = 30
MAX_ITEMS = 8
# A guess below this chance is dropped.
UNLIKELY = 0.02
LAST_LATIN_LETTER = "\u024f"


class Act(StrEnum):
    """What a whole message does. The networks score these in this order."""

    OTHER = auto()
    YES = auto()
    NO = auto()
    CANCEL = auto()
    SKIP = auto()
    PERSON = auto()
    ASIDE = auto()
    THANKS = auto()
    HELP = auto()
    GREETING = auto()
    QUESTION = auto()


class Network:
    """The reader of one language."""

    def __init__(self, language: str, vectors: WordVectors, folder: Path) -> None:
        self._language, self._file = language, folder / f"{language}.onnx"
        self._sentence = lru_cache(maxsize=4096)(lambda text: sentence_of(text, vectors))
        # A message is not kept among the contracts' words.
        self._message = lru_cache(maxsize=4)(lambda text: sentence_of(text, vectors))
        self._queries = lru_cache(maxsize=256)(lambda contract: queries_of(contract, language, self._sentence))

    def acts(self, text: str) -> dict[Act, float]:
        """The chance of each act for a message."""
        chances = _softmax(self._run(self._message(text), _NO_CONTRACT, (), None)["acts"])
        return dict(zip(Act, chances.tolist(), strict=True))

    def fields(self, contract: Contract, text: str) -> dict[str, float]:
        """For each output field, the chance that the message asks for it."""
        queries = self._queries(contract)
        fields = [query for query in queries.fields if query.is_described]
        scores = self._run(self._message(text), queries, fields, None)["whole"][:, 0]
        return {
            query.name: float(_softmax(np.array([0, score]))[1]) for query, score in zip(fields, scores, strict=False)
        }

    def values(self, contract: Contract, text: str, asked: str | None) -> Guesses:
        """Guess the message's values for a contract. `asked` is the parameter that the open question is about."""
        queries = self._queries(contract)
        wanted = [query for query in queries.parameters if query.is_described or query.name == asked]
        if not wanted:
            return Guesses({}, {}, {})
        sentence = self._message(text)
        scores = self._run(sentence, queries, wanted, asked)
        spans: dict[str, list[Guess]] = {}
        logits: dict[str, dict[Any, float]] = {}
        for query, words, whole in zip(wanted, scores["words"], scores["whole"], strict=False):
            if query.kind is Kind.CHOICE:
                logits.setdefault(query.name, {})[query.choice] = whole[0]
            elif query.kind is Kind.BOOLEAN:
                logits[query.name] = {True: whole[0], False: whole[1]}
            else:
                spans[query.name] = _spans(sentence, words, whole[0], many=contract.by_name[query.name].type.many)
        choices = {
            name: dict(zip(each, _softmax(np.array([*each.values(), 0])).tolist(), strict=False))
            for name, each in logits.items()
        }
        stated = {name: min(sum(guess.chance for guess in each), 1) for name, each in spans.items()}
        return Guesses(spans, choices, stated | {name: sum(each.values()) for name, each in choices.items()})

    @cached_property
    def _session(self) -> Any:
        return onnx_session(self._file)

    def _run(
        self, sentence: Sentence, known: Queries, queries: Sequence[Query], asked: str | None
    ) -> dict[str, Floats]:
        inputs = inputs_for(sentence, queries or [_blank(sentence)], known.frame, asked)
        outputs = self._session.run(["words", "whole", "acts"], {name: each[None] for name, each in inputs.items()})
        return {name: each[0] for name, each in zip(("words", "whole", "acts"), outputs, strict=True)}


class LocalReader:
    """Picks the network for a message. That for English is fitted to one encoder, and is left out without it."""

    def __init__(self, english: ModelEncoder | None, folder: Path = WEIGHTS) -> None:
        self._folder = folder
        self._english = Network("en", english.word_vectors, folder) if english else None

    def network_for(self, text: str) -> Network | None:
        """The network that can read this text. None if it is empty, too long, or in a script that none knows."""
        if len(text) > MAX_CHARACTERS or not 0 < len(words_of(text)[0]) <= MAX_WORDS:
            return None
        if HAN.search(text):
            return self._chinese
        has_other_script = any(letter.isalpha() and letter > LAST_LATIN_LETTER for letter in text)
        return None if has_other_script else self._english

    @cached_property
    def _chinese(self) -> Network:
        return Network("zh", Characters(self._folder / "characters.npz"), self._folder)


_NO_CONTRACT = Queries((), (), frozenset())


def _blank(sentence: Sentence) -> Query:
    """A query for nothing, as a network needs one even where only its acts are wanted."""
    nothing, none = np.zeros((3, sentence.vectors.shape[1]), np.float32), frozenset[str]()
    return Query(Kind.FIELD, "", None, nothing, (nothing, nothing, nothing), none, none, none, is_described=False)


def _spans(sentence: Sentence, words: Floats, none: float, *, many: bool) -> list[Guess]:
    """Turn one query's word scores into guesses, the likeliest first.

    A span scores its start, its end and each word inside, against `none`. The items of a list are no rivals.
    """
    start, end, inside = words
    through, places = np.cumsum(inside), np.arange(len(inside))
    scores = (start - through + inside)[:, None] + (end + through)[None, :] - none
    length = places[None, :] - places[:, None]
    odds = np.where((length >= 0) & (length < MAX_SPAN), np.exp(np.minimum(scores, 60), dtype=np.float64), 0)
    guesses: list[Guess] = []
    total = 1 + odds.sum()
    while len(guesses) < MAX_ITEMS:
        first, last = np.unravel_index(odds.argmax(), odds.shape)
        if many:
            total = 1 + odds[: last + 1, first:].sum()
        if (chance := float(odds[first, last] / total)) < UNLIKELY:
            break
        guesses.append(Guess(sentence.spans[first][0], sentence.spans[last][1], chance))
        odds[(slice(last + 1), slice(first, None)) if many else (first, last)] = 0
    return guesses


def _softmax(scores: Floats) -> Floats:
    chances: Floats = np.exp(scores - np.logaddexp.reduce(scores))
    return chances
