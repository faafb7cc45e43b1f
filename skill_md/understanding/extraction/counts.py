"""Numbers that only their parameter makes out: "just me", "a week" to a number of days, 3号楼 to a building."""

from collections.abc import Iterator, Mapping

import regex

from skill_md.contract.cues import NAME, Cues
from skill_md.locales import phrases
from skill_md.understanding.extraction.free_text import OPENING
from skill_md.values.finding import Utterance
from skill_md.values.grammar import follows, languages_in, meaning, rule
from skill_md.values.numbers import as_number, read_number
from skill_md.values.overlaps import longest
from skill_md.values.text import fillers, fold, tokens
from skill_md.values.types import Mention
from skill_md.values.units import unit_after

# A message that is nothing but a length has no more characters than this.
SHORT = 60
_DIGIT_NEXT = regex.compile(r"\W{0,2}[0-9]")


def spoken_counts(cues: Cues, utterance: Utterance, *, is_asked: bool) -> Iterator[Mention]:
    """The counts that are said without a number, such as "just me", "a couple of days" and "no kids"."""
    folded = utterance.folded
    for language in languages_in(folded):
        for party in rule(language, "party").finditer(folded) if cues.counts_people else ():
            size = read_number(language, party["size"]) if party["size"] else 1 if party["one"] else 2
            yield Mention(*party.span(), "choice", (int(size),) if size else ())
        for few in rule(language, "few").finditer(folded):
            yield from _few(few, cues, utterance, is_asked=is_asked)
    yield from _uncounted(cues, folded)


def mixed_parties(cues: Mapping[str, Cues], utterance: Utterance) -> Iterator[tuple[str, Mention]]:
    """The sum of "2 adults and a child" for each parameter that counts people, unless the skill tells kinds apart."""
    names = [name for name, each in cues.items() if each.counts_people]
    parties = [*_summed(utterance.folded)] if names else []
    if parties and not _tells_kinds_apart(cues):
        yield from ((name, party) for party in parties for name in names)


def _summed(folded: str) -> Iterator[Mention]:
    for language in languages_in(folded):
        for party in rule(language, "mixed_party").finditer(folded):
            counts = [read_number(language, count) for count in party.captures("count")]
            # The first count may be the end of a longer one, as in "twenty two adults" and "2 or 3 adults".
            if None not in counts and not follows(rule(language, "count_begun"), folded, party.start()):
                yield Mention(*party.span(), "number", (int(sum(filter(None, counts))),))


def _tells_kinds_apart(cues: Mapping[str, Cues]) -> bool:
    """Whether any parameter names a kind of person, such as adults."""
    own_words = fold(" ".join(word for each in cues.values() for word in (*each.wording, *each.parameter.aliases)))
    return any(rule(language, "person_kind").search(own_words) for language in languages_in(own_words))


def _few(few: regex.Match[str], cues: Cues, utterance: Utterance, *, is_asked: bool) -> Iterator[Mention]:
    """What "a" or "a couple of" is: a length before a unit of time, and else only an answer."""
    folded, count = utterance.folded, 2 if few["two"] else 1
    unit = unit_after(folded, few.end())
    word = "weeks" if few["weeks"] else unit and unit[1]
    if not word:
        if is_asked and not few["article"] and not cues.measure.is_measured:
            yield Mention(*few.span(), "number", (count,))
    elif "time" in cues.measure.quantities and cues.measure.fit(word) != "foreign":
        mention = Mention(*few.span(), "number", (count,), unit=word)
        if _is_length(mention, utterance, is_asked=is_asked):
            yield mention


def _uncounted(cues: Cues, folded: str) -> Iterator[Mention]:
    """The one of "a room" and the none of "no kids"."""
    value_type = cues.parameter.type
    if value_type.kind != "integer" or not cues.parameter.aliases:
        return
    languages = languages_in(folded)
    for start, end in cues.anywhere(folded, NAME):
        for language in languages:
            word = follows(rule(language, "uncounted"), folded, start)
            if word and rule(language, "uncounted_after").match(folded, end):
                if word["one"] and not folded.endswith("s", 0, end):
                    yield Mention(word.start(), start - 1, "number", (1,))
                elif word["none"] and not value_type.minimum:
                    yield Mention(word.start(), start - 1, "number", (0,))


