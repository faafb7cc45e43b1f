"""Corrections that point at their parameter by its old value: "11 instead of 10", 是403不是402.

Patterns see no value in a bare hour, a code with no form or a name, so these are known only by what is held.
"""

from difflib import SequenceMatcher
from typing import Any

from skill_md.locales import listed, phrases
from skill_md.understanding.extraction.codes import CODE
from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.phrases import is_plain, phrase_parameters
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import overlaps_any
from skill_md.values.finding import Utterance
from skill_md.values.grammar import follows, rule
from skill_md.values.text import HAN, fold, tokens

# A longer message is no mere correction.
MAX_CHARACTERS = 200
# Two spellings of a name have at least this share of their letters in common.
ALIKE = 0.5
HALF_A_DAY = 12 * 60  # in minutes


def find_replacement(scan: Scan) -> tuple[list[Passage], dict[str, Any]]:
    """Where a message swaps a held value for another, and the new value for each parameter that it may mean."""
    is_possible = scan.held and len(scan.folded) <= MAX_CHARACTERS
    for match in phrases("speech", "replaces").finditer(scan.folded, overlapped=True) if is_possible else ():
        sides = {name: [_core(scan, name, *match.span(side)) for side in ("old", "new")] for name in scan.held}
        meant = {name: value for name, each in sides.items() if (value := _new_value(scan, *each)) is not None}
        if any(not scan.cues[name].is_number for name in meant):  # numbers alone are read as any other value is
            return [Passage("", *match.span())], meant
    return [], {}


def may_be_remark(new: Any, held: Any) -> bool:
    """Whether Chinese words are so unlike the name that they replace that they may be none, as in 是打错字不是林芳."""
    return isinstance(new, str) and bool(HAN.match(new)) and set(new).isdisjoint(str(held))


def _core(scan: Scan, name: str, start: int, end: int) -> Passage:
    """One side of a correction, without the small words and the parameter's own words around the value."""
    folded, cues = scan.folded, scan.cues[name]
    own = dict(cues.anywhere(folded, 0))
    while start < end and (step := _padding_end(folded, start, end) or own.get(start)):
        start = min(step, end)
    if tail := follows(phrases("speech", "padding_after"), folded, end):
        end = max(tail.start(), start)
    return Passage(name, start, next((first for first, last in own.items() if start < first < last == end), end))


def _padding_end(folded: str, start: int, end: int) -> int | None:
    padding = phrases("speech", "padding").match(folded, start, end)
    return padding.end() if padding else None


def _new_value(scan: Scan, old: Passage, new: Passage) -> Any:
    """The parameter's new value, if the old side is the one that it holds and the new side is of the same sort."""
    name, held = old.name, scan.held[old.name]
    was, now = (scan.utterance.text[each.start : each.end].strip() for each in (old, new))
    value_type = scan.contract.by_name[name].type
    if value_type.many or not (was and now):
        return None
    if value_type.kind == "time":
        is_held = any(_gap(each, held) % HALF_A_DAY == 0 for each in _times(scan, was))
        return min(_times(scan, now), key=lambda each: _gap(each, held), default=None) if is_held else None
    if scan.cues[name].is_number:
        return next(iter(scan.valid(name, [now])), None) if held in scan.valid(name, [was]) else None
    if name not in phrase_parameters(scan.contract) or fold(was) != fold(str(held)):
        return None
    is_alike = CODE.fullmatch(fold(now)) if CODE.fullmatch(fold(was)) else _is_name(scan, new, was)
    return now if is_alike else None


def _is_name(scan: Scan, new: Passage, was: str) -> bool:
    """Whether the new side is a name like the old one, and no remark such as "sorry mate"."""
    text = scan.utterance.text[new.start : new.end].strip()
    is_remark = set(tokens(fold(text))) <= scan.known_words | listed("neighbours", "harmless")
    if is_remark or not is_plain(fold(text)) or overlaps_any(new, scan.spans):
        return False
    is_set_apart = HAN.match(text) or (text.istitle() and (new.start > 0 or " " in text))
    return bool(is_set_apart) or SequenceMatcher(None, fold(text), fold(was)).ratio() >= ALIKE


def _times(scan: Scan, words: str) -> list[str]:
    """The times of day that the words are as a whole. With no am or pm, that is both."""
    said = Utterance(words if HAN.search(words) else f"at {words}", scan.utterance.conventions)
    start = len(said.text) - len(words)
    whole = (each for each in said.of_kind("time") if each.start <= start and each.end == len(said.text))
    times: list[str] = [time for each in whole for time in each.readings]
    if words.startswith("0") or rule("en", "half_of_day").search(said.folded):
        return times
    return [*times, *(f"{int(time[:2]) + 12}{time[2:]}" for time in times if "01" <= time < "12")]


def _gap(first: str, last: str) -> int:
    """How many minutes lie between two times of one day."""
    return abs((int(first[:2]) - int(last[:2])) * 60 + int(first[3:5]) - int(last[3:5]))
