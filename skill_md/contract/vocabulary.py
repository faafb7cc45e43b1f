"""Matches an author's words against format.toml, whatever their case, numbering, emoji or emphasis."""

import html
import re
from collections.abc import Iterable
from functools import cache, lru_cache

from skill_md.contract.model import Wording
from skill_md.locales import DEFAULT_LANGUAGE, language_of, lookup, meanings
from skill_md.values.text import fold

MAX_TERM = 200

_MARKUP = re.compile(r"[`*_\\&<]")
_CODE_OR_ESCAPE = re.compile(r"(?<!`)(`{1,3})(?!`)([^`\n]{1,2000})\1|\\([!-/:-@\[-`{-~])|(\{\{(?!\{).{0,500}?\}\})")
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9*])(\*{1,3}|(?<!\w)_{1,2})(?=[^\s*_])([^\n*]{1,500}?)(?<=\S)\1(?![A-Za-z0-9*])")
_NUMBERING = re.compile(r"^\W*(?:(?:\d+|[一二三四五六七八九十]+|[ivx]+(?=\.))[\ufe0f\u20e3]*[.、):\s]+|[\d.]+|[①-⑳])++")
_TRAILING_BRACKET = re.compile(r"(?<=\S)\s?[(\[【][^()\[\]【】]*[)\]】]\W*$")
_TWO_NAMES = re.compile(r"(.+?)\s*(?:[/|｜·]\s*(.+)|[(（](.+)[)）])")


def plain(markdown: str) -> str:
    """Inline Markdown as it reads. markdown-it's inline parser is not used: it would eat a pattern's backslashes."""
    if not _MARKUP.search(markdown):
        return markdown.strip()
    kept: list[str] = []

    def keep(match: re.Match[str]) -> str:
        kept.append(match[2] or match[3] or match[4])
        return "\0"

    text = _EMPHASIS.sub(r"\2", _CODE_OR_ESCAPE.sub(keep, markdown))
    text = re.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]), re.sub(r"<br ?/?>", "\n", text))
    restored = iter(kept)
    return re.sub("\0", lambda _: next(restored), text).strip()


def is_blank(text: str) -> bool:
    """Whether the text is a way to say "nothing here"."""
    return not plain(text).strip("-—–/ .。") or term(text) in vocabulary("blank")


def term(text: str) -> str:
    """The form in which words are compared."""
    return _term(text[:MAX_TERM])


@lru_cache(maxsize=4096)  # the same headings and keys recur in every file
def _term(text: str) -> str:
    folded = _TRAILING_BRACKET.sub("", _NUMBERING.sub("", fold(plain(text))))
    return re.sub(r"[\W_]", "", folded)


@cache
def vocabulary(name: str) -> dict[str, str]:
    """One table of format.toml, in all languages: the meaning of each term."""
    return {term(word): meaning for word, meaning in meanings("format", name).items()}


def recognise(name: str, text: str) -> str | None:
    """What the text means in one of the vocabulary's tables. It may give the word in both languages."""
    word = term(text)
    if word.isascii():
        return vocabulary(name).get(word)
    meant = {vocabulary(name).get(part) for part in re.findall(r"[a-z]+|[^a-z]+", word)}
    return vocabulary(name).get(word) or (meant.pop() if len(meant) == 1 else None)


def own_word(meaning: str, language: str | None, *tables: str) -> str:
    """The usual word for a section or a setting, or for an entry of other tables, as an author would write it."""
    codes = language or DEFAULT_LANGUAGE, DEFAULT_LANGUAGE
    spellings = (
        lookup(code, "format", name).get(meaning) for code in codes for name in tables or ("sections", "settings")
    )
    word: str = next(filter(None, spellings))[0]
    return word[:1].upper() + word[1:]


def labelled(text: str) -> tuple[str, str]:
    """The two sides of `label: value`. With no colon, the label is empty."""
    *label, value = re.split("[:：]", text, maxsplit=1)
    return "".join(label), value.strip()


def wording(texts: Iterable[tuple[str, str]]) -> Wording:
    """Sort (heading, text) pairs by language: the text's own where that tells them apart, else the heading's."""
    given = [(heading, text) for heading, text in texts if text]
    languages = [language_of(re.sub(r"\{[{%].*?[%}]\}", " ", text[:1000])) for _, text in given]
    if len(given) > 1 and (None in languages or len(set(languages)) < len(given)):
        languages = [language_of(heading) or detected for (heading, _), detected in zip(given, languages, strict=True)]
    versions: dict[str, str] = {}
    for language, (_, text) in zip(languages, given, strict=True):
        versions.setdefault(language or DEFAULT_LANGUAGE, text)
    return Wording(versions=tuple(sorted(versions.items())))


def bilingual(text: str) -> Wording:
    """A name that may be given in two languages: `Order status / 订单查询`."""
    if match := _TWO_NAMES.fullmatch(text[: MAX_TERM + 1]):
        names = match[1], match[2] or match[3]
        if len({language_of(name) for name in names} - {None}) == 2:
            return wording(("", name) for name in names)
    return wording([("", text)])


def split_list(text: str, separators: str = ",，、;；\n") -> list[str]:
    """The items of a list, not split inside brackets."""
    items, depth, start = [], 0, 0
    for index, character in enumerate(text):
        depth = max(0, depth + (character in "(（") - (character in ")）"))
        if character in separators and not depth:
            items.append(text[start:index])
            start = index + 1
    return [item for item in map(unquoted, [*items, text[start:]]) if item]


def unquoted(text: str) -> str:
    """The text without the quotes around all of it."""
    match = re.fullmatch(r"[\"“「『]([^\"“”「」]*)[\"”」』]|['‘]([^'‘’]*)['’]", text.strip())
    inner = "".join(match.groups("")) if match else text
    return inner.strip()
