"""A tool gets the defaults that it declares, and with `convert=True` the types."""

import pytest

IMPORTS = """\
import dataclasses, decimal, enum, pathlib, typing as t, uuid
import fastapi, pydantic, pydantic.v1, typer
from pydantic import Field
class Speed(enum.Enum):
    SLOW = "slow"
class Line(pydantic.BaseModel):
    amount: decimal.Decimal = Field(gt=0, alias="Amount")
@dataclasses.dataclass
class Seat:
    speed: Speed
"""
either_way = pytest.mark.parametrize("settings", ["", "isolate: yes"])


def results(project, settings, cases, mark=""):
    """Calls a function of each signature, and returns what each got, or its error."""
    source, skills = IMPORTS, {}
    for n, (signature, kind, *_) in enumerate(cases):
        source += f"{mark}\n{'async ' * (n % 2)}def go{n}({signature}): return repr(x)\n"
        table = f"| Name | Type | Required | Values |\n|---|---|---|---|\n| x | {kind} | no | |"
        skills[f"go{n}"] = settings, f"## Parameters\n{table}\n## Tools\n- mine.go{n}"
    shop = project(source, skills)
    turns = [shop.run_sync(f"go{n}", {} if case[2] is None else {"x": case[2]}) for n, case in enumerate(cases)]
    return [turn.error.code if turn.error else turn.output["result"] for turn in turns]


@either_way
def test_a_marker_gives_its_default(project, settings):
    cases = [
        ("x: bool = Field(default=False)", "boolean", None, "False"),
        ("x: bool = Field(default=False)", "boolean", True, "True"),
        ("x=Field(None), /", "string", None, "None"),
        ("x=Field(description='no default')", "string", None, "None"),
        ("x=Field(default_factory=list)", "string", None, "[]"),
        ("y=Field(2), x=Field(default_factory=lambda given: given['y'] + 1)", "integer", None, "3"),
        ("x=fastapi.Query(5)", "integer", None, "5"),
        ("x=fastapi.Body(...)", "integer", None, "None"),
        ("x=typer.Option(False)", "boolean", None, "False"),
        ("x=pydantic.v1.Field(default=0)", "integer", None, "0"),
        ("x=dataclasses.field(default_factory=dict)", "object", None, "{}"),
        ("x: 't.Annotated[int, Field(default=7)]'", "integer", None, "7"),
        ("x: t.Annotated[int, Field(gt=0)] = 4", "integer", None, "4"),
        ("x: Speed = Field(Speed.SLOW)", "string", "slow", "'slow'"),  # not converted unless it asks
    ]
    assert results(project, settings, cases) == [case[3] for case in cases]


@either_way
def test_values_are_converted_on_request(project, settings):
    cases = [
        ("x: Speed", "string", "slow", "<Speed.SLOW: 'slow'>"),
        ("x: 'list[Speed] | None'", "list[string]", ["slow"], "[<Speed.SLOW: 'slow'>]"),
        ("x: Speed", "string", None, "None"),
        ("x: Speed", "string", "fast", "INVALID_PARAMS"),
        ("x: decimal.Decimal", "number", 19.99, "Decimal('19.99')"),
        ("x: Line", "object", {"amount": 0.1}, "Line(amount=Decimal('0.1'))"),
        ("x: Line", "object", {"amount": -1}, "INVALID_PARAMS"),
        ("x: Seat", "object", {"speed": "slow"}, "Seat(speed=<Speed.SLOW: 'slow'>)"),
        ("x: set[int]", "list[integer]", [1], "{1}"),
        ("x: int = Field(1, le=5)", "integer", 6, "INVALID_PARAMS"),
        ("x: t.Annotated[decimal.Decimal, Field(default=1, le=5)]", "integer", 5, "Decimal('5')"),
        ("x: 'OnlyForCheckers'", "string", "a", "'a'"),
        ("x, ctx: 'Context'", "date", "2027-03-02", "datetime.date(2027, 3, 2)"),
    ]
    assert results(project, settings, cases, "@tool(convert=True)") == [case[3] for case in cases]


def test_validate_call_keeps_its_own_defaults(project):
    cases = [("x: int = Field(default=None)", "integer", None), ("x: int = Field(default=3)", "integer", None)]
    assert results(project, "", cases, "@pydantic.validate_call") == ["None", "3"]


def test_a_mutable_default_is_new_for_each_call(project):
    shop = project(IMPORTS + "def go(x=Field([])):\n    x.append(1)\n    return x", {"go": "mine.go"})
    assert [shop.run_sync("go").output for _ in range(2)] == [{"result": [1]}] * 2


def test_a_factory_that_hangs_times_out_with_its_call(project):
    source = IMPORTS + "async def go(x=Field(default_factory=lambda: threading.Event().wait())): ..."
    assert project(source, {"go": ("timeout: 0.1s", "mine.go")}).run_sync("go").error.code == "TIMEOUT"


@either_way
def test_a_marker_with_no_default_and_no_parameter_gives_none(project, settings):
    source = IMPORTS + "def first(): return {}\ndef go(x: str = Field(description='Note')): return {'x': repr(x)}"
    steps = "## Steps\n| Step | Run |\n|---|---|\n| one | mine.first |\n| two | mine.go |\n"
    both = "## Tools\n- mine.first\n- mine.go\n"
    skills = {"alone": "mine.go", "second": both, "step": both + steps}
    shop = project(source, {name: (settings, body) for name, body in skills.items()})
    assert [shop.run_sync(name).output for name in skills] == [{"x": "None"}] * 3
