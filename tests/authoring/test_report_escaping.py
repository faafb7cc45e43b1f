"""Whatever the text, a report has the structure that it has with a harmless word."""

import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from page_text import Page

from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.reports.model import Move, Review
from skill_md.authoring.reports.render import render
from skill_md.contract.findings import Finding

PIECES = [
    *"`\\|*_~<>[]()!#@$&:%,-=+\"' \t\n\r\0\x1b\x85\u2028\u200b\u202e\ufe0f\ud800字",
    *["```", "\n\n", "    ", "\n# ", "\n- ", "1. ", "\n---", "\n|-|-|\n", "&lt;", "&#64;", "%0A", "%25", "**"],
    *["<script>", "</pre>", "</title>", "<img src=x>", "<!--", "[a](b)", "![a](b)", "[a]: b", "[^1]", "[!NOTE]"],
    *["@octocat", "#12", "GH-12", "a/b#1", "deadbeef", ":smile:", "https://example.com", "www.example.com"],
    *["::", "\n::error::", "::stop-commands::x", "##[error]", "##", "[error]", "word"],
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=8).map("".join).filter(one_line)
commands = st.sampled_from(["check", "diff"])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=250)
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def report(text, form, command):
    entry = Finding(rule=text, level="error", skill=text, file=text, line=3, message=text, fix=text, source=text)
    review = Review(command=command, summary=text, failed=True, findings=(entry,), moved=(Move(text, text, text),))
    return render(review, form, Path())


def runner_commands(log):
    """The lines that GitHub's runner would try to obey."""
    return [line for line in log.splitlines() if line.lstrip().startswith("::") or "##[" in line]


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
@seeded
@given(texts, commands)
def test_no_text_adds_a_line_a_control_character_or_a_command(form, text, command):
    log = report(text, form, command)
    assert len(log.splitlines()) == len(report("word", form, command).splitlines())
    assert {each for each in log if unicodedata.category(each) in ("Cc", "Cf", "Cs")} == {"\n"}
    assert runner_commands(log) == []


@seeded
@given(texts, commands)
def test_annotations_decode_to_the_text(text, command):
    moved, annotation = runner_commands(report(text, "github", command))
    _, head, message = annotation.split("::", 2)
    assert moved.startswith("::notice title=Messages")
    assert [pair.partition("=")[0] for pair in head.split(",")] == ["error file", "line", "title"]
    assert unquote(message) == f"{one_line(text)}\nFix: {one_line(text)}"


@seeded
@given(texts, commands)
def test_markdown_keeps_its_structure_and_has_nothing_for_github_to_link(text, command):
    def structure(tokens):
        every = (each for token in tokens for each in (token, *(token.children or ())))
        return [each.type for each in every if each.type not in ("text", "code_inline")]

    tokens = GITHUB.parse(report(text, "markdown", command))
    assert structure(tokens) == structure(GITHUB.parse(report("word", "markdown", command)))
    inline = [child for token in tokens for child in token.children or ()]
    assert f"Fix: {one_line(text)}" in "".join(child.content for child in inline)
    outside_code = " ".join(child.content for child in inline if child.type == "text")
    assert not re.search(r"[@#$]|GH-12|deadbeef|:smile:|://|www\.", outside_code)


@seeded
@given(texts, commands)
def test_the_page_keeps_its_elements_and_shows_the_text(text, command):
    page, plain = Page(report(text, "html", command)), Page(report("word", "html", command))
    assert page.tags == plain.tags
    assert page.texts.count(one_line(text)) >= plain.texts.count("word")
    assert f"3: {one_line(text)}" in page.texts


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\r\nb\x1b[2J", "a b\ufffd[2J"),
        (" :\u200b:error::x", ": :error::x"),
        ("a #\u00ad#[error]", "a ## [error]"),
        ("订单 a::b 100%", "订单 a::b 100%"),
    ],
)
def test_only_what_is_dangerous_changes(text, shown):
    assert one_line(text) == shown
