"""A skill and a turn, as the page shows them."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from html import escape
from itertools import groupby
from typing import Any, Literal

import mistune

from skill_md.authoring.site.pages import INDEX, pages
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, Parameter
from skill_md.errors import RETRYABLE, Base
from skill_md.locales import say
from skill_md.server import forms
from skill_md.server.api import summary
from skill_md.turn.model import Turn
from skill_md.values.display import display, display_json

MAX_SHOWN = 200
MAX_MARKDOWN = 20_000
_MARKUP = re.compile(r"(?m)\*\*|`|^\s*(?:#+ |\|)")
_ITEM = re.compile(r"(?P<indent> *)(?:[-•] |(?P<number>[1-9][0-9]{0,2})(?:\. |、(?![0-9])))(?P<text>.+)")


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
    return summary(skill, language) | {"file": skill.path}


def contract_of(turn: Turn, catalog: Catalog) -> Contract | None:
    versions = catalog.versions.get(turn.skill or "", [])
    return next((each.contract for each in versions if each.contract.settings.version == turn.version), None)


def shown(turn: Turn, catalog: Catalog, language: str) -> dict[str, Any]:
    contract = contract_of(turn, catalog)
    parameters, question = contract.by_name if contract else {}, turn.question
    asked = _at(turn.asking or "", parameters)
    reply, choices = forms.choices(turn, asked, language)
    reply, waiting = _less_options(turn) if question else (reply, "")
    return {
        "turn": turn.model_dump(mode="json"),
        "html": _html(reply, contract if turn.status == "done" else None) + _plain(waiting),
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
        "effect": _effect(turn, catalog),
    }


def _effect(turn: Turn, catalog: Catalog) -> Literal["wrote", "unknown"] | None:
    """Whether a turn that ended in a fault had already written, so that the page does not invite a second try.

    A turn has no field for this, so it is read from the two traces that a write leaves on its error.
    """
    error = turn.error
    if not error or turn.status not in ("error", "handoff"):
        return None
    if error.base in RETRYABLE:
        return None if error.retryable else "wrote"
    if error.base not in (Base.INTERNAL_ERROR, Base.INVALID_OUTPUT):
        return None
    language, skill = turn.language or "en", catalog.skills.get(turn.skill or "")
    if say(language, "failed_after_write") in error.message:
        return "wrote"
    # A message from the skill's Errors section is the same before and after a write.
    is_by_author = say(language, f"error.{error.base}") not in error.message
    return "unknown" if is_by_author and skill and skill.writes else None


def _id(skill: Skill) -> str:
    return skill.id


def _at(path: str, parameters: Mapping[str, Parameter]) -> Parameter | None:
    """The parameter, or the field, that a path such as `lines[1].amount` leads to."""
    name, _, field = re.sub(r"\[\d+\]", "", path).partition(".")
    parent = parameters.get(name)
    return next((each for each in parent.fields if each.name == field), None) if parent and field else parent


def _in_words(parameter: Parameter | None, value: Any, language: str) -> str:
    if parameter:
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # a repeated turn may be of an older contract
            return display(parameter.type, value, language)
    return display_json(value, language)


def _less_options(turn: Turn) -> tuple[str, str]:
    """What a reply says before its question, which may be Markdown, and the question less what becomes buttons."""
    assert turn.question
    text = turn.question.text
    lead, found, rest = turn.reply.rpartition(text if text in turn.reply else text.partition("\n")[0])
    if not found:
        return "", turn.reply
    before, _, opening = lead.rpartition("\n\n")
    return before, opening + (text if turn.question.options else found + rest)


def _html(reply: str, contract: Contract | None) -> str:
    """Only an LLM's prose, or a template that uses Markdown, is Markdown. Elsewhere a user's * must stay a *."""
    wordings = (contract.reply, *(row.answer for row in contract.questions)) if contract else ()
    is_markdown = (contract and contract.prompt) or any(
        _MARKUP.search(text) for each in wordings for text in each.texts
    )
    if is_markdown and len(reply) <= MAX_MARKDOWN:
        return str(_markdown(reply))
    return _plain(reply)


def _plain(text: str) -> str:
    """Its lists become lists, under their own numbers. Nothing else in it is markup."""

    def list_of(line: str) -> tuple[str, str] | None:
        item = _ITEM.fullmatch(line) if "\n" in text else None
        return item and ("ol" if item["number"] else "ul", ' class="inner"' if item["indent"] else "")

    def entry(item: re.Match[str]) -> str:
        return (f'<li value="{item["number"]}">' if item["number"] else "<li>") + f"{escape(item['text'])}</li>"

    html = ""
    for kind, lines in groupby(text.split("\n"), list_of):
        if kind:
            html += f"<{''.join(kind)}>{''.join(map(entry, filter(None, map(_ITEM.fullmatch, lines))))}</{kind[0]}>"
        elif paragraph := "\n".join(lines).strip("\n"):
            html += f'<p class="plain">{escape(paragraph)}</p>'
    return html
