"""Which of several labels some words name, as in "the kettle"."""

from collections.abc import Container, Sequence

from skill_md.locales import words
from skill_md.values.text import fillers, fold, tokens


def named_among(typed: Sequence[str], labels: Sequence[str]) -> list[int]:
    """The labels that have all the words. A word that none has may change the meaning, so then there are none."""
    in_labels = {word for label in labels for word in tokens(fold(label))}
    said = _stems(named_words(typed, in_labels))
    fitting = [
        (index, own) for index, label in enumerate(labels) if said and said <= (own := _stems(tokens(fold(label))))
    ]
    return [index for index, own in fitting if own == said] or [index for index, _ in fitting]


def named_words(said: Sequence[str], kept: Container[str] = ()) -> list[str]:
    """Those that say which row, unlike "let's go with"."""
    return [word for word in said if word not in fillers() and (word in kept or word not in words("acts", "picking"))]


def _stems(said: Sequence[str]) -> set[str]:
    return {word.removesuffix("s") if len(word) > 3 else word for word in said}
