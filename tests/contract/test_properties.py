import re

from hypothesis import given, settings
from hypothesis import strategies as st
from skill_text import HEADINGS, STANDARD, clean, read

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
contracts = st.sampled_from([STANDARD, HEADINGS])

MARKS = [*"|｜`*_#-:：,，()（）[]{}\"“”'\\<>&!\n\r\t\0\1 ", "{{", "}}", "{%", "```", "---", "<!--", "&#1;", "\n## "]
LINES = (STANDARD + HEADINGS).splitlines(keepends=True)
pieces = st.one_of(st.sampled_from(MARKS), st.sampled_from(LINES), st.text(max_size=5))

LAYOUTS = [
    lambda text: re.sub(r"(?m)^- ", "* ", text),
    lambda text: re.sub(r"(?m)^- ", "1. ", text),
    lambda text: re.sub(r"(?m)^## (.*)", r"## **\1**", text),
    lambda text: re.sub(r"(?m)^## ([A-Z].*)", lambda heading: heading[0].upper(), text),
    lambda text: re.sub(r"(?m)^(## .*)", r"\1:\n", text),
    lambda text: re.sub(r"(?m)^## ", "<!-- a remark -->\n\n## 1. ", text),
    lambda text: re.sub(r"(?m)^\| ([a-z_]+) \|", r"| `\1` |", text),
    lambda text: re.sub(r"(?m)^\| ([^|]+) \| ([^|]+) \|", r"| \2 | \1 |", text),
    lambda text: re.sub(r"(?m)^\|.*", lambda row: row[0].replace("---", ":---:"), text),
    lambda text: text.replace(" | ", "|"),
    lambda text: text.replace("\n\n", "\n"),
    lambda text: text.replace("\n", "  \n"),
    lambda text: text.rstrip("\n"),
    lambda text: f"{text}\n\n## Background\nOnly for people.\n",
]


def assert_read_or_reported(text):
    contract, findings = read(text)
    assert (contract is None) == any(finding.level == "error" for finding in findings)
    last_line = len(re.split(r"\r\n|\r|\n", text))
    assert all(1 <= finding.line <= last_line for finding in findings)
    assert contract is None or contract.digest


@seeded
@given(st.one_of(st.text(st.characters()), st.lists(pieces, max_size=40).map("".join)))
def test_any_text_is_read_or_reported(text):
    assert_read_or_reported(text)


@seeded
@given(contracts, st.lists(st.tuples(st.integers(0, len(STANDARD)), st.integers(0, 12), pieces), max_size=6))
def test_any_edit_of_a_contract_is_read_or_reported(text, edits):
    for position, length, piece in edits:
        start = position % len(text)
        text = text[:start] + piece + text[start + length :]
    assert_read_or_reported(text)


@seeded
@given(contracts, st.sets(st.integers(0, len(LAYOUTS) - 1)), st.sampled_from(["\n", "\r\n", "\r"]))
def test_layout_does_not_change_a_contract(text, layouts, line_ending):
    changed = text
    for index in sorted(layouts):
        changed = LAYOUTS[index](changed)
    assert clean(changed.replace("\n", line_ending)).model_dump() == clean(text).model_dump()


@seeded
@given(st.permutations(HEADINGS.split("\n## ")[1:]))
def test_the_order_of_sections_does_not_matter(sections):
    assert clean("\n## ".join([HEADINGS.split("\n## ")[0], *sections])).digest == clean(HEADINGS).digest
