"""Takes given secrets, and whatever looks like a contact, an ID or a card, out of a text or of JSON of any depth."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from skill_md.policy.identifiers import identifiers
from skill_md.values.phones import phone_lookalikes, spellings_of_phone

MASK = "••••••"
# A shorter text is found in too many innocent places. Such a secret is still masked under its own name.
MIN_SEARCHED = 3
# No shorter text holds a contact that is known by its shape.
MIN_CONTACT = 5
# Full-width forms, dashes and spaces.
# Character for character, so that a position in the plain text is a position in the original.
_TO_ASCII = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), ord("-"))
    | dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" "))
)
_CHINESE_MOBILE = re.compile(r"(?:86)?1[3-9]\d{9}")
_EMAIL = re.compile(
    r"(?:[A-Za-z0-9_\u00c0-\u04ff][A-Za-z0-9_\u00c0-\u04ff.'+%-]{0,63}?|[^\W\x00-\u04ff]{1,8})(?:@|%40)"
    r"[^\W_][\w-]{0,62}(?:[.。][A-Za-z0-9-]{1,63})+"
)


def spellings_of(secret: Any) -> Iterator[str]:
    """The ways in which a tool or an error may write a secret: as it is, and escaped for Python, JSON or a URL."""
    if isinstance(secret, list):
        yield from (spelling for each in secret for spelling in spellings_of(each))
    elif isinstance(secret, str) and len(secret) >= MIN_SEARCHED:
        yield from (secret, quote(secret, ""), quote_plus(secret))
        for write in (repr, ascii, json.dumps, partial(json.dumps, ensure_ascii=False)):
            yield write(secret)[1:-1]
        # Python escapes an apostrophe only in a text that also holds a double quote.
        yield from (write(f'{secret}"')[1:-2] for write in (repr, ascii))


def masked(value: Any, spellings: Collection[str], *, whole_numbers: bool = False) -> Any:
    """The value with MASK for each of the spellings, at any depth.

    With `whole_numbers`, a PIN of 1000 leaves 1000.00 and 910002 as they are.
    """
    if not spellings:
        return value
    inner = partial(masked, spellings=spellings, whole_numbers=whole_numbers)
    if isinstance(value, dict):
        return {inner(name): inner(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(inner, value)]
    if isinstance(value, str):
        patterns = (
            rf"(?<!\d)(?<!\d[.,]){each}(?![.,]?\d)" if whole_numbers and each.isdecimal() else re.escape(each)
            for each in sorted(spellings, key=len, reverse=True)
        )
        return re.sub("|".join(patterns), MASK, value)
    return MASK if type(value) is int and str(value) in spellings else value


def without_contacts(value: Any, phones: Collection[str] = (), codes: Collection[str] = ()) -> Any:
    """The value with a mask such as `[email]` for each address, phone number, ID and card number, at any depth.

    Whatever their shape, `phones` are known to be phone numbers, and `codes` to be no ID or card.
    """
    if isinstance(value, dict):
        inner = partial(without_contacts, phones=phones, codes=codes)
        return {inner(name): inner(item) for name, item in value.items()}  # keys that get the same mask become one
    if isinstance(value, list | tuple):
        return [without_contacts(item, phones, codes) for item in value]
    if type(value) is int:
        return _mask_for_number(str(value), phones, codes) or value
    if isinstance(value, str) and (phones or len(value) >= MIN_CONTACT):
        return _replaced(value, _contacts_in(value, phones, codes))
    return value


def _mask_for_number(digits: str, phones: Collection[str], codes: Collection[str]) -> str | None:
    if digits in phones or _CHINESE_MOBILE.fullmatch(digits):
        return "[phone]"
    return None if digits in codes else next((mask for _, _, mask in identifiers(digits)), None)


def _contacts_in(text: str, phones: Collection[str], codes: Collection[str]) -> list[tuple[int, int, str]]:
    """The start, end and mask of each contact. They may overlap."""
    plain = text if text.isascii() else text.translate(_TO_ASCII)
    found = [(*each.span(), "[email]") for each in _EMAIL.finditer(plain)] if "@" in plain or "%40" in plain else []
    for start, end, mask in identifiers(plain):
        if not any(plain[start:end] in code for code in codes):
            found.append((start, end, mask))
    found += [(*span, "[phone]") for span in phone_lookalikes(plain)]
    found += [(*each.span(), "[phone]") for phone in phones for each in re.finditer(spellings_of_phone(phone), plain)]
    return found


def _replaced(text: str, spans: list[tuple[int, int, str]]) -> str:
    """The text with each span's mask in its place. Spans that overlap all go under the mask of the first."""
    pieces, done = [], 0
    for start, end, mask in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], mask]
        done = max(done, end)
    return "".join(pieces) + text[done:]
