import itertools
from datetime import datetime

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from library_project import BORROW, FINES

from skill_md.authoring.diff.changes import LEVELS
from skill_md.authoring.diff.contracts import skill_changes
from skill_md.catalog.skills import Catalog, Skill
from skill_md.catalog.tools import Tool
from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.dialogue.actions import Do
from skill_md.dialogue.machine import Dialogue
from skill_md.dialogue.reading import Extraction, Reading
from skill_md.locales import LANGUAGES, lookup
from skill_md.state import State
from skill_md.values.types import Conventions

NOW = Conventions(datetime(2027, 3, 1))
ALONE = Catalog(()), Catalog(())
SORT = "# Sort\n## Description\nSort.\n## Prompt\nSort it.\n## Output\n| Field | Values |\n|---|---|\n| bin | a, b |\n"
GUARDED = FINES + "## Roles\nclerk, manager\n"


def rules_between(old, new):
    rules = []
    skill_changes(old, new, ALONE, lambda rule, /, *line, **facts: rules.append(rule))
    return rules


def skill(text):
    contract = parse(text, Report("test"), "test")
    return contract and Skill(contract, tools=tuple(Tool(each.name, lambda: None) for each in contract.tools))


def rules(old, new):
    return sorted(rules_between(skill(old), skill(new)))


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [("pdf, png", "pdf", "narrowed"), ("", "pdf", "narrowed"), ("jpeg", "jpg, png", "widened"), ("pdf", "", "widened")],
)
def test_a_change_of_a_files_endings(old, new, rule):
    text = "## Description\nScan.\n## Reply\nOK\n## Parameters\n| Name | Type | Values |\n|-|-|-|\n| a | file | {} |\n"
    assert rules(text.format(old), text.format(new)) == [f"input-{rule}"]


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        (BORROW, "10 digits | | | 1000000001", "10 digits | | | 1000000002", ["wording-changed"]),
        (SORT, "Sort it.", "Sort it well.", ["prompt-changed"]),
        (SORT, "Sort it.", "Sort\n  it.", []),
        (SORT, "a, b", "a, b, c", ["output-choices", "prompt-changed"]),
        (BORROW, "1-6", "1-4", ["input-narrowed"]),
        (BORROW, "1-6", "1-9", ["input-widened"]),
        (BORROW, "weeks | integer", "weeks | number", ["input-widened"]),
        (BORROW, "title (书名) | string", "title (书名) | date", ["input-retyped"]),
        (BORROW, "| no | 2 |", "| no | 3 |", ["default-changed"]),
        (BORROW, "| no | 2 |", "| no | two |", []),
        (BORROW, "| no | 2 |", "| yes | |", ["default-changed", "input-required"]),
        (BORROW, "string | yes | | Title", "string | no | | Title", ["input-optional"]),
        (BORROW, ", harbour (海港分馆)", "", ["choice-removed"]),
        (BORROW, "(海港分馆)", "(海港分馆), hill (山顶)", ["input-widened"]),
        (BORROW, " (海港分馆)", "", ["words-removed"]),
        (BORROW, "(海港分馆)", "(海港分馆, docks)", ["words-added"]),
        (BORROW, "| branch |", "| site |", ["input-added", "input-removed"]),
        (BORROW, '"yes"', '"yes", confirm: "no"', ["confirm-dropped"]),
        (BORROW, '"yes"', '"no"', ["confirm-dropped", "writes-dropped"]),
        (
            BORROW,
            '"yes"',
            '"yes", timeout: 3s, priority: 2, version: 0.9',
            ["priority-changed", "timeout-changed", "version-lowered"],
        ),
        (BORROW, "- 我要借书", "- 借本书", ["triggers-added", "triggers-removed"]),
        (BORROW, "Lent", "You have", ["wording-changed"]),
        (BORROW, "## Reply", "## Output\n- due\n## Notes\nMore.\n## Reply", ["output-filtered"]),
        (FINES, "## Tools", "## Writes\nyes\n## Tools", ["writes-started"]),
        (FINES, "At least", "Exactly", ["rule-added", "rule-removed"]),
        (FINES, "At least one of card and email.", "", ["rule-removed"]),
        (FINES, '"owed": 1.5', '"owed": "1.5", "since": 1', ["output-added", "output-retyped"]),
        (FINES, '"owed": 1.5', '"owed": 99', []),
        (FINES, "ask card", "retry 2", ["action-changed"]),
        (FINES, "CARD_NOT_FOUND", "CARD_LOST", ["error-added", "error-removed"]),
        (FINES, "## Tools", "## Roles\nclerk\n## Tools", ["roles-narrowed"]),
        (GUARDED, "clerk, manager", "everyone", ["roles-dropped"]),
        (GUARDED, "clerk, manager", "clerk, intern", ["roles-narrowed", "roles-widened"]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_each_edit_gives_its_changes(text, old, new, expected):
    assert old in text
    assert rules(text, text.replace(old, new, 1)) == expected


def test_every_rule_has_words():
    assert all(lookup(language, "diff", "rules").keys() == LEVELS.keys() for language in LANGUAGES)


LAYOUTS = [
    {
        "## Parameters": "## 2. **输入参数**：",
        "## Tools": "## 依赖工具",
        "## Triggers": "## 触发示例",
        "## Errors": "## 异常处理",
    },
    {"| Name | Type |": "| 参数名 | 类型 |", "| Required | Default |": "| 必填 | 默认值 |", "| Action |": "| 动作 |"},
    {"| string |": "| 字符串 |", "| integer |": "| `int` |", "| yes |": "| 是 |", "| no |": "| 否 |"},
    {"At least one of card and email.": "email 和 card 至少提供一个。", "ask card": "追问 card"},
    {"central (总馆), harbour (海港分馆)": "harbour（海港分馆）、central（总馆）", "week, 周": "周、week"},
    {'{"owed": 1.5}': '{\n  "owed": 0, // in yuan\n}', "\n- ": "\n* "},
    {"\n## ": "\n\n<!-- a remark -->\n\n## ", " | ": "   |  "},
    {'metadata: {writes: "yes"}': "version: v1.0.0\nwrites: true\ntimeout: 10"},
    {"\n": "\r\n"},
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from([BORROW, FINES]), st.sets(st.sampled_from(range(len(LAYOUTS)))), st.randoms(use_true_random=False)
)
def test_a_contract_never_differs_from_itself_in_another_layout_or_language(text, layouts, chance):
    opening, *sections = text.split("\n## ")
    chance.shuffle(sections)
    other = "\n## ".join([opening, *sections]) + "\n"
    for old, new in (pair for number in sorted(layouts) for pair in LAYOUTS[number].items()):
        other = other.replace(old, new)
    assert rules(text, other) == rules(other, text) == []


# (Type, Description, Values, Pattern, a valid default)
TYPES = [
    *[("string", text, "", "", "1234") for text in ("", "4 digits", "4 letters or digits")],
    *[("string", "", "", pattern, "1234") for pattern in (r"`\d{4}`", r"`\d+`", "`^[0-9]{4}$`")],
    *[(kind, text, "", "", "3") for kind in ("integer", "number") for text in ("", "1-5", "0.5-5.5", "at most 3")],
    *[("enum", "", values, "", "red") for values in ("red, blue", "red, blue, green", "red (blue)")],
    ("integer", "", "3, 5", "", "3"),
    ("phone", "", "", "", "13800138000"),
    ("phone", "", "", r"`\d+`", "1234"),
    ("date", "", "", "", "today"),
    ("boolean", "", "", "", "yes"),
    ("text", "", "", "", "x"),
    ("list[string]", "", "", "", "x"),
]
VALUES = [
    "1234",
    "12",
    "AB12",
    "red",
    "blue",
    "green",
    3,
    5,
    0,
    2.5,
    5.5,
    -1,
    99,
    True,
    "2027-03-02",
    "13800138000",
    ["x"],
]
ROWS = st.tuples(st.sampled_from(TYPES), st.booleans(), st.booleans())
RULES = st.sets(
    st.sampled_from(
        [f"{how} one of {names}." for how in ("At least", "Exactly") for names in ("p and q", "q and r", "p, q and r")]
    ),
    max_size=2,
)


def contract_with(rows, one_of):
    table = "".join(
        f"| {name} | {kind} | {required} | {default * has_default} | {text} | {values} | {pattern} |\n"
        for name, ((kind, text, values, pattern, default), required, has_default) in rows.items()
    )
    header = "| Name | Type | Required | Default | Description | Values | Pattern |\n|-|-|-|-|-|-|-|\n"
    return skill(
        f"## Description\nA test.\n## Parameters\n{header}{table}\n" + "\n\n".join(sorted(one_of)) + "\n## Reply\nOK\n"
    )


def accepts(version, values):
    """By the engine's own validation and dialogue."""
    found = Extraction()
    for name, value in values.items():
        if name not in version.contract.by_name:
            return False
        found.take(version.contract, name, value, NOW)
    return Dialogue({"test": version}, NOW).step(State(), Reading(skill="test", found=found))[1].do is Do.RUN


def says_breaking(old, new):
    return any(LEVELS[rule] == "breaking" for rule in rules_between(old, new))


def test_a_value_that_a_new_type_refuses_is_a_break():
    versions = [contract_with({"p": (row, True, False)}, ()) for row in TYPES]
    taken = [{number for number, value in enumerate(VALUES) if accepts(each, {"p": value})} for each in versions]
    safe = 0
    for (old, before), (new, after) in itertools.product(zip(versions, taken, strict=True), repeat=2):
        assert before <= after or says_breaking(old, new), (old.contract.parameters, new.contract.parameters)
        safe += not says_breaking(old, new)
    assert safe > 3 * len(TYPES)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.fixed_dictionaries(dict.fromkeys("pqr", st.tuples(st.just(TYPES[0]), st.booleans(), st.booleans()))),
    RULES,
    st.data(),
)
def test_a_call_that_a_new_table_refuses_is_a_break(rows, one_of, data):
    edit = data.draw(
        st.dictionaries(
            st.sampled_from("pqrs"), ROWS | st.tuples(st.just(TYPES[0]), st.booleans(), st.booleans()), max_size=1
        )
    )
    old, new = contract_with(rows, one_of), contract_with(rows | edit, data.draw(st.just(one_of) | RULES))
    assume(old and new)
    calls = [dict.fromkeys(names, "AB12") for count in range(4) for names in itertools.combinations("pqr", count)]
    assert says_breaking(old, new) or all(accepts(new, call) for call in calls if accepts(old, call))
