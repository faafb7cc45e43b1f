"""Which of several labels some words name, as in "the kettle"."""

from collections.abc import Sequence

from skill_md.extraction.cues import fillers
from skill_md.values.text import fold, tokens


def named_among(words: Sequence[str], labels: Sequence[str]) -> int | None:
    """The one label that has all the words. A word that none has may change the meaning, so then there is none."""
    said = _stems([word for word in words if word not in fillers() and word != "one"])
    fitting = [
        (index, own) for index, label in enumerate(labels) if said and said <= (own := _stems(tokens(fold(label))))
    ]
    exact = [each for each in fitting if each[1] == said] or fitting
    return exact[0][0] if len(exact) == 1 else None


def _stems(words: Sequence[str]) -> set[str]:
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}
