"""A contract's terms in words, for a card on a page or in the terminal."""

from collections.abc import Iterable, Iterator

from skill_md.authoring.reports.outline import word
from skill_md.catalog.skills import Skill
from skill_md.contract.model import ErrorRule, OneOf, OutputField, Parameter, QuestionRow, Rule, Step
from skill_md.values.display import choice_name
from skill_md.values.types import Choice, ValueType


def parameter_cells(parameter: Parameter, description: str, language: str) -> list[str]:
    """A parameter's name, its type, whether it is required, its description and its constraints."""
    kind = f"list[{parameter.type.kind}]" if parameter.type.many else parameter.type.kind
    return [parameter.name, kind, _need(parameter, language), description, _constraints(parameter, language)]


def _need(parameter: Parameter, language: str) -> str:
    if parameter.required_when:
        return word(language, "terms.required_when", fact=parameter.required_when)
    return word(language, "terms.required" if parameter.required else "terms.optional")


def _constraints(parameter: Parameter, language: str) -> str:
    kind = parameter.type
    default = next((_name(each, language) for each in kind.choices if each.value == parameter.default), None)
    facts = {
        "digits": kind.digits,
        "characters": kind.characters,
        "pattern": kind.pattern,
        "endings": _series((f".{each}" for each in kind.endings), language) or None,
        "minimum": kind.minimum,
        "maximum": kind.maximum,
        "past": kind.direction == "past" or None,
        "future": kind.direction == "future" or None,
        "source": parameter.origin or None,
        "lookup": parameter.lookup and ": ".join(filter(None, (parameter.lookup.tool, parameter.lookup.label))),
        "default": default or parameter.default,
        "aliases": _series(parameter.aliases, language) or None,
    }
    terms = (word(language, f"terms.{key}", fact=fact) for key, fact in facts.items() if fact is not None)
    return word(language, "terms.semicolon").join(filter(None, [choices(kind, language), *terms]))


def choices(value_type: ValueType | None, language: str) -> str:
    """A type's choices, each by its word in the reader's language, with its other words after it."""

    def worded(choice: Choice) -> str:
        name = _name(choice, language)
        others = _series((each for each in (choice.value, *choice.synonyms) if each != name), language)
        return f"{name} ({others})" if others else name

    return _series(map(worded, value_type.choices if value_type else ()), language)


def _name(choice: Choice, language: str) -> str:
    name = choice_name(choice, language)
    return name if name in choice.synonyms else choice.value


def output_cells(field: OutputField, description: str, told: str, language: str) -> list[str]:
    """A field's name, its type, its description with its choices, and `told` for the Tell column."""
    described = word(language, "terms.semicolon").join(filter(None, [description, choices(field.words, language)]))
    return [field.name, field.type or word(language, "terms.any"), described, told]


def question_cells(row: QuestionRow, language: str) -> list[str]:
    question = row.question.pick(language)
    also = word(language, "terms.semicolon").join(each for each in row.wordings if each != question)
    return [question, also, row.answer.pick(language)]


def one_of(rule: OneOf, language: str) -> str:
    return word(language, "terms.exactly" if rule.exactly else "terms.at_least", fact=_series(rule.names, language))


def rule(stated: Rule, language: str) -> str:
    return word(language, "terms.rule", check=stated.check, message=stated.message.pick(language))


def actions(rule: ErrorRule, language: str) -> str:
    """What a row of Errors does besides giving its message."""
    facts = {
        "retry": rule.retries,
        "ask": rule.ask,
        "fallback": rule.fallback,
        "go_to": rule.goes_to,
        "handoff": rule.handoff,
    }
    return _series((word(language, f"terms.{key}", fact=fact) for key, fact in facts.items() if fact), language)


def step_cells(step: Step, language: str) -> list[str]:
    """A step's name, what it runs, its values, its condition, and what happens when that is false."""
    values = _series((f"{name}={text}" for name, text in step.arguments), language)
    otherwise = step.otherwise or (word(language, "terms.skip") if step.when else "")
    return [step.name, f"{step.run} {step.versions}".strip(), values, step.when, otherwise]


def settings(skill: Skill, language: str) -> Iterator[tuple[str, str]]:
    """The names and values of the settings that the file changes, and of those that matter for every skill."""
    stated = skill.contract.settings
    effective = stated.model_dump(exclude_defaults=True) | {
        "version": stated.version,
        "writes": skill.writes,
        "confirm": skill.confirms,
        "timeout": stated.timeout,
    }
    for name, value in effective.items():
        if name in ("timeout", "cache"):
            yield name, word(language, "terms.seconds", fact=value)
        elif isinstance(value, bool):
            yield name, word(language, "terms.yes" if value else "terms.no")
        else:
            yield name, _series(value, language) if isinstance(value, tuple) else str(value)


def _series(items: Iterable[str], language: str) -> str:
    return word(language, "terms.comma").join(items)
