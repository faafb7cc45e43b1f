"""A skill and a turn, as the page shows them."""

import json
import re
from collections.abc import Iterable
from html import escape
from typing import Any

import mistune

from skill_md.authoring.site import terms
from skill_md.authoring.site.pages import INDEX, pages
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, Parameter
from skill_md.locales import language_of, say
from skill_md.policy.consent import needs_conversation
from skill_md.server.api import summary
from skill_md.turn.model import Turn
from skill_md.values.display import choice_name, display_json

MAX_SHOWN = 200
MAX_MARKDOWN = 20_000
_MARKUP = re.compile(r"(?m)\*\*|`|^\s*(?:#+ |\|)")


class _Prose(mistune.HTMLRenderer):
    """An LLM or a tool may have been told what to write, so no address hides behind words or loads by itself."""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if text == escape(url) else f"{text} ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self.link(text, url)


_markdown = mistune.create_markdown(renderer=_Prose(escape=True), hard_wrap=True, plugins=["table"])


def card(skill: Skill, visible: Iterable[Skill], language: str) -> str:
    """The sections of its page in the static catalog."""
    related = sorted([skill, *(each for each in visible if each is not skill and skill.id in each.uses)], key=_id)
    cards = [html for path, html in pages(related, language).items() if path != INDEX]
    return cards[[*map(_id, related)].index(skill.id)].partition("</header>")[2].rpartition("</main>")[0]


def form(skill: Skill, catalog: Catalog, language: str) -> dict[str, Any] | None:
    contract = skill.contract.user_supplied
    if needs_conversation(skill, catalog) or (contract.prompt and not contract.parameters):
        return None
    labelled = (
        rule.model_copy(update={"names": tuple(contract.by_name[name].label(language) for name in rule.names)})
        for rule in contract.one_of
    )
    return {
        "fields": [_field(each, language) for each in contract.parameters],
        "rules": [terms.one_of(rule, language) for rule in labelled],
    }


def listed(skill: Skill, language: str) -> dict[str, Any]:
    example = next((each.text for each in skill.contract.triggers if language_of(each.text) == language), "")
    return summary(skill, language) | {"file": skill.path, "example": example}


def shown(turn: Turn, catalog: Catalog, language: str) -> dict[str, Any]:
    versions = catalog.versions.get(turn.skill or "", [])
    contract = next((each.contract for each in versions if each.contract.settings.version == turn.version), None)
    parameters, question = contract.by_name if contract else {}, turn.question
    asked = parameters.get(turn.asking or "")
    return {
        "turn": turn.model_dump(mode="json"),
        "html": _html(_less_options(turn), contract if turn.status == "done" else None),
        "options": [each.model_dump(include={"label", "say"}) for each in question.options] if question else [],
        "asking": asked and asked.label(language),
        "values": [
            {
                "label": parameters[name].label(language) if name in parameters else name,
                "value": display_json(value, language)[:MAX_SHOWN],
                "source": turn.sources.get(name, "user"),
            }
            for name, value in turn.params.items()
        ],
        # As text, since JavaScript would round a long number.
        "output": json.dumps(turn.output, ensure_ascii=False, indent=2, default=str) if turn.output else "",
        "question": turn.model_dump_json() if turn.status == "confirm" else None,
        "choices": [each if isinstance(each, str) else display_json(each, language) for each in turn.options],
    }


def _id(skill: Skill) -> str:
    return skill.id


def _field(parameter: Parameter, language: str) -> dict[str, Any]:
    kind, label = parameter.type.kind, parameter.label(language)
    description = parameter.description.pick(language)
    choices = [(each.value, choice_name(each, language)) for each in parameter.type.choices]
    if kind == "boolean":
        choices = [(word, say(language, f"value.{word}")) for word in ("yes", "no")]
    default = None if kind == "secret" else parameter.default
    return {
        "name": parameter.name,
        "label": label[:1].upper() + label[1:],
        "hint": "" if description.lower() == label.lower() else description,
        "kind": kind,
        "many": parameter.type.many,
        "required": parameter.must_be_given,
        "choices": choices,
        "is_looked_up": bool(parameter.lookup and parameter.required),
        "default": dict(choices).get(default or "", default),
        "example": None if kind == "secret" else parameter.example,
    }


def _less_options(turn: Turn) -> str:
    """The reply, less the lines that become buttons."""
    if not (turn.question and turn.question.options):
        return turn.reply
    lead, found, _ = turn.reply.rpartition(turn.question.text.partition("\n")[0])
    return lead + turn.question.text if found else turn.reply


def _html(reply: str, contract: Contract | None) -> str:
    """Only an LLM's prose, or a template that uses Markdown, is Markdown. Elsewhere a user's * must stay a *."""
    is_markdown = contract and (contract.prompt or any(map(_MARKUP.search, contract.reply.texts)))
    if is_markdown and len(reply) <= MAX_MARKDOWN:
        return str(_markdown(reply))
    return f'<p class="plain">{escape(reply)}</p>'
