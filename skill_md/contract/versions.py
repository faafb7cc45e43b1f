"""Version numbers, and ranges such as `>=1.2,<2`."""

import operator
import re

Release = tuple[int, ...]

_COMPARE = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_BOUND = re.compile(r"(>=|<=|==|!=|>|<)v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})")


def release_of(version: str) -> Release:
    """A version in a form that sorts: 1.10 comes after 1.9, and 1.2 is 1.2.0."""
    return (*map(int, version.split(".")), 0, 0)[:3]


def read_range(text: str) -> str | None:
    """The range in its one spelling, or None when the text is none."""
    tight = re.sub(r"(?<![<>=!])=(?!=)", "==", text.replace("≥", ">=").replace("≤", "<="))
    bounds = re.split(r"[,、]|(?<=[0-9])(?=[<>=!])", re.sub(r"\s", "", tight))
    matches = [_BOUND.fullmatch(bound) for bound in bounds]
    return ",".join(sorted((f"{m[1]}{m[2]}" for m in matches if m), reverse=True)) if all(matches) else None


def is_within(release: Release, versions: str) -> bool:
    return all(_COMPARE[sign](release, release_of(version)) for sign, version in _BOUND.findall(versions))
