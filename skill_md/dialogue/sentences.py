"""The engine's side of the dialogue, in the user's language."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract, OutputField, Parameter
from skill_md.dialogue.attaching import places
from skill_md.dialogue.filling import missing
from skill_md.dialogue.lines import records_in
from skill_md.locales import listing, lookup, say
from skill_md.policy.binding import alternatives, rule_message
from skill_md.policy.consent import presumed_names
from skill_md.policy.masks import MASK
from skill_md.policy.redaction import for_template, outputs_shown
from skill_md.state import Menu, Task
from skill_md.support.described import Described
from skill_md.support.templates import TemplateError, render
from skill_md.values.display import display, display_inline, display_json, explain
from skill_md.values.finding import is_free_text
from skill_md.values.patterns import shape_of
from skill_md.values.types import Conventions, Problem

# How many characters of a value are shown.
MAX_SHOWN = 500


def question(contract: Contract, task: Task, finders: Sequence[str], language: str, with_example: bool) -> str:
    """Word the question for a value. `finders` are the parameters from which it could be looked up."""
    assert task.asking
    parameter = contract.by_name[task.asking]
    if parameter.name in task.candidates or (task.options and parameter.name in task.menus and not parameter.ask):
        key = "ask.which" if parameter.name in task.candidates else "ask.choose"
        asked = _tight(say(language, key, it=_noun(parameter, language)))
        if parameter.type.many and parameter.lookup:
            asked = joined(language, asked, say(language, "ask.several"))
    elif half := task.halves.get(parameter.name):
        return say(language, "ask.day" if ":" in half[0] else "ask.time")
    else:
        asked = _request(contract, task, finders, language, with_example)
    if parameter.name in task.values:
        held = _held_text(contract, task, parameter.name, language).split("\n")
        held = [each.strip().removeprefix("- ") for each in held if each]
        asked = joined(language, asked, say(language, "ask.keep", value=listing(language, held)))
    elif parameter.name not in (*missing(task, contract), task.demanded):
        asked = joined(language, asked, say(language, "ask.optional"))
    if parameter.name in contract.secrets and is_free_text(parameter.type):
        asked = joined(language, asked, say(language, "ask.only"))
    return asked


def about_line(text: str, contract: Contract, task: Task, language: str) -> str:
    """Open a question with the name of the line that it is about."""
    assert task.asking and task.line is not None
    parameter, label = contract.by_name[task.asking], contract.by_name[task.asking].label(language)
    if parameter.type.many:
        label = say(language, "ask.line", label=label, number=task.line + 1)
        if details := _line_text(contract, task, task.asking, task.line, language, is_brief=True):
            is_row = parameter.lookup and task.lines[task.asking][task.line].asking != parameter.row.name
            label = details if is_row else say(language, "ask.with_details", label=label, details=details)
    return say(language, "ask.for_line", line=_capitalised(label), question=text)


def _line_text(contract: Contract, task: Task, name: str, index: int, language: str, *, is_brief: bool = False) -> str:
    """One record's values on one line of text, with their labels unless `is_brief`."""
    parameter, record = contract.by_name[name], contract.records[name]
    values = records_in(parameter, task.values[name])[index]
    line = task.lines[name][index] if len(task.lines.get(name, ())) > index else task.but(menus={})
    is_name = is_brief and parameter.type.many  # which needs no default, nor the value that is asked for
    fields = [each for each in values if not is_name or (each in line.values and each != line.asking)]
    shown = {each: _held_text(record, line.but(values=values), each, language) for each in fields}
    pairs = (
        text
        if is_brief or each == parameter.row.name
        else say(language, "pair", label=_label(record.by_name[each], language).strip(), value=text)
        for each, text in shown.items()
    )
    return say(language, "list.comma").join(pairs)


def option_label(contract: Contract, task: Task, option: Any, language: str) -> str:
    parameter = contract.by_name[task.asking or ""]
    if menu := task.menus.get(parameter.name):
        return menu.label(option) or str(option)
    return _shown(contract, parameter.row, option, language)


