"""Phone numbers: those that a parameter takes, and the wider set of lookalikes that a log must not keep."""

import re
from collections.abc import Iterator
from functools import cache

from skill_md.locales import words
from skill_md.values.text import END, START
from skill_md.values.types import Mention

_DIGIT_GROUPS = re.compile(rf"{START}(?<![0-9][.,/:-])\+?\(?[0-9]++(?:(?:[ .-]|\) ?-?| ?\()[0-9]++)*{END}")
_GROUP = re.compile(r"\+?\(?[0-9]+")
# Ten digits as in North America or India, or a number that starts with a trunk zero.
_NATIONAL = re.compile(r"[2-9][0-9]{9}|0[1-9][0-9]{8,10}")
_AMERICAN_WITH_ONE = re.compile(r"1[ (.-]+[2-9](\D*\d){9}")
MAX_GROUPS = 6

# The rest are for lookalikes.
_SPOKEN_DIGITS = str.maketrans("零〇一幺二三四五六七八九", "001123456789")
_MANY_DIGITS = re.compile(r"\d(?:\D{0,3}\d){6}")
_MOMENT = (
    r"(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?)(?!\d|[-.]\d\d(?![\d:/.-]))"
)
_NUMBER = re.compile(
    rf"(?<!\d)(?:(?P<moment>{_MOMENT})|(?:\(?\+ ?|\()?\d++(?: ?/ ?(?=\d{{5}}|\d{{3}} )\d++)?"
    rf"(?:(?:[.-]|(?: | - |  )(?!{_MOMENT})|\)[ -]?| ?\()\d++)*+)"
)
_DIGITS = re.compile(r"\d+")
_MOBILE = re.compile(r"(?:0{0,2}86)?1[3-9]\d{9}")
_BARE_PHONE = re.compile(r"1?[2-9]\d{9}|0[1-9]\d{8,10}|00[1-9]\d{8,12}|447\d{9}|91[6-9]\d{9}")
_DATED = re.compile(r"20\d\d[01]\d[0-3]\d")


def find_phones(narrowed: str) -> Iterator[Mention]:
    """Each valid phone number in a text."""
    for run in _DIGIT_GROUPS.finditer(narrowed):
        groups = list(_GROUP.finditer(narrowed, *run.span()))
        # A space may also separate a phone from the next number, but a row of short groups is one number.
        edges = [
            index
            for index in range(len(groups) + 1)
            if index in (0, len(groups)) or _separates(narrowed, groups[index - 1], groups[index])
        ]
        taken = 0
        for position, first in enumerate(edges):
            for last in reversed(edges[position + 1 : position + 1 + MAX_GROUPS]):
                start, end = groups[first].start(), groups[last - 1].end()
                if start >= taken and (phone := read_phone(narrowed[start:end])):
                    taken = end
                    yield Mention(start, end, "phone", (phone,))


def _separates(text: str, left: re.Match[str], right: re.Match[str]) -> bool:
    return text[left.end() : right.start()] == " " and max(len(left[0]), len(right[0])) >= 10


def phone_digits(text: str) -> str:
    """A phone number without its spacing, or the (0) after a country code."""
    return re.sub(r"(?<=[0-9]) ?\(0\)|[ ().-]", "", text)


def read_phone(text: str) -> str | None:
    """The digits of a phone number, with + if one was typed. None when no phone has that number."""
    phone = phone_digits(text)
    if not re.fullmatch(r"\+?[0-9]{7,15}", phone) or re.fullmatch(r"[0-9]+\.[0-9]+", text):
        return None
    import phonenumbers

    try:
        if phone.startswith("+"):
            number = phonenumbers.parse(phone)
            possible = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
            # Chinese numbers come in so many lengths that a mobile with a digit missing is still possible.
            return phone if (phonenumbers.is_valid_number(number) if number.country_code == 86 else possible) else None
        mobile = phonenumbers.number_type(phonenumbers.parse(phone, "CN")) == phonenumbers.PhoneNumberType.MOBILE
    except phonenumbers.NumberParseException:
        return None
    return phone if mobile or _NATIONAL.fullmatch(phone) or _AMERICAN_WITH_ONE.fullmatch(text) else None


def spellings_of_phone(phone: str) -> str:
    """A pattern for an accepted number, however it was spaced."""
    return r"(?<!\d)\+?\(?" + r"(?:[ ().-]|\(0\)){0,3}".join(phone.removeprefix("+")) + r"(?!\d)"


def phone_lookalikes(plain: str) -> list[tuple[int, int]]:
    """The spans that have the shape of a phone number, be it a valid one or not."""
    digits = plain if plain.isascii() else plain.translate(_SPOKEN_DIGITS)
    return _phones_within(digits, 0, len(digits)) if _MANY_DIGITS.search(digits) else []


def _phones(number: re.Match[str]) -> list[tuple[int, int]]:
    """The phones in a run of digit groups. Dates, amounts and codes stay, unless they have the shape of one."""
    text, (start, end) = number.string, number.span()
    groups = list(_DIGITS.finditer(text, start, end))
    sizes = [len(group[0]) for group in groups]
    before = text[max(start - 24, 0) : start]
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
    """A pattern for a word such as "tel:" at the end of a text."""
    names = "|".join(map(re.escape, words("format", "types.phone")))
    return re.compile(rf"(?i)(?<![a-z])(?:{names})(?: [a-z]{{2}}\b|[^\W\da-z]{{1,2}})?[ :.#=-]{{0,3}}\Z")
