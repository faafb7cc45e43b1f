import json

import pytest
from llm_server import proposal

TOOLS = """
@tool(writes=True)
def file(lines):
    note("file", lines=lines)
@tool(writes=True)
def move(address):
    note("move", address=address)
STYLES = {"lamp": ["white", "black"], "kettle": ["steel", "glass", "white"], "mug": []}
def items():
    return [{"item": f"i-{name}", "name": name} for name in STYLES]
def styles(item):
    return [{"new": f"{item}-{name}", "style": name, "sold": name == "steel"} for name in STYLES[item[2:]]]
@tool(writes=True)
def swap(swaps):
    note("swap", swaps=swaps)
"""
TABLE = "## Parameters\n| Name | Type | Required | Default | Description | Values |\n|---|---|---|---|---|---|\n"
CLAIM = f"""{TABLE}\
| lines | list | yes | | Expenses | |
| lines.kind | enum | yes | | Kind | taxi (打车), hotel (住宿), meal (餐费) |
| lines.amount | number | yes | | Amount, at most 5000 | |
| lines.currency | enum | no | EUR | Currency | EUR, GBP |
## Rules
| Check | Message |
|---|---|
| `not lines | selectattr("kind", "eq", "meal") | selectattr("amount", "gt", 200) | list` | No meal over 200. |
## Tools
- desk.file
"""
MOVE = f"""{TABLE}\
| address | object | yes | | Address | |
| address.street | string | yes | | Street | |
| address.city | string | yes | | City | |
| address.postcode | string | yes | | Postcode, 5 digits | |
## Tools
- desk.move
"""
SWAP = f"""{TABLE}\
| swaps | list | yes | | Exchanges | |
| swaps.item | string | yes | | Item | from desk.items: {{{{ name }}}} |
| swaps.new | string | yes | | Replacement | from desk.styles: {{{{ style }}}} |
## Rules
| Check | Message |
|---|---|
| `not swaps | selectattr("new.sold") | list` | Sold out. |
## Tools
- desk.swap
## Errors
- NOT_FOUND: No other style. Ask swaps
"""
SKILLS = {"claim": CLAIM, "move": MOVE, "swap": SWAP}


@pytest.fixture
def office(desk):
    return desk(SKILLS, TOOLS)


def claimed(turn):
    return ", ".join(f"{line.get('kind')} {line.get('amount')}" for line in turn.params["lines"])


def swapped(turn):
    return [line.get("new", line["item"]) for line in turn.params["swaps"]]


EDITS = {
    ("the hotel was 420",): "taxi 35, hotel 420, taxi 40",
    ("change 380 to 400",): "taxi 35, hotel 400, taxi 40",
    ("change the second taxi to 45",): "taxi 35, hotel 380, taxi 45",
    ("line 1 is 36",): "taxi 36, hotel 380, taxi 40",
    ("change the taxi to 45", "line 3"): "taxi 35, hotel 380, taxi 45",
    ("remove the taxi", "the first one"): "hotel 380, taxi 40",
    ("remove both taxis",): "hotel 380",
    ("no hotel",): "taxi 35, taxi 40",
    ("only the hotel",): "hotel 380",
    ("remove the hotel and add a meal for 20",): "taxi 35, taxi 40, meal 20",
    ("also a meal", "just 20"): "taxi 35, hotel 380, taxi 40, meal 20",
    ("add a meal for 20 and 30", "meal"): "taxi 35, hotel 380, taxi 40, meal 20, meal 30",
    ("the hotel is wrong", "90"): "taxi 35, hotel 90, taxi 40",
    ("it was a meal, not a hotel", "38"): "taxi 35, meal 38, taxi 40",
    ("住宿改成420",): "taxi 35, hotel 420, taxi 40",
    ("把打车去掉", "第3项"): "taxi 35, hotel 380",
    ("第二笔打车改成33",): "taxi 35, hotel 380, taxi 33",
}
UNCLEAR = ["line 3", "50", "remove the taxi", "remove the taxi for 50", "don't remove the hotel", "不要删住宿"]