def refusal(contract: Contract, name: str, problem: Problem, conventions: Conventions, language: str) -> str:
    """Tell the user why a value was refused."""
    if problem.reason == "rule":
        rule = contract.rules[problem.facts["rule"]]
        return rule_message(contract, rule, problem.facts["values"], conventions, language)
    parameter = contract.by_name[name]
    if name in contract.records and (fields := [each for each in problem.path if isinstance(each, str)]):
        inner = problem.but(path=problem.path[problem.path.index(fields[0]) + 1 :])
        return refusal(contract.records[name], fields[0], inner, conventions, language)
    if problem.reason in ("only_one", "missing"):
        names = [name, *alternatives(contract, name, exclusive=problem.reason == "only_one")]
        either = listing(language, (_noun(contract.by_name[each], language) for each in names), "or")
        return _tight(say(language, f"problem.{problem.reason}", either=either))
    return _tight(explain(problem, parameter.type, _label(parameter, language), language))


def what_changes(contract: Contract, task: Task, language: str) -> str:
    either = listing(language, (_noun(contract.by_name[name], language) for name in task.undecided), "or")
    return _tight(say(language, "note.which_parameter" if task.undecided else "note.what_to_change", either=either))


def confirmation(contract: Contract, task: Task, language: str) -> tuple[str, str]:
    """What a yes is asked for, and the line on how to answer.

    It is the author's question where there is one, with any value that the user did not give and can't see in it.
    """
    if task.pause and task.pause.proposal:
        return _proposal(contract, task, *task.pause.proposal, language), say(language, "confirm.bare")
    is_worded = task.pause.worded if task.pause else not contract.has_questions
    authored = _rendered(contract.confirmation.pick(language), contract, task, language) if is_worded else ""
    presumed = (name for name in presumed_names(task) if not _is_shown_in(contract, task, name, authored, language))
    names = list(presumed if authored else task.values)
    names += [name for name in task.values if name not in names and _holds_file(contract, task, name)]
    names = [name for name in names if not contract.by_name[name].provider]  # an id that the user has never seen
    rows = (
        _row(contract.by_name[name].label(language), _held_text(contract, task, name, language), language)
        for name in names
    )
    heading = authored or say(language, "confirm.heading", skill=contract.name(language))
    return "\n".join([heading, *rows]), say(
        language, "confirm.question" if task.values and not authored else "confirm.bare"
    )


def _holds_file(contract: Contract, task: Task, name: str) -> bool:
    """Whether a value has a file in it. A yes is for those very files, so they are always shown."""
    return any(path[0] == name and held for path, _, held in places(task, contract))


def _proposal(contract: Contract, task: Task, tool: str, arguments: Mapping[str, Any], language: str) -> str:
    """The confirmation of a write that the LLM wants, with all the arguments that it chose, uncut."""
    pairs = [
        (contract.by_name[name].label(language), _held_text(contract, task, name, language)) for name in task.values
    ]
    pairs += [
        (name.replace("_", " "), " ".join(display_json(value, language).split())) for name, value in arguments.items()
    ]
    heading = say(language, "confirm.heading", skill=f"{contract.name(language)} ({tool})")
    return "\n".join([heading, *(_row(label, value, language) for label, value in pairs)])


def _row(label: str, value: str, language: str) -> str:
    return "- " + say(language, "pair", label=_capitalised(label), value=value).replace(" \n", "\n")


def told(field: OutputField, names: Mapping[str, Any], language: str) -> str:
    """The sentence that tells one field of a result: the author's Tell, or else its label and value."""
    label, value = field.label(language), names.get(field.name)
    value = value.label if isinstance(value, Described) else value
    if value in (None, "", []):
        return _tight(say(language, "note.no_value", label=_in_sentence(label, language)))
    with suppress(TemplateError):
        if authored := render(field.tell.pick(language), names):
            return authored
    return say(language, "pair", label=_capitalised(label), value=display_inline(value, language))


