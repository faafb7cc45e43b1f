"""Codes that have no form to be known by, and stand beside their parameter's own word: "room 12B", 502室."""

import re
from collections.abc import Iterator

from skill_md.contract.purposes import codes
from skill_md.locales import phrases
from skill_md.understanding.extraction.free_text import OPENING, Passage
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import overlaps_any
from skill_md.values.grammar import follows, languages_in, rule
from skill_md.values.text import END, START, fold, tokens
from skill_md.values.units import unit_after

CODE = re.compile(rf"{START}(?:[a-z]{{1,4}}-?)?[0-9][a-z0-9]{{0,30}}+(?:-[a-z0-9]+){{0,5}}+{END}")
# After these, the code may be only a part of one, or one of several: "AB12 CDE", "4.5", "402 or 403".
_GOES_ON = re.compile(r"[ .:/_,][0-9]| [A-Z]{2}| or [0-9]|或者?[0-9]")


def with_codes(scan: Scan, passages: list[Passage]) -> tuple[list[Passage], bool]:
    """The passages with the codes among them, and whether there are any.

    A code takes the place of a passage that only adds the parameter's own words to it, and gives way to any other.
    """
    has_codes = False
    for name in sorted(codes(scan.contract)):
        found = [*_named_codes(scan, name)]
        rivals = [each for each in passages if each.name == name or overlaps_any(each, found)]
        if len(found) == 1 and all(_only_frames(scan, each, found[0]) for each in rivals):
            passages, has_codes = [*(each for each in passages if each not in rivals), *found], True
    return passages, has_codes


def _only_frames(scan: Scan, passage: Passage, code: Passage) -> bool:
    around = f"{scan.folded[passage.start : code.start]} {scan.folded[code.end : passage.end]}"
    return overlaps_any(passage, [code]) and scan.small_words >= set(tokens(around))


def _named_codes(scan: Scan, name: str) -> Iterator[Passage]:
    """Each code that the parameter's name leads to, or that one of its aliases ends."""
    folded, cues = scan.folded, scan.cues[name]
    aliases = tuple(map(fold, cues.parameter.aliases))
    for match in CODE.finditer(folded, 0, OPENING):
        code, cue = Passage(name, *match.span(), by="name"), cues.before(folded, match.start(), nouns_only=True)
        is_led = cue and phrases("speech", "before_code").fullmatch(folded, cue.end, code.start)
        if not (folded.startswith(aliases, code.end) or (is_led and not _is_something_else(scan, code))):
            continue
        if not follows(phrases("speech", "negation"), folded, cue.start if cue and is_led else code.start):
            yield code


def _is_something_else(scan: Scan, code: Passage) -> bool:
    """Whether it counts, measures or dates something, is another parameter's, or is only the start of a code."""
    folded, utterance = scan.folded, scan.utterance
    exact = [span for span in scan.spans if span.kind not in ("number", "slip")]
    return bool(
        overlaps_any(code, [*exact, *utterance.of_kind("date"), *utterance.of_kind("time")])
        or any(rule(language, "counted").match(folded, code.end) for language in languages_in(folded))
        or any(cues.is_number and cues.after(folded, code.end) for cues in scan.cues.values())
        or unit_after(folded, code.end)
        or _GOES_ON.match(utterance.text, code.end)
    )
