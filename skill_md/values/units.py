"""Units of measure: the one that a number carries, and the one that a parameter wants."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

import regex

from skill_md.locales import DEFAULT_LANGUAGE, LANGUAGES, lookup, phrases, words
from skill_md.values.grammar import follows
from skill_md.values.text import HAN, any_of, fold

Fit = Literal["own", "other_unit", "foreign", "unknown"]
MAX_HINT = 400
# The units of time that convert exactly, with their sizes. A month has no fixed days, nor a day of work fixed hours.
EXACT_SIZES = ({"second": 1, "minute": 60, "hour": 3600}, {"day": 1, "week": 7}, {"month": 1, "year": 12})


class Unit(NamedTuple):
    quantity: str
    name: str

    def word(self, language: str) -> str:
        return str(lookup(language, "units", "units")[self.quantity][self.name][0])


class Measure(NamedTuple):
    """What a parameter's words say of its number. With no quantity and no count, they give no hint."""

    quantities: frozenset[str] = frozenset()
    units: tuple[Unit, ...] = ()
    counts: bool = False

    @property
    def is_measured(self) -> bool:
        """Whether the number is surely no count. A bare "length" may be metres, nights or words, so it could be one."""
        return bool(self.units) or len(self.quantities) == 1

    def fit(self, word: str) -> Fit:
        """How a unit's word suits the parameter: as its own unit, another of the same quantity, or a foreign one."""
        meanings = _units()[word]
        if not self.quantities:
            return "foreign" if self.counts and word not in words("units", "also_counters") else "unknown"
        alike = [unit for unit in meanings if unit.quantity in self.quantities]
        if not alike:
            return "foreign"
        return "own" if not self.units or any(unit in self.units for unit in alike) else "other_unit"

    def convert(self, number: float, word: str) -> tuple[Decimal, Unit] | None:
        """A length of time in the parameter's one unit, and that unit. None unless it converts exactly."""
        said = next((unit.name for unit in _units()[word] if unit.quantity == "time"), "")
        for sizes in EXACT_SIZES if len(self.units) == 1 and self.units[0].quantity == "time" else ():
            if said in sizes and (own := self.units[0]).name in sizes:
                length = Decimal(str(number)) * sizes[said] / sizes[own.name]
                return (length, own) if length == round(length, 2) else None
        return None


def unit_after(folded: str, position: int) -> regex.Match[str] | None:
    """The unit of a number that ends at the position. Its word is the match's group 1."""
    gap = phrases("units", "gap").match(folded, position)
    return _unit().match(folded, gap.end() if gap else position)


def unit_in(folded: str) -> str:
    """The first unit's word in a text, or nothing."""
    found = _unit().search(folded)
    return found[1] if found else ""


def measure_of(names: Iterable[str], descriptions: Iterable[str], *, is_integer: bool) -> Measure:
    """What a parameter measures or counts. `names` are its name, labels and aliases, which outrank `descriptions`."""
    in_names = [_plain(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name)) for name in names]
    in_prose = [_plain(text) for text in descriptions]
    named = _quantities(in_names)
    tallies = [text for text in in_names if phrases("units", "counts").search(text)]
    if is_integer and not named:
        tallies += [text for text in in_names if phrases("units", "plural").search(text)]
    named = frozenset() if tallies else named or _quantities(in_prose)
    stated = (match[1] for text in (*in_names, *in_prose) for match in _unit().finditer(text) if _is_stated(match))
    units = _meant(stated, named)
    if not (units or tallies):  # "Luggage, 1-20 kg" is in kg, but "Bags, at most 20 kg" is not
        ends = ((text, figure.end()) for text in in_prose for figure in phrases("units", "limit").finditer(text))
        limits = _meant((unit[1] for text, end in ends if (unit := unit_after(text, end))), named)
        units = tuple(unit for unit in limits if unit.quantity in named or not named)
    if not units and named == {"age"}:
        units = (Unit("age", "year"),)
    if units or named:
        return Measure(frozenset(unit.quantity for unit in units) or named, units)
    # "Quantity" alone may be of pieces or of kilos.
    counts = any(not phrases("units", "any_amount").fullmatch(text) for text in tallies)
    return Measure(counts=counts or any(map(phrases("units", "counter").search, in_prose)))


def _plain(text: str) -> str:
    return fold(text[:MAX_HINT]).replace("(s)", "s").strip()


def _is_stated(unit: regex.Match[str]) -> bool:
    """Whether the words around a unit give it as the parameter's, as in "weight in kg" and 体重（公斤）."""
    leads = ["states_before"] if HAN.fullmatch(unit[1]) else ["states_before", "runs_into"]
    is_led = any(follows(phrases("units", lead), unit.string, unit.start()) for lead in leads)
    ends = ["names_after", "states_after"] if is_led else ["names_after"]
    return any(phrases("units", end).match(unit.string, unit.end()) for end in ends)


def _meant(unit_words: Iterable[str], named: frozenset[str]) -> tuple[Unit, ...]:
    """The units that some words mean. Pounds are money for a price, and with no hint a word has its first meaning."""
    meant: list[Unit] = []
    for word in unit_words:
        fitting = [unit for unit in _units()[word] if unit.quantity in named]
        meant += fitting or ([] if word in words("units", "doubtful") else _units()[word][:1])
    return tuple(dict.fromkeys([unit for unit in meant if unit.quantity in named] or meant))


def _quantities(texts: Sequence[str]) -> frozenset[str]:
    text = "\n".join(texts)
    return frozenset(quantity for quantity, pattern in _quantity_words().items() if pattern.search(text))


@cache
def _quantity_words() -> dict[str, re.Pattern[str]]:
    by_quantity = {
        name: words("units", f"quantities.{name}") for name in lookup(DEFAULT_LANGUAGE, "units", "quantities")
    }
    by_quantity["money"] += words("speech", "money")
    return {name: re.compile(rf"(?<![a-z]){any_of(names)}s?(?![a-z])") for name, names in by_quantity.items()}


@cache
def _units() -> dict[str, list[Unit]]:
    """Each word for a unit, in any language, with the units that it may mean."""
    meanings: dict[str, list[Unit]] = {}
    for language in LANGUAGES:
        for quantity, units in lookup(language, "units", "units").items():
            for name, spellings in units.items():
                for word in spellings:
                    meanings.setdefault(fold(word), []).append(Unit(quantity, name))
    return {word: list(dict.fromkeys(units)) for word, units in meanings.items()}


@cache
def _unit() -> regex.Pattern[str]:
    edge = "(?:(?<![a-z])|(?![a-z]))"
    return regex.compile(f"{edge}(?!{'|'.join(words('units', 'lookalikes'))})({any_of(_units())}){edge}")
