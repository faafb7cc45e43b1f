"""Phone numbers, email addresses and links."""

import re
from collections.abc import Iterator

from skill_md.values.text import END, START
from skill_md.values.types import Mention

_EMAIL = re.compile(
    r"(?<![a-zA-Z0-9._%+@\u00c0-\u024f-])[a-zA-Z0-9_](?:[a-zA-Z0-9_%+-]|[.'](?=[a-zA-Z0-9_])){0,63}"
    rf"@(?:[a-zA-Z0-9][a-zA-Z0-9-]{{0,62}}\.){{1,8}}[a-zA-Z]{{2,24}}{END}(?![@-])"
)
_URL = re.compile(rf"{START}(?:https?://|www\.)[a-z0-9\[][!#-;=?-~]*", re.IGNORECASE)
_DIGIT_GROUPS = re.compile(rf"{START}(?<![0-9][.,/:-])\+?\(?[0-9]++(?:(?:[ .-]|\) ?-?| ?\()[0-9]++)*{END}")
_GROUP = re.compile(r"\+?\(?[0-9]+")
# Ten digits as in North America or India, or a number that starts with a trunk zero.
_NATIONAL = re.compile(r"[2-9][0-9]{9}|0[1-9][0-9]{8,10}")
MAX_GROUPS = 6


def find_emails(narrowed: str) -> Iterator[Mention]:
    if "@" in narrowed:
        yield from (Mention(*match.span(), "email", (match[0],)) for match in _EMAIL.finditer(narrowed))


def find_urls(text: str) -> Iterator[Mention]:
    """Takes the text as typed, where a full-width mark ends a link."""
    for match in _URL.finditer(text):
        link = match[0].rstrip(".,;:!?'" + ("" if "(" in match[0] else ")"))
        address = link if "://" in link[:8] else f"https://{link}"
        yield Mention(match.start(), match.start() + len(link), "url", (address,))


def find_phones(narrowed: str) -> Iterator[Mention]:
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
    return re.sub(r"(?<=[0-9]) ?\(0\)|[ ().-]", "", text)


def read_phone(text: str) -> str | None:
    """Digits only, with + if one was typed. None when no phone has that number."""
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
    return phone if mobile or _NATIONAL.fullmatch(phone) or re.fullmatch(r"1[ (.-]+[2-9](\D*\d){9}", text) else None
