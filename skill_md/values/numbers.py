"""Numbers and amounts as people say them: 三千五, 2万5千, $1,200.50, two dozen."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from skill_md.locales import phrases
from skill_md.values.grammar import follows, languages_in, meaning, rule
from skill_md.values.text import HAN
from skill_md.values.types import Mention
from skill_md.values.units import unit_after, unit_in

MAX_DIGITS = 15  # what a float holds exactly
_PLAIN = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*|0)(?:\.[0-9]+)?|\.[0-9]+")
_DIGITS = re.compile(r"[0-9]+")
_DOTTED = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_CONTINENTAL = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]{1,2})?|[0-9]+,[0-9]{1,2}")
# Digits said one by one, as in 三四个, give a range or a code rather than an amount.
_DIGIT_BY_DIGIT = re.compile(r"^[^点]*[一二两三四五六七八九]{2}|^[零〇]+[一二三四五六七八九]")


def find_numbers(folded: str) -> Iterator[Mention]:
    """Each number in a text, with its unit. A vague one has no readings."""
    for language in languages_in(folded):
        for match in rule(language, "amount").finditer(folded):
            (start, end), parts = match.span(), match.groupdict()
            is_vague = follows(rule(language, "vague_before"), folded, start)
            is_vague = is_vague or rule(language, "vague_after").match(folded, end)
            amounts = () if is_vague else (_amount(language, parts, each) for each in _figures(language, parts))
            readings = tuple(as_number(amount) for amount in amounts if amount is not None)
            money = parts["money"] or (parts["coin"] and meaning(language, "coin", parts["coin"])[0])
            after = unit_after(folded, end)
            unit = unit_in(money) if money else unit_in(parts["unit"] or "") or (after[1] if after else "")
            yield Mention(start, end, "number", readings, money=bool(money), unit=unit)


def as_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def as_money(mention: Mention, folded: str) -> Mention:
    """A number as a sum of money. No sum has three decimals, so 2.400 may also be 2400."""
    text = folded[mention.start : mention.end]
    if not (mention.readings and _DOTTED.fullmatch(text)):
        return mention
    return mention._replace(readings=(int(text.replace(".", "")), *mention.readings))


def as_items(mention: Mention, folded: str) -> list[Mention]:
    """A number as the items of a list, which the commas of 101,102,103 part. That of 1,200 is a thousands mark."""
    if mention.money or not is_comma_list(folded[mention.start : mention.end]):
        return [mention]
    items = _DIGITS.finditer(folded, mention.start, mention.end)
    return [Mention(*item.span(), "number", (int(item[0]),)) for item in items]


def is_comma_list(text: str) -> bool:
    """Whether digits with commas are more likely several numbers than one."""
    is_run = re.fullmatch(rf"[1-9][0-9]{{0,{MAX_DIGITS - 1}}}(?:,[1-9][0-9]{{0,{MAX_DIGITS - 1}}})+", text)
    return bool(is_run and (text.count(",") > 1 or not _PLAIN.fullmatch(text)))


def _figures(language: str, parts: Mapping[str, Any]) -> list[Decimal]:
    """What the number itself may be. Euros are written with a dot between thousands, and a comma before cents."""
    text, money = parts["number"], parts["money"]
    plain = read_number(language, text)
    is_euros = money and phrases("speech", "euros").fullmatch(money)
    if money and not parts.get("scale") and _CONTINENTAL.fullmatch(text) and ("." in text or is_euros):
        continental = read_number(language, text.replace(".", "").replace(",", "."))
        return [each for each in (continental, None if is_euros else plain) if each is not None]
    return [] if plain is None else [plain]


def _amount(language: str, parts: Mapping[str, Any], value: Decimal) -> Decimal | None:
    """A number with its sign, scale, half and small change, as in 3块5 and 2.5 million."""
    value += Decimal("0.5") if parts["half"] else 0
    if scale := parts.get("scale"):
        value *= meaning(language, "scale", scale) or meaning(language, "money_scale", scale)
    if coin := parts["coin"]:
        value /= meaning(language, "coin", coin)[1]
    for name, share in (("tenths", 10), ("hundredths", 100)):
        if change := parts.get(name):
            small = read_number(language, change)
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
    if fraction := rule(language, "fraction").fullmatch(text):
        over = read_number(language, fraction["over"]) if fraction["over"] else Decimal(1)
        return over and over / int(meaning(language, "part", fraction["under"]) or fraction["under"])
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
    digits, _, last = fraction.rpartition(" ")
    scale = meaning("en", "scale", last)  # "one point five million"
    spoken = digits if scale else fraction
    decimals = [text2num(word, "en") for word in spoken.split()]
    decimals = decimals if max(decimals, default=0) < 10 else [text2num(spoken, "en")]
    if not units[:1].isalpha() or max(decimals, default=0) >= 100 or (scale and text2num(units, "en") >= 1000):
        return None
    return Decimal(f"{text2num(units, 'en')}.{''.join(map(str, decimals)) or 0}") * int(scale or 1)
