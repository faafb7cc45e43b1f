"""Keeps secrets out of whatever is shown or kept."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "••••••"
# A shorter text is found in too many innocent places. Such a secret is still masked under its own name.
MIN_SEARCHED = 3
_EMAIL = re.compile(
    r"[!#-'*+\-.0-9A-Z_a-z\uff0d-\uff5a]{1,64}[@＠][^\W_][\w-]{0,62}(?:[.．][A-Za-z0-9\uff10-\uff5a-]{1,63})+"
)
# Dates, amounts and codes that are longer than any phone number stay.
_PHONE = re.compile(
    r"(?<![A-Za-z\d])(?:(?P<kept>\d{4}-\d\d-\d\d(?![\d-])|\d{16,}|\d{1,7}\.\d+(?![.\d]))"
    r"|[+＋(（]?\d(?:[ ().（）\u3000－-]{0,2}\d){6,14}(?!\d))"
)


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
    if not isinstance(value, str):
        return value
    text = _EMAIL.sub("[email]", value) if "@" in value or "＠" in value else value
    return _PHONE.sub(lambda match: match[0] if match["kept"] else "[phone]", text)
