"""Keeps secrets and contacts out of whatever is shown or kept."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any
from urllib.parse import quote, quote_plus

from skill_md.locales import words

MASK = "••••••"
# A shorter text is found in too many innocent places. Such a secret is still masked under its own name.
MIN_SEARCHED = 3
# Character for character, so that a position in the plain text is a position in the original.
_PLAIN = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), ord("-"))
    | dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" "))
)
_SPOKEN_DIGITS = str.maketrans("零〇一幺二三四五六七八九", "001123456789")
_EMAIL = re.compile(
    r"(?:[A-Za-z0-9_\u00c0-\u04ff][A-Za-z0-9_\u00c0-\u04ff.'+%-]{0,63}?|[^\W\x00-\u04ff]{1,8})(?:@|%40)"
    r"[^\W_][\w-]{0,62}(?:[.。][A-Za-z0-9-]{1,63})+"
)
_MANY_DIGITS = re.compile(r"\d(?:\D{0,3}\d){6}")
_MOMENT = (
    r"(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?)(?!\d|[-.]\d\d(?![\d:/.-]))"
)
_NUMBER = re.compile(
    rf"(?<!\d)(?:(?P<moment>{_MOMENT})|(?:\(?\+ ?|\()?\d++(?: ?/ ?(?=\d{{5}}|\d{{3}} )\d++)?"
    rf"(?:(?:[.-]|(?: | - |  )(?!{_MOMENT})|\)[ -]?| ?\()\d++)*+)"
)
_GROUP = re.compile(r"\d+")
_MOBILE = re.compile(r"(?:0{0,2}86)?1[3-9]\d{9}")
_BARE_PHONE = re.compile(r"1?[2-9]\d{9}|0[1-9]\d{8,10}|00[1-9]\d{8,12}|447\d{9}|91[6-9]\d{9}")
_DATED = re.compile(r"20\d\d[01]\d[0-3]\d")


class Secrets:
    """The secrets that a turn has met, in the spellings that a tool or an error may give them."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def add(self, values: Iterable[Any]) -> None:
        for value in values:
            if isinstance(value, list):
                self.add(value)
            elif isinstance(value, str) and len(value) >= MIN_SEARCHED:
                self._spellings |= {
                    value,
                    repr(value)[1:-1],
                    json.dumps(value)[1:-1],
                    quote(value, ""),
                    quote_plus(value),
                }

    def masked(self, value: Any) -> Any:
        """Text, or JSON of any depth."""
        if not self._spellings:
            return value
        if isinstance(value, dict):
            return {self.masked(name): self.masked(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.masked(item) for item in value]
        if isinstance(value, str):
            return re.sub("|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True))), MASK, value)
        return MASK if type(value) is int and str(value) in self._spellings else value


def without_contacts(value: Any) -> Any:
    """Text, or JSON of any depth, less whatever looks like a phone number or an email address."""
    if isinstance(value, dict):
        return {name: without_contacts(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_contacts(item) for item in value]
    if type(value) is int and 10**9 <= value < 10**15:
        return "[phone]" if _MOBILE.fullmatch(str(value)) else value
    if not isinstance(value, str) or len(value) < 5:
        return value
    plain = value if value.isascii() else value.translate(_PLAIN)
    found = [(*each.span(), "[email]") for each in _EMAIL.finditer(plain)] if "@" in plain or "%40" in plain else []
    digits = plain if plain.isascii() else plain.translate(_SPOKEN_DIGITS)
    if _MANY_DIGITS.search(digits):
        found += [(*span, "[phone]") for span in _phones_within(digits, 0, len(digits))]
    pieces, done = [], 0
    for start, end, mask in sorted(found, key=lambda each: (each[0], -each[1])):
        pieces += [value[done:start], mask] if start >= done else []
        done = max(done, end)
    return "".join(pieces) + value[done:]


def _phones(number: re.Match[str]) -> list[tuple[int, int]]:
    """The phones in a run of digit groups. Dates, amounts and codes stay, unless they have the shape of one."""
    text, (start, end) = number.string, number.span()
    groups = list(_GROUP.finditer(text, start, end))
    sizes, before = [len(group[0]) for group in groups], text[max(start - 24, 0) : start]
    if number["moment"] or sum(sizes) < 7:
        return []
    if max(sizes) <= 15 and ("+" in number[0] or _label().search(before)):
        return [(start, end)]
    is_code = re.search(r"(?:[A-Za-z]|[A-Z]-)\Z", before) and len(groups) < 3
    is_amount = re.fullmatch(r"\d+\.\d+", number[0])
    if len(groups) > 1 and not (is_code or is_amount):
        is_dialled = number[0][0] in "0(" and max(sizes) <= 11
        is_grouped = max(sizes) <= 7 and (sum(sizes) <= 15 or " " in number[0])
        if is_dialled or is_grouped or _MOBILE.fullmatch("".join(group[0] for group in groups)):
            return [(start, end)]
    if is_code or is_amount:
        return [group.span() for group in groups if _MOBILE.fullmatch(group[0])]
    # A long group stands by itself, as an order number before a phone does.
    spans, rest = [], start
    for group in (each for each in groups if len(each[0]) > 7):
        spans += _phones_within(text, rest, group.start())
        is_phone = _MOBILE.fullmatch(group[0]) or (_BARE_PHONE.fullmatch(group[0]) and not _DATED.match(group[0]))
        spans += [group.span()] if is_phone else []
        rest = group.end()
    return spans + _phones_within(text, rest, end) if rest > start else []


def _phones_within(text: str, start: int, end: int) -> list[tuple[int, int]]:
    return [span for number in _NUMBER.finditer(text, start, end) for span in _phones(number)]


@cache
def _label() -> re.Pattern[str]:
    names = "|".join(map(re.escape, words("format", "types.phone")))
    return re.compile(rf"(?i)(?<![a-z])(?:{names})(?: [a-z]{{2}}\b|[^\W\da-z]{{1,2}})?[ :.#=-]{{0,3}}\Z")
