"""The limits that a description sets, such as "at most 5 pets", and whether each is on the parameter's own number."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from skill_md.locales import phrases
from skill_md.values.grammar import follows
from skill_md.values.numbers import find_numbers
from skill_md.values.overlaps import longest
from skill_md.values.text import fold
from skill_md.values.types import Mention
from skill_md.values.units import Measure, unit_after

BOUNDS = ("minimum", "maximum")
_CLAUSE_END = re.compile(r"[;()。、\n]|[,.](?![0-9])|$")


class Limit(NamedTuple):
    words: str
    bounds: dict[str, float]
    """Empty when the limit may be on something other than the number."""


def limits_in(text: str, measure: Measure | None, *, many: bool) -> Iterator[Limit]:
    """Each limit in a description. `many` says that the parameter is a list."""
    folded = fold(text)
    leads = {lead.end(): lead for name in ("limit_open", "limit_before") for lead in _words(name).finditer(folded)}
    if not leads and not _words("limit_after").search(folded):  # spares most skills the number grammars
        return
    for number in longest(find_numbers(folded)):
        end, is_own = _what_is_limited(folded, number, measure, many)
        sign = -1 if folded.endswith(" -", 0, number.start) else 1  # in a message, that would be a dash
        lead = leads.get(number.start - (sign < 0))
        phrase = lead or _words("limit_after").match(folded, end)
        if not phrase:
            continue
        start, end = (lead.start(), end) if lead else (number.start, phrase.end())
        stands_alone = lead or _opens_a_clause(folded, start)
        is_clear = stands_alone and _words("limit_end").match(folded, end) and not _is_hedged(folded, start)
        bounds = [bound for bound in BOUNDS if is_own and is_clear and phrase.groupdict().get(bound)]
        clause = _CLAUSE_END.search(folded, end)
        words = text[start : clause.start() if clause else end].strip(" ,;(")
        yield Limit(words, {bound: float(sign * figure) for bound in bounds for figure in number.readings})


def range_at(span: regex.Match[str], measure: Measure | None) -> Limit:
    """The limit that a range such as "1-20" sets. In "Children, 2-12 years" it is not on the parameter's number."""
    unit = unit_after(fold(span.string), span.end())
    if (first := span.groupdict().get("unit")) and unit and first.strip().lower() != unit[1]:
        return Limit(span.string[span.start() : unit.end()], {})  # "5 days to 2 weeks"
    if unit and measure and measure.fit(unit[1]) != "own":
        return Limit(span.string[span.start() : unit.end()], {})
    return Limit(span[0], {bound: float(span[bound].replace(",", "")) for bound in BOUNDS})


def _what_is_limited(folded: str, number: Mention, measure: Measure | None, many: bool) -> tuple[int, bool]:
    """Where the figure's unit or noun ends, and whether that is what the parameter measures or counts."""
    if number.unit:
        unit = None if number.money else unit_after(folded, number.end)
        fit = measure.fit(number.unit) if measure else "own"
        return unit.end() if unit else number.end, fit == "own" or (fit == "unknown" and number.money)
    if noun := _words("limit_noun").match(folded, number.end):
        # On a list it counts the items, and 最多6位 may count digits.
        counts_digits = _words("limit_digits").fullmatch(noun[0]) and not (measure and measure.counts)
        return noun.end(), not (many or counts_digits or (measure and measure.is_measured))
    if size := _words("limit_size").match(folded, number.end):
        return size.end(), False
    return number.end, True


def _opens_a_clause(folded: str, start: int) -> bool:
    """Whether a figure starts a clause, as in "Pets, 5 at most". In "Groups of 5 or more" it need be no limit."""
    follows_a_limit = any(each.end() == start for each in _words("limit_after").finditer(folded, 0, start))
    return follows_a_limit or not folded[:start].rstrip(" ")[-1:].isalnum()


def _is_hedged(folded: str, start: int) -> bool:
    """Whether the words before a limit make it uncertain. An "and" that joins it to another limit does not."""
    if follows(_words("limit_elsewhere"), folded, start):
        return True
    hedge = follows(_words("hedge"), folded, start)
    if not (hedge and phrases("speech", "joins").fullmatch(hedge[0])):
        return bool(hedge)
    others = (_words(name).search(folded) for name in ("limit_before", "limit_open", "sign"))
    return not any(other and other.start() < start for other in others)


def _words(name: str) -> regex.Pattern[str]:
    return phrases("format", f"infer.{name}")