def skill_labels(contracts: Sequence[Contract], language: str) -> list[str]:
    """A label for each skill, with as much added as it takes to tell them apart."""
    labels = [contract.summary(language) for contract in contracts]
    if len(set(labels)) < len(labels):
        described = (contract.description.pick(language).partition("\n")[0] for contract in contracts)
        labels = [say(language, "pair", label=label, value=text) for label, text in zip(labels, described, strict=True)]
    if len(set(labels)) < len(labels):
        labels = [f"{label} ({contract.id})" for label, contract in zip(labels, contracts, strict=True)]
    return labels


def abilities(contracts: Sequence[Contract], language: str) -> str:
    """Say what the assistant can do: in a sentence if every skill has a title, and else in a list."""
    if all(contract.has_title for contract in contracts):
        names = [contract.name(language) for contract in contracts]
        return say(language, "abilities", skills=listing(language, names)) if names else ""
    return "\n".join([say(language, "abilities_listed"), *(f"- {each.summary(language)}" for each in contracts)])


def joined(language: str, *sentences: str) -> str:
    """Join sentences into a paragraph. An author's message often has no full stop, and is given one."""
    *first, last = [*filter(None, sentences)] or [""]
    ended = (each + say(language, "stop") if each[-1].isalnum() else each for each in first)
    return say(language, "space").join([*ended, last])


def _request(contract: Contract, task: Task, finders: Sequence[str], language: str, with_example: bool) -> str:
    """The question for a value that is typed rather than picked, with an example where that helps."""
    parameter = contract.by_name[task.asking or ""]
    kind = parameter.type.kind
    others = [
        name
        for name in alternatives(contract.user_supplied, parameter.name)
        if name not in (*task.skipped, *task.values)
    ]
    names = [parameter.name, *(name for name in others if name in missing(task, contract)), *finders]
    either = [contract.by_name[name] for name in dict.fromkeys(names)]
    noun = _noun(parameter, language)
    if parameter.ask and not (task.skipped and others):
        authored = _rendered(parameter.ask.pick(language), contract, task, language)
        asked = authored or say(language, "ask.value", it=noun)
    elif parameter.fields:
        required = (_label(each, language).strip() for each in parameter.fields if each.required)
        fields = say(language, "list.comma").join(required)
        wanted = say(language, "ask.with_details", label=noun, details=fields) if fields else noun
        asked = say(language, "ask.value", it=wanted)
    elif kind == "file" and len(either) == 1:
        endings = listing(language, (f".{ending}" for ending in parameter.type.endings), "or")
        wanted = say(language, "ask.with_details", label=noun.rstrip(), details=endings) if endings else noun
        asked = say(language, "ask.file", it=wanted)
    elif kind == "boolean":
        asked = say(language, "ask.boolean", label=parameter.label(language).rstrip("?？"))
    else:
        asked = say(language, "ask.value", it=listing(language, (_noun(each, language) for each in either), "or"))
    asked = _tight(asked)
    example = parameter.example or (with_example and lookup(language, "chat", "example").get(kind))
    if not example or task.options or parameter.name in task.values or (parameter.ask and not with_example):
        return asked
    return joined(language, asked, say(language, "ask.example", example=example))


def _rendered(template: str, contract: Contract, task: Task, language: str) -> str:
    """Render an author's template over the values and the outputs so far.

    Returns "" if it fails, so that the engine's own words stand in.
    """
    fields, by_step = outputs_shown(contract, task.pause) if task.pause else ({}, {})
    try:
        return render(template, for_template(contract, fields | task.values | by_step, language))
    except TemplateError:
        return ""


def _is_shown_in(contract: Contract, task: Task, name: str, text: str, language: str) -> bool:
    """Whether the author's question shows a value: each of its items and fields, by any name that is its alone."""
    parameter, value = contract.by_name[name], task.values[name]
    if name in contract.records:
        held = task.lines.get(name, ())
        fields = ((line, field) for line in held for field in line.values)
        return bool(held) and all(_is_shown_in(contract.records[name], *each, text, language) for each in fields)
    menu = task.menus.get(name)
    return all(
        any(_is_in(each, text) for each in (item, *_names(parameter, menu, item, language)))
        for item in (value if parameter.type.many else [value])
    )


