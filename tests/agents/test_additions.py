"""Lines, rows, defaults that are worked out, provided values and questions, for a caller who can't be asked."""

import asyncio

import pytest
from claims_project import OFFICE, calls
from command_line import skill_md
from jsonschema import Draft202012Validator
from mcp import Client

from skill_md.agents.mcp_server import CODE, McpServer
from skill_md.config import read_project
from skill_md.turn.engine import Engine

TRIP = {"start": "2027-01-01", "end": "2027-01-03", "address": {"street": "High St"}}


@pytest.fixture
def office(start):
    return start(OFFICE)


@pytest.fixture
def schemas(office):
    return {tool["name"]: tool["input_schema"] for tool in office.tools("anthropic")}


def test_a_record_is_a_nested_schema(schemas):
    trip = schemas["trip"]
    Draft202012Validator.check_schema(trip)
    assert trip["required"] == ["start", "end", "address"]
    address, legs = trip["properties"]["address"], trip["properties"]["legs"]
    assert (address["required"], address["additionalProperties"]) == (["street"], False)
    assert address["properties"]["country"]["default"] == "uk"
    assert (legs["type"], legs["maxItems"], legs["items"]["required"]) == ("array", 100, ["by", "price"])
    price = {"title": "Price", "type": "number", "maximum": 900, "description": "Price, at most 900"}
    assert legs["items"]["properties"]["price"] == price
    is_valid = Draft202012Validator(trip).is_valid
    assert [is_valid(TRIP | {"legs": [{"by": by, "price": 1}]}) for by in ("train", "boat")] == [True, False]


def test_a_template_is_never_shown_as_a_default(schemas):
    assert "{{" not in str(schemas)
    for name in ("days", "title"):
        assert "default" not in schemas["trip"]["properties"][name]
        assert schemas["trip"]["properties"][name]["description"].endswith("worked out from the other values.")


def test_a_call_gets_defaults_in_its_records_and_a_month(office, tmp_path):
    asked = office.call_tool_sync("trip", values := TRIP | {"paid": "2027-03"})
    assert office.call_tool_sync("trip", values, agreed=asked).status == "done"
    address = {"street": "High St", "country": "uk"}
    assert calls(tmp_path) == [values | {"days": 3, "title": "Trip of 2027-01-01", "address": address}]


@pytest.mark.parametrize(
    ("skill", "values", "asking", "options", "reply"),
    [
        ("trip", TRIP | {"address": None}, "address.street", [], "Address: I need the street."),
        ("trip", TRIP | {"address": {"street": "a", "country": "x"}}, "address.country", [], "should be uk or china."),
        ("trip", TRIP | {"legs": [{"price": 3}]}, "legs[0].by", ["train", "plane"], "I need the vehicle."),
        (
            "trip",
            TRIP | {"legs": [{"price": 3}, {"price": 901}]},
            "legs[1].price",
            [],
            "2: For the price, I can take at most",
        ),
        ("swap", {}, "swaps", ["i1", "i2", "i3"], "- i2: Mug"),
        ("swap", {"swaps": [{"item": "i2"}]}, "swaps[0].colour", ["i2-0", "i2-1"], "- i2-1: Black"),
        ("swap", {"swaps": [{"item": "i2", "colour": "i1-0"}]}, "swaps[0].colour", ["i2-0", "i2-1"], "isn't one"),
    ],
)
def test_a_refusal_names_the_field_by_its_path(office, skill, values, asking, options, reply):
    turn = office.run_sync(skill, values, confirmed=True)
    assert (turn.error.code, turn.asking, turn.options) == ("INVALID_PARAMS", asking, options)
    assert reply in turn.reply


def test_a_provided_value_comes_only_from_the_caller(office, schemas):
    assert schemas["points"]["properties"] == {}
    office.run_sync("identify", {"email": "ann@example.com"}, user="ann")
    assert office.call_tool_sync("points", {}, user="ann").error.code == "PERMISSION_DENIED"
    assert office.call_tool_sync("points", {"customer": "c-bob"}).error.code == "INVALID_PARAMS"
    assert office.call_tool_sync("points", {}, user={"id": "1", "customer": "c-cat"}).reply == "c-cat has 7."


def test_mcp_says_at_its_start_what_is_out_of_reach(write):
    told = skill_md(write(OFFICE), "mcp", "--user", "ann").stderr
    assert "since --user gives no customer.\n" in told
    assert "can fill their Source: warranty\n" in told
    assert "so they are not offered: card, claim, scan, warranty\n" in told


def test_a_table_of_questions_is_one_tool_that_takes_the_question(office, schemas):
    assert schemas["staff"]["required"] == ["question"]
    turn = office.call_tool_sync("staff", {"question": "is there a car park"})
    assert (turn.skill, turn.reply) == ("staff", "Where can I park?\nBehind the building.")
    assert office.call_tool_sync("staff", {"question": "payday", "x": 1}).reply == "staff has no parameter x."
    chat = office.send_sync("what day is payday")
    assert [each.skill for each in chat.route.candidates].count("staff") == 1
    assert "#" not in f"{schemas}{turn}{chat}"


def test_over_mcp(write):
    async def talk():
        engine = Engine(*read_project(write(OFFICE)))
        async with Client(McpServer(engine, {}).server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            lacking = await client.call_tool("swap", {"swaps": [{"item": "i2"}]})
            answered = await client.call_tool("staff", {"question": "when is payday?"})
        await engine.close()
        return tools, lacking, answered

    tools, lacking, answered = asyncio.run(talk())
    assert [*tools["swap"].input_schema["properties"]] == ["swaps", CODE]
    assert lacking.content[0].text.endswith('Choices for swaps[0].colour: ["i2-0", "i2-1"]')
    assert (answered.content[0].text.endswith("**10th**."), answered.meta["skill-md/turn"]["skill"]) == (True, "staff")
