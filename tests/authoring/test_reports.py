import re
from dataclasses import replace

import pytest
from page_text import Page

from skill_md.authoring.reports.model import Move, Review
from skill_md.authoring.reports.render import render
from skill_md.contract.findings import Finding
from skill_md.contract.model import Settings
from skill_md.locales import LANGUAGES, table

FORMS = ["text", "markdown", "github", "html"]
BREAK = Finding(
    rule="gone", level="breaking", file="z/SKILL.md", line=7, message="Broke.", fix="Undo it.", source="a|b"
)
ENTRIES = (
    Finding(rule="added", level="info", file="a/SKILL.md", line=1, message="Noted."),
    Finding(rule="odd", level="warning", file="a/SKILL.md", line=2, message="Warned."),
    replace(BREAK, line=3, message="Allowed.", accepted=True),
    BREAK,
)
DIFF = Review(command="diff", summary="All told.", failed=True, findings=ENTRIES, moved=(Move("Hello", "greet", None),))


def order(text, *words):
    return sorted(words, key=text.index)


@pytest.mark.parametrize("form", FORMS)
def test_a_diff_is_worst_first_and_marks_accepted_breaks(form, tmp_path):
    text = render(DIFF, form, tmp_path)
    assert order(text, "Noted.", "Warned.", "Allowed.", "Broke.") == ["Broke.", "Allowed.", "Warned.", "Noted."]
    assert len(re.findall("breaking(,|%2C) accepted", text)) == 1
    for words in ("Fix: Undo it.", "Hello", "greet", "no skill", "All told."):
        assert words in text


def test_a_check_goes_by_file_with_the_worst_file_first(tmp_path):
    review = replace(DIFF, command="check", findings=(*ENTRIES[:2], replace(BREAK, level="error")))
    assert render(review, "text", tmp_path).splitlines() == [
        "z/SKILL.md:7: error: Broke. [gone]",
        "    7: a|b",
        "    Fix: Undo it.",
        "",
        "a/SKILL.md:1: info: Noted. [added]",
        "a/SKILL.md:2: warning: Warned. [odd]",
        "",
        "Messages that change skill (1)",
        '  "Hello": greet → no skill, or a question',
        "",
        "All told.",
    ]


@pytest.mark.parametrize("form", FORMS)
def test_a_report_speaks_its_language(form, tmp_path):
    text = render(replace(DIFF, language="zh"), form, tmp_path)
    assert "建议：Undo it." in text
    assert "不兼容，已接受" in text


@pytest.mark.parametrize("form", FORMS)
def test_a_clean_report_has_its_summary_and_no_failure(form, tmp_path):
    text = render(Review(command="test", summary="All told.", failed=False), form, tmp_path)
    assert "All told." in text
    assert not re.search("Failed|::error", text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_languages_have_the_same_words_and_a_name_for_each_setting(language):
    def shape(words):
        return {
            (part, key): sorted(re.findall("{.*?}", text)) if isinstance(text, str) else len(text)
            for part, texts in words.items()
            for key, text in texts.items()
        }

    assert shape(table(language, "reports")) == shape(table("en", "reports"))
    assert table(language, "reports")["setting"].keys() == Settings.model_fields.keys()


def test_annotations_name_files_from_the_top_of_the_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    entry = replace(BREAK, file="../a,b:c%/SKILL.md", message="100%0A: yes, so")
    text = render(replace(DIFF, findings=(entry,), moved=()), "github", tmp_path / "bots" / "shop")
    assert text.splitlines()[0] == (
        "::error file=bots/a%2Cb%3Ac%25/SKILL.md,line=7,title=breaking · gone::100%250A: yes, so%0AFix: Undo it."
    )


@pytest.mark.parametrize("command", ["check", "diff"])
@pytest.mark.parametrize("filler", ["", "很长" * 5000], ids=["many", "long"])
def test_a_long_comment_keeps_the_worst_and_counts_the_rest(command, filler, tmp_path):
    entries = (*(replace(ENTRIES[0], message=f"Noted.{filler}") for _ in range(1500)), BREAK)
    review = replace(DIFF, command=command, findings=entries, moved=(Move(f"Hello{filler}", "a", "b"),) * 1000)
    text = render(review, "markdown", tmp_path)
    assert 50_000 < len(text.encode()) < 65_536
    assert "Broke." in text
    assert f"{1500 - text.count('Noted.')} findings and {1000 - text.count('Hello')} moved messages" in text


def test_the_page_needs_no_other_file(tmp_path):
    html = render(DIFF, "html", tmp_path)
    assert Page(html).links == []
    assert not re.search(r"<script|url\(|@import", html)
