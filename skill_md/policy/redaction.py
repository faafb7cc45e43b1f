"""What may be shown, kept or sent on: the one guard of the store, the log, handoffs and the LLM."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from skill_md.catalog.skills import Catalog
from skill_md.contract.model import Contract
from skill_md.policy.masks import MASK, masked, spellings_of, without_contacts
from skill_md.state import Pause, State, Task
from skill_md.support.templates import names_in
from skill_md.values.display import labelled
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.types import BadValue, Conventions, ValueType

# People send a password again when nothing seems to happen, or try once more after the last refusal.
MESSAGES_AFTER_SECRET = 3
_SPACED_DIGITS = re.compile(r"\d+(?:[ -]\d+)+")


def as_shown(contract: Contract, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values with MASK for each secret parameter's."""
    return {name: MASK if name in contract.secrets and value is not None else value for name, value in values.items()}


def for_template(contract: Contract, values: Mapping[str, Any], language: str) -> dict[str, Any]:
    """The values for an author's template: secrets are masked, and each choice has its word in this language."""
    types = {parameter.name: parameter.type for parameter in contract.parameters}
    types |= {field.name: field.words for field in contract.output if field.words}
    return {
        name: labelled(types[name], value, language) if name in types else value
        for name, value in as_shown(contract, values).items()
    }


def without_secrets(contract: Contract, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in contract.secrets}


@lru_cache(maxsize=1024)
def fields_shown(contract: Contract) -> tuple[set[str], set[str]]:
    """The output fields that a user sees or may ask for; and those that the answers to such questions read."""
    told = [field for field in contract.output if field.is_told and field.name not in contract.secrets]
    read = {field.name for field in told}.union(*(names_in(text) for field in told for text in field.tell.texts))
    return in_reply(contract) | {field.name for field in told}, read - contract.secrets


@lru_cache(maxsize=1024)
def in_reply(contract: Contract) -> set[str]:
    """The names that the reply shows: those in its template, or else all the output's fields."""
    if contract.reply:
        return set().union(*map(names_in, contract.reply.texts))
    return {field.name for field in contract.output}


def outputs_shown(contract: Contract, pause: Pause) -> tuple[dict[str, Any], dict[str, Any]]:
    """A paused run's fields, merged and by step, as its question may show them.

    A step can echo only a secret that it was given, and only as text.
    """
    given = [spelling for name in contract.secrets & {*pause.used} for spelling in spellings_of(pause.values.get(name))]

    def shown(fields: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: each if type(each) is int else masked(each, given, whole_numbers=True)
            for name, each in fields.items()
        }

    return shown(pause.fields), {step: as_shown(contract, shown(fields)) for step, fields in pause.by_step.items()}


def is_private(state: State, catalog: Catalog, asked_for: Iterable[str], *, is_read: bool, has_stray: bool) -> bool:
    """Whether a message that is no command may hold a secret that nothing can find, and so is masked whole.

    It asks for the skills `asked_for`. `is_read` says that it was routed, or that all its words are accounted for, and
    `has_stray` that it has a bad value or digits that are none, such as a mistyped code.
    """
    if state.task and catalog.skills[state.task.skill].contract.secrets:
        return True
    may_be_late = state.after_secret or any(catalog.skills[task.skill].contract.secrets for task in state.tasks)
    if may_be_late and not is_read:
        return True
    contracts = (catalog.skills[skill].contract for skill in asked_for)
    secrets = (contract.by_name[name] for contract in contracts for name in contract.secrets)
    return any(has_stray or is_free_text(secret.type) for secret in secrets)


def digest_of(text: str) -> str:
    """What a message with a secret is known by, should it be sent again."""
    return hashlib.sha256(text.strip().encode()).hexdigest()


def may_reach_llm(state: State, catalog: Catalog, likely: Iterable[str], *, is_routed: bool) -> bool:
    """Whether the LLM may read a message that is likely to be for one of these skills."""
    skills = (*likely, *(task.skill for task in state.tasks))
    return (is_routed or not state.after_secret) and not any(catalog.skills[each].contract.secrets for each in skills)


def after_secret(before: State, *, is_about_secret: bool, is_read: bool) -> int:
    """What `State.after_secret` becomes. A message that was routed shows that the user has moved on."""
    if is_about_secret:
        return MESSAGES_AFTER_SECRET
    return 0 if is_read else max(before.after_secret - 1, 0)


def _codes(kind: ValueType, value: Any) -> Iterator[str]:
    """The values that a parameter's own pattern took, such as order numbers, at any depth."""
    if isinstance(value, list):
        yield from (code for each in value for code in _codes(kind, each))
    elif isinstance(value, dict):
        yield from (code for name, field in kind.fields for code in _codes(field, value.get(name)))
    elif value is not None and kind.kind != "secret" and (kind.pattern or kind.digits or kind.characters):
        yield str(value)


