"""The examples and words of the format's pages are read as they say."""

import re
from pathlib import Path

import pytest
import regex
from skill_text import BASE, clean, read, table

from skill_md import locales
from skill_md.contract.sections import kind_of
from skill_md.contract.vocabulary import recognise
from skill_md.values.text import fold

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "reference.md").read_text("utf-8")
CHINESE = (DOCS / "reference.zh.md").read_text("utf-8")
WORDS, PHRASES = CHINESE.split("## 用词总表")[1].split("### 句子里的说法")
FORMAT = locales.table("zh", "format")
TABLES_OF_PATTERNS = ("infer", "one_of", "expect")


def rows_under(header, page=PAGE):
    tables = re.findall(rf"(?m)^\| {header} \|.*\n.*\n((?:\|.*\n)+)", page)
    rows = [row.strip("| ").split(" | ") for rows in tables for row in rows.splitlines()]
    assert rows
    return rows


def quoted(text):
    return re.findall("`(.*?)`", text)


def described(kind, words):
    return f"{BASE}## Parameters\n" + table("Name | Type | Description", f"a | {kind} | {words}")


@pytest.mark.parametrize("page", ["format.md", "reference.md", "format.zh.md", "reference.zh.md"])
def test_examples_are_clean_contracts(page):
    examples = re.findall(r"(?s)````markdown\n(.*?)````", (DOCS / page).read_text("utf-8"))
    assert {clean(example).kind for example in examples} == {"contract"}


@pytest.mark.parametrize(("english", "chinese"), [row[:2] for row in rows_under("(?:Heading|Setting)")])
def test_headings(english, chinese):
    kinds = {kind_of(each) or recognise("question_headings", each) for each in (english, chinese)}
    assert kinds == {english.lower().replace(" ", "_")}


@pytest.mark.parametrize(("english", "chinese"), [row[:2] for row in rows_under("Column")])
def test_columns(english, chinese):
    assert english.lower() in (recognise("parameter_columns", chinese), recognise("error_columns", chinese))


@pytest.mark.parametrize(
    ("kind", "cell"), [row[:2] for row in (*rows_under("On a"), *rows_under(r"类型 \| 说明里写", CHINESE))]
)
def test_constraints(kind, cell):
    for words in quoted(cell):
        assert clean(described(kind, words)).parameters[0].inferred


def test_the_chinese_reference_has_a_row_for_each_list_of_words_and_no_other():
    tables = [each for name, each in FORMAT.items() if isinstance(each, dict) and name not in TABLES_OF_PATTERNS]
    listed = [quoted(cell) for _, cell in rows_under(r"[^|]+ \| 可以写成", WORDS)]
    assert sorted(listed) == sorted(words for each in tables for words in each.values() if words)


def test_the_chinese_reference_has_the_words_of_each_pattern():
    lists = [each for each in FORMAT.values() if isinstance(each, list)]
    lists += [each for name in TABLES_OF_PATTERNS for each in FORMAT[name].values()]
    # What is in brackets is one character of a word, or its traditional form.
    spelt = re.sub(r"\[.*?\]", " ", " ".join(pattern for each in lists for pattern in each))
    assert {word for word in regex.findall(r"\p{Han}{2,}", spelt) if fold(word) not in fold(PHRASES)} == set()


@pytest.mark.parametrize(("meaning", "bound", "figure"), [("上限", "maximum", 5), ("下限", "minimum", 2)])
def test_the_chinese_wordings_of_a_limit_hold(meaning, bound, figure):
    (cell,) = (row[2] for row in rows_under("位置", PHRASES) if row[1] == meaning)
    bounds = {words: getattr(clean(described("整数", words)).parameters[0].type, bound) for words in quoted(cell)}
    assert bounds == dict.fromkeys(bounds, figure)


def test_the_chinese_wordings_that_are_said_to_be_no_limit_are_none():
    for words in (each for _, cell in rows_under("情形", PHRASES) for each in quoted(cell)):
        for kind in ("整数", "字符串"):
            assert not read(described(kind, words))[0].parameters[0].inferred, (kind, words)


def test_an_agent_skills_questions_need_another_wording_or_the_setting():
    def kind(header, row, setting=""):
        front = f"---\nname: pay\ndescription: About pay.\n{setting}---\n"
        return read(f"{front}## How to answer\nBe brief.\n## Questions\n{table(header, row)}")[0].kind

    assert kind("Question | Answer", "When? | Friday") == "free-form"
    assert kind("Question | Answer", "When? | Friday", "contract: yes\n") == "contract"
    assert kind("Question | Also asked | Answer", "When? | What day? | Friday") == "contract"