def _names(parameter: Parameter, menu: Menu | None, item: Any, language: str) -> list[str]:
    """The names by which a text could show this item, and no other."""
    if not (menu and item in menu.values):
        return [display(parameter.type.item, item, language)] if parameter.type.kind == "enum" else []
    texts = [
        [label, *(each for each in row.values() if isinstance(each, str) and each in label)]
        for label, row in zip(menu.labels, menu.rows or [{}] * len(menu.labels), strict=True)
    ]
    item_names = texts.pop(menu.values.index(item))
    return [each for each in item_names if each and not any(each in other for others in texts for other in others)]


def _is_in(value: Any, text: str) -> bool:
    """Whether the text shows this value whole, and not as part of a longer word or number."""
    return bool(re.search(rf"(?<![A-Za-z0-9.]){re.escape(str(value))}(?![A-Za-z0-9]|\.[0-9])", text))


def _held_text(contract: Contract, task: Task, name: str, language: str) -> str:
    """A value that the task holds, as the user is shown it. Records and picked rows take a line each."""
    parameter, menu, value = contract.by_name[name], task.menus.get(name), task.values[name]
    if name in contract.records and not parameter.type.many:
        return _line_text(contract, task, name, 0, language, is_brief=True)
    if name in contract.records:
        return "".join(
            f"\n  {index + 1}. {_line_text(contract, task, name, index, language)}" for index in range(len(value))
        )
    if parameter.type.kind == "file" and parameter.type.many:  # none is cut off, however many there are
        return say(language, "list.comma").join(_shown(contract, parameter.row, each, language) for each in value)
    if menu and parameter.type.many:
        return "".join(f"\n  - {_picked(contract, parameter.row, menu, each, language)}" for each in value)
    return _picked(contract, parameter, menu, value, language)


def _picked(contract: Contract, parameter: Parameter, menu: Menu | None, value: Any, language: str) -> str:
    """A value by the label of its row, if it has one."""
    shown = _shown(contract, parameter, value, language)
    if not (menu and (label := menu.label(value))):
        return shown
    # An id means nothing to the user, unless it has a form in which they type it, or alone tells two rows apart.
    is_telling = shown not in label and (shape_of(parameter.type) or menu.labels.count(label) > 1)
    return f"{label} ({shown})" if is_telling else label


def _label(parameter: Parameter, language: str) -> str:
    return _in_sentence(parameter.label(language), language)


def _capitalised(label: str) -> str:
    return label[:1].upper() + label[1:]


def _in_sentence(label: str, language: str) -> str:
    """A label as it is written inside a sentence: without its capital, and spaced off from Chinese words."""
    if re.match(r"[A-Z][a-z]+\b", label):
        label = label[0].lower() + label[1:]
    return label if say(language, "space") or not label.isascii() else f" {label} "


def _tight(sentence: str) -> str:
    """Remove the spaces that a Latin label leaves beside Chinese punctuation."""
    return re.sub(" (?=[。，、？：（）])|(?<=[。，、：（]) ", "", sentence).strip()


def _noun(parameter: Parameter, language: str) -> str:
    """A parameter's label with its article, as in "the order number"."""
    label = _label(parameter, language)
    # "what went wrong" takes no article.
    return label if re.match(say(language, "ask.clause"), label) else say(language, "ask.noun", label=label)


def _shown(contract: Contract, parameter: Parameter, value: Any, language: str) -> str:
    """One value as text: masked if it is a secret, and cut if it is long."""
    if parameter.name in contract.secrets:
        return MASK
    cues = cues_of(contract).get(parameter.name)
    if cues and cues.is_money and isinstance(value, float) and round(value, 2) == value:
        return f"{value:,.2f}"
    # On one line, so that a user's text can't pass for another row.
    text = " ".join(display(parameter.type, value, language).split())
    if len(text) <= MAX_SHOWN:
        return text
    return say(language, "value.cut", start=text[:MAX_SHOWN], count=f"{len(text) - MAX_SHOWN:,}")
