"""The places in a message where some parameter's value could be."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

from skill_md.contract.cues import ALIAS, Cues
from skill_md.locales import phrases
from skill_md.understanding.extraction.counts import converted, mixed_parties, numbered, spoken_counts
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.grammar import follows
from skill_md.values.numbers import as_items, as_money
from skill_md.values.overlaps import longest
from skill_md.values.patterns import shape_of
from skill_md.values.text import END, HAN, START
from skill_md.values.types import BadValue, Mention, Problem

# Where the same words could be two things, the more particular comes first.
KINDS = (
    "url",
    "email",
    "shaped",
    "choice",
    "phone",
    "datetime",
    "date",
    "month",
    "time",
    "duration",
    "slip",
    "number",
    "boolean",
)
DAYS = ("date", "datetime", "time")
WORDS = ("choice", "boolean")
USUAL_PHONE_DIGITS = 11
# A number with this many digits is a code, and no amount.
CODE_DIGITS = 10
# A code that is within this many characters of a long form's length was probably meant for it.
SLIP = 2
_DATE = re.compile(r"[0-9]{1,4}-[0-9]{1,2}-[0-9]{1,4}")
_CODE = re.compile(rf"{START}(?=[A-Za-z-]{{0,20}}[0-9])[A-Za-z0-9][A-Za-z0-9-]{{4,40}}{END}(?![.,][0-9])")


class Located(Protocol):
    """Anything that has a place in the message."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def overlaps_any(one: Located, others: Iterable[Located]) -> bool:
    return any(other.start < one.end and one.start < other.end for other in others)


@dataclass(eq=False)
class Span:
    """A stretch of the message that could be a value."""

    start: int
    end: int
    mentions: dict[str, Mention] = field(default_factory=dict)
    """What the words would be, for each parameter that could take them."""

    @property
    def kind(self) -> str:
        return min((mention.kind for mention in self.mentions.values()), key=KINDS.index)

    def is_complained_of(self, folded: str, parts: Set[str]) -> bool:
        """Whether it is one of the `parts` that may be broken, and what is wrong with it follows: "won't spin"."""
        return self.mentions.keys() <= parts and bool(phrases("speech", "symptom").match(folded, self.end))

    def is_negated(self, folded: str, parts: Set[str] = frozenset()) -> bool:
        """Whether the message says no to it. To say that one of the `parts` does not work is to name it."""
        return not follows(phrases("speech", "double_negation"), folded, self.start) and bool(
            follows(phrases("speech", "negation"), folded, self.start)
            or (self.kind in WORDS and follows(phrases("speech", "negation_of_word"), folded, self.start))
            or (
                phrases("speech", "negation_after").match(folded, self.end) and not self.is_complained_of(folded, parts)
            )
            or (self.kind in WORDS and phrases("speech", "negation_after_word").match(folded, self.end))
        )

    def is_relative(self, folded: str) -> bool:
        """Whether it says how much a value changes, as in "2 more" and 推迟半小时."""
        return self.kind in ("number", "duration") and is_relative(folded, self.start, self.end)


def is_relative(folded: str, start: int, end: int) -> bool:
    """Whether the words around a stretch make it a change by so much, rather than a value."""
    before, after = phrases("speech", "by_how_much"), phrases("speech", "by_how_much_after")
    return bool(follows(before, folded, start) or after.match(folded, end))


def negated_among(spans: list[Span], folded: str, parts: Set[str]) -> set[Span]:
    """The spans that the message says no to. In "no projector or whiteboard", the no reaches both."""
    negated = {span for span in spans if span.is_negated(folded, parts)}
    for first, last in pairwise(spans):
        joint = first in negated and phrases("speech", "nor").fullmatch(folded, first.end, last.start)
        if joint and (first.kind == last.kind or (first.kind in WORDS and last.kind in WORDS)):
            negated.add(last)
    for last, first in pairwise(reversed(spans)):  # and so does that of 洋葱和橄榄都不要
        is_joined = first.kind in WORDS and phrases("speech", "nor").fullmatch(folded, first.end, last.start)
        is_passed_on = last in negated and not follows(phrases("speech", "negation_of_word"), folded, last.start)
        if is_joined and is_passed_on and HAN.match(folded, first.end):
            negated.add(first)
    return negated


def find_spans(
    cues: Mapping[str, Cues], utterance: Utterance, asking: str | None, problems: dict[str, Problem]
) -> list[Span]:
    """Every span of a message, in text order. A pattern that runs out of time is added to `problems`."""
    found: list[tuple[str, Mention]] = []
    has_time = any(each.parameter.type.kind == "time" for each in cues.values())
    for name, each in cues.items():
        try:
            mentions = _mentions(each, utterance, has_time=has_time, is_asked=name == asking)
            found += [(name, mention) for mention in mentions]
        except BadValue as bad:
            problems[name] = bad.problem
    found += mixed_parties(cues, utterance)
    exact = _covered([mention for _, mention in found if mention.kind != "number"], utterance)
    found += [(name, slip) for name, slip in _slips(cues, utterance) if not any(exact[slip.start : slip.end])]
    if not found:
        return []
    # A link or an address hides what is inside it, whether or not the skill takes one.
    rivals = [mention for _, mention in found] + utterance.of_kind("url") + utterance.of_kind("email")
    # A date and a time may share a word, as in 明晚八点.
    standing = longest(each for each in rivals if each.kind != "time")
    standing += [each for each in longest(each for each in rivals if each.kind != "date") if each.kind == "time"]
    times = _covered([each for each in standing if each.kind == "time"], utterance)
    spans = {
        (each.start, each.end): Span(each.start, each.end)
        for each in standing
        if each.kind in ("date", "time") or not all(times[each.start : each.end])
    }
    for name, mention in found:
        if span := spans.get((mention.start, mention.end)):
            rival = span.mentions.setdefault(name, mention)
            if rival.kind == mention.kind and not mention.readings:
                span.mentions[name] = mention
    for span in spans.values():
        _filter_by_unit(span, cues, utterance.folded, asking)
        for name, mention in span.mentions.items():
            if mention.unit and cues[name].measure.fit(mention.unit) == "other_unit":
                span.mentions[name] = converted(mention, cues[name], utterance, is_asked=name == asking)
    return [span for _, span in sorted(spans.items()) if span.mentions]


