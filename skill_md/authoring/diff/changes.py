"""The rules of `diff`: the level of each kind of change, and its message from diff.toml."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from skill_md.contract.findings import Level
from skill_md.contract.model import OneOf
from skill_md.locales import listing, sentence
from skill_md.support.shortening import shortened
from skill_md.values.display import display_json
from skill_md.values.types import ValueType

MAX_QUOTED, MAX_LISTED = 120, 5


def _ids(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A caller who obeyed the old contract could now fail. A higher major version accepts these.
BREAKS = _ids("""
    input-required input-removed input-retyped input-narrowed choice-removed rule-added output-removed output-retyped
    roles-narrowed kind-changed skill-removed step-refuses check-added required-when source-added source-narrowed
    lookup-added step-source-added
""")
# These let a skill do more than it did, so only --accept passes them.
GUARDS = _ids("""
    confirm-dropped writes-dropped writes-started roles-dropped confirm-step-dropped source-dropped source-optional
    source-widened step-source-dropped lookup-dropped secret-dropped
""")
# Nothing passes this one.
BROKEN = "file-broken"
WARNINGS = _ids("""
    direction-changed default-changed tools-changed action-changed timeout-changed priority-changed setting-changed
    error-removed base-changed words-removed output-filtered roles-widened confirm-added version-lowered
    unconfirmed-write message-moved still-broken encoder-changed step-added step-removed step-condition step-values
    step-range steps-reordered check-removed service-changed prompt-changed output-choices tell-added tell-removed
    question-removed answer-changed provider-changed words-added pattern-changed
""")
INFOS = _ids("""
    skill-added input-added input-optional input-widened rule-removed output-added error-added triggers-added
    triggers-removed counterexamples-added counterexamples-removed wording-changed version-raised depends secret-added
    tell-reworded question-added question-reworded wordings-added wordings-removed
""")
# Their line is only near where the thing was, so quoting it would mislead.
GONE = _ids("""
    input-removed output-removed rule-removed error-removed step-removed triggers-removed counterexamples-removed
    check-removed question-removed step-source-dropped step-source-added
""")
# With one of these, a skill that provides a value may give it to someone else than before.
EASES = _ids("input-optional input-widened rule-removed")

_RULES: dict[Level, frozenset[str]] = {"breaking": BREAKS | GUARDS | {BROKEN}, "warning": WARNINGS, "info": INFOS}
LEVELS = {rule: level for level, rules in _RULES.items() for rule in rules}


class SkillPart(NamedTuple):
    """A fact that names a part of a skill, such as its title, and not a parameter that happens to be called so."""

    key: str
    """Its key under `parts` in diff.toml."""


def first_line(rows: Sequence[Any]) -> int:
    """The line of a table's first row, or 0. That is where a row that was removed from it is reported."""
    return rows[0].line if rows else 0


def change_message(rule: str, skill: str | None, facts: Mapping[str, Any], language: str) -> str:
    """The sentence for a change, with its facts in words."""
    shown = {name: _shown(name, fact, language) for name, fact in facts.items()}
    return sentence(language, "diff", f"rules.{rule}", skill=skill, **shown)


def _shown(name: str, fact: Any, language: str) -> str:
    """One fact as a message shows it. By its name, `texts` are put in quotes, and a `part` or `problem` stays whole."""
    say = partial(sentence, language, "diff")
    if isinstance(fact, SkillPart):
        return say(f"parts.{fact.key}")
    if isinstance(fact, ValueType):
        return _type_in_words(fact, language)
    if isinstance(fact, OneOf):
        return say("exactly_one" if fact.exactly else "at_least_one", names=listing(language, fact.names))
    if fact is None or fact == [] or fact == "":
        return say("nothing")
    if isinstance(fact, list):
        items = [shortened(each, MAX_QUOTED) for each in fact[:MAX_LISTED]]
        if name == "texts":
            items = [say("quote", text=each) for each in items]
        if len(fact) > MAX_LISTED:
            items.append(say("more", count=len(fact) - MAX_LISTED))
        return listing(language, items)
    return fact if name in ("part", "problem") else shortened(display_json(fact, language), MAX_QUOTED)


def _type_in_words(value_type: ValueType, language: str) -> str:
    terms = [f"list[{value_type.kind}]" if value_type.many else value_type.kind]
    if value_type.fields:
        terms.append("/".join(name for name, _ in value_type.fields))
    if value_type.choices:
        terms.append("/".join(choice.value for choice in value_type.choices))
    for name in ("digits", "characters", "pattern", "minimum", "maximum"):
        if (fact := getattr(value_type, name)) is not None:
            terms.append(sentence(language, "diff", f"terms.{name}", fact=display_json(fact, language)))
    return shortened(", ".join([*terms, *(f".{each}" for each in value_type.endings)]), MAX_QUOTED)
