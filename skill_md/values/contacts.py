"""Email addresses and links."""

import re
from collections.abc import Iterator

import regex

from skill_md.locales import phrases
from skill_md.values.text import END, HAN, START
from skill_md.values.types import Mention

_EMAIL = re.compile(
    r"(?<![a-zA-Z0-9._%+@&\u00c0-\u024f-])(?<![a-zA-Z0-9][#$!*^~])"
    r"[a-zA-Z0-9_](?:[a-zA-Z0-9_%+-]|[.'&#](?=[a-zA-Z0-9_])){0,63}"
    # A full stop with no space after it may join the next sentence's first word to the address.
    r"@(?:[a-zA-Z0-9][a-zA-Z0-9-]{0,62}\.){1,8}(?!(?<=\.[a-z]{2}\.)[A-Z][a-z]|(?<=\.[a-z]{3}\.)[A-Z][a-z])[a-zA-Z]{2,24}"
    rf"{END}(?![@\u00c0-\u024f-])"
)
_URL = regex.compile(rf"(?i){START}(?:https?://|www\.)[a-z0-9\[](?:[!#-;=?-_a-~]|[^\W\p{{Han}}])*")
_IN_CHINESE = regex.compile(r"(?:[!#-;=?-_a-~]|\w)+")
MAX_MARKS = 3
_PAIRS = {")": "(", "]": "[", "}": "{"}


def find_emails(narrowed: str) -> Iterator[Mention]:
    if "@" in narrowed:
        yield from (Mention(*match.span(), "email", (match[0],)) for match in _EMAIL.finditer(narrowed))


def find_urls(text: str) -> Iterator[Mention]:
    """Each link in a text. The text must be as it was typed, since a full-width mark ends a link."""
    end = 0
    while match := _URL.search(text, end):
        link, is_clear = _with_chinese(match[0].partition("](")[0], text, match.start())
        end = match.start() + len(link)
        is_clear = is_clear and not (link.endswith("...") or text.startswith("…", end))
        link = _without_marks(link)
        address = link if "://" in link[:8] else f"https://{link}"
        yield Mention(match.start(), match.start() + len(link), "url", (address,) if is_clear else ())


def _with_chinese(link: str, text: str, start: int) -> tuple[str, bool]:
    """The link with any Chinese after it that is more of it, and whether it is clear where the link ends."""
    if not (more := _IN_CHINESE.match(text, start + len(link))) or not HAN.match(more[0]):
        return link, True
    is_open = link[-1] in "/=#_-+"
    is_prose = bool(phrases("speech", "after_link").search(more[0]))
    if "://" not in more[0] and not is_prose and (is_open or re.search(r"[/.=][a-zA-Z0-9]|/", more[0])):
        return link + more[0], True
    is_site = link.count("/") <= 3 and link.endswith("/")
    return link, (is_prose and (not is_open or is_site)) or (not is_open and link.count("/") <= 2)


def _without_marks(link: str) -> str:
    """The link without the punctuation and Markdown that follow it."""
    for _ in range(MAX_MARKS):
        link = link.rstrip(".,;:!?'*|~").removesuffix("__")
        if link[-1] in _PAIRS and link.count(link[-1]) > link.count(_PAIRS[link[-1]]):
            link = link[:-1]
    return link
