"""The part of a text that routing reads: its opening, without the values that would drown its meaning."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime

import regex

from skill_md.contract.model import Parameter
from skill_md.locales import LANGUAGES, lookup, phrases
from skill_md.values.finding import Utterance
from skill_md.values.text import fold, tokens
from skill_md.values.types import TEXTUAL, Conventions

OPENING = 400
# Fewer words than this are a greeting or a topic.
SHORTEST_REQUEST = 3

_VALUE = re.compile(
    r"""(?:https?://|www\.)[!-~]+
      | (?<![a-z0-9._+-])[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+
      | (?<![a-z0-9-])[#+(]?\d(?:[ ()-]{0,2}\d){6,}(?![a-z0-9])""",
    re.VERBOSE,
)
_CODE = re.compile(r"(?<![a-z0-9-])(?=(?:[a-z-]*\d){4})[a-z0-9-]{5,}")
_STOP = re.compile(r"[.!?:](?=\s)|[。！？：\n]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def normalise(text: str) -> str:
    """The folded opening, without links, addresses and long numbers, unless they are all that it has."""
    opening = _SURROGATE.sub(" ", fold(text.lstrip()[:OPENING]))
    prose = _VALUE.sub(" ", opening)
    return " ".join((prose if has_words(prose) else opening).split())


def lead(text: str) -> str:
    """The first sentence or line of a long message, which may be all that it asks before a pasted block."""
    if len(text) <= (OPENING // 2 if "\n" in text else OPENING):
        return ""
    opening = text.lstrip()[:OPENING]
    heads = (opening[: stop.end()] for stop in _STOP.finditer(opening))
    return next((head for head in heads if len(tokens(head)) >= SHORTEST_REQUEST), "")


def codes(normalised: str) -> list[str]:
    """The serial numbers and the like in a text."""
    return _CODE.findall(normalised)


def without_codes(normalised: str, known: Collection[str]) -> str:
    """Drop serial numbers and the like. One that a trigger spells out, such as an error code, is a word."""
    prose = _CODE.sub(lambda code: code[0] if code[0] in known else "", normalised)
    return " ".join(prose.split()) if has_words(prose) else normalised


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def is_value(normalised: str) -> bool:
    """Whether a text has only links, addresses, numbers and codes, and no word."""
    return not has_words(_CODE.sub("", _VALUE.sub("", normalised)))


def wording(normalised: str) -> str:
    """A text's words without its punctuation, so that two which differ only in that are equal."""
    return " ".join(tokens(normalised)) or normalised


def clauses(normalised: str) -> list[str]:
    return [clause.strip() for clause in phrases("routing", "clause_end").split(normalised) if has_words(clause)]


def plainer(normalised: str) -> str:
    """A request without its greeting, and with a split verb made whole: 你好，我想报个修 is 我要报修."""
    for pattern, plain in (pair for language in LANGUAGES for pair in lookup(language, "routing", "plainer")):
        normalised = regex.sub(pattern, plain, normalised)
    return normalised


def refuses(normalised: str) -> bool:
    """Whether the text says that the user does not want something."""
    return bool(phrases("routing", "refusal").search(normalised))


def wanted_and_refused(normalised: str) -> tuple[str, str]:
    """Split a text into the clauses that ask for something, and those that refuse something."""
    wanted: list[str] = []
    refused: list[str] = []
    for clause in clauses(normalised):
        # In "A refund, I don't want that" the topic belongs to the refusal after it.
        if refuses(clause) and wanted and len(tokens(wanted[-1])) < SHORTEST_REQUEST:
            refused.append(wanted.pop())
        (refused if refuses(clause) else wanted).append(clause)
    return ", ".join(wanted), ", ".join(refused)


def without_values(normalised: str, parameters: Iterable[Parameter]) -> str:
    """Drop the dates, numbers and choices that these parameters would take."""
    # Only where a date stands matters here, so any day will do for today.
    utterance = Utterance(normalised, Conventions(datetime(2000, 1, 1)))
    letters = list(normalised)
    for parameter in parameters:
        if parameter.type.kind not in (*TEXTUAL, "boolean"):
            for mention in utterance.mentions(parameter.type):
                letters[mention.start : mention.end] = " " * (mention.end - mention.start)
    return " ".join("".join(letters).split())
