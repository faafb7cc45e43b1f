"""The words that point at a parameter in a sentence: its aliases, its name and its label."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import regex

from skill_md.contract.model import Contract, Parameter
from skill_md.locales import LANGUAGES, phrases, words
from skill_md.values.grammar import follows, rule
from skill_md.values.text import HAN, any_of, fillers, fold, tokens, whole
from skill_md.values.types import NUMERIC
from skill_md.values.units import Measure, measure_of, unit_after, unit_in

# The strengths of a cue, from the weakest.
LABEL, NAME, ALIAS = 1, 2, 3


class Cue(NamedTuple):
    strength: int
    start: int
    end: int


class Cues:
    """Finds the cues of one parameter in a sentence, and says what its words tell of it."""

    def __init__(self, parameter: Parameter, anchors: list[str], units: list[str]) -> None:
        """`anchors` are the words before its marks in the triggers, and `units` the units of the marked numbers."""
        self.parameter = parameter
        self.is_number = parameter.type.kind in NUMERIC
        cue_words = [*_label_words(parameter), *_name_words(parameter), *((word, ALIAS) for word in anchors)]
        cue_words += [(fold(alias), ALIAS) for alias in parameter.aliases]
        self._strengths: dict[str, int] = {}
        for word, strength in cue_words:
            for form in _forms(word):
                self._strengths[form] = max(strength, self._strengths.get(form, 0))
        names_money = self.is_number and any(word in self._strengths for word in words("speech", "money"))
        self.measure = parameter.measure
        if self.measure == Measure():  # a trigger may say what the parameter's own words don't
            self.measure = Measure(frozenset({"money"})) if names_money else measure_of(units, (), is_integer=False)
        self.is_money = "money" in self.measure.quantities and (names_money or bool(self.measure.units))
        self.counts_people = parameter.type.kind == "integer" and "people" in self._strengths
        self.is_start, self.is_end = "begin" in self._strengths, "till" in self._strengths
        naming = fold(" ".join([*parameter.labels.texts, parameter.name.replace("_", " ")]))
        sides = [
            side for side in ("least", "most") if self.is_number and phrases("speech", f"{side}_labels").search(naming)
        ]
        self.bound = sides[0] if len(sides) == 1 else None
        """Whether it is the "least" or the "most" of something."""
        # Its cues without those for "least" or "most", so that min_price and max_price share "price".
        self.subject = {
            word for word, _ in cue_words if not any(phrases("speech", f"{s}_labels").search(word) for s in sides)
        }
        self.tokens = {token for form in self._strengths for token in tokens(form)}
        self._nouns = [form for form in self._strengths if not (form in fillers() or form in words("speech", "links"))]
        self._anywhere: dict[int, regex.Pattern[str]] = {}

    def before(self, folded: str, position: int, *, nouns_only: bool = False) -> Cue | None:
        """The cue that leads up to a position, as "from" does in "from Paris"."""
        return self._cue(follows(self._noun_before if nouns_only else self._before, folded, position))

    def after(self, folded: str, position: int) -> Cue | None:
        """The cue that follows a position, as "nights" does in "3 nights"."""
        return self._cue(self._after.match(folded, position))

    def anywhere(self, folded: str, strength: int) -> Iterator[tuple[int, int]]:
        """The span of each noun in the text that is a cue of at least this strength."""
        if strength not in self._anywhere:
            strong = any_of(form for form in self._nouns if self._strengths[form] >= strength)
            self._anywhere[strength] = regex.compile(whole(strong))
        return (match.span() for match in self._anywhere[strength].finditer(folded))

    @cached_property
    def wording(self) -> list[str]:
        """The parameter's name, labels and questions, folded."""
        parameter = self.parameter
        return [*map(fold, (parameter.name.replace("_", " "), *parameter.labels.texts, *parameter.ask.texts))]

    @cached_property
    def asked_nouns(self) -> set[str]:
        """What its question counts or numbers: the "sets" of "How many sets?", the 号楼 of 几号楼."""
        found = (phrases("speech", "asked_noun").search(fold(ask)) for ask in self.parameter.ask.texts)
        return {form for match in found if match for form in _forms(match[0])}

    @cached_property
    def _before(self) -> regex.Pattern[str]:
        return _leading(self._strengths)

    @cached_property
    def _noun_before(self) -> regex.Pattern[str]:
        return _leading(form for form in self._nouns if len(form) > 1)  # 到 is no noun

    @cached_property
    def _after(self) -> regex.Pattern[str]:
        if not self.is_number:  # as in 北京出发. A single character more likely leads to the next value.
            return regex.compile(f" ?({any_of(form for form in self._nouns if len(form) > 1 and HAN.match(form))})")
        gap = "|".join(rule(language, "count_gap").pattern for language in LANGUAGES)
        return regex.compile(rf"(?:{gap})({any_of(self._nouns)})(?:(?<![a-z])|(?![a-z]))(?! ?[:=])")

    def _cue(self, match: regex.Match[str] | None) -> Cue | None:
        return Cue(self._strengths[match[1]], *match.span(1)) if match else None