def _without_spaced_codes(text: str, digits: int) -> str:
    """The text with MASK for each code of so many digits that is written in groups, as in `481 516`."""
    return _SPACED_DIGITS.sub(lambda code: MASK if sum(map(str.isdecimal, code[0])) == digits else code[0], text)


class Redactor:
    """Learns the secrets and phone numbers that one turn meets, and takes them out of what leaves it."""

    def __init__(self, catalog: Catalog, conventions: Conventions) -> None:
        self._catalog, self._conventions = catalog, conventions
        self._spellings: set[str] = set()
        """Every way to write the secrets."""
        self._public: set[str] = set()
        """The other values of the skills that have secrets."""
        self._phones: set[str] = set()
        self._codes: set[str] = set()

    def learn(self, contract: Contract, values: Mapping[str, Any]) -> None:
        """Notes the secrets, phone numbers and codes among a skill's values."""
        self.learn_codes(contract, values)
        for name in values.keys() & contract.by_name.keys():
            value, kind = values[name], contract.by_name[name].type.kind
            if kind == "secret":
                self._spellings.update(spellings_of(value))
            elif contract.secrets and kind != "text":
                self._public.add(str(value))
            if kind == "phone":
                self._phones.update(value if isinstance(value, list) else [value])

    def learn_codes(self, contract: Contract, values: Mapping[str, Any]) -> None:
        """Notes values such as order numbers, which stay in the log even if they look like an ID or a card."""
        for name in values.keys() & contract.by_name.keys():
            self._codes.update(_codes(contract.by_name[name].type, values[name]))

    def masked(self, value: Any) -> Any:
        """The value without the known secrets, for the LLM, a handoff and the history."""
        return masked(value, self._spellings)

    def for_user(self, value: Any) -> Any:
        """The value without the known secrets, but for any that is also part of a value that the user sees.

        An amount of 1000 stays when the PIN is 1000 too: hiding it would mislead, and give the PIN away.
        """
        spellings = [each for each in self._spellings if not any(each in public for public in self._public)]
        return masked(value, spellings, whole_numbers=True)

    def for_log(self, value: Any) -> Any:
        """The value without the known secrets, and without contacts, IDs and card numbers."""
        return without_contacts(self.masked(value), self._phones, self._codes)

    def heard(self, text: str) -> str:
        """A message less the known secrets, and whatever has the shape of any skill's, such as a code sent too late."""
        text = str(self.masked(text))
        for shape in (each for each in self._catalog.secret_types if not is_free_text(each)):
            with suppress(BadValue):
                spans = [mention[:2] for mention in Utterance(text, self._conventions).mentions(shape)]
                for start, end in sorted(spans, reverse=True):
                    text = text[:start] + MASK + text[end:]
            if shape.digits:
                text = _without_spaced_codes(text, shape.digits)
        return text

    def for_store(self, state: State) -> State:
        """The state that may lie in the clear. If the sealed one is lost, it goes on by asking for what it lacks."""
        offer = state.offer and state.offer.but(text=MASK if state.offer.is_private else self.heard(state.offer.text))
        return state.but(tasks=tuple(map(self._task_for_store, state.tasks)), offer=offer, last_secret=None)

    def _task_for_store(self, task: Task) -> Task:
        """The task without its secrets, or any value that holds one. Those are marked to be asked for again."""
        secrets = self._catalog.skills[task.skill].contract.secrets
        if not (secrets or self._spellings or task.is_orphan):
            return task
        gone = [name for name, value in task.values.items() if name in secrets or self.masked(value) != value]

        def kept(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in values.items() if name not in (*gone, *secrets)}

        pause = task.pause
        if pause and task.is_orphan:  # its contract was edited, so which of its values are secrets is not known
            pause = Pause(done=pause.done, wrote=pause.wrote)
        elif pause:
            pause = pause.but(
                values=kept(pause.values),
                used=tuple(name for name in pause.used if name not in gone),
                agreed=None if gone else pause.agreed,
                fields=self.masked(pause.fields),
                by_step=self.masked(pause.by_step),
                history=tuple(entry.but(text=self.masked(entry.text)) for entry in pause.history),
                is_stale=pause.is_stale or self.masked(pause.by_step) != pause.by_step,
            )
        return task.but(
            values=kept(task.values),
            sources=kept(task.sources),
            undecided={} if secrets & task.undecided.keys() else task.undecided,
            doubted=tuple(dict.fromkeys([*gone, *task.doubted])),
            shown=None if gone else task.shown,
            menus={name: menu for name, menu in task.menus.items() if kept(menu.given) == menu.given},
            lines=kept(task.lines),
            line=None if task.asking in gone else task.line,
            origin=task.origin.but(said=""),
            pause=pause,
        )
