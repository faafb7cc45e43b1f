import pytest
from skill_text import table as drawn
from test_locales import placeholders

from skill_md.authoring.check.run import RULES, checked
from skill_md.authoring.fix.slips import MENDS
from skill_md.authoring.fix.standard import STEPS
from skill_md.authoring.project import Project
from skill_md.catalog.loader import Loader
from skill_md.config import read_project
from skill_md.contract.findings import LEVELS
from skill_md.locales import LANGUAGES, table

SEATS, MENU, TOOL = "skills/seats/SKILL.md", "skills/menu/SKILL.md", "tools/cafe.py"
CAFE = {
    SEATS: """\
---
name: seats
description: Count the free seats.
metadata:
  version: "1.0"
---
## Triggers
- Is there a free table tonight
- Do you have seats for a large party
- How busy are you on Friday

## Parameters
| Name | Type | Required | Values |
|---|---|---|---|
| guests | integer | yes | |
| room | enum | no | garden, hall |

## Tools
- cafe.count

## Errors
| Code | Message | Action |
|---|---|---|
| SOLD_OUT | We are full. | |
""",
    MENU: """\
---
name: menu
description: Show the dishes of the day.
---
## Triggers
- What is the soup today
- Show me the menu
- Any vegan dishes

## Reply
Soup.
""",
    TOOL: """\
from typing import Literal
from skill_md import SkillError

def count(guests: int, room: Literal["garden", "hall"] | None):
    if guests > 8:
        raise SkillError("SOLD_OUT")
    return {"free": 8}
""",
}
MENU_TRIGGERS = "- What is the soup today\n- Show me the menu\n- Any vegan dishes"
LIKE_SEATS = "- Is there a free table today\n- Do you have seats for a small party\n- How busy are you on Sunday"
WRITES = "metadata:\n  writes: yes\n---\n##"
AS_WRITE = [(TOOL, "def count", "def cancel_seat"), (SEATS, "cafe.count", "cafe.cancel_seat")]
SHARED = [(MENU, "Show me the menu", "is there a FREE table tonight?")]
PRIORITY = [(SEATS, 'version: "1.0"', "priority: 1")]
SEATS_FIRST = (
    MENU,
    "## Reply",
    "## Steps\n| Step | Run | With |\n|---|---|---|\n| room | seats | guests=2 |\n## Reply",
)
SEATS_OUTPUT = (SEATS, "## Errors", '## Output\n{"free": 8}\n## Errors')
CONFIG, SCRIPT = "config.yaml", "skills/menu/scripts/today.sh"
TILL = (CONFIG, "routing", "services: {till: {base_url: 'http://till.example', headers: {}}}\nrouting")
ASKS = (SEATS, "## Errors", "## Confirmation\nA table for {{ guests }}?\n## Errors")
PARTY = "guests | int | yes | user.party", "room | string | no | user.room"
COUNTS = "## Tools\n- cafe.count\n## Errors\n- SOLD_OUT: Full.\n## Reply"

RELIES = MENU, "## Reply", f"## Parameters\n{drawn('Name | Source', 'free | seats.free')}## Reply"
SEAT_TYPE = TOOL, "def count(", "from typing import TypedDict\nSeat = TypedDict('Seat', {'seat': str})\ndef count("


def with_row(row):
    return SEATS, "garden, hall |\n", f"garden, hall |\n| {row}\n"


