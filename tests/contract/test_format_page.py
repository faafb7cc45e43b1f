"""The examples and words of docs/format.md are read as it says."""

import re
from pathlib import Path

import pytest
from skill_text import BASE, clean, table

from skill_md.contract.sections import kind_of
from skill_md.contract.vocabulary import recognise

PAGE = (Path(__file__).parents[2] / "docs" / "format.md").read_text("utf-8")


def rows_under(header):
    tables = re.findall(rf"(?m)^\| {header} \|.*\n.*\n((?:\|.*\n)+)", PAGE)
    rows = [row.strip("| ").split(" | ") for rows in tables for row in rows.splitlines()]
    assert rows
    return rows


def test_examples_are_clean_contracts():
    examples = re.findall(r"(?s)````markdown\n(.*?)````", PAGE)
    assert {clean(example).kind for example in examples} == {"contract"}


@pytest.mark.parametrize(("english", "chinese"), [row[:2] for row in rows_under("(?:Heading|Setting)")])
def test_headings(english, chinese):
    kinds = {kind_of(each) or recognise("question_headings", each) for each in (english, chinese)}
    assert kinds == {english.lower().replace(" ", "_")}


@pytest.mark.parametrize(("english", "chinese"), [row[:2] for row in rows_under("Column")])
def test_columns(english, chinese):
    assert english.lower() in (recognise("parameter_columns", chinese), recognise("error_columns", chinese))


@pytest.mark.parametrize(("kind", "cell"), [row[:2] for row in rows_under("On a")])
def test_constraints(kind, cell):
    for words in re.findall("`(.*?)`", cell):
        rows = table("Name | Type | Description", f"a | {kind} | {words}")
        assert clean(f"{BASE}## Parameters\n{rows}").parameters[0].inferred
