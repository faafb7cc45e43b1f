"""A large project's second start reuses the first one's work, and never serves a stale file."""

import shutil
from pathlib import Path

import pytest
from served_project import skill

from skill_md import Dispatcher
from skill_md.catalog import discovery
from skill_md.config import read_project
from skill_md.turn import warm_start
from skill_md.turn.engine import Engine

TOOL = {"tools/office.py": "def go():\n    return {}\n"}
FILES = TOOL | {
    "skills/water/SKILL.md": skill("Water the plants", "office.go", reply="Watered."),
    "skills/lights/SKILL.md": skill("Dim the lights", "office.go", front="colour: red"),
}


@pytest.fixture(autouse=True)
def parses(monkeypatch):
    """The files that were parsed, with every project counting as large."""
    files, parse = [], discovery.parse
    monkeypatch.setattr(warm_start, "MANY_SKILLS", 1)
    monkeypatch.setattr(discovery, "parse", lambda text, at, *more: files.append(at.file) or parse(text, at, *more))
    return files


def started(root):
    engine = Engine(*read_project(root))
    routings = [engine.router.route(text) for text in ("please water my plants", "I want to return a lamp")]
    return engine.catalog.findings, [each.contract for each in engine.catalog.loaded], routings


@pytest.mark.parametrize("example", [None, "retail", "helpdesk"])
def test_a_second_start_parses_nothing_and_gives_the_same(write, tmp_path, parses, example):
    if example:
        source = Path(__file__).parents[1] / "examples" / example
        shutil.copytree(source, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".skill-md"))
    root = tmp_path if example else write(FILES)
    first = started(root)
    assert parses
    parses.clear()
    assert (started(root), parses) == (first, [])


def test_the_rows_of_one_file_make_a_project_large(write, parses, monkeypatch):
    monkeypatch.setattr(warm_start, "MANY_SKILLS", 3)
    rows = "".join(f"| Where is the {each}? | Upstairs. |\n" for each in ("gym", "pool", "bar"))
    root = write({"skills/desk/SKILL.md": f"## Questions\n| Question | Answer |\n|---|---|\n{rows}"})
    first = started(root)
    assert (started(root), parses) == (first, ["skills/desk/SKILL.md"])


@pytest.mark.parametrize(("triggers", "starts_that_parse"), [(2, 2), (3, 1)])
def test_many_triggers_make_a_project_large(write, parses, monkeypatch, triggers, starts_that_parse):
    monkeypatch.setattr(warm_start, "MANY_SKILLS", 2)
    monkeypatch.setattr(warm_start, "MANY_TRIGGERS", 3)
    lines = "".join(f"- Where is the {each}?\n" for each in ("gym", "pool", "bar")[:triggers])
    root = write({"skills/desk/SKILL.md": f"---\ndescription: Directions\n---\n## Triggers\n{lines}## Reply\nUp.\n"})
    assert started(root) == started(root)
    assert parses == ["skills/desk/SKILL.md"] * starts_that_parse


def test_an_edit_between_two_starts_counts(write, parses):
    root = write(FILES)
    started(root)
    parses.clear()
    write({"skills/water/SKILL.md": skill("Feed the goldfish", "office.go", reply="Fed.")})
    with Dispatcher(root) as dispatcher:
        assert dispatcher.send_sync("feed the goldfish please").reply == "Fed."
    assert parses == ["skills/water/SKILL.md"]


def test_a_router_is_not_reused_with_another_encoder(write):
    root = write(FILES)
    started(root)
    write({"config.yaml": "routing: {encoder: english}"})
    kept = started(root)
    (root / warm_start.WARM_START).unlink()
    assert kept == started(root)


@pytest.mark.parametrize("damage", [lambda kept: kept[:-50], lambda kept: b"x" + kept[1:], lambda kept: b""])
def test_a_damaged_or_foreign_file_counts_as_none(write, parses, damage):
    root = write(FILES)
    first, file = started(root), root / warm_start.WARM_START
    file.write_bytes(damage(file.read_bytes()))
    assert started(root) == first
    assert len(parses) == 4
