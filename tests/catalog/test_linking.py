"""What a load finds in steps that run other skills."""

import pytest

from skill_md.catalog.linking import MAX_DEPTH
from skill_md.catalog.loader import Loader
from skill_md.config import read_project

FIND = "## Parameters\n| Name | Required |\n|---|---|\n| code | {} |\n## Tools\n- mine.find\n## Output\n- status\n"
TOOLS = "from skill_md import tool\ndef find(code=None): ...\n@tool(writes=True)\ndef pay(note=None): ..."


def steps(*rows):
    rows = [row + " |" * (3 - row.count("|")) for row in rows]
    return "## Steps\n| Step | Run | With | When |\n|---|---|---|---|\n" + "".join(f"| {row} |\n" for row in rows)


@pytest.fixture
def load(write):
    def load(**skills):
        skills = {"find": FIND.format("no")} | skills
        files = {f"skills/{name}/SKILL.md": f"# {name}\n## Description\nA test.\n{skills[name]}" for name in skills}
        catalog = Loader(*read_project(write(files | {"tools/mine.py": TOOLS}))).load()
        return set(catalog.skills) - {"find"}, {each.file.split("/")[1]: each.rule for each in catalog.findings}

    return load


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        (["x | fnid"], "step-skill"),
        (["x | find >=1.2,<2"], "step-version"),
        (["x | a"], "step-cycle"),
        (["x | find | cdoe=1"], "step-argument"),
        (["x | find", 'y | mine.pay | | x.stauts != "shipped"'], "step-reads"),
        (["x | find", "y | mine.pay | note={{ x.stauts }}"], "step-reads"),
    ],
)
def test_a_bad_step_leaves_out_its_skill_and_those_that_run_it(load, rows, rule):
    assert load(a=steps(*rows), b=steps("x | a")) == (set(), {"a": rule, "b": "step-broken"})


def test_with_is_held_against_a_tools_signature(load):
    assert load(a=steps("x | mine.find | cdoe=1")) == (set(), {"a": "step-argument"})


def test_text_that_looks_like_a_field_is_none(load):
    row = 'y | mine.pay | note="see x.org for {{ x.status }}" | x.status != "x.gone"'
    assert load(a=steps("x | find", row)) == ({"a"}, {})


def test_a_cycle_through_other_skills(load):
    running, rules = load(a=steps("x | b"), b=steps("x | c"), c=steps("x | a"))
    assert (running, sorted(rules.values())) == (set(), ["step-broken", "step-broken", "step-cycle"])


def test_two_ways_to_one_skill_are_no_cycle(load):
    assert load(a=steps("x | b", "y | c"), b=steps("x | find"), c=steps("x | find")) == ({"a", "b", "c"}, {})


def test_a_first_step_must_get_what_it_requires(load):
    assert load(find=FIND.format("yes"), a=steps("x | find")) == (set(), {"a": "tool-argument"})


def test_a_write_in_an_inner_skill_forbids_a_cache(load):
    assert load(a=steps("x | b") + "## Cache\n60s", b=steps("x | mine.pay")) == ({"b"}, {"a": "cache-on-write"})


def test_a_chain_has_a_greatest_depth(load):
    chain = {f"s{n:02}": steps(f"x | s{n - 1:02}" if n else "x | find") for n in range(MAX_DEPTH + 1)}
    running, rules = load(**chain)
    assert (len(running), rules) == (MAX_DEPTH, {f"s{MAX_DEPTH}": "step-depth"})
