"""A skill and a turn, as the page shows them."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from html import escape
from typing import Any

import mistune

from skill_md.authoring.site.pages import INDEX, pages
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, Parameter
from skill_md.locales import language_of
from skill_md.server import forms
from skill_md.server.api import summary
from skill_md.turn.model import Turn
from skill_md.values.display import display, display_json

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


def listed(skill: Skill, language: str) -> dict[str, Any]:
    contract = skill.contract
    texts = [*(each.text for each in contract.triggers), *(t for row in contract.questions[:1] for t in row.wordings)]
    example = next((text for text in texts if language_of(text) == language), "")
    return summary(skill, language) | {"file": skill.path, "example": example}


def shown(turn: Turn, catalog: Catalog, language: str) -> dict[str, Any]:
    versions = catalog.versions.get(turn.skill or "", [])
    contract = next((each.contract for each in versions if each.contract.settings.version == turn.version), None)
    parameters, question = contract.by_name if contract else {}, turn.question
    asked = _at(turn.asking or "", parameters)
    reply, choices = forms.choices(turn, asked, language)
    return {
        "turn": turn.model_dump(mode="json"),
        "html": _html(_less_options(turn) if turn.question else reply, contract if turn.status == "done" else None),
        "options": [each.model_dump(include={"label", "say"}) for each in question.options] if question else [],
        "asking": asked and asked.label(language),
        "values": [
            {
                "label": parameters[name].label(language) if name in parameters else name,
                "value": _in_words(parameters.get(name), value, language)[:MAX_SHOWN],
                "source": turn.sources.get(name, "user"),
            }
            for name, value in turn.params.items()
        ],
        # As text, since JavaScript would round a long number.
        "output": json.dumps(turn.output, ensure_ascii=False, indent=2, default=str) if turn.output else "",
        "question": turn.model_dump_json() if turn.status == "confirm" else None,
        "choices": choices,
    }


def _id(skill: Skill) -> str:
    return skill.id


def _at(path: str, parameters: Mapping[str, Parameter]) -> Parameter | None:
    """The parameter, or the field, that a path such as `lines[1].amount` leads to."""
    name, _, field = re.sub(r"\[\d+\]", "", path).partition(".")
    parent = parameters.get(name)
    return next((each for each in parent.fields if each.name == field), None) if parent and field else parent


def _in_words(parameter: Parameter | None, value: Any, language: str) -> str:
    """A choice, a file and a line as the user knows them. The rest is shown as it was read."""
    value_type = parameter.type if parameter else None
    if value_type and (value_type.fields or value_type.kind in ("enum", "file")):
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # a repeated turn may be of an older contract
            return display(value_type, value, language)
    return display_json(value, language)


def _less_options(turn: Turn) -> str:
    """The reply, less the lines that become buttons."""
    if not (turn.question and turn.question.options):
        return turn.reply
    lead, found, _ = turn.reply.rpartition(turn.question.text.partition("\n")[0])
    return lead + turn.question.text if found else turn.reply


def _html(reply: str, contract: Contract | None) -> str:
    """Only an LLM's prose, or a template that uses Markdown, is Markdown. Elsewhere a user's * must stay a *."""
    wordings = (contract.reply, *(row.answer for row in contract.questions)) if contract else ()
    is_markdown = (contract and contract.prompt) or any(
        _MARKUP.search(text) for each in wordings for text in each.texts
    )
    if is_markdown and len(reply) <= MAX_MARKDOWN:
        return str(_markdown(reply))
    return f'<p class="plain">{escape(reply)}</p>'
