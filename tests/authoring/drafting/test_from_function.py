import json
import re
from pathlib import Path

import pytest
from command_line import skill_md

from skill_md.authoring.drafting.drafts import NoDraft, Workspace
from skill_md.authoring.drafting.from_function import draft_from
from skill_md.config import read_project
from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.errors import ProjectError
from skill_md.locales import LANGUAGES

HEAD = """\
from __future__ import annotations
import enum, typing
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NewType, Optional, TypedDict
from pydantic import BaseModel
from skill_md import SkillError, tool

class Size(enum.StrEnum):
    S = "small"
    L = "large"

"""


@pytest.fixture
def drafted(write):
    def drafted(source, name="shop.look", skill=None, files=None):
        draft = draft_from(
            Workspace(*read_project(write({"tools/shop.py": HEAD + source} | (files or {})))), name, skill
        )
        assert [each.rule for each in draft.findings if each.level != "info" and "convert=True" not in each.fix] == []
        return parse(draft.text, Report("")), draft

    return drafted


@pytest.mark.parametrize(
    ("argument", "kind", "required", "default", "choices"),
    [
        ("x", "string", True, None, []),
        ("x=3", "integer", False, "3", []),
        ("x: bool = True", "boolean", False, "true", []),
        ("x: float | None", "number", False, None, []),
        ("x: Optional[date] = None", "date", False, None, []),
        ("*, x: timedelta", "duration", True, None, []),
        ("x: int | str, /", "string", True, None, []),
        ("x: Annotated[int, 'seats']", "integer", True, None, []),
        ("x: NewType('Id', int)", "integer", True, None, []),
        ("x: list[date]", "[date]", True, None, []),
        ("x: typing.Sequence", "[string]", True, None, []),
        ("x: dict[str, int]", "object", True, None, []),
        ("x: Literal['a b', 'c'] = 'c'", "enum", False, "c", ["a b", "c"]),
        ("x: list[Literal['a', 'b']]", "[enum]", True, None, ["a", "b"]),
        ("x: Literal[1, 2]", "integer", True, None, ["1", "2"]),
        ("x: Literal['a, b', 'c (d)']", "string", True, None, []),
        ("x: Size", "enum", True, None, ["small", "large"]),
        ("x: OnlyForMypy", "string", True, None, []),
        ("x: str = 'a|b'", "string", False, "a|b", []),
        ("x: str = ' **a**\\n'", "string", False, None, []),
        ("x: int = 'many'", "integer", False, None, []),
        ("work_email: str, ctx, *more, **rest", "email", True, None, []),
        ("password: str = 'hunter22'", "secret", False, None, []),
    ],
)
def test_an_argument_becomes_a_row(drafted, argument, kind, required, default, choices):
    (row,) = drafted(f"def look({argument}): ...")[0].parameters
    written = f"[{row.type.kind}]" if row.type.many else row.type.kind
    assert (written, row.required, row.default) == (kind, required, default)
    assert [each.value for each in row.type.choices] == choices


@pytest.mark.parametrize(
    "arguments",
    [
        "Args:\n        seats (int): Seats,\n            1-9",
        "Parameters\n    ----------\n    seats : int\n        Seats, 1-9",
        ":param int seats: Seats, 1-9",
    ],
)
def test_each_style_of_docstring_gives_the_description_and_its_constraints(drafted, arguments):
    contract, _ = drafted(f'def look(seats):\n    """Find free\n    seats.\n\n    Slow.\n\n    {arguments}\n    """')
    assert contract.description.texts == ("Find free seats.",)
    assert (contract.parameters[0].type.kind, contract.parameters[0].type.maximum) == ("integer", 9)


@pytest.mark.parametrize(
    "text",
    [
        'Status: such as "paid" # or not',
        "a | b <!-- c",
        "[Leeds](store) {{ x }}",
        "## Tools",
        "- default: 7. Defaults to None.",
        "At most 2",
        "查询订单：按“单号”查",
    ],
)
def test_a_docstring_stays_text(drafted, text):
    contract, _ = drafted(f"def look(x: int = 5):\n    '''{text}\n\n    Args:\n        x: {text}\n    '''")
    assert contract.description.texts == (re.sub('["“”]', "", text),)
    assert [(each.name, each.default) for each in contract.parameters] in ([("x", "5")], [("x", None)])
    assert [each.name for each in contract.tools] == ["shop.look"]
    assert not {"paid", "单号"} & {each.text for each in contract.triggers}


