"""Spells a source's text so that the SKILL.md parser reads that text back, and names so that they can be ids."""

import re
import unicodedata

import regex

from skill_md.authoring.sharing.names import refuse_unportable
from skill_md.authoring.sharing.words import SharingError

MAX_ID = 50
_UNSEEN = regex.compile(r"[\p{Cc}\p{Cs}\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffe\uffff--\n]", regex.V1)
# Only what the parser would act on, since people go on to edit the file.
_MARKUP = re.compile(r"[\\`*|]|(?<!\w)_|<(?=br)|&(?=#?\w+;)|\{(?=[{%])|(?<=\{)\{|\[(?=[^\[\]]*\] ?[(（])")
# A backslash does not hide these.
_SPELT = {"<!--": "&lt;!--", "｜": "&#65372;", "\n": "<br>"}
# What Jinja or the table would act on in an answer, and what the parser mends in a template.
_TEMPLATE = re.compile(r"""((?:\{(?![\w "])|｜|｛(?=｛)|<(?=br|!--)|\\(?=[_|{｜｛<\\\n])){1,50})""")


def tidy(text: str) -> str:
    """The text with one kind of space and of line break, and nothing that can't be seen."""
    lines = (" ".join(_UNSEEN.sub("", " ".join(line.split())).split()) for line in text.splitlines())
    return "\n".join(lines).strip()


def inline(text: str) -> str:
    """The text, tidied and on one line."""
    return " ".join(tidy(text).split())


def cell(text: str) -> str:
    """The text, escaped for a table's cell or a title."""
    return re.sub("|".join(_SPELT), lambda found: _SPELT[found[0]], _MARKUP.sub(r"\\\g<0>", text))


def bullet(text: str) -> str:
    """The text as an item of a list, escaped so that its start can't open a heading, a quote or another list."""
    escaped = re.sub(r"^(\d*)([-+#>~]|(?<=\d)[.)](?= |$))", r"\1\\\2", cell(inline(text)))
    return f"- {escaped}\n"


def template(text: str) -> str:
    """The text, escaped for an Answer cell. That is a Jinja template which keeps its Markdown."""
    parts = _TEMPLATE.split(text)
    parts[1::2] = ['{{ "' + re.sub(r"[^{]", lambda c: f"\\u{ord(c[0]):04x}", part) + '" }}' for part in parts[1::2]]
    return "".join(parts).replace("|", "\\|").replace("\n", "<br>")


def slug(name: str) -> str:
    """The name as an id that is also a folder's name on every system: listPets gives list-pets.

    It is empty for a name with no letter.
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})", " ", unicodedata.normalize("NFKC", name))
    text = "-".join(re.findall(r"[^\W_]+", spaced.lower()))[:MAX_ID].rstrip("-")
    try:
        refuse_unportable([text])
    except SharingError:
        return text and f"{text}-1"
    return text


def claim_name(name: str, taken: set[str]) -> str:
    """Return the name, with a number if it is taken, and add that to `taken`."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}-{number}"
    taken.add(free)
    return free
