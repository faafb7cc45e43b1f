"""What the LLM answered. It only proposes: its values need the user's words, and pass the same gate as any other."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from skill_md.contract.model import Contract, Parameter, skill_id
from skill_md.dialogue.lines import records_in
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.llm.client import json_in
from skill_md.state import Menu
from skill_md.understanding.prompt import COMMANDS
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import fold
from skill_md.values.types import NUMERIC, TEXTUAL

# These are copied, never worked out, so the user must have typed them.
LITERAL = ("phone", "email", "url")


@dataclass(frozen=True)
class Proposal:
    """The LLM's reading of a message. Each of its values has a name, a value and a quote, none of them checked yet."""

    command: Command | None
    skill: str | None
    values: Sequence[dict[str, Any]]
    fields: tuple[str, ...] = ()


def read_proposal(text: str, skills: Collection[str]) -> Proposal:
    """Parse the LLM's answer. Raises ValueError with what the model should mend."""
    fields = json_in(text)
    command, values = str(fields.get("command") or "none").strip().lower(), fields.get("values") or []
    if "skill" not in fields or command not in ("none", *COMMANDS):
        raise ValueError(f"it needs a skill, and a command of none, {', '.join(COMMANDS)}")
    skill = skill_id(str(fields["skill"] or ""))
    if skill not in ("", "none", "null", *skills):
        raise ValueError(f'skill must be "" or one of {", ".join(skills)}')
    if not isinstance(values, list) or not all(isinstance(each, dict) and "name" in each for each in values):
        raise ValueError("values must be a list of objects with name, value and quote")
    asked = tuple(map(str, fields["fields"])) if isinstance(fields.get("fields"), list) else ()
    return Proposal(None if command == "none" else Command(command), skill if skill in skills else None, values, asked)


def with_values(
    reading: Reading,
    proposal: Proposal,
    contract: Contract,
    utterance: Utterance,
    earlier: Sequence[str],
    held: Collection[str],
    menus: Mapping[str, Menu] = {},
) -> Reading:
    """Add the LLM's values to a reading, where code left them open and the user's words bear them out.

    The quote for a value may be from one of the user's `earlier` messages, unless it would correct a `held` one.
    """
    before, sources = reading.found, dict(reading.sources)
    # The LLM has read the whole message, so what it leaves out was not said, whatever the local reader thought.
    values = {name: value for name, value in before.values.items() if name not in before.guessed}
    found = replace(before, values=values, problems=dict(before.problems), guessed={}, unsure={})
    parameters = {
        _squeezed(name): parameter for name, parameter in contract.by_name.items() if parameter.type.kind != "file"
    }
    now, squeezed_earlier = _squeezed(utterance.text), [_squeezed(text) for text in earlier]
    for proposed in proposal.values:
        parameter, value = parameters.get(_squeezed(str(proposed["name"]))), proposed.get("value")
        if not parameter or value in (None, "") or (parameter.name in values and parameter.name not in before.weak):
            continue
        name, quote = parameter.name, _squeezed(str(proposed.get("quote") or ""))
        quotable = [now] if name in held else [now, *squeezed_earlier]
        if not quote or not any(quote in text for text in quotable):
            continue
        trial = Extraction()
        picked = _picked(parameter, menus[name], value) if name in menus else None
        trial.take(contract, name, value if picked is None else picked, utterance.conventions)
        # The lines that it repeats were given in earlier messages.
        quotable = [now, *squeezed_earlier] if parameter.fields else quotable
        if name in trial.values and (picked is None or parameter.fields):
            taken = trial.values[name]
            if not _was_typed(parameter, taken, quotable) or _is_in_wrong_unit(parameter, taken, utterance, earlier):
                continue
        if name in trial.values and _may_stand(name, trial.values[name], found):
            if values.get(name) != trial.values[name]:
                sources[name] = "llm"
            _accept(found, name, trial.values[name], quote)
        elif name not in values:
            found.problems = trial.problems | found.problems
    return replace(reading, found=found, sources=sources)


def _accept(found: Extraction, name: str, value: Any, quote: str) -> None:
    """Set a value, and withdraw what code had found wrong with it or had left unused of its words."""
    found.values[name] = value
    found.problems.pop(name, None)
    found.doubted_fields = [each for each in found.doubted_fields if each[0] != name]
    found.unused = [each for each in found.unused if _squeezed(each) not in quote and quote not in _squeezed(each)]


def _may_stand(name: str, value: Any, found: Extraction) -> bool:
    """Whether the LLM's value may be taken: not if the user said no to it, or has several to pick from."""
    return value not in found.denied.get(name, ()) and name not in found.candidates


def _picked(parameter: Parameter, menu: Menu, proposed: Any) -> Any:
    """The value with its rows in place of their labels. None where it names anything else."""
    if not parameter.type.many:
        return _row(menu, proposed)
    with suppress(ValueError, RecursionError):
        proposed = json.loads(proposed) if isinstance(proposed, str) else proposed
    items, lead = proposed if isinstance(proposed, list) else [proposed], parameter.row.name
    rows = [_row(menu, each.get(lead) if isinstance(each, dict) else each) for each in items]
    if None in rows:
        return None
    if not parameter.fields:
        return [*dict.fromkeys(rows)]
    return [(each if isinstance(each, dict) else {}) | {lead: row} for each, row in zip(items, rows, strict=True)]


def _row(menu: Menu, proposed: Any) -> Any:
    """The value of the one row that has this label or value."""
    rows = [
        value
        for value, label in zip(menu.values, menu.labels, strict=True)
        if _squeezed(str(proposed)) in (_squeezed(label), _squeezed(str(value)))
    ]
    return rows[0] if len(rows) == 1 else None


def _is_in_wrong_unit(parameter: Parameter, value: Any, utterance: Utterance, earlier: Sequence[str]) -> bool:
    """Whether the user said this number only with a unit that the parameter does not take."""
    if parameter.type.kind not in NUMERIC:
        return False
    messages = (utterance, *(Utterance(text, utterance.conventions) for text in earlier))
    units = [number.unit for each in messages for number in each.of_kind("number") if value in number.readings]
    return bool(units) and all(unit and parameter.measure.fit(unit) in ("other_unit", "foreign") for unit in units)


def _was_typed(parameter: Parameter, value: Any, messages: Sequence[str]) -> bool:
    """Whether a value that can only be copied, such as a code or an email address, is in the user's messages."""
    kind = parameter.type.kind
    if parameter.fields:
        records, typed = records_in(parameter, value), [each for each in parameter.fields if not each.lookup]
        return all(
            _was_typed(each, record[each.name], messages) for record in records for each in typed if each.name in record
        )
    if kind not in LITERAL and (kind not in TEXTUAL or is_free_text(parameter.type)):
        return True
    items = (_squeezed(item.removeprefix("https://")) for item in (value if parameter.type.many else [value]))
    return all(any(item in text for text in messages) for item in items)


def _squeezed(text: str) -> str:
    """The text without case, spaces and punctuation, for comparing."""
    return re.sub(r"[\W_]", "", fold(text))
