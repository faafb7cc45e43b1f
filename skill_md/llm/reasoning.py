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
    """The answer that follows the reasoning. It is empty while opened reasoning has not been closed."""
    text = text.lstrip()
    answer = text.partition(CLOSING)[2] if text.startswith(OPENING) else text[unopened_end(text) :]
    return encodable(answer.lstrip())


class ProseFilter:
    """Takes the reasoning out of a text that arrives in pieces, by holding them back until the answer begins."""

    def __init__(self, *, starts_in_reasoning: bool) -> None:
        self._starts_in_reasoning = starts_in_reasoning
        self._held = ""
        self.has_begun = False

    def feed(self, piece: str) -> str:
        """Takes the next piece, and returns what may be shown now."""
        if self.has_begun:
            return encodable(piece)
        self._held += piece
        may_become_opening = OPENING.startswith(self._held.lstrip())
        if may_become_opening or (self._starts_in_reasoning and CLOSING not in self._held):
            return ""
        shown = without_reasoning(self._held)
        self.has_begun = bool(shown)
        return shown


def encodable(text: str) -> str:
    """The text with `?` for each lone surrogate, since half a character can't be stored or printed."""
    return text.encode("utf-8", "replace").decode()
