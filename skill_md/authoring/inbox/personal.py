"""Replaces the personal values in a logged message, before it goes into a file that is shared and reviewed."""

import re
from itertools import cycle

from skill_md.locales import DEFAULT_LANGUAGE, language_of, lookup, phrases
from skill_md.policy.masks import MASK
from skill_md.values.text import fold

# A date, a time or an amount has no such run, and stays.
_IDENTIFYING = re.compile(r"[0-9]{5,}|(?<=[A-Za-z])[0-9]{3,}")


def impersonal(text: str) -> str:
    """The message with made-up values in place of its codes, its names and the log's masks.

    The log has masked contacts and secrets already. Codes keep their shape, so that a pattern still takes them.
    """
    language = language_of(text) or DEFAULT_LANGUAGE
    examples = lookup(language, "chat", "example")
    digits = cycle("1234567890")
    text = _IDENTIFYING.sub(lambda run: "".join(next(digits) for _ in run[0]), " ".join(text.split()))
    for pattern, example in lookup(language, "acts", "personal"):
        for match in reversed([*re.finditer(pattern, text)]):
            text = text[: match.start(1)] + example + text[match.end(1) :]
    if lead := phrases("acts", "leads.name.words").search(fold(text)):
        end = phrases("acts", "clause_end").search(fold(text), lead.end())
        text = text[: lead.end()] + lookup(language, "usage", "inbox.name") + (text[end.start() :] if end else "")
    return (
        text.replace("+[phone]", "[phone]")
        .replace("[phone]", examples["phone"])
        .replace("[email]", examples["email"])
        .replace(MASK, "123456")
    )
