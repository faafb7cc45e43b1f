"""Email addresses and links."""

import re
from collections.abc import Iterator

from skill_md.values.text import END, START
from skill_md.values.types import Mention

_EMAIL = re.compile(
    r"(?<![a-zA-Z0-9._%+@\u00c0-\u024f-])[a-zA-Z0-9_](?:[a-zA-Z0-9_%+-]|[.'](?=[a-zA-Z0-9_])){0,63}"
    rf"@(?:[a-zA-Z0-9][a-zA-Z0-9-]{{0,62}}\.){{1,8}}[a-zA-Z]{{2,24}}{END}(?![@-])"
)
_URL = re.compile(rf"{START}(?:https?://|www\.)[a-z0-9\[][!#-;=?-~]*", re.IGNORECASE)


def find_emails(narrowed: str) -> Iterator[Mention]:
    if "@" in narrowed:
        yield from (Mention(*match.span(), "email", (match[0],)) for match in _EMAIL.finditer(narrowed))


def find_urls(text: str) -> Iterator[Mention]:
    """Takes the text as typed, where a full-width mark ends a link."""
    for match in _URL.finditer(text):
        link = match[0].rstrip(".,;:!?'" + ("" if "(" in match[0] else ")"))
        address = link if "://" in link[:8] else f"https://{link}"
        yield Mention(match.start(), match.start() + len(link), "url", (address,))