def _leading(cues: Iterable[str]) -> regex.Pattern[str]:
    gap = rf"""(?:[ :=#"'(]|{whole(any_of(words("speech", "links")))}){{0,8}}?"""
    return regex.compile(rf"(?r)({whole(any_of(cues))}){gap}")


@lru_cache(maxsize=1024)
def cues_of(contract: Contract) -> dict[str, Cues]:
    """The cues of each of a contract's parameters, by name."""
    anchors: dict[str, list[str]] = {parameter.name: [] for parameter in contract.parameters}
    units: dict[str, list[str]] = {name: [] for name in anchors}
    for trigger in contract.triggers:
        for mark in trigger.marks:  # in `fly to [Paris](destination)`, "to" is an alias too
            anchors[mark.parameter] += [word for word in tokens(fold(trigger.text[: mark.start]))[-1:] if _leads(word)]
            if contract.by_name[mark.parameter].type.kind in NUMERIC:  # `stay [3](span) nights`
                after = unit_after(fold(trigger.text), mark.end)
                units[mark.parameter].append(after[1] if after else unit_in(fold(trigger.text[mark.start : mark.end])))
    return {each.name: Cues(each, anchors[each.name], units[each.name]) for each in contract.parameters}


@lru_cache(maxsize=1024)
def own_words(contract: Contract) -> frozenset[str]:
    """The words that a request for this skill may have, whatever its values."""
    texts = (*contract.title.texts, contract.id, *(trigger.text for trigger in contract.triggers if not trigger.marks))
    return frozenset().union(
        *(tokens(fold(text)) for text in texts), *(each.tokens for each in cues_of(contract).values())
    )


def _leads(word: str) -> bool:
    """Whether a word can point at a value, as "from" can and "the" can't."""
    return word not in fillers() or any(word in group.split() for group in words("speech", "cue_groups"))


def _name_words(parameter: Parameter) -> Iterator[tuple[str, int]]:
    spaced = fold(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", parameter.name))
    yield from ((name, ALIAS) for name in (fold(parameter.name), spaced))
    parts = [part for part in spaced.split() if part not in fillers() or _leads(part)]
    yield from ((part, NAME) for part in parts)
    forms = {form for word in (*parts, *map(fold, parameter.aliases)) for form in _forms(word)}
    yield from ((word, NAME) for word in _synonyms(forms))


def _label_words(parameter: Parameter) -> Iterator[tuple[str, int]]:
    for label in map(fold, parameter.labels.texts):
        parts = [word for word in re.findall(r"[a-z]{3,}", label) if word not in fillers()]
        parts += re.findall(r"(?=([\u3400-\u9fff]{2}))", label)
        yield from ((word, LABEL) for word in (*parts, *_synonyms({form for part in parts for form in _forms(part)})))
        if parameter.type.kind == "boolean":  # to name what it is about is to ask for that
            yield phrases("speech", "whether").sub("", label) or label, ALIAS
        else:
            yield label, NAME


def _synonyms(forms: set[str]) -> set[str]:
    """The words that mean the same as these, in any language. Groups are joined by their first word."""
    groups = [group.split() for group in words("speech", "cue_groups")]
    heads = {group[0] for group in groups if any(word in forms and not _is_shared(word) for word in group)}
    return {word for group in groups if group[0] in heads for word in group}


@cache
def _is_shared(word: str) -> bool:
    """Whether a word is in groups of different meanings, like "from", which fits a start and an origin."""
    return len({group.split()[0] for group in words("speech", "cue_groups") if word in group.split()}) > 1


def _forms(phrase: str) -> set[str]:
    """An English phrase as it is inflected and joined: seats, seat; check in, checking in, check-in."""
    if not re.fullmatch(r"[a-z]{3,}(?:[ -][a-z]+)*", phrase):
        return {phrase}
    first, *rest = re.split("[ -]", phrase)
    stem = first.removesuffix("e")
    firsts = {first, f"{first}s", f"{stem}es", f"{stem}ing", f"{stem}ed", re.sub(r"(?<=[a-z]{2}[^su])s$", "", first)}
    joined = {joint.join([each, *rest]) for each in firsts for joint in (" ", "-", "")}
    return joined | {f"{phrase}s", phrase.removesuffix("s") if rest else phrase}