def numbered(cues: Cues, utterance: Utterance, *, is_asked: bool) -> Iterator[Mention]:
    """The numbers that only the parameter's own word after them makes one: 3号楼, 三栋, "4th floor".

    That word is part of the mention.
    """
    if cues.measure.quantities or cues.parameter.type.many:
        return
    folded, is_count = utterance.folded, cues.measure.counts or cues.counts_people
    plain = {each.start for each in longest(utterance.of_kind("number")) if each.readings}
    for language in languages_in(folded):
        for match in rule(language, "numbered").finditer(folded):
            end = _own_word_end(cues, folded, match, is_asked=is_asked)
            if end and match.start() not in plain and not (match["ordinal"] and is_count):
                number = meaning(language, "ordinal", match["number"]) or read_number(language, match["number"])
                yield Mention(match.start(), end, "choice", (int(number),) if number else ())


def _own_word_end(cues: Cues, folded: str, number: regex.Match[str], *, is_asked: bool) -> int | None:
    """Where the word after a number ends, if it is the parameter's.

    That is its name, an alias or its question's noun. A part of those or of its label will do in an answer, and
    elsewhere if it is more than one word or character and no number follows, which a wrong parameter could take.
    """
    start, word = number.start("word") if number["word"] else number.end(), number["word"]
    own = {*map(fold, cues.parameter.aliases), cues.wording[0], *cues.asked_nouns}
    is_clear = word and len(tokens(word)) > 1 and not _DIGIT_NEXT.match(folded, start + len(word))
    if word and (is_asked or is_clear) and set(tokens(word)) <= cues.tokens.union(*map(tokens, own)):
        own.add(word)
    whole = (each for each in own if folded.startswith(each, start) and len(each) >= len(word or ""))
    return max((start + len(each) for each in whole), default=None)


def converted(mention: Mention, cues: Cues, utterance: Utterance, *, is_asked: bool) -> Mention:
    """A length of time in the parameter's own unit, where that is exact. Any other mention is returned as it is."""
    if len(mention.readings) != 1 or not (exact := cues.measure.convert(mention.readings[0], mention.unit)):
        return mention
    length, unit = exact
    is_whole = length == int(length) or cues.parameter.type.kind != "integer"
    # A week of leave is five days to some, and seven to others.
    is_open = unit.name in ("day", "week") and any(map(phrases("units", "working_days").search, cues.wording))
    if is_whole and not is_open and _is_length(mention, utterance, is_asked=is_asked) and _is_alone(mention, utterance):
        return mention._replace(readings=(as_number(length),), unit=unit.word("en"))
    return mention


def _is_length(mention: Mention, utterance: Utterance, *, is_asked: bool) -> bool:
    """Whether it says how long the thing lasts, unlike "in a week", "$20 a day" and "I've had it for a year"."""
    folded = utterance.folded
    if mention.start > OPENING or follows(phrases("speech", "no_length"), folded, mention.start):
        return False
    if any(each.start <= mention.start < each.end for each in utterance.of_kind("date")):
        return False
    if is_asked:
        return not phrases("speech", "asks_about").search(folded)
    if follows(phrases("speech", "lasts"), folded, mention.start):
        return True
    return len(folded) <= SHORT and fillers() >= set(tokens(folded[: mention.start] + folded[_end(mention, folded) :]))


def _is_alone(mention: Mention, utterance: Utterance) -> bool:
    """Whether no other number goes with a length, as one does in "1 hour 15 minutes"."""
    more = phrases("speech", "length_goes_on").match(utterance.folded, _end(mention, utterance.folded))
    around = (each for each in utterance.of_kind("duration") if each.start <= mention.start < each.end)
    return not more and all(each.start == mention.start for each in around)


def _end(mention: Mention, folded: str) -> int:
    """Where a number ends with its unit."""
    unit = unit_after(folded, mention.end)
    return unit.end() if unit else mention.end
