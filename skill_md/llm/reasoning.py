"""Takes out the reasoning that local models write before their answer, which is not for the user."""

import re

OPENING, CLOSING = "<think>", "</think>"
# A chat template may put the opening tag into the prompt. An answer that only speaks of the tag quotes or spaces it.
_UNOPENED = re.compile(rf"""(?<![ `'"]){CLOSING}|{CLOSING}(?![ `'".,])""")


def unopened_end(text: str) -> int:
    """Where reasoning that has only a closing tag ends, or 0."""
    closing = _UNOPENED.search(text)
    return closing.end() if closing and OPENING not in text[: closing.start()] else 0


def without_reasoning(text: str) -> str:
    text = text.lstrip()
    return _whole((text.partition(CLOSING)[2] if text.startswith(OPENING) else text[unopened_end(text) :]).lstrip())


class Prose:
    """The same for a text that arrives in pieces."""

    def __init__(self, *, starts_in_reasoning: bool) -> None:
        self._held: str | None = ""
        self._starts_in_reasoning = starts_in_reasoning

    @property
    def has_begun(self) -> bool:
        return self._held is None

    def of(self, piece: str) -> str:
        """What may be shown now."""
        if self._held is None:
            return _whole(piece)
        self._held += piece
        if OPENING.startswith(self._held.lstrip()) or (self._starts_in_reasoning and CLOSING not in self._held):
            return ""
        if shown := without_reasoning(self._held):
            self._held = None
        return shown


def _whole(text: str) -> str:
    """Half a character can't be stored or printed."""
    return text.encode("utf-8", "replace").decode()
