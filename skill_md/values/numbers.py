"""Numbers and amounts as people say them: 三千五, 2万5千, $1,200.50, two dozen."""

import re
from collections.abc import Iterator
from decimal import Decimal

import regex

from skill_md.values.grammar import follows, languages_in, meaning, rule
from skill_md.values.text import HAN
from skill_md.values.types import Mention
from skill_md.values.units import unit_after, unit_in

MAX_DIGITS = 15  # what a float holds exactly
_PLAIN = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*|0)(?:\.[0-9]+)?|\.[0-9]+")
# Digits said one by one, as in 三四个, give a range or a code rather than an amount.
_DIGIT_BY_DIGIT = re.compile(r"^[^点]*[一二两三四五六七八九]{2}|^[零〇]+[一二三四五六七八九]")


def find_numbers(folded: str) -> Iterator[Mention]:
    for language in languages_in(folded):
        for match in rule(language, "amount").finditer(folded):
            start, end = match.span()
            vague = follows(rule(language, "vague_before"), folded, start) or rule(language, "vague_after").match(
                folded, end
            )
            value = None if vague else _amount(language, match)
            readings = () if value is None else (as_number(value),)
            after = unit_after(folded, end)
            unit = unit_in(match["money"]) if match["money"] else after[1] if after else ""
            yield Mention(start, end, "number", readings, money=bool(match["money"]), unit=unit)


def as_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def _amount(language: str, match: regex.Match[str]) -> Decimal | None:
    parts = match.groupdict()
    value = read_number(language, parts["number"])
    if value is None:
        return None
    if scale := parts.get("scale"):
        value *= meaning(language, "scale", scale)
    for name, share in (("tenths", 10), ("hundredths", 100)):
        if said := parts.get(name):
            small = read_number(language, said)
            if small is None or small >= share:
                return None
            value += small / share
    return -value if parts["minus"] else value


def read_number(language: str, text: str) -> Decimal | None:
    """The value of a stretch of text that holds one unsigned number and nothing else."""
    if (small := meaning(language, "small_number", text)) is not None:
        return Decimal(str(small))
    if _PLAIN.fullmatch(text):
        digits = text.replace(",", "")
        return Decimal(digits) if len(digits.replace(".", "")) <= MAX_DIGITS else None
    if len(text) > 100:
        return None
    try:
        return _chinese(text) if HAN.search(text) else _english(text)
    except (ValueError, KeyError, IndexError):  # the libraries' ways to say that this is no number
        return None


def _chinese(text: str) -> Decimal | None:
    import cn2an

    text = re.sub(r"(?<![0-9]) | (?![0-9])|,(?=[0-9]{3}(?![0-9]))", "", text)
    text = text.translate(str.maketrans("壹贰叁肆伍陆柒捌玖拾佰仟俩〇", "一二三四五六七八九十百千两零"))
    if _DIGIT_BY_DIGIT.search(text):
        return None
    if scaled := re.fullmatch(r"([0-9.]+)([百千]?[万亿]|[百千])", text):  # cn2an would go through a float
        number = read_number("en", scaled[1])
        return None if number is None else number * int(cn2an.cn2an(f"一{scaled[2]}", "smart"))
    return Decimal(str(cn2an.cn2an(text, "smart")))


def _english(text: str) -> Decimal | None:
    from text_to_num import text2num

    units, _, fraction = re.sub(r"^an? ", "one ", text).partition(" point ")
    decimals = "".join(str(text2num(word, "en")) for word in fraction.split())
    return Decimal(f"{text2num(units, 'en')}.{decimals or 0}") if units[:1].isalpha() else None