# rule: the edits that break it, a part of the line that it points at, and a part of what it says
FIXTURES = {
    "argument-type": ([(TOOL, "guests: int", "guests: str")], "| guests", "as str, but this row gives it int"),
    "argument-none": ([(TOOL, " | None", "")], "| room", "cafe.count may get None"),
    "argument-choice": ([(SEATS, "garden,", "gardn,")], "| room", "Did you mean garden?"),
    "argument-field": (
        [SEAT_TYPE, (TOOL, "def count(", "def count(at: Seat, "), with_row("at | object | yes | |\n| at.sat | | | |")],
        "| at |", "Did you mean sat?",
    ),
    "row-field": (
        [SEAT_TYPE, (TOOL, "def count(", "def seats() -> list[Seat]: ...\ndef count("),
         with_row("seat | string | no | from cafe.seats |"), (SEATS, "are full.", "lost {{ seat.name }}.")],
        "| SOLD", "seat.name is read",
    ),
    "template-unsupplied": ([(SEATS, "## Errors", "## Reply\n{{ fre }} free\n## Errors")], "fre }}", "mean free?"),
    "provider-cached": ([RELIES, (SEATS, 'version: "1.0"', "cache: 60s")], "cache: 60s", "rely on seats.free"),
    "provider-unchecked": ([RELIES, (SEATS, "## Tools\n- cafe.count", "## Reply\nOK")], "name: seats", "no tool"),
    "onward-roles": ([RELIES, (SEATS, 'version: "1.0"', "roles: host")], "| free", "the role host"),
    "step-field": (
        [SEATS_FIRST, SEATS_OUTPUT, (MENU, "## Reply", "| more | seats | guests={{ fre }} |\n## Reply")],
        "| more", "Did you mean free?",
    ),
    "step-input": ([SEATS_FIRST, SEATS_OUTPUT, (MENU, "## Reply", "| more | seats | |\n## Reply")], "| more", "guests"),
    "step-roles": ([SEATS_FIRST, (SEATS, 'version: "1.0"', "roles: host")], "| room", "the role host"),
    "code-undeclared": ([(SEATS, "| SOLD_OUT |", "| TIMEOUT |")], "- cafe.count", "can fail with SOLD_OUT"),
    "code-unused": ([(TOOL, 'raise SkillError("SOLD_OUT")', "pass")], "| SOLD_OUT", "SOLD_OUT"),
    "fallback-missing": ([(SEATS, 'version: "1.0"', "fallback: menus")], "fallback: menus", "Did you mean menu?"),
    "fallback-writes": ([(SEATS, "full. |", "full. | fallback menu"), (MENU, "---\n##", WRITES)], "| SOLD", "menu"),
    "fallback-input": ([(MENU, "---\n##", "metadata:\n  fallback: seats\n---\n##")], "fallback:", "needs guests"),
    "write-unmarked": (AS_WRITE, "- cafe.cancel_seat", "named like a write"),
    "write-disputed": (
        [(TOOL, "def count", "def ring(): ...\ndef count"), (SEATS, "- cafe.count", "- cafe.count\n- cafe.ring"),
         (MENU, "---\n##", WRITES), (MENU, "## Reply\nSoup.", "## Tools\n- cafe.ring")],
        "- cafe.ring", MENU,
    ),
    "trigger-shared": (SHARED, "FREE table", f"{SEATS}:8"),
    "trigger-denied": ([(MENU, "## Reply", "## Not for\n- show me the menu!\n## Reply")], "Show me the", "line 11"),
    "skills-confused": ([(MENU, MENU_TRIGGERS, LIKE_SEATS)], "free table today", "much like seats"),
    "triggers-few": ([(MENU, "\n- Any vegan dishes", "")], "soup today", "Triggers: 2."),
    "encoder-english": (
        [("config.yaml", "none", "english"), (MENU, MENU_TRIGGERS, "- 今天的汤\n- 看看菜单\n- 有素食吗\n- 招牌菜")],
        "english", "57%",
    ),
    "standard-front-matter": ([(MENU, "name: menu\n", "")], "---", "--fix --standard"),
    "secret-unmarked": ([with_row("door_pin | string | no | |")], "| door_pin", "the type secret"),
    "secret-in-address": (
        [with_row("key | secret | yes | |"), (SEATS, "- cafe.count", "- cafe.count\n- till: GET /{key}"), TILL],
        "- till", "The secret key",
    ),
    "service-credential": ([TILL, (CONFIG, "headers: {}", "headers: {X-Api-Key: abc}")], "services", "${NAME}"),
    "source-disputed": (
        [(MENU, "## Reply", f"## Parameters\n{drawn('Name | Type | Required | Source', *PARTY)}{COUNTS}")],
        "| guests", "in skills/menu/SKILL.md",
    ),
    "lookup-optional": (
        [with_row("seat | string | no | from cafe.seats |"), (TOOL, "def c", "def seats(room): return []\ndef c")],
        "| seat ", "Without room",
    ),
    "confirmation-unused": ([ASKS], "## Confirmation", "asks for no yes"),
    "confirmation-omits": ([ASKS, (SEATS, 'version: "1.0"', "writes: yes")], "## Confirmation", "not show room,"),
    "handoff-unset": ([(SEATS, "full. |", "full. | handoff")], "| SOLD", "no one is available"),
    "script-not-run": (
        [(MENU, f"## Triggers\n{MENU_TRIGGERS}\n\n## Reply\nSoup.", "Run today.sh."), (SCRIPT, "", "echo Soup")],
        "Run today.sh", "never run: scripts/today.sh",
    ),
    "standard-yaml": ([(SEATS, 'version: "1.0"', "roles: [host]")], "roles: [host]", "brackets"),
    "standard-key": ([(MENU, "name: menu", "name: menu\nversion: 2")], "version: 2", ": version."),
    "standard-name": ([(MENU, "name: menu", "name: Menu")], "name: Menu", "the name Menu"),
    "standard-folder": ([(MENU, "name: menu", "name: dishes")], "name: dishes", "dishes/SKILL.md, not menu/SKILL.md"),
    "standard-length": ([(MENU, "Show the dishes of the day.", "a" * 1025)], "description:", "1025 characters"),
}  # fmt: skip


