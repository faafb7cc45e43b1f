"""Finds national ID numbers and payment card numbers by their shape."""

import re
from collections.abc import Iterator

_IDS = (
    # China's resident ID: a province, a date of birth and a serial. A slip in the check digit makes it no less private.
    r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])\d{4}[ -]?"
    r"(?:19|20)\d\d[ -]?(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])[ -]?\d{3}[\dXx]",
    r"(?<![A-Za-z-])\d{3}-\d\d-\d{4}(?!-\d)",  # a US Social Security number
    r"(?<![A-Za-z])[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D](?![A-Za-z])",  # a UK National Insurance number
    r"(?<![A-Za-z])[A-Z]{1,2}\d{6} ?\([\dA]\)",  # a Hong Kong identity card
)
_ID = re.compile(rf"(?<!\d)(?:{'|'.join(_IDS)})(?!\d)")
# As cards print them. Each form is tried at each place, since a security code or another number may stand beside one.
_CARD_FORMS = (
    r"\d{13,19}",
    r"\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3})",
    r"\d{4}(?:[ -]\d{4}){3}",
    r"\d{4}[ -]\d{6}[ -]\d{4,5}",
)
_CARDS = [re.compile(rf"(?<!\d)(?=[3-6]|2[2-7])(?=({form})(?!\d))") for form in _CARD_FORMS]
_SIX_DIGITS = re.compile(r"\d(?:[ -]?\d){5}")


def identifiers(plain: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and mask of each ID or card number in a text with ASCII digits. They may overlap."""
    if _SIX_DIGITS.search(plain):
        yield from ((*each.span(), "[id]") for each in _ID.finditer(plain))
        cards = (each for form in _CARDS for each in form.finditer(plain))
        yield from ((*each.span(1), "[card]") for each in cards if _passes_luhn(each[1]))


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
