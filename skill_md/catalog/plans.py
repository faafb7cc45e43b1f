"""A plan for several skills, made into a skill, which the dialogue and the step runner treat as any other."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from skill_md.catalog.skills import Inherited, Skill
from skill_md.contract.model import Contract, OneOf, Parameter, Settings, Step, Wording
from skill_md.contract.obligations import CLOCK, is_required
from skill_md.frozen import Frozen
from skill_md.locales import LANGUAGES, listing, say
from skill_md.templates import TemplateError, names_in_expression

# No file can have this id.
PLAN = "(plan)"
MAX_STEPS = 6
MAX_CONDITION = 300
_PATH = re.compile(r"[a-z]\w*(?:\.\w+|\[-?\d{1,3}\])+", re.ASCII)
_FIELD = re.compile(r""""[^"]*"|'[^']*'|(?<![\w.])(\w+)\.(\w+)""")


class PlannedStep(Frozen):
    name: str
    skill: str
    values: dict[str, Any] = Field(default_factory=dict)
    """In the user's own words, and valid."""
    links: dict[str, str] = Field(default_factory=dict)
    """For the others, where in an earlier step's output each is, as in `first.order_id`."""
    when: str = ""


def plan_skill(plan: Sequence[PlannedStep], skills: Mapping[str, Skill]) -> tuple[Skill, dict[str, Any]]:
    """The skill and its values. Raises ValueError, with what to mend, unless the contracts allow the plan.

    Each given or lacking value becomes a parameter, so that it can be asked for and corrected. Each write gets a
    confirm step, so that the yes is for the values that the steps before it found.
    """
    if not 0 < len(plan) <= MAX_STEPS:
        raise ValueError(f"a plan has at most {MAX_STEPS} steps")
    earlier: dict[str, Skill] = {}
    parameters: list[Parameter] = []
    one_of: list[OneOf] = []
    steps: list[Step] = []
    values: dict[str, Any] = {}
    for number, planned in enumerate(plan, 1):
        target = _target(planned, skills, earlier)
        contract, prefix = target.contract.spoken, f"step{number}_"
        given = {*planned.values, *planned.links}
        unmet = [rule for rule in contract.one_of if given.isdisjoint(rule.names)]
        one_of += [OneOf(names=tuple(prefix + name for name in rule.names), exactly=rule.exactly) for rule in unmet]
        # Every parameter is stated, so that no field of an earlier step slips in under the same name.
        arguments = {name: planned.links.get(name, "none") for name in contract.by_name}
        for name, parameter in contract.by_name.items():
            needed = is_required(contract, parameter, planned.values) and parameter.default is None
            if name in planned.values or (name not in given and (needed or any(name in rule.names for rule in unmet))):
                parameters.append(_hoisted(parameter, prefix, needed or name in planned.values, target, number, plan))
                arguments[name] = f"{prefix}{name} | default(none)" if name not in planned.values else prefix + name
        values |= {prefix + name: value for name, value in planned.values.items()}
        reads = {name for text in (planned.when or "none", *arguments.values()) for name in names_in_expression(text)}
        if target.writes or target.confirms:
            when_reads = frozenset(names_in_expression(planned.when or "none"))
            steps.append(Step(name=f"_{number}", confirms=True, when=planned.when, reads=when_reads))
        templates = tuple((name, f"{{{{ {text} }}}}") for name, text in arguments.items())
        steps.append(
            Step(name=planned.name, skill=target.id, arguments=templates, when=planned.when, reads=frozenset(reads))
        )
        earlier[planned.name] = target
    targets = list(earlier.values())
    names = (
        (each, listing(each, dict.fromkeys(target.contract.name(each) for target in targets))) for each in LANGUAGES
    )
    contract = Contract(
        id=PLAN,
        kind="contract",
        title=Wording(versions=tuple(names)),
        description=Wording(),
        settings=Settings(),
        parameters=tuple(parameters),
        one_of=tuple(one_of),
        steps=tuple(steps),
    )
    digest = hashlib.sha256("".join(target.digest for target in targets).encode()).hexdigest()[:16]
    return Skill(contract, inherited=Inherited(any(target.writes for target in targets), False, digest)), values


def _target(planned: PlannedStep, skills: Mapping[str, Skill], earlier: Mapping[str, Skill]) -> Skill:
    name = planned.name
    if (
        not re.fullmatch(r"[a-z]\w{0,30}", name, re.ASCII)
        or name in (*earlier, *CLOCK, "none", "true", "false")
        or re.match(r"step\d+_", name)
    ):
        raise ValueError(f"{name[:40]!r} can't name a step: use one new word in lower case")
    target = skills.get(planned.skill)
    if not target or not can_be_planned(target):
        raise ValueError(f"step {name} runs none of the skills that are listed")
    for parameter in sorted({*planned.values, *planned.links} - target.contract.spoken.by_name.keys()):
        raise ValueError(f"{target.id} has no parameter {parameter[:40]}")
    for link in planned.links.values():
        if not _PATH.fullmatch(link):
            raise ValueError(f"step {name}: a value in braces must be a plain path, as in {{{{ first.order_id }}}}")
    for expression in filter(None, (planned.when, *planned.links.values())):
        _check_reads(expression, name, earlier)
    return target


def can_be_planned(skill: Skill) -> bool:
    """A secret must not pass the LLM, and a question between a skill's steps can't be put from inside a plan."""
    contract = skill.contract
    return skill.id != PLAN and not (contract.secrets or skill.asks_itself)


def _check_reads(expression: str, step: str, earlier: Mapping[str, Skill]) -> None:
    try:
        if len(expression) > MAX_CONDITION:
            raise TemplateError("it is too long")
        unknown = names_in_expression(expression) - {*earlier, *CLOCK}
    except TemplateError as error:
        raise ValueError(f"step {step}: {error}") from None
    if unknown:
        raise ValueError(f"step {step}: {min(unknown)} is no earlier step")
    for name, field in _FIELD.findall(expression):
        fields = [each.name for each in earlier[name].contract.output] if name in earlier else []
        if fields and field not in fields:
            raise ValueError(f"step {step}: {name} returns only {', '.join(fields)}")


def _hoisted(
    parameter: Parameter, prefix: str, required: bool, target: Skill, number: int, plan: Sequence[PlannedStep]
) -> Parameter:
    """Where the plan has another value by that label, this one says which step it is for."""
    is_shared = sum(parameter.name in {*each.values, *each.links} or each.skill == target.id for each in plan) > 1
    facts = {
        each: {"label": parameter.label(each), "number": number, "skill": target.contract.name(each)}
        for each in LANGUAGES
    }
    labels = (
        (each, say(each, "plan.label", **facts[each]) if is_shared else parameter.label(each)) for each in LANGUAGES
    )
    asks_plainly = is_shared or any("{" in text for text in parameter.ask.texts)
    changes = {
        "name": prefix + parameter.name,
        "required": required,
        "required_when": "",
        "default": None,
        "lookup": None,
    }
    worded = {"labels": Wording(versions=tuple(labels)), "ask": Wording() if asks_plainly else parameter.ask}
    return parameter.model_copy(update=changes | worded)
