"""What follows from a contract: the contract of one record, and all the templates that it holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from skill_md.contract.parts import Parameter

if TYPE_CHECKING:
    from skill_md.contract.model import Contract


class Template(NamedTuple):
    text: str
    line: int
    """0 for the Reply, the Prompt and a Tell, whose lines the contract does not hold."""
    is_condition: bool = False


def record_of(contract: "Contract", parent: Parameter) -> "Contract":
    """The contract that asks for the fields of one record, and runs nothing.

    The skill's other parameters stay, so that conditions can read them. Each gets a Source, so none is asked for.
    """
    taken = {parent.name, *(each.name for each in parent.fields)}
    given = {"source": parent.name, "required": False, "required_when": "", "lookup": None, "fields": ()}
    around = (
        each.but(**given, default=None, is_worked_out=False) for each in contract.parameters if each.name not in taken
    )
    return contract.but(
        parameters=(*around, *parent.fields),
        triggers=tuple(trigger for trigger in contract.triggers if not trigger.marks),
        settings=contract.settings.but(writes=None, confirm=False),
        **dict.fromkeys(("one_of", "rules", "steps", "output", "questions"), ()),
        prompt="",
        inherited_names=contract.names_used,
        is_record=True,
    )


def templates_of(contract: "Contract") -> Iterator[Template]:
    """Every template that may read the contract's parameters. A condition comes in braces, as a template."""
    parameters = contract.by_path.values()
    wordings = [
        (contract.reply, 0),
        (contract.confirmation, contract.line_of("confirmation")),
        *((each.message, each.line) for each in contract.rules),
        *((each.message, each.line) for each in contract.errors),
        *((each.tell, 0) for each in contract.output),
        *((each.ask, each.line) for each in parameters),
        *((each.answer, each.line) for each in contract.questions),
    ]
    conditions = [
        *((each.required_when, each.line) for each in parameters),
        *((each.check, each.line) for each in contract.rules),
        *((each.when, each.line) for each in contract.steps),
    ]
    yield from (Template(text, line) for wording, line in wordings for text in wording.texts)
    yield from (Template(each.default or "", each.line) for each in parameters if each.is_worked_out)
    yield from (Template(text, step.line) for step in contract.steps for _, text in step.arguments)
    yield from (Template(f"{{{{ {text} }}}}", line, is_condition=True) for text, line in conditions if text)
    if contract.prompt and contract.kind == "contract":
        yield Template(contract.prompt, 0)
