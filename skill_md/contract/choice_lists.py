"""The lists of choices in a description that `constraints` leaves alone: 小号/中号/大号 and "small, medium or large".

A Chinese list with slashes is enforced where its label says that it is one of choices. Any other gets a warning.
This runs on a finished contract, because such a list once had no effect, and must not stop a file from loading now.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from skill_md.contract.constraints import MAX_DESCRIPTION, read_choices
from skill_md.contract.derived import templates_of
from skill_md.contract.expressions import comparisons_in
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, Parameter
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
    is_unmistakable: bool
    """Whether it can only be meant as all the values that the parameter takes."""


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
        is_readable = has_slashes and is_bare
        is_closed = not _has("other_choices", before + after)
        return ChoiceList(words, choices, is_readable, is_unmistakable=is_readable and is_labelled and is_closed)
    return None


def with_listed_choices(contract: Contract, report: Report) -> Contract:
    """The contract with each unmistakable list as its parameter's choices. The other lists are reported."""
    parameters = tuple(_with_choices(parameter, contract, report) for parameter in contract.parameters)
    return contract if parameters == contract.parameters else contract.but(parameters=parameters)


def without_listed_choices(parameter: Parameter, report: Report) -> Parameter:
    """The parameter as a string again, for when config.yaml gives it a default that its list lacks."""
    report.add("choices-unread", parameter.line, text=parameter.listed_choices)
    inferred = tuple(words for words in parameter.inferred if words != parameter.listed_choices)
    return parameter.but(type=ValueType(many=parameter.type.many), inferred=inferred, listed_choices="")


def _with_choices(parameter: Parameter, contract: Contract, report: Report) -> Parameter:
    if parameter.fields:
        fields = tuple(_with_choices(field, contract, report) for field in parameter.fields)
        types = tuple((field.name, field.type) for field in fields)
        return parameter.but(fields=fields, type=parameter.type.but(fields=types))
    if not (_takes_any_string(parameter) or _has_inferred_choices(parameter)):  # a column outranks the description
        return parameter
    for listed in filter(None, map(choice_list_in, parameter.description.texts)):
        if _takes_any_string(parameter) and listed.is_unmistakable and _suits(listed, parameter, contract):
            parameter = parameter.but(
                type=parameter.type.but(kind="enum", choices=listed.choices),
                inferred=(*parameter.inferred, listed.words),
                listed_choices=listed.words,
            )
        elif not all(fold(choice.value) in spellings(parameter.type.choices) for choice in listed.choices):
            report.add("choices-unread", parameter.line, text=listed.words)
    return parameter


def _takes_any_string(parameter: Parameter) -> bool:
    return parameter.type.item == ValueType() and not parameter.lookup


def _has_inferred_choices(parameter: Parameter) -> bool:
    choices = parameter.type.choices
    return bool(choices) and any(read_choices(words) == choices for words in parameter.inferred)


def _suits(listed: ChoiceList, parameter: Parameter, contract: Contract) -> bool:
    """Whether the list has every value that the rest of the file gives the parameter. A Source may give any."""
    values = {choice.value for choice in listed.choices}
    return not parameter.source and all(value in values for value in _values_written(parameter, contract))


def _values_written(parameter: Parameter, contract: Contract) -> Iterator[object]:
    """The values that its default, its example, the triggers and the conditions name for a parameter."""
    for text in filter(None, (parameter.default, parameter.example)):
        yield from re.split(" ?[,，、] ?", text) if parameter.type.many else [text]
    for trigger in contract.triggers:
        yield from (trigger.text[mark.start : mark.end] for mark in trigger.marks if mark.parameter == parameter.name)
    for template in templates_of(contract):
        if template.is_condition:
            tests = comparisons_in(template.text.removeprefix("{{").removesuffix("}}"))
            yield from (test.literal for test in tests if test.name == parameter.name and not test.other)


def _has(name: str, text: str) -> bool:
    return bool(phrases("format", f"infer.{name}").search(text))
