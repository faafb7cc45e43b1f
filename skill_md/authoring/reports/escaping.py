"""Keeps an author's or a stranger's text from being read as anything but text."""

import re

import regex

from skill_md.support.shortening import shortened

MAX_CHARACTERS = 2000

_BREAKS = re.compile(r"\r\n|[\t-\r\x85\u2028\u2029]")
# Shown as a mark, because a reviewer should know that they are there.
_CONTROLS = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}]")
# GitHub's runner compares by culture, so it would see a command through these.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]")
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_ASCII_WORD = re.compile(r"[!-~]+")
# GitHub finds mentions, references, commits, links, emoji and formulas in rendered text, where no backslash is left.
_LIVE = re.compile(r"[@#$]|://|www\.|gh-\d|[0-9a-f]{7}|:[\w+-]+:", re.IGNORECASE)


def one_line(text: str, limit: int = MAX_CHARACTERS) -> str:
    """The text on one line, made so that it can't drive a terminal, or command a CI runner that reads it in a log."""
    visible = _INVISIBLE.sub("", _CONTROLS.sub("\ufffd", _BREAKS.sub(" ", shortened(text, limit)))).strip()
    # The runner takes :: at the start of a line, and its older ##[ anywhere in one.
    return re.sub("^:(?=:)", ": ", visible).replace("##[", "## [")


def code(text: str) -> str:
    """A Markdown code span. Not for a table, whose cells end at a bar even inside one."""
    return _span(one_line(text) or " ")


def prose(text: str) -> str:
    """Text for the middle of a line of Markdown on GitHub, which leaves only code alone."""

    def tamed(word: re.Match[str]) -> str:
        return _span(word[0]) if _LIVE.search(word[0]) else _MARKUP.sub(r"\\\g<0>", word[0])

    return _ASCII_WORD.sub(tamed, one_line(text))


def literal(text: str) -> str:
    """Text for any place in the Markdown of a page, table cells included. Spaces around it are kept."""
    start, end = (" " if edge.isspace() else "" for edge in (text[:1], text[-1:]))
    return start + _PUNCTUATION.sub(r"\\\g<0>", one_line(text, len(text))) + end


def _span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
