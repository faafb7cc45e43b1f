"""What the user reads after a run: the author's template, or else the output listed readably."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from skill_md.contract.model import Contract
from skill_md.contract.output import RESULT
from skill_md.errors import Base, SkillError
from skill_md.execution.scope import Scope
from skill_md.locales import say
from skill_md.policy.redaction import as_shown, for_template
from skill_md.support.templates import TemplateError, render
from skill_md.values.display import display, display_inline, display_json

MAX_EXAMPLES = 8


def reply_for(contract: Contract, values: Mapping[str, Any], output: Mapping[str, Any], scope: Scope) -> str:
    """The reply to a run that ended well, with no secret in it."""
    reply = _from_template(contract, values, output, scope)
    if not reply:
        is_prose = contract.prompt and not contract.output
        reply = output[RESULT] if is_prose else _listed(contract, as_shown(contract, output), scope.language)
    if scope.writes.left_out:
        reply += "\n" + say(scope.language, "result_too_large")
    return str(scope.redactor.for_user(reply))


def _from_template(contract: Contract, values: Mapping[str, Any], output: Mapping[str, Any], scope: Scope) -> str:
    """The Reply template, filled in. It is empty where there is none that can be used."""
    template, left_out = contract.reply.pick(scope.language), scope.writes.left_out
    if left_out and not set(re.findall(r"\w+", template)).isdisjoint(left_out):
        return ""  # it would tell of a field as if that were empty
    # A value that the tool only echoes keeps its row.
    returned = {name: each for name, each in output.items() if name not in values or each not in (None, values[name])}
    try:
        return render(template, for_template(contract, {**values, **returned}, scope.language))
    except TemplateError as error:
        if not scope.wrote:
            raise SkillError(Base.INTERNAL_ERROR, f"the Reply template failed: {error}") from None
        # An error here would invite the user to write again.
        scope.log.error("%s: the Reply template failed: %s", contract.id, error)
        return ""


def _listed(contract: Contract, output: Mapping[str, Any], language: str) -> str:
    """The reply of a skill with no Reply template: its output's fields, or the questions that it can answer."""
    if contract.questions:
        examples = (f"- {row.question.pick(language)}" for row in contract.questions[:MAX_EXAMPLES])
        return "\n".join([say(language, "faq"), *examples])
    shown = {name: value for name, value in output.items() if not (name == "success" and value is True)}
    if set(shown) == {RESULT} and not isinstance(shown[RESULT], list):
        return display_json(shown[RESULT], language)
    heading = say(language, "done", skill=contract.name(language))
    return "\n".join([heading, *_lines(contract, shown, language)])


def _lines(contract: Contract, fields: Mapping[str, Any], language: str) -> Iterator[str]:
    for name, value in fields.items():
        declared = next((field for field in contract.output if field.name == name), None)
        labelled = declared if declared and declared.description else contract.by_name.get(name)
        label = labelled.label(language) if labelled else name.replace("_", " ")
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield "- " + say(language, "pair", label=label, value="").rstrip()
            yield from (f"  - {display_inline(item, language)}" for item in value)
        elif value is not None:
            value = display(declared.words, value, language) if declared and declared.words else value
            yield "- " + say(language, "pair", label=label, value=display_inline(value, language))