def test_lines_are_edited_at_the_confirmation(office):
    turns = {said: office.say("/claim taxi 35, hotel 380 and a taxi for 40", *said) for said in EDITS}
    assert {said: claimed(turn) for said, turn in turns.items()} == EDITS
    assert ({turn.status for turn in turns.values()}, office.calls) == ({"confirm"}, [])


def test_an_unclear_edit_changes_nothing(office):
    turns = {said: claimed(office.say("/claim taxi 35, hotel 380 and a taxi for 40", said)) for said in UNCLEAR}
    assert turns == dict.fromkeys(UNCLEAR, "taxi 35, hotel 380, taxi 40")


def test_the_tool_gets_the_lines_that_were_shown_with_their_defaults(office):
    asked = office.say("/claim taxi 35 and a hotel in GBP")
    assert (asked.asking, asked.reply) == ("lines[1].amount", "Expenses 2 (hotel, GBP): Please tell me the amount.")
    assert "2. hotel, amount: 80, currency: GBP" in office.say("80").reply
    office.say("yes")
    lines = [{"kind": "taxi", "amount": 35, "currency": "EUR"}, {"kind": "hotel", "amount": 80, "currency": "GBP"}]
    assert office.calls == [("file", {"lines": lines})]


def test_a_yes_with_an_edit_is_no_yes(office):
    turn = office.say("/claim taxi 35", "yes, and a meal for 20")
    assert (turn.status, claimed(turn), office.calls) == ("confirm", "taxi 35, meal 20", [])


def test_each_bad_value_is_asked_for_and_the_other_lines_stay(office):
    turn = office.say("/claim taxi 20, hotel 9000 and taxi 8000")
    assert (turn.asking, turn.error.code) == ("lines[1].amount", "INVALID_PARAMS")
    assert claimed(office.say("900", "80")) == "taxi 20, hotel 900, taxi 80"
    assert claimed(office.say("change the hotel to 9000", "skip")) == "taxi 20, hotel 900, taxi 80"


def test_a_broken_rule_asks_only_about_the_line_that_breaks_it(office):
    turn = office.say("/claim taxi 20, meal 300 and hotel 400")
    assert (turn.asking, turn.reply.startswith("No meal over 200.")) == ("lines[1].amount", True)
    assert claimed(office.say("180")) == "taxi 20, meal 180, hotel 400"


def test_a_record_is_given_at_once_or_field_by_field(office):
    address = {"street": "Flat 2, 5 Mill Road", "city": "Fairview", "postcode": "20002"}
    assert office.say("/move").asking == "address.street"
    assert office.say("Flat 2, 5 Mill Road, Fairview 20002").params == {"address": address}
    assert office.say("/move", "Flat 2, 5 Mill Road").asking == "address.city"
    assert office.say("skip", "Salem", "20002", "the city is wrong").asking == "address.city"
    office.say("Fairview", "yes")
    assert office.calls == [("move", {"address": address})]


def test_each_line_has_its_own_choices(office):
    assert swapped(office.say("/swap I'd like to swap the kettle for a white one")) == ["i-kettle-white"]
    assert office.say("also the lamp").options == ["i-lamp-white", "i-lamp-black"]
    assert swapped(office.say("black", "make the kettle glass")) == ["i-kettle-glass", "i-lamp-black"]
    assert swapped(office.say("not the kettle")) == ["i-lamp-black"]
    office.say("yes")
    assert office.calls == [("swap", {"swaps": [{"item": "i-lamp", "new": "i-lamp-black"}]})]


def test_a_choice_that_a_rule_refuses_is_asked_for_again(office):
    turn = office.say("/swap the lamp for black and the kettle for steel")
    assert (turn.asking, swapped(turn)) == ("swaps[1].new", ["i-lamp-black", "i-kettle"])


def test_a_line_with_no_choices_is_not_picked_again_from_the_request(office):
    turn = office.say("/swap the mug")
    assert (turn.asking, turn.error.code) == ("swaps", "NOT_FOUND")


