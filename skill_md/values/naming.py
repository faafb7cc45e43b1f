"""Which of several labels some words name, as in "the kettle"."""

from collections.abc import Sequence

from skill_md.values.text import fillers, fold, tokens


def named_among(words: Sequence[str], labels: Sequence[str]) -> list[int]:
    """The labels that have all the words. A word that none has may change the meaning, so then there are none."""
    said = _stems([word for word in words if word not in fillers() and word != "one"])
    fitting = [
        (index, own) for index, label in enumerate(labels) if said and said <= (own := _stems(tokens(fold(label))))
    ]
    return [index for index, own in fitting if own == said] or [index for index, _ in fitting]


def _stems(words: Sequence[str]) -> set[str]:
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}
