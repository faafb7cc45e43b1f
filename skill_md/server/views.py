"""A skill and a turn, as the page shows them."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from html import escape
from itertools import groupby
from typing import Any

import mistune

from skill_md.authoring.site.pages import INDEX, pages
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, Parameter
from skill_md.server import forms
from skill_md.server.api import summary
from skill_md.turn.model import Turn
from skill_md.values.display import display, display_json

MAX_VALUE_CHARACTERS = 200
MAX_MARKDOWN_CHARACTERS = 20_000
_MARKUP = re.compile(r"(?m)\*\*|`|^\s*(?:#+ |\|)")
_ITEM = re.compile(r"(?P<indent> *)(?:[-•] |(?P<number>[1-9][0-9]{0,2})(?:\. |、(?![0-9])))(?P<text>.+)")


class _Prose(mistune.HTMLRenderer):
    """Renders links and images as text with their addresses.

    An LLM or a tool may have been told what to write, so no address hides behind words or loads by itself.
    """

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if text == escape(url) else f"{text} ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self.link(text, url)


_markdown = mistune.create_markdown(renderer=_Prose(escape=True), hard_wrap=True, plugins=["table"])


def card(skill: Skill, visible: Iterable[Skill], language: str) -> str:
    """Return the HTML of a skill's card: the sections of its page in the static catalog."""
    users = [other for other in visible if other is not skill and skill.id in other.uses]  # the card lists them
    related = sorted([skill, *users], key=lambda each: each.id)
    cards = [html for path, html in pages(related, language).items() if path != INDEX]
    page = next(html for each, html in zip(related, cards, strict=True) if each is skill)
    return page.partition("</header>")[2].rpartition("</main>")[0]


def listed(skill: Skill, language: str) -> dict[str, Any]:
    """Return what the page's lists say of a skill."""
    return summary(skill, language) | {"file": skill.path}


def contract_of(turn: Turn, catalog: Catalog) -> Contract | None:
    """Return the contract of the version that took a turn, if it is still loaded."""
    versions = catalog.versions.get(turn.skill or "", [])
    return next((each.contract for each in versions if each.contract.settings.version == turn.version), None)


def shown(turn: Turn, catalog: Catalog, language: str) -> dict[str, Any]:
    """Return a turn with all that the page draws of it: its reply as HTML, its buttons, and its values in words."""
    contract = contract_of(turn, catalog)
    parameters = contract.by_name if contract else {}
    question = turn.question
    asked = _parameter_at(turn.asking or "", parameters)
    reply, choices = forms.choices(turn, asked, language)
    reply, waiting = _split_at_question(turn) if question else (reply, "")
    return {
        "turn": turn.model_dump(mode="json"),
        "html": _html(reply, contract if turn.status == "done" else None) + _plain(waiting),
        "options": [each.model_dump(include={"label", "say"}) for each in question.options] if question else [],
        "asking": asked and asked.label(language),
        "values": [
            {
                "label": parameters[name].label(language) if name in parameters else name,
                "value": _in_words(parameters.get(name), value, language)[:MAX_VALUE_CHARACTERS],
                "source": turn.sources.get(name, "user"),
            }
            for name, value in turn.params.items()
        ],
        # As text, since JavaScript would round a long number.
        "output": json.dumps(turn.output, ensure_ascii=False, indent=2, default=str) if turn.output else "",
        "question": turn.model_dump_json() if turn.status == "confirm" else None,
        "choices": choices,
    }


def _parameter_at(path: str, parameters: Mapping[str, Parameter]) -> Parameter | None:
    """Return the parameter, or the field, that a path such as `lines[1].amount` leads to."""
    name, _, field = re.sub(r"\[\d+\]", "", path).partition(".")
    parent = parameters.get(name)
    return next((each for each in parent.fields if each.name == field), None) if parent and field else parent


def _in_words(parameter: Parameter | None, value: Any, language: str) -> str:
    if parameter:
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # a repeated turn may be of an older contract
            return display(parameter.type, value, language)
    return display_json(value, language)


def _split_at_question(turn: Turn) -> tuple[str, str]:
    """Split a reply into what precedes its question, which may be Markdown, and the question less its options."""
    assert turn.question
    text = turn.question.text
    lead, found, rest = turn.reply.rpartition(text if text in turn.reply else text.partition("\n")[0])
    if not found:
        return "", turn.reply
    before, _, opening = lead.rpartition("\n\n")
    return before, opening + (text if turn.question.options else found + rest)


def _html(reply: str, contract: Contract | None) -> str:
    """Render a reply, as Markdown only if an LLM wrote it or its template uses that. Elsewhere a * stays a *."""
    if contract and _uses_markdown(contract) and len(reply) <= MAX_MARKDOWN_CHARACTERS:
        return str(_markdown(reply))
    return _plain(reply)


def _uses_markdown(contract: Contract) -> bool:
    templates = (contract.reply, *(row.answer for row in contract.questions))
    return bool(contract.prompt) or any(_MARKUP.search(text) for template in templates for text in template.texts)


def _plain(text: str) -> str:
    """Render plain text as HTML. Its lists become lists, under their own numbers, and nothing else is markup."""

    def list_of(line: str) -> tuple[str, str] | None:
        """Return the tag and the attributes of the list that a line is an item of."""
        item = _ITEM.fullmatch(line)
        if not item or "\n" not in text:
            return None
        return "ol" if item["number"] else "ul", ' class="inner"' if item["indent"] else ""

    html = ""
    for in_list, lines in groupby(text.split("\n"), list_of):
        if in_list:
            tag, attributes = in_list
            items = "".join(_list_item(item) for line in lines if (item := _ITEM.fullmatch(line)))
            html += f"<{tag}{attributes}>{items}</{tag}>"
        elif paragraph := "\n".join(lines).strip("\n"):
            html += f'<p class="plain">{escape(paragraph)}</p>'
    return html


def _list_item(item: re.Match[str]) -> str:
    number = f' value="{item["number"]}"' if item["number"] else ""
    return f"<li{number}>{escape(item['text'])}</li>"