def test_lines_outlast_a_restart(office, start):
    office.say("/swap the lamp and the kettle", "black")
    office.dispatcher.close()
    office.dispatcher = start({})
    assert swapped(office.say("glass", "yes")) == ["i-lamp-black", "i-kettle-glass"]
    assert office.called == ["swap"]


BAD_LINES = [
    [{"kind": "taxi"}],
    [{"kind": "taxi", "amount": 9000}],
    [{"kind": "meal", "amount": 300}],
    [{"kind": "taxi", "amount": 3, "tip": 1}],
    [],
]


def test_a_direct_run_and_a_step_hold_lines_to_the_contract(desk):
    outer = (
        "## Parameters\n| Name | Type |\n|---|---|\n| data | object |\n## Steps\n| Step | Run | With |\n|---|---|---|\n"
    )
    steps = {"outer": outer + "| a | claim | lines={{ data.lines }} |\n"}
    office = desk(SKILLS | steps | {"outer-swap": outer + "| a | swap | swaps={{ data.swaps }} |\n"}, TOOLS)

    def codes(skill, outer, values):
        turns = (
            office.dispatcher.run_sync(*each, confirmed=True) for each in [(skill, values), (outer, {"data": values})]
        )
        return [turn.error and turn.error.code for turn in turns]

    assert [codes("claim", "outer", {"lines": each}) for each in BAD_LINES] == [["INVALID_PARAMS"] * 2] * 5
    for new in ("i-lamp-black", "i-kettle-steel"):
        assert codes("swap", "outer-swap", {"swaps": [{"item": "i-kettle", "new": new}]}) == ["INVALID_PARAMS"] * 2
    assert office.calls == []
    assert codes("claim", "outer", {"lines": [{"kind": "打车", "amount": 3}]}) == [None, None]
    assert office.calls == [("file", {"lines": [{"kind": "taxi", "amount": 3, "currency": "EUR"}]})] * 2


@pytest.fixture
def with_llm(desk, llm):
    return desk(SKILLS, TOOLS, llm.config()["config.yaml"])


def test_the_llm_gives_lines_which_are_shown_first(with_llm, llm):
    lines = [{"kind": "taxi", "amount": 35}, {"kind": "taxi", "amount": 35}, {"kind": "hotel"}]
    llm.script = [proposal("claim", lines=(json.dumps(lines), "a ride each way at 35"))]
    assert with_llm.say("/claim a ride each way at 35 and somewhere to sleep").asking == "lines[2].amount"
    turn = with_llm.say("80")
    assert (turn.status, claimed(turn), with_llm.calls) == ("confirm", "taxi 35, taxi 35, hotel 80", [])


def test_the_llm_names_rows_by_their_labels(with_llm, llm):
    lines = [{"item": "lamp", "new": "black"}, {"item": "kettle", "new": "gold"}]
    llm.script = [proposal("swap", swaps=(json.dumps(lines), "a darker light"))]
    turn = with_llm.say("/swap", "a darker light, and a shiny thing to boil water in")
    assert (turn.asking, swapped(turn)) == ("swaps[1].new", ["i-lamp-black", "i-kettle"])
    llm.script = [proposal("swap", new=("glass", "see-through"))]
    assert swapped(with_llm.say("whichever is see-through")) == ["i-lamp-black", "i-kettle-glass"]
    with_llm.say("hmm, something paler for my desk")
    assert '\\"swaps[0].new\\":[\\"white\\",\\"black\\"]' in json.dumps(llm.requests[-1])


def test_the_llm_cannot_make_up_a_code_inside_a_record(with_llm, llm):
    address = {"street": "5 Mill Road", "city": "Fairview", "postcode": "20002"}
    llm.script = [proposal("move", address=(json.dumps(address), "5 Mill Road in Fairview"))]
    assert "20002" not in str(with_llm.say("/move over to 5 Mill Road in Fairview").params)