@pytest.mark.parametrize(
    "record", ["class R(TypedDict)", "class R(NamedTuple)", "class R(BaseModel)", "@dataclass\nclass R"]
)
def test_a_record_that_is_returned_gives_the_output(drafted, record):
    fields = "count: int\n    day: date | None\n    tags: list[Size]\n    either: int | str\n    size: Size"
    contract, _ = drafted(f"{record}:\n    {fields}\ndef look() -> R | None: ...")
    types = {each.name: each.type for each in contract.output}
    assert types == {"count": "number", "day": "string", "tags": "array", "either": None, "size": None}


@pytest.mark.parametrize(
    ("source", "name", "writes"),
    [("def look(): ...", "look", None), ("def cancelOrder(): ...", "cancelOrder", True),
     ("@tool(writes=True)\ndef look(): ...", "look", True)],
)  # fmt: skip
def test_a_write_is_marked_and_a_read_is_pointed_out(drafted, source, name, writes):
    contract, draft = drafted(source, f"shop.{name}")
    assert (contract.id, contract.settings.writes) == ("look" if name == "look" else "cancel-order", writes)
    assert any("writes: yes" in note for note in draft.notes) == (not writes)


@pytest.mark.parametrize(
    ("docstring", "skill", "title"),
    [
        ("登记宠物的疫苗记录。", None, "登记宠物的疫苗记录"),
        ("查询 VIP 余额，并返回明细。", "balance", "查询 VIP 余额"),
        ("TODO: 查询余额（含赠送）", None, "查询余额"),
        ("查" * 50, None, "查" * 20),
        ("登记宠物的疫苗记录。", "疫苗登记", "疫苗登记"),
        ("Look up the 余额 of a card.", None, "Look"),
    ],
)
def test_a_chinese_docstring_gives_the_title(drafted, docstring, skill, title):
    contract, _ = drafted(f'def look(card: str):\n    """{docstring}"""', skill=skill)
    assert contract.name("zh") == title


def test_the_author_hears_what_the_draft_could_not_know(drafted):
    notes = " ".join(drafted("def look(day, file: Path, seats: int): ...")[1].notes)
    assert ("type of day," in notes, "get file as a plain string" in notes, "seats" in notes) == (True, True, False)


@pytest.mark.parametrize(
    ("name", "skill", "message"),
    [
        ("look", None, "does not name a tool"),
        ("shop.look\n## Reply", None, "does not name a tool"),
        ("../shop.look", None, "does not name a tool"),
        ("shop.lok", None, "Did you mean shop.look"),
        ("shop.SkillError", None, "There is no tool"),
        ("os.system", None, "There is no tool"),
        ("broken.look", None, "ZeroDivisionError"),
        ("shop.look", "../out", "can't be an id"),
        ("shop.look", "hours", "already"),
    ],
)
def test_what_is_refused(drafted, name, skill, message):
    files = {"tools/broken.py": "1 / 0", "skills/desk/hours/SKILL.md": "## Description\nHours.\n## Reply\nNine."}
    with pytest.raises(ProjectError, match=message):
        drafted("def look(): ...", name, skill, files)


def test_a_draft_with_an_error_is_not_given(drafted):
    with pytest.raises(NoDraft, match="parameter-name"):
        drafted(f"def look({'x' * 101}): ...")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_manuals_function_becomes_a_skill_that_passes_check_and_test_and_runs(write, language):
    page = (Path(__file__).parents[3] / "docs/drafting.md").read_text("utf-8")
    (source,), (shown,) = (re.findall(rf"(?s)```{kind}\n(.*?)```", page) for kind in ("python", "markdown"))
    root = write({"config.yaml": f"language: {language}\nrouting: {{encoder: none}}", "tools/rooms.py": source})
    assert skill_md(root, "new", "--from", "rooms.find_room").stdout == "skills/find-room/SKILL.md\n"
    assert ((root / "skills/find-room/SKILL.md").read_text("utf-8") == shown) == (language == "en")
    findings = json.loads(skill_md(root, "check", "--format", "json").stdout)["findings"]
    assert [each["rule"] for each in findings] == ["triggers-few"]
    assert skill_md(root, "test").returncode == 0
    assert "Oak" in skill_md(root, "run", "find-room", "day=tomorrow").stdout
