"""What a load finds in Sources and `go to` actions that name other skills, and how it finds a table's rows."""

import pytest
from skill_text import table

from skill_md.catalog.loader import Loader
from skill_md.config import read_project

RUNS = "## Tools\n- mine.find\n## Output\n- member\n"


def needs(source, rest=RUNS):
    return f"## Parameters\n{table('Name | Source', f'member | {source}')}{rest}"


def goes_to(name, rest=RUNS):
    return f"{rest}## Errors\n{table('Code | Message | Action', f'GONE | It is gone. | go to {name}')}"


def step(name):
    return f"## Steps\n{table('Step | Run', f'first | {name}')}"


@pytest.fixture
def catalog(write):
    def catalog(config="", **skills):
        files = {f"skills/{name}/SKILL.md": f"## Description\nA test.\n{text}" for name, text in skills.items()}
        files |= {"tools/mine.py": "def find(member=None): ...", "config.yaml": config}
        return Loader(*read_project(write(files))).load()

    return catalog


@pytest.mark.parametrize(
    ("skills", "running", "rules"),
    [
        ({"a": needs("b.member"), "b": RUNS}, "a b", {}),
        ({"a": needs("b.anything"), "b": "## Tools\n- mine.find"}, "a b", {}),
        ({"a": needs("b.membr"), "b": RUNS}, "b", {"a": "source-field"}),
        ({"a": needs("user.card or b.member")}, "", {"a": "source-skill"}),
        ({"a": needs("b.member"), "b": f"{RUNS}## Enabled\nno"}, "", {"a": "source-skill"}),
        ({"a": needs("b.member"), "b": step("lost")}, "", {"a": "source-skill", "b": "step-skill"}),
        ({"a": step("b"), "b": needs("lost.member")}, "", {"a": "step-broken", "b": "source-skill"}),
        ({"a": goes_to("lost")}, "a", {"a": "go-to-missing"}),
        ({"a": needs("a.member")}, "", {"a": "skill-cycle"}),
        ({"a": goes_to("a")}, "", {"a": "skill-cycle"}),
        ({"a": goes_to("b"), "b": goes_to("a"), "c": goes_to("a")}, "c", {"a": "skill-cycle", "b": "skill-cycle"}),
        ({"a": needs("b.member"), "b": goes_to("a")}, "", {"a": "skill-cycle", "b": "skill-cycle"}),
        ({"a": needs("b.member"), "b": step("a")}, "", {"a": "skill-cycle", "b": "step-broken"}),
        ({"a": step("b"), "b": goes_to("a")}, "", {"a": "step-broken", "b": "skill-cycle"}),
        ({"a": goes_to("b", needs("c.member")), "b": needs("c.member"), "c": RUNS}, "a b c", {}),
    ],
)
def test_which_skills_run(catalog, skills, running, rules):
    loaded = catalog(**skills)
    assert sorted(loaded.skills) == running.split()
    assert {each.file.split("/")[1]: each.rule for each in loaded.findings} == rules


def test_a_cycle_is_spelt_out(catalog):
    first, *_ = catalog(a=goes_to("b"), b=step("c"), c=needs("a.member")).findings
    assert (first.line, first.facts["word"]) == (10, "a → b → c → a")


@pytest.mark.parametrize(
    ("others", "message", "skill"),
    [({}, "It is locked. Go to settings", None), ({"settings": RUNS}, "It is locked.", "settings")],
)
def test_go_to_in_a_bullet_is_for_the_user_unless_it_names_a_skill(catalog, others, message, skill):
    bullets = "## Errors\n- LOCKED: It is locked. Go to settings\n- LOCKED: 已锁定。\n"
    (rule,) = catalog(a=RUNS + bullets, **others).skills["a"].contract.errors
    assert (rule.message.texts, rule.goes_to) == ((message, "已锁定。"), skill)


@pytest.mark.parametrize(
    ("rows", "rest", "unused"),
    [
        (["why | |"], "", ["why"]),
        (["why | |"], goes_to("b", ""), []),
        (["why | |", "when | |"], goes_to("b", ""), ["when"]),
        (["why | |", "member | | {{ why }}"], "", []),
        (["why | |", "member | list |", "member.note | | {{ why }}"], "", []),
    ],
)
def test_a_value_is_used_by_a_default_or_by_the_skill_that_it_goes_on_to(catalog, rows, rest, unused):
    other = f"## Parameters\n{table('Name', 'why')}## Reply\n{{{{ why }}}}"
    found = catalog(a=f"## Parameters\n{table('Name | Type | Default', *rows)}{RUNS}{rest}", b=other).findings
    assert [(each.rule, each.facts["word"]) for each in found] == [("tool-unused-value", name) for name in unused]


def test_a_fields_rest_lookup_gets_the_fields_above_it(catalog):
    rows = "boxes | list |", "boxes.kind | |", "boxes.size | | from depot: GET /sizes: {{ size }}"
    text = f"## Parameters\n{table('Name | Type | Values', *rows)}## Reply\n{{{{ boxes }}}}"
    record = catalog("services: {depot: {base_url: 'http://invalid'}}", a=text).skills["a"].records["boxes"]
    assert record.lookup_values(record.contract.by_name["size"], {"kind": "tea"}) == {"kind": "tea"}
    assert "kind" in record.tools[0].arguments


def test_a_user_gets_the_rows_of_their_own_version(catalog):
    def version(number):
        return f"## Version\n{number}\n## Questions\n{table('Question | Answer', f'Open? | At {number}.')}"

    loaded = catalog("versions: {help: {'8': 60, '9': 40}}", help=version(8), help_v9=version(9))
    views = [loaded.for_user(str(user)).skills for user in range(20)]
    seen = {(each["help"].contract.settings.version, each["help#open?"].contract.reply.pick("en")) for each in views}
    assert seen == {("8.0", "At 8."), ("9.0", "At 9.")}
    assert ([*loaded.skills], loaded.skills.get("help#shut?")) == (["help"], None)