def _filter_by_unit(span: Span, cues: Mapping[str, Cues], folded: str, asking: str | None) -> None:
    """Keep a number that carries a unit from the parameters that measure something else."""
    fits = {name: cues[name].measure.fit(mention.unit) for name, mention in span.mentions.items() if mention.unit}
    for name, fit in fits.items():
        mention, each = span.mentions[name], cues[name]
        if fit == "unknown":
            cue = each.before(folded, span.start)
            # "refund $20" and "limit: 5 kg" are meant for it. In 宠物5公斤 the name is only the subject.
            is_given = cue and (mention.money or phrases("speech", "assigns").fullmatch(folded, cue.end, span.start))
            is_count = phrases("units", "thing").match(folded, span.end)  # 两块蛋糕
            if not (is_given or is_count) and (name != asking or {"own", "other_unit"} & {*fits.values()}):
                del span.mentions[name]
        elif fit == "foreign" or (fit == "other_unit" and "own" in fits.values()):
            del span.mentions[name]
        else:  # 20 pounds are no money to a weight
            span.mentions[name] = mention._replace(money=mention.money and "money" in each.measure.quantities)


def _covered(mentions: list[Mention], utterance: Utterance) -> bytearray:
    """A flag for each character of the message: whether one of the mentions covers it."""
    covered = bytearray(len(utterance.text))
    for mention in mentions:
        covered[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
    return covered


def _mentions(cues: Cues, utterance: Utterance, *, has_time: bool, is_asked: bool) -> Iterator[Mention]:
    """Every place where the message could give this parameter, by its type."""
    value_type, folded = cues.parameter.type, utterance.folded
    dated = utterance.looking(value_type.direction)
    if value_type.kind == "boolean":
        yield from _switches(cues, folded)
    elif cues.is_number:
        yield from _numbers(cues, utterance)
        yield from spoken_counts(cues, utterance, is_asked=is_asked)
        yield from numbered(cues, utterance, is_asked=is_asked)
    elif value_type.kind == "datetime" and not (value_type.many or dated.of_kind("datetime")):
        yield from (*dated.of_kind("date"), *dated.of_kind("time"))  # half of one
    elif value_type.kind == "date" and has_time:
        yield from dated.of_kind("day of a time")
    elif not is_free_text(value_type):
        yield from utterance.mentions(value_type)


def _switches(cues: Cues, folded: str) -> Iterator[Mention]:
    """The mentions of a boolean. It is on when it is named, unless a no follows or the user only asks about it."""
    for start, end in () if phrases("speech", "asks_about").search(folded) else cues.anywhere(folded, ALIAS):
        stated = phrases("speech", "switched").match(folded, end)
        yield Mention(start, stated.end() if stated else end, "boolean", (not (stated and stated["off"]),))


def _numbers(cues: Cues, utterance: Utterance) -> Iterator[Mention]:
    folded = utterance.folded
    if numbers := utterance.mentions(cues.parameter.type):
        # The 3 of "March 3" is no amount, but that of "in 3 days" is a number of days.
        others = _covered([each for kind in ("date", "time", "phone") for each in utterance.of_kind(kind)], utterance)
        for each in numbers:
            if _is_code(each, cues, utterance):
                yield each._replace(readings=())
            elif each.money or not any(others[each.start : each.end]) or cues.after(folded, each.end):
                each = as_money(each, folded) if cues.is_money else each
                yield from as_items(each, folded) if cues.parameter.type.many else [each]


def _is_code(number: Mention, cues: Cues, utterance: Utterance) -> bool:
    """Whether a number is a phone or an order number, and so no amount, whatever word stands beside it."""
    digits = utterance.folded[number.start : number.end]
    is_amount = cues.is_money or cues.measure.is_measured or cues.counts_people or cues.parameter.type.kind == "number"
    return is_amount and digits.isdecimal() and len(digits) >= CODE_DIGITS and not digits.endswith("00000")


def _slips(cues: Mapping[str, Cues], utterance: Utterance) -> Iterator[tuple[str, Mention]]:
    """Codes that were meant for a parameter and don't fit it, so that they are refused rather than passed over."""
    for name, each in cues.items():
        value_type = each.parameter.type
        if each.is_number or is_free_text(value_type) or not (shape_of(value_type) or value_type.kind == "phone"):
            continue
        length = value_type.digits or value_type.characters or (USUAL_PHONE_DIGITS if value_type.kind == "phone" else 0)
        for code in _CODE.finditer(utterance.narrowed):
            is_near_length = length >= CODE_DIGITS and abs(len(code[0]) - length) <= SLIP
            near = is_near_length and (code[0].isdigit() or value_type.characters)
            if (near or each.before(utterance.folded, code.start())) and not _DATE.fullmatch(code[0]):
                yield name, Mention(*code.span(), "slip", (code[0],))
