"""One message and one contract in; values, refusals and open questions out."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from skill_md.contract.cues import LABEL, NAME
from skill_md.contract.model import Contract, Parameter
from skill_md.contract.purposes import takes_length
from skill_md.dialogue.reading import Extraction, Guesses
from skill_md.locales import phrases
from skill_md.understanding.extraction import asides, bounds, guessing, neighbours, ranges
from skill_md.understanding.extraction.assignment import Assignment
from skill_md.understanding.extraction.boundaries import words_outside
from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.replacing import find_replacement, may_be_remark
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.settling import settle, unit_problem
from skill_md.understanding.extraction.spans import DAYS, Span, is_relative, negated_among, overlaps_any
from skill_md.understanding.extraction.texts import find_texts, is_description, take_texts
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.grammar import follows
from skill_md.values.text import fillers
from skill_md.values.types import NUMERIC, Problem

# The kinds whose values keep their spacing.
VERBATIM = ("text", "object", "secret")
# The chance that a value which no word points at is meant for a parameter that could take it.
LOOSE = 0.1
# A message is brief with no more characters than this, and no more words that are neither small nor cues.
BRIEF_CHARACTERS = 60
BRIEF_WORDS = 2


def extract(
    contract: Contract,
    utterance: Utterance,
    asking: str | None = None,
    held: Mapping[str, Any] | None = None,
    guesses: Guesses | None = None,
    *,
    insists: bool = False,
) -> Extraction:
    """Read a message's values for a contract.

    `asking` is the parameter that the open question is about, `held` are the task's values so far, and `guesses` are
    the local reader's. With `insists`, the user has cut the value out of a sentence, or says it again.
    """
    asked, text = contract.by_name.get(asking or ""), utterance.text
    if asked and asked.type.kind == "secret" and is_free_text(asked.type):  # no one sees what a cut would make of it
        known = Scan(contract, utterance, asked, {}, None).known_words
        return Extraction(answer=text, unexplained=words_outside(utterance.folded, [], known))
    # The grammars expect single spaces. Only a pasted block needs its own.
    if "  " in utterance.narrowed and all(each.type.kind not in VERBATIM for each in contract.parameters):
        utterance, guesses = Utterance(single_spaced(text), utterance.conventions), None
    elif asked and asked.type.kind in ("time", "datetime") and text.isdecimal() and len(text) <= 2:  # a bare hour
        utterance, guesses = Utterance(f"{text}:00", utterance.conventions), None
    if space := _length_before_start(contract, utterance, asked):
        utterance = utterance.parted_at(space)
    return _read(Scan(contract, utterance, asked, held or {}, guesses), insists)


def single_spaced(text: str) -> str:
    return re.sub(r"[^\S\n]{2,}", " ", text)


def _length_before_start(contract: Contract, utterance: Utterance, asked: Parameter | None) -> int | None:
    """Where the length ends in "for 5 days from Monday". To a skill with no place for a length, that is one date."""
    match = phrases("speech", "length_from").search(utterance.folded)
    if not match or not takes_length(contract):
        return None
    kind = asked.type.kind if asked else None
    is_length = match["lasting"] or kind in (*NUMERIC, "duration") or (match["days"] and kind not in DAYS)
    return match.end() if is_length else None


def _read(scan: Scan, insists: bool) -> Extraction:
    """Run the steps in order: free text, what is taken back or replaced, bounds, other spans, and guessed choices."""
    found, texts = scan.found, find_texts(scan, insists=insists)
    replaced, new = find_replacement(scan)
    if isinstance(texts, Passage) and (not new or words_outside(scan.folded, replaced, scan.known_words)):
        found.answer, found.unsure = scan.utterance.text[texts.start : texts.end], {}
        _assign(scan, [texts])
        known = scan.small_words if is_description(scan) else scan.known_words
        found.unexplained = words_outside(scan.folded, [], known)
        return found
    cleared = _take_cleared(scan)
    texts = [] if isinstance(texts, Passage) else [t for t in texts if not overlaps_any(t, [*cleared, *replaced])]
    passages = [*take_texts(scan, texts), *_take_bounds(scan, texts), *replaced]
    _take_replacement(scan, new)
    read: list[Span | Passage] = [*passages, *_assign(scan, passages), *cleared]
    found.cleared = [name for name in found.cleared if name not in found.values]
    found.unexplained = words_outside(scan.folded, read, scan.known_words)
    guessing.add_choices(scan, passages)
    if not scan.spans and not found:
        found.named = _only_named(scan) or _moved(scan)
        if scan.asking and scan.cues[scan.asking].is_number and scan.is_lone_measure:
            found.problems[scan.asking] = unit_problem(scan.cues[scan.asking].measure)
    return found


def _take_replacement(scan: Scan, new: Mapping[str, Any]) -> None:
    """Take the new value of "11 instead of 10". If several parameters hold the old one, the user says which."""
    for name, value in new.items():
        scan.found.candidates.pop(name, None)
        scan.found.unsure.pop(name, None)
        if len(new) > 1:
            scan.found.undecided |= dict(zip([name], scan.valid(name, [value]), strict=False))
        elif may_be_remark(value, scan.held[name]):
            scan.found.candidates[name] = (scan.held[name], *scan.valid(name, [value]))
        else:
            scan.take(name, value)


def _take_bounds(scan: Scan, passages: list[Passage]) -> list[Passage]:
    """Take the ranges and open ends outside free text, and return where they are said."""
    if not any(each.bound for each in scan.cues.values()):
        return []
    taken = []
    for bound in bounds.find_bounds(scan.utterance):
        owners = None if overlaps_any(bound, passages) else bounds.owners_of(bound, scan.cues, scan.folded)
        if owners is not None:
            taken.append(Passage("", bound.start, bound.end))
            for name, value in owners.items():
                scan.take(name, value)
            if not owners:
                scan.note_unused(bound.start, bound.end)
            else:
                scan.found.unused += [str(end) for end in bound.ends.values() if end not in owners.values()]
    return taken


def _take_cleared(scan: Scan) -> list[Passage]:
    """Note the optional parameters that words such as "any floor" take back, and return where that is said."""
    taken = []
    # "any lamps in stock?" opens a request, and clears nothing.
    is_short = len(scan.folded) <= BRIEF_CHARACTERS
    is_brief = is_short and len(words_outside(scan.folded, [], scan.small_words)) <= BRIEF_WORDS
    for name, cues in (each for each in scan.cues.items() if not each[1].parameter.required):
        for start, end in cues.anywhere(scan.folded, LABEL if cues.bound else NAME):
            may_clear = scan.held or cues.bound or is_brief
            before = may_clear and follows(phrases("acts", "any_before"), scan.folded, start)
            if match := before or phrases("acts", "any_after").match(scan.folded, end):
                scan.found.cleared.append(name)
                taken.append(Passage(name, *match.span()))
    return taken


def _assign(scan: Scan, passages: list[Passage]) -> list[Span | Passage]:
    """Read the spans outside free text, and return those that were understood or set aside."""
    found, folded = scan.found, scan.folded
    spans = [span for span in scan.spans if not overlaps_any(span, passages)]
    unwanted, kept, assignment = _wanted(scan, spans)
    by_name: dict[str, list[Span]] = {}
    for span in kept:
        if owner := assignment.owners.get(span):
            by_name.setdefault(owner, []).append(span)
    doubted = neighbours.doubts(scan, assignment.owners, [*passages, *unwanted])
    for name, owned in by_name.items():
        if name in doubted:
            found.problems[name] = Problem(reason="unsure", facts={"words": doubted[name]})
        else:
            settle(scan, name, owned)
    lengths = ranges.take_length(scan)
    found.weak |= {name for span, name in assignment.owners.items() if span in assignment.uncued}
    loose = [span for span in kept if span not in assignment.owners and not overlaps_any(span, lengths)]
    is_alone = len(loose) == 1 and not by_name and not words_outside(folded, spans, scan.known_words)
    if is_alone and _take_undecided(scan, loose[0]):
        return [*unwanted, *loose]
    for span in (each for each in loose if folded[each.start : each.end] not in fillers()):
        if span.kind in DAYS or any(each.unit for each in span.mentions.values()):
            scan.note_unused(span.start, span.end)
        found.unsure |= dict.fromkeys(span.mentions.keys() - found.values.keys(), LOOSE)
    return [*unwanted, *assignment.owners, *lengths]


def _wanted(scan: Scan, spans: list[Span]) -> tuple[list[Span | Passage], list[Span], Assignment]:
    """What is background, denied or only a reason, and then the other spans with their owners."""
    unwanted = set(asides.background(scan, spans))
    unwanted.update(_take_negated(scan, [span for span in spans if span not in unwanted]))
    kept = [span for span in spans if span not in unwanted]
    assignment = Assignment(scan, kept)
    if reasons := asides.reasons(scan, kept, assignment.owners):
        kept = [span for span in kept if not overlaps_any(span, reasons)]
        assignment = Assignment(scan, kept)
    return [*unwanted, *reasons], kept, assignment


def _take_negated(scan: Scan, spans: list[Span]) -> list[Span]:
    """Note the values that the message says no to, in its order, and return their spans."""
    denied = negated_among(spans, scan.folded, scan.open_parts)
    negated = [span for span in spans if span in denied or _is_swapped(scan, span)]
    for name, mention in (each for span in negated for each in span.mentions.items()):
        if mention.kind == "boolean":
            scan.found.values[name] = False
        else:
            scan.found.denied.setdefault(name, []).extend(scan.valid(name, mention.readings))
    return negated


def _is_swapped(scan: Scan, span: Span) -> bool:
    """Whether it is the value that "swap the ham for onions" or "from economy to business" gives up."""
    if span.kind == "choice" and len(span.mentions) == 1 and phrases("speech", "left_for").match(scan.folded, span.end):
        cue = scan.cues[next(iter(span.mentions))].before(scan.folded, span.start)
        if not (cue and cue.end >= span.start - 1):
            return True
    held = (scan.held.get(name) for name in span.mentions)
    items = [item for value in held for item in (value if isinstance(value, list) else [value])]
    if not any(reading in items for mention in span.mentions.values() for reading in mention.readings):
        return False
    return bool(phrases("speech", "swapped").match(scan.folded, span.end))


def _take_undecided(scan: Scan, span: Span) -> bool:
    """Note a lone value that could correct any of several parameters, and return whether it is one."""
    if not scan.held or (scan.asking and (span.kind not in DAYS or scan.asking in span.mentions)):
        return False
    valid = {name: scan.valid(name, mention.readings) for name, mention in span.mentions.items()}
    undecided = {name: values[0] for name, values in valid.items() if len(values) == 1}
    scan.found.undecided = undecided if len(undecided) > 1 else {}
    return len(undecided) > 1


def _moved(scan: Scan) -> str | None:
    """The date or time parameter that "an hour later" is about."""
    held = {each.name: each.type.kind for each in scan.contract.parameters if each.name in scan.held}
    for length in scan.utterance.of_kind("duration") if held and not scan.asking else ():
        if is_relative(scan.folded, length.start, length.end):
            is_days = all(each >= timedelta(days=1) for each in length.readings)
            kinds = ("date" if is_days else "time", "datetime")
            return next((name for name, kind in held.items() if kind in kinds), None)
    return None


def _only_named(scan: Scan) -> str | None:
    """The one parameter that a message names without giving a value, as in "the amount"."""
    if not scan.held or not scan.is_bare:
        return None
    counts = {name: len([*cues.anywhere(scan.folded, LABEL)]) for name, cues in scan.cues.items()}
    most = [name for name, count in counts.items() if count and count == max(counts.values())]
    return most[0] if len(most) == 1 else None