@pytest.fixture
def check(write):
    """Edits the cafe, and returns what the rules find, with the line that each points at."""

    def check(edits, language="en"):
        files = CAFE | {"config.yaml": "routing: {encoder: none}\n"}
        for file, old, new in edits:
            assert old in files.setdefault(file, "")
            files[file] = files[file].replace(old, new, 1)
        root, config = read_project(write(files))
        catalog = checked(Project(root, config, Loader(root, config).load()), language)
        assert len(catalog.loaded) == 2, catalog.findings
        found = [each for each in catalog.findings if each.rule in FIXTURES]
        return [(each, files[each.file].split("\n")[each.line - 1]) for each in found]

    return check


def test_every_rule_has_a_fixture_and_an_id_of_its_own():
    assert sorted(rule.id for rule in RULES) == sorted(FIXTURES) == sorted(table("en", "checks")["rules"])
    assert MENDS.keys() <= LEVELS.keys()
    assert table("en", "checks")["fix"]["what"].keys() == {*MENDS, *STEPS, "bom"}


@pytest.mark.parametrize("language", LANGUAGES[1:])
@pytest.mark.parametrize("part", ["summary", "rules", "ignore", "fix"])
def test_languages_have_the_same_words(language, part):
    assert placeholders(table(language, "checks")[part]) == placeholders(table("en", "checks")[part])


@pytest.mark.parametrize("rule", FIXTURES)
def test_a_rule_finds_its_fixture_and_no_other_rule_does(check, rule):
    edits, on, says = FIXTURES[rule]
    found = check(edits)
    finding, line = found[0]
    assert {each.rule for each, _ in found} == {rule}
    assert on in line
    assert says in f"{finding.message} {finding.fix}"
    assert not check(edits, "zh")[0][0].message.isascii()


@pytest.mark.parametrize(
    "edits",
    [
        [],
        SHARED + PRIORITY,
        [*SHARED, (SEATS, 'version: "1.0"', "enabled: no")],
        [(MENU, MENU_TRIGGERS, LIKE_SEATS), *PRIORITY],
        [(MENU, "Show me the menu", "Is there a free table today")],
        [*AS_WRITE, (SEATS, 'version: "1.0"', "writes: no")],
        [*AS_WRITE, (SEATS, 'version: "1.0"', "writes: yes")],
        [(TOOL, "def count", "def cancel_policy"), (SEATS, "cafe.count", "cafe.cancel_policy")],
        [(SEATS, "| SOLD_OUT |", "| REJECTED |")],
        [(TOOL, '"SOLD_OUT"', '"NOT_FOUND"'), (SEATS, "| SOLD_OUT |", "| TIMEOUT |")],
        [(TOOL, " | None", ' = "hall"')],
        [(TOOL, " | None", ""), (SEATS, "enum | no", "enum | yes")],
        [(SEATS, 'version: "1.0"', "fallback: menu")],
    ],
)
def test_what_is_fine(check, edits):
    assert check(edits) == []


