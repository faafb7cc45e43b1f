"""Whether the words around a value leave it as it was read. "South Sudan" is not Sudan, and "under 50" is not 50."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile

import regex

from skill_md.contract.cues import Cues
from skill_md.locales import listed, phrases
from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import WORDS, Span
from skill_md.values.grammar import follows
from skill_md.values.text import HAN, fillers, tokens
from skill_md.values.units import unit_after

Stretch = tuple[int, int]
# Stands in for each character that was read as a value.
READ = "§"
# How many words on each side of an answer must be harmless, where it is a choice or a boolean.
REACH_BEFORE, REACH_AFTER = 2, 5
# How many characters on each side of a value are searched for the phrases of a `near` table.
WINDOW = 40
# The tables of neighbours.toml for each kind of mention. An id has none: its form leaves no room for doubt.
TABLES = {
    "choice": ("any", "choice"),
    "boolean": ("any", "boolean"),
    "number": ("any", "number"),
    "duration": ("any", "duration"),
    "date": ("any", "date"),
    "month": ("any", "date"),
    "time": ("any", "time"),
    "datetime": ("any", "date", "time"),
    "email": ("email",),
}
_WORD = r"\p{Han}|[^\W_\p{Han}]+(?:'[a-z]+)?"
_LEFT, _RIGHT = regex.compile(f"(?r)({_WORD}) ?"), regex.compile(f" ?({_WORD})")
_CHARACTERS = regex.compile(r"\p{Han}{1,8}")
_CHARACTERS_BEFORE = regex.compile(r"(?r)\p{Han}{1,8}")
_VERB = regex.compile(r"[a-z]{3,}(?:s|ed|ing)")
_CAPITALISED = regex.compile(r" \p{Lu}\p{Ll}+")


def doubts(scan: Scan, owners: Mapping[Span, str], read: Iterable[Span | Passage]) -> dict[str, str]:
    """For each parameter whose value has a neighbour that is not accounted for, those words as typed."""
    letters = [*scan.folded]
    for each in (*owners, *read):
        letters[each.start : each.end] = READ * (each.end - each.start)
    text, found = "".join(letters), {}
    for span, name in owners.items():
        is_read = name not in found and span.mentions[name].readings
        if is_read and (stray := next(_Surroundings(scan, text, span, name).strays(), None)):
            start, end = min(stray[0], span.start), max(stray[1], span.end)
            # No Chinese word is quoted by half.
            if end > span.end and (run := _CHARACTERS.match(text, end)):
                end = run.end()
            if start < span.start and (run := follows(_CHARACTERS_BEFORE, text, start)):
                start = run.start()
            found[name] = " ".join(scan.utterance.text[start:end].split()).strip(",，、")[: 2 * WINDOW]
    return found


class _Surroundings:
    """The words around one value. `text` is the folded message, with all that was read blanked out."""

    def __init__(self, scan: Scan, text: str, span: Span, name: str) -> None:
        self._scan, self._text, self._span = scan, text, span
        self._cues: Cues = scan.cues[name]
        # "just me" is a choice of a number, and is no name that could be part of a longer one.
        self._kind = "number" if self._cues.is_number else span.mentions[name].kind
        self._is_answer, self._unit = name == scan.asking, span.mentions[name].unit
        self._is_part = name in scan.open_parts
        self._is_complained_of = span.is_complained_of(scan.folded, scan.open_parts)

    def strays(self) -> Iterator[Stretch]:
        """The stretches near the value that may change its meaning."""
        if self._kind not in TABLES:
            return
        for match in self._changing():
            if match and not self._is_own(match[0]):
                yield match.span()
        yield from (match.span() for match in self._near() if not self._is_own(match[0]))
        yield from (word.span(1) for word in self._touching() if not self._is_harmless(word[1]))
        is_name = self._kind == "choice" and self._scan.utterance.text[self._span.start].isupper()
        more = is_name and _CAPITALISED.match(self._scan.utterance.text, self._span.end)
        if more and not self._is_harmless(self._text[more.start() + 1 : more.end()]):
            yield more.span()

    def _tables(self) -> list[str]:
        """The tables of neighbours.toml that apply to this value."""
        cues, is_number = self._cues, self._kind == "number"
        many = cues.parameter.type.many
        fitting = {
            "answer": self._is_answer,
            "single": self._kind == "choice" and not many,
            "money": is_number and cues.is_money and not self._unit,
            "people": is_number and cues.counts_people and not self._scan.has_several_counts,
            "item": is_number and many,
            "change": is_number
            and not any(phrases("speech", "changes_by").search(each.text) for each in self._scan.contract.triggers),
        }
        return [*TABLES[self._kind], *(table for table, fits in fitting.items() if fits)]

    def _changing(self) -> Iterator[regex.Match[str] | None]:
        """Try each phrase that would change the value from right beside it, such as "about" or "at least"."""
        text, start, end = self._text, self._span.start, self._span.end
        unit = self._unit and unit_after(text, end)
        for table in self._tables():
            yield follows(phrases("neighbours", f"{table}.before"), text, start)
            yield None if self._is_complained_of else phrases("neighbours", f"{table}.after").match(text, end)
            yield phrases("neighbours", f"{table}.after").match(text, unit.end()) if unit else None
        for side in ("least", "most") if self._kind in ("number", "duration") else ():
            if side != self._cues.bound:
                yield follows(phrases("speech", f"{side}_before"), text, start)
                yield phrases("speech", f"{side}_after").match(text, end)

    def _near(self) -> Iterator[regex.Match[str]]:
        """The phrases that put the value in doubt from further off."""
        start, end = max(self._span.start - WINDOW, 0), self._span.end + WINDOW
        for table in TABLES[self._kind]:
            for match in phrases("neighbours", f"{table}.near").finditer(self._text, start, end):
                between = self._text[match.end() : self._span.start] + self._text[self._span.end : match.start()]
                if self._is_answer or table == "time" or not phrases("acts", "clause_end").search(between):
                    yield match

    def _touching(self) -> Iterator[regex.Match[str]]:
        """The words that must be known to be harmless. In a request, that is only an English choice's modifier."""
        left, right = self._words(leftwards=True), self._words(leftwards=False)
        if self._is_part:  # the rear brakes are brakes, and whatever is wrong with them may follow
            left, right = iter(()), iter(()) if self._is_complained_of else right
        if self._is_answer and self._kind in WORDS:
            if phrases("neighbours", "predicates").search(self._scan.folded, self._span.start, self._span.end):
                left = iter(())  # what stands before it is its subject
            yield from islice((word for word in left if word[1] not in listed("neighbours", "articles")), REACH_BEFORE)
            yield from islice(right, REACH_AFTER)
        elif self._is_answer or self._kind == "choice":
            is_counted = self._kind == "number" and (self._unit or not self._cues.is_money)
            # A verb, as in "it weighs 5 kg", is no part of a figure or a date.
            before = (word for word in islice(left, 1) if self._kind == "choice" or not _VERB.fullmatch(word[1]))
            touching = (*before, *islice(right, self._is_answer and not is_counted))
            # One Chinese character says too little, so there the tables alone decide.
            yield from (word for word in touching if not HAN.match(word[1]))

    def _words(self, *, leftwards: bool) -> Iterator[regex.Match[str]]:
        """The words outwards from the value, up to a mark, a link or another value."""

        def outwards() -> Iterator[regex.Match[str]]:
            start, end = self._span.start, self._span.end
            while word := follows(_LEFT, self._text, start) if leftwards else _RIGHT.match(self._text, end):
                start, end = word.span()
                yield word

        return takewhile(lambda word: word[1] not in listed("neighbours", "links"), outwards())

    def _is_harmless(self, word: str) -> bool:
        known = self._scan.known_words
        return READ in word or any(
            each in known or each in listed("neighbours", "harmless") for each in (word, word.removesuffix("s"))
        )

    def _is_own(self, words: str) -> bool:
        """Whether these words are the parameter's own.

        An alias such as "before" points at its value and changes nothing.
        """
        found = set(tokens(words))
        return bool(found - fillers()) and found - fillers() <= self._cues.tokens
