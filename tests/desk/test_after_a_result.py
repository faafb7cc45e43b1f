"""Life after a result: questions about it, the same read with a change, the next skill, and thanks."""

import json

import pytest

TOOLS = """
def find(town, size=None, most=None):
    note("find", town=town, size=size, most=most)
    return {"plot": "Beech 4", "rent": 35, "phone": "0113 555 0100", "opens": "7:00", "margin": 9137}
@tool(writes=True)
def rent(plot, phone):
    note("rent", plot=plot, phone=phone)
def water(town):
    note("water", town=town)
def delete_plot(town):
    note("delete", town=town)
"""
SKILLS = {
    "plots": """## Triggers
- Find an allotment in Otley
- Are there any garden plots free?
## Parameters
| Name | Type | Required | Description | Values |
|---|---|---|---|---|
| town | enum | yes | Town | Otley, Ripon, Selby |
| size | enum | no | Size | half, full |
| most | number | no | Maximum price | |
## Tools
- desk.find
## Output
| Field | Description | Tell |
|---|---|---|
| plot | Plot | |
| rent | Yearly rent | It costs £{{ rent }} a year. |
| phone | Phone number | yes |
| opens | Opening time | yes |
| margin | Profit margin | |
## Reply
{{ plot }} is free.
""",
    "rent": """## Triggers
- Rent a plot
- Reserve that allotment
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| plot | string | yes | Plot |
| phone | phone | yes | Your phone number |
## Tools
- desk.rent
""",
}
ENGLISH = "routing: {encoder: english}\n"


@pytest.fixture
def found(desk):
    garden = desk(SKILLS, TOOLS, ENGLISH)
    assert garden.say("/plots Otley under 50").status == "done"
    return garden


@pytest.mark.parametrize(
    ("text", "field", "reply"),
    [
        ("How much is the rent?", "rent", "It costs £35 a year."),
        ("what number can I ring them on", "phone", "Phone number: 0113 555 0100"),
    ],
)
def test_a_told_field_is_told_without_a_second_run(found, text, field, reply):
    turn = found.say(text)
    assert (turn.status, turn.told, turn.output, turn.reply, found.called) == ("done", [field], None, reply, ["find"])


def test_with_no_encoder_a_field_is_asked_for_by_its_words(desk):
    assert desk(SKILLS, TOOLS).say("/plots Otley", "what is the opening time?").told == ["opens"]


def test_a_field_with_no_tell_is_never_told(found):
    assert "9137" not in found.say("What is the profit margin?").reply


@pytest.mark.parametrize(
    ("text", "params"),
    [
        ("What about Ripon?", {"town": "Ripon", "most": 50}),
        ("Do they have a full one?", {"town": "Otley", "most": 50, "size": "full"}),
        ("Any price is fine", {"town": "Otley"}),
    ],
)
def test_a_read_runs_again_with_one_change(found, text, params):
    turn = found.say(text)
    assert (turn.status, turn.params) == ("done", params)


@pytest.mark.parametrize("text", ["Great, reserve it", "I'll take it"])
def test_the_next_skill_is_filled_from_the_result_but_for_its_contacts(found, text):
    turn = found.say(text)
    assert (turn.skill, turn.params, turn.asking) == ("rent", {"plot": "Beech 4"}, "phone")


def test_a_follow_up_runs_no_unmarked_write_without_a_yes(desk):
    garden = desk({"plots": SKILLS["plots"].partition("## Output")[0].replace("desk.find", "desk.delete_plot")}, TOOLS)
    assert garden.say("/plots Otley", "what about Ripon?").status == "confirm"
    assert garden.calls == [("delete", {"town": "Otley"})]


@pytest.mark.parametrize("text", ["Lovely, thanks so much for your help", "好的，太感谢了"])
def test_thanks_get_no_apology(found, text):
    turn = found.say(text)
    assert turn.status == "no_match"
    assert turn.reply in ("You're welcome.", "不客气。")


def test_the_llm_hears_of_the_fields_and_not_of_their_values(desk, llm):
    llm.script = [json.dumps({"command": None, "skill": "plots", "values": [], "fields": ["opens", "margin"]})]
    garden = desk(SKILLS, TOOLS, llm.config()["config.yaml"])
    turn = garden.say("/plots Otley", "could I be digging by dawn?")
    sent = json.dumps(llm.requests, default=str)
    assert (turn.told, turn.llm_calls) == (["opens"], 1)
    assert "Opening time" in sent
    assert not any(value in sent for value in ("7:00", "9137", "Profit"))


@pytest.mark.parametrize(
    ("text", "status"), [("you have my blessing", "done"), ("you have my blessing, later", "confirm")]
)
def test_the_llms_yes_counts_only_if_the_words_bear_it_out(desk, llm, text, status):
    llm.script = [json.dumps({"command": "yes", "skill": "rent", "values": []})]
    garden = desk(SKILLS, TOOLS, llm.config()["config.yaml"])
    assert garden.say("/rent", "Beech 4", "13800138000", text).status == status
