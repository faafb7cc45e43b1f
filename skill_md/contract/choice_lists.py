"""The lists of choices in a description that `constraints` leaves alone: 小号/中号/大号 and "small, medium or large".

An enum takes its choices from such a list with slashes. On a string the list only gets a warning, since to enforce it
would change what a released file accepts.
"""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from skill_md.contract.constraints import MAX_DESCRIPTION, read_choices
from skill_md.contract.findings import Report
from skill_md.contract.model import Parameter
from skill_md.locales import phrases
from skill_md.values.choices import spellings
from skill_md.values.text import HAN, fold, narrow
from skill_md.values.types import Choice, ValueType

_ITEM = r"[\w+-]{1,20}(?: ?\([^()]{1,40}\))?"
_SLASHED = regex.compile(rf"{_ITEM}(?: ?/ ?{_ITEM})+")


class ChoiceList(NamedTuple):
    words: str
    choices: tuple[Choice, ...]
    is_readable: bool
    """Whether it has slashes between bare choices, with no word of its sentence stuck to them."""


def choice_list_in(description: str) -> ChoiceList | None:
    """The first clause of a description that may list its choices. Examples and lists that end in "etc." don't."""
    text = narrow(description[:MAX_DESCRIPTION])
    for match in phrases("format", "infer.choice_list").finditer(text):
        words, before, after = match["list"], text[: match.start("list")], text[match.end("list") :]
        choices = read_choices(words)
        values = [choice.value for choice in choices]
        is_labelled = _has("choice_label", before) or _has("choice_after", after)
        if len(values) < (2 if is_labelled or before.endswith((":", ": ", "(")) else 3):
            continue
        if _has("example", before + values[0]) or phrases("format", "open_ended").search(values[-1]):
            continue
        if all(_has("kind_of_value", value) for value in values[-2:]):  # 省/市/区, "name, phone or email"
            continue
        has_slashes = bool(_SLASHED.fullmatch(words) and HAN.search(words))
        is_bare = len(set(values)) == len(values) and not any(_has("more_than_choice", value) for value in values)
        return ChoiceList(words, choices, is_readable=has_slashes and is_bare)
    return None


def report_unread_choices(parameters: Iterable[Parameter], report: Report) -> None:
    """Warn of each list in a description that is not what its parameter enforces."""
    for parameter in parameters:
        report_unread_choices(parameter.fields, report)
        if not (_takes_any_string(parameter) or _has_inferred_choices(parameter)):  # a column outranks the description
            continue
        enforced = spellings(parameter.type.choices)
        for listed in filter(None, map(choice_list_in, parameter.description.texts)):
            if not all(fold(choice.value) in enforced for choice in listed.choices):
                report.add("choices-unread", parameter.line, text=listed.words)


def _takes_any_string(parameter: Parameter) -> bool:
    return parameter.type.item == ValueType() and not parameter.lookup


def _has_inferred_choices(parameter: Parameter) -> bool:
    choices = parameter.type.choices
    return bool(choices) and any(read_choices(words) == choices for words in parameter.inferred)


def _has(name: str, text: str) -> bool:
    return bool(phrases("format", f"infer.{name}").search(text))
