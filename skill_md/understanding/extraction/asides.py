"""The values that a message mentions without asking for them: its background, and the reasons for what it decides."""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import pairwise

from skill_md.contract.purposes import days_to_come
from skill_md.locales import listed, phrases
from skill_md.understanding.extraction.free_text import OPENING, Passage
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import DAYS, Span, overlaps_any
from skill_md.values.dates import tense_at
from skill_md.values.grammar import follows
from skill_md.values.text import tokens

# How far from a value the ends of its clause are looked for.
CLAUSE = 60
# Among more mentions of one parameter than this, none is taken for the decision.
MAX_RIVALS = 4
_YEAR = re.compile(r"[0-9]{4}")


def background(scan: Scan, spans: Sequence[Span]) -> list[Span]:
    """The spans that only set the scene: "I bought it on Saturday" to a booking, "the oven is fine" to a repair."""
    ahead, parts = days_to_come(scan.contract), scan.open_parts
    opening = (span for span in spans if span.start <= OPENING)
    days = {span for span in opening if span.mentions.keys() <= ahead and _is_other_day(scan, span)}
    for first, last in pairwise(spans if days else ()):
        is_pair = {first.kind, last.kind} == {"date", "time"} and not days.isdisjoint((first, last))
        if is_pair and phrases("speech", "date_with_time").fullmatch(scan.folded[first.end : last.start]):
            days |= {first, last}
    is_sound = phrases("speech", "sound").match
    return [
        each for each in spans if each in days or (each.mentions.keys() <= parts and is_sound(scan.folded, each.end))
    ]


def _is_other_day(scan: Scan, span: Span) -> bool:
    """Whether a date is that of another event, or of something that has happened."""
    folded, today = scan.folded, scan.utterance.conventions.now.date().isoformat()
    before, after = phrases("speech", "event_before"), phrases("speech", "event_after")
    if follows(before, folded, span.start) or after.match(folded, span.end):
        return True
    if tense_at(folded, span.start, span.end) == "past":  # but not the day of "it broke so tomorrow please"
        days = (each for each in scan.utterance.looking("past").of_kind("date") if overlaps_any(each, [span]))
        return any(day <= today for each in days for day in each.readings)
    readings = [reading for mention in span.mentions.values() for reading in mention.readings]
    is_gone = span.kind != "time" and readings and all(each < today for each in readings)
    is_meant = _YEAR.search(folded, span.start, span.end) or tense_at(folded, span.start, span.end) == "future"
    is_told = not is_meant or phrases("neighbours", "predicates").search(_text(scan, _clause(scan, span)))
    return bool(is_gone and is_told and _other_words(scan, _clause(scan, span), scan.small_words))


def reasons(scan: Scan, spans: Sequence[Span], owners: Mapping[Span, str]) -> list[Passage]:
    """The clauses that name a value only to explain another, as in "make it Saturday, I'm working Friday"."""
    found = []
    for name in dict.fromkeys(owners.values()):
        loose = [span for span in spans if span not in owners and span.kind != "number" and name in span.mentions]
        rivals = [*loose, *(span for span, owner in owners.items() if owner == name)]
        if scan.contract.by_name[name].type.many or not 1 < len(rivals) <= MAX_RIVALS:
            continue
        decided = [span for span in rivals if _is_chosen(scan, span)] or [s for s in rivals if _is_plain(scan, s)]
        others = [span for span in rivals if span not in decided]
        if len(decided) == 1 and all(_explains(scan, name, span, decided[0]) for span in others):
            found += [_clause(scan, span) for span in others]
    return found


def _is_chosen(scan: Scan, span: Span) -> bool:
    """Whether words such as "make it" or "so" lead to it, and nothing of weight follows in its clause."""
    rest = Passage("", span.end, _clause(scan, span).end)
    is_led = follows(phrases("speech", "chooses"), scan.folded, span.start)
    return bool(is_led) and not _is_refused(scan, span) and not _other_words(scan, rest, scan.small_words)


def _is_plain(scan: Scan, span: Span) -> bool:
    """Whether its clause says nothing but the value."""
    harmless = scan.small_words | listed("neighbours", "harmless")
    return not (_is_refused(scan, span) or _other_words(scan, _clause(scan, span), harmless))


def _explains(scan: Scan, name: str, span: Span, decided: Span) -> bool:
    """Whether a span is given up for the decided one, and is no second option."""
    clause = _clause(scan, span)
    said = scan.folded[min(decided.end, clause.start) : clause.end]
    if overlaps_any(decided, [clause]) or phrases("speech", "accepts").search(said):
        return False
    is_held = scan.held.get(name) in scan.valid(name, span.mentions[name].readings)
    if _is_refused(scan, span) and (is_held or span.kind in DAYS):
        return True
    says_why = bool(_other_words(scan, clause, scan.small_words))
    return says_why and _is_chosen(scan, decided) and (is_held or span.start < decided.start)


def _is_refused(scan: Scan, span: Span) -> bool:
    """Whether its clause has a refusal, such as "I can't do" or 没钱了."""
    clause = _clause(scan, span)
    before = phrases("neighbours", "answer.before").match(scan.folded, clause.start, span.start)
    return bool(before or phrases("neighbours", "answer.after").match(scan.folded, span.end, clause.end))


def _clause(scan: Scan, span: Span) -> Passage:
    """The clause that a span stands in. A word such as "because" ends one too."""
    start, end = max(span.start - CLAUSE, 0), min(span.end + CLAUSE, len(scan.folded))
    for ends in (phrases("acts", "clause_end"), phrases("speech", "turns")):
        start = max((each.end() for each in ends.finditer(scan.folded, start, span.start)), default=start)
        end = min((each.start() for each in ends.finditer(scan.folded, span.end, end)), default=end)
    return Passage("", start, end)


def _text(scan: Scan, stretch: Passage) -> str:
    return scan.folded[stretch.start : stretch.end]


def _other_words(scan: Scan, stretch: Passage, known: Set[str]) -> set[str]:
    """The words of a stretch that are no value, and are not `known`."""
    letters = [*_text(scan, stretch)]
    for span in scan.spans_within(stretch):
        letters[span.start - stretch.start : span.end - stretch.start] = " " * (span.end - span.start)
    return set(tokens("".join(letters))) - known
