"""Turns a message into an edit of a SKILL.md, and replays the log to show what that edit would do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from skill_md.authoring.project import BOM, LINE_END, Project, line_ending_of
from skill_md.contract.findings import Report
from skill_md.contract.front_matter import split_front_matter
from skill_md.contract.model import Contract, Trigger
from skill_md.contract.parser import parse
from skill_md.contract.sections import Outline
from skill_md.dialogue.actions import Do
from skill_md.dialogue.machine import Dialogue
from skill_md.errors import ProjectError
from skill_md.execution.scope import Mode
from skill_md.locales import DEFAULT_LANGUAGE, language_of, lookup, sentence
from skill_md.state import State
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message
from skill_md.understanding.routing.router import Router

Kind = Literal["trigger", "not_for", "off_topic", "test"]
MAX_TEXT = 300
OFF_TOPIC_FOLDER = "not-for-us"
_ENDINGS = {Do.RUN: "done", Do.CONFIRM: "confirm"}


@dataclass(frozen=True)
class Suggestion:
    """A proposal to add a message to a SKILL.md: as a trigger, under Not for, or as a test."""

    kind: Kind
    text: str
    skill: str | None = None
    """None for `off_topic`, which is about the whole assistant."""


class SuggestedEdit(NamedTuple):
    """A file's new text, and the contract that it then has."""

    file: str
    """Relative to the project. For the first `off_topic` it is not there yet."""
    text: str
    contract: Contract


class Rerouted(NamedTuple):
    """A message that an edit sends to another skill, and how many times it was logged."""

    text: str
    times: int
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Effect:
    """What an edit does to the routing of the messages that were replayed."""

    gains: list[Rerouted]
    """The messages that had no skill and would get the one that is meant."""
    moves: list[Rerouted]
    """Every other change, each of which may be a loss."""
    replayed: int


def edit_for(suggestion: Suggestion, engine: Engine, language: str) -> SuggestedEdit:
    """The edit that carries out a suggestion. Raises ProjectError if the file would not hold the message as meant."""
    message = " ".join(suggestion.text.split())
    catalog = engine.catalog
    project_wide = next((each for each in catalog.loaded if each.contract.is_project_wide), None)
    skill = project_wide if suggestion.kind == "off_topic" else catalog.skills.get(suggestion.skill or "")
    if not 0 < len(message) <= MAX_TEXT or not (skill or suggestion.kind == "off_topic"):
        raise ProjectError(sentence(language, "usage", "inbox.unusable", limit=MAX_TEXT))
    file = skill.path if skill else f"{engine.config.skills[0]}/{OFF_TOPIC_FOLDER}/SKILL.md"
    old = Project(engine.root, engine.config, catalog).text(file)
    headings = " ".join(re.findall("(?m)^##.*", old))
    words = lookup(language_of(headings or message) or DEFAULT_LANGUAGE, "usage", "inbox")
    if suggestion.kind == "test":
        expected = words["expect"][_first_ending(message, suggestion, engine)]
        text = _appended(old, words["test"].format(say=_escaped(message), expect=expected))
    else:
        section = "triggers" if suggestion.kind == "trigger" else "not_for"
        text = _with_item(old, section, words[section], f"- {_escaped(message)}")
    contract = parse(text, Report(file), Path(file).parent.name, skill.contract.settings.group if skill else "")
    if not contract or not _holds(contract, suggestion.kind, message):
        raise ProjectError(sentence(language, "usage", "inbox.unwritable", file=file))
    return SuggestedEdit(str(PurePosixPath(file)), text, contract)


def effect_of(suggestion: Suggestion, edit: SuggestedEdit, engine: Engine, logged: Mapping[str, int]) -> Effect:
    """Replay the logged messages and every trigger, with and without the edit."""
    catalog, new = engine.catalog, edit.contract
    contracts = [new if skill.path == edit.file else skill.contract for skill in catalog.skills.values()]
    not_for = (*catalog.not_for, *(new.not_for if new.is_project_wide else ()))
    triggers = {each.text for skill in catalog.skills.values() for each in skill.contract.triggers}
    messages = dict.fromkeys(sorted(triggers), 1) | dict(logged)
    return replayed(engine.router, engine.router_for(contracts, engine.router, not_for), suggestion, messages)


def replayed(before: Router, after: Router, suggestion: Suggestion, messages: Mapping[str, int]) -> Effect:
    """Route messages, each given with how often it came, through both routers, and sort the changes."""
    changes = (Rerouted(text, times, before.choose(text), after.choose(text)) for text, times in messages.items())
    moved = sorted((each for each in changes if each.before != each.after), key=lambda each: -each.times)

    def is_gain(each: Rerouted) -> bool:
        if suggestion.kind == "trigger":
            return each.after == suggestion.skill and (each.before is None or each.text == suggestion.text)
        return each.text == suggestion.text

    return Effect([*filter(is_gain, moved)], [each for each in moved if not is_gain(each)], sum(messages.values()))


def _first_ending(message: str, suggestion: Suggestion, engine: Engine) -> str:
    """How the skill's first turn ends, once the message gets there."""
    scope = engine.scope(Message(text=message), Mode.CHAT)
    reading = engine.situation(message, scope).as_request(suggestion.skill or "")
    return _ENDINGS.get(Dialogue(scope.catalog.skills, scope.conventions).step(State(), reading)[1].do, "ask")


def _holds(contract: Contract, kind: Kind, message: str) -> bool:
    """Whether the edited contract has the message, unchanged and in the right section."""
    if kind == "test":
        return any(row.say == message and row.ending for table in contract.tests for row in table)
    sayings: tuple[Trigger, ...] = contract.triggers if kind == "trigger" else contract.not_for
    return any(each.text == message for each in sayings)


def _with_item(text: str, kind: str, heading: str, item: str) -> str:
    """The text with an item added after the last one in that kind of section, or else in a new section."""
    lines = LINE_END.split(text)
    body = split_front_matter("\n".join(lines).removeprefix(BOM), Report(""))[1]
    for section in Outline(body, Report("")).strictly().of(kind):
        last = section.texts[-1] if section.texts else None
        if last and lines[last.line - 1].startswith(("- ", "* ")) and "\n" not in last.text:
            return line_ending_of(text).join([*lines[: last.line], item, *lines[last.line :]])
    return _appended(text, f"{heading}\n{item}")


def _appended(text: str, section: str) -> str:
    ending = line_ending_of(text)
    return (text.rstrip() + 2 * ending if text.strip() else "") + ending.join([*section.strip().split("\n"), ""])


def _escaped(message: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&]|^[-+#]|(?<=^\d)[.)])", r"\\\1", message)
