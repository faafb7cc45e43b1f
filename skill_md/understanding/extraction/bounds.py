"""Ranges and open ends, such as 100-200元 and "under $50", for parameters that are a least or a most."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skill_md.contract.cues import LABEL, Cues
from skill_md.locales import phrases
from skill_md.values.finding import Utterance
from skill_md.values.grammar import follows
from skill_md.values.overlaps import longest
from skill_md.values.types import Mention

# How far before a bound the word for what it bounds may stand.
REACH = 24
# Each bound is held against the whole message. One that comes after this many numbers is asked about.
MAX_NUMBERS = 100


class Bound(NamedTuple):
    """A range or an open end, and where the message says it."""

    start: int
    end: int
    ends: Mapping[str, int | float]
    """Its numbers, under "least" and "most"."""
    unit: str


def find_bounds(utterance: Utterance) -> Iterator[Bound]:
    """Each range ("100 to 200") and open end ("at least 3") in a message, in text order."""
    folded, numbers = utterance.folded, longest(utterance.of_kind("number"))[:MAX_NUMBERS]
    values = [_value(each, utterance) for each in numbers]
    following = [*zip(numbers[1:], values[1:], strict=True), (None, None)]
    place = 0
    while place < len(numbers):
        first, low, (last, high) = numbers[place], values[place], following[place]
        place += 1
        if low is None:
            continue
        is_range = last and phrases("speech", "up_to").fullmatch(folded, first.end, last.start)
        if last and is_range and high is not None and low < high:
            place += 1
            yield Bound(first.start, last.end, {"least": low, "most": high}, last.unit or first.unit)
            continue
        for side in ("most", "least"):
            before = follows(phrases("speech", f"{side}_before"), folded, first.start)
            after = phrases("speech", f"{side}_after").match(folded, first.end)
            if before or after:
                start = before.start() if before else first.start
                end = after.end() if after else first.end
                yield Bound(start, end, {side: low}, first.unit)
                break


def owners_of(bound: Bound, cues: Mapping[str, Cues], folded: str) -> dict[str, int | float] | None:
    """The values that a bound sets, by parameter. Empty if it is about none, and None if about one that is no bound."""
    numbers = {name: each for name, each in cues.items() if each.is_number}
    fits = {name: each.measure.fit(bound.unit) if bound.unit else "unknown" for name, each in numbers.items()}
    suited = [name for name in fits if fits[name] == "own"]
    near = {name: _distance(bound, each, folded) for name, each in numbers.items() if fits[name] in ("own", "unknown")}
    nearest = min((near[name] for name in suited or near), default=REACH)
    named = [name for name in suited or near if near[name] == nearest < REACH]
    meant = named or suited or ([] if bound.unit else [*near])
    if meant and not any(numbers[name].bound for name in meant):
        return None
    owners = {side: [name for name in meant if numbers[name].bound == side] for side in bound.ends}
    # "人均消费50-100元" names the least and the most alike, and 最低价格100-200元 only the first of them.
    for side, names in owners.items():
        names += [name for name in near if not names and numbers[name].bound == side and _is_twin(name, meant, cues)]
    return {names[0]: bound.ends[side] for side, names in owners.items() if len(names) == 1}


def _value(number: Mention, utterance: Utterance) -> int | float | None:
    """A number's value. One that is unclear beside a dash or another number is read again by itself."""
    if number.readings:
        value: int | float = number.readings[0]
        return value
    alone = longest(Utterance(utterance.text[number.start : number.end], utterance.conventions).of_kind("number"))
    return alone[0].readings[0] if len(alone) == 1 and alone[0].readings else None


def _distance(bound: Bound, cues: Cues, folded: str) -> int:
    """How far the nearest word for the parameter is, within the clause. Words such as "lowest" don't count."""
    gaps = [REACH]
    for start, end in cues.anywhere(folded, LABEL):
        gap = folded[end : bound.start] if end <= bound.start else folded[bound.end : start]
        is_side = any(phrases("speech", f"{side}_labels").fullmatch(folded, start, end) for side in ("least", "most"))
        has_own_number = start >= bound.end and folded[end : end + 2].strip()[:1].isdecimal()  # "on floor 3"
        if not (is_side or has_own_number or phrases("acts", "clause_end").search(gap) or any(map(str.isdecimal, gap))):
            gaps.append(len(gap) if end <= bound.start else 3 * len(gap) + 4)  # a word after it counts as further off
    return min(gaps)


def _is_twin(name: str, others: list[str], cues: Mapping[str, Cues]) -> bool:
    """Whether a parameter bounds the same thing as one of the others, as a least and a most price do."""
    return any(cues[name].subject & cues[other].subject for other in others if cues[other].bound)