@pytest.mark.parametrize(
    ("kind", "annotation", "fits"),
    [
        ("integer", "float", True),
        ("integer", "'int | str'", True),
        ("integer", "'OnlyForCheckers'", True),
        ("integer", "t.Literal[1, 2]", True),
        ("integer", "t.Annotated[str, 1]", False),
        ("number", "int", False),
        ("number", "decimal.Decimal", False),
        ("phone", "int", False),
        ("date", "'t.Optional[str]'", False),
        ("date", "datetime.date", True),
        ("date", "datetime.datetime", False),
        ("duration", "datetime.timedelta", True),
        ("object", "dict[str, int]", True),
        ("string", "list[str]", False),
        ("list[integer]", "list[int] | None", True),
        ("list[integer]", "t.Sequence[int]", True),
        ("list[integer]", "list[str]", False),
        ("list[integer]", "int", False),
    ],
)
def test_types(check, kind, annotation, fits):
    imports = "import datetime, decimal, typing as t\nfrom typing"
    edits = [(SEATS, "integer", kind), (TOOL, "guests: int", f"guests: {annotation}"), (TOOL, "from typing", imports)]
    assert [each.rule for each, _ in check(edits)] == ([] if fits else ["argument-type"])


@pytest.mark.parametrize(
    ("kind", "annotation", "helps"),
    [
        ("string", "enum.Enum('Size', {'S': 's'})", True),
        ("number", "decimal.Decimal | None", True),
        ("list[string]", "set[uuid.UUID]", True),
        ("list[number]", "t.Sequence[decimal.Decimal]", True),
        ("object", "pydantic.create_model('Party', size=int)", True),
        ("boolean", "decimal.Decimal", False),
        ("integer", "str", False),
    ],
)
@pytest.mark.parametrize("converts", [False, True])
def test_convert_is_suggested_where_it_helps(check, kind, annotation, helps, converts):
    imports = "import decimal, enum, pydantic, skill_md, uuid, typing as t\nfrom typing"
    edits = [(SEATS, "integer", kind), (TOOL, "guests: int", f"guests: {annotation}"), (TOOL, "from typing", imports)]
    found = check([*edits, (TOOL, "def count(", f"@skill_md.tool(convert={converts})\ndef count(")])
    expected = [] if helps and converts else [("argument-type", helps)]
    assert [(each.rule, "convert=True" in each.fix) for each, _ in found] == expected


def test_a_choice_that_a_converted_enum_lacks_is_reported(check):
    room = "import enum, skill_md\nRoom = enum.Enum('Room', {'A': 'gardens', 'B': 'hall'})\n"
    marked = f"{room}Literal = {{('garden', 'hall'): Room}}\n@skill_md.tool(convert=True)\ndef count("
    found = check([(TOOL, "def count(", marked)])
    assert [(each.rule, each.fix.split("?")[0]) for each, _ in found] == [("argument-choice", "Did you mean gardens")]


def test_a_misspelt_code_is_reported_from_both_sides(check):
    found = check([(SEATS, "SOLD_OUT", "SOLD_OTU")])
    assert [(each.rule, each.fix.split("?")[0]) for each, _ in found] == [
        ("code-undeclared", "Did you mean SOLD_OTU"),
        ("code-unused", "Did you mean SOLD_OUT"),
    ]


def test_skills_with_one_description_and_no_triggers_are_confused(check):
    edits = [
        (MENU, MENU_TRIGGERS, ""),
        (SEATS, CAFE[SEATS].split("## Triggers\n")[1].split("\n\n")[0], ""),
        (MENU, "Show the dishes of the day.", "Count the free seats."),
    ]
    assert [each.rule for each, _ in check(edits)].count("skills-confused") == 1


@pytest.mark.parametrize(("name", "warns"), [("doorPin", True), ("apiKey", True), ("passWord", True), ("spin", False)])
def test_a_secrets_name_is_known_in_camel_case(check, name, warns):
    found = check([with_row(f"{name} | string | no | |")])
    assert [each.rule for each, _ in found] == (["secret-unmarked"] if warns else [])
