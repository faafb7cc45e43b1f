import pytest

TOOLS = """
ROWS = {"13800138000": [("A1", "Desk lamp"), ("A2", "Steel kettle"), ("A3", "Floor lamp")]}
ROWS["13900139000"] = [("B1", "水壶")]
def find(phone):
    note("find", phone=phone)
    return {"total": 0, "orders": [{"order_id": id, "title": title} for id, title in ROWS.get(phone, [])]}
@tool(writes=True)
def cancel(order_id):
    note("cancel", order_id=order_id)
"""
DROP = """\
## Parameters
| Name | Type | Required | Values |
|---|---|---|---|
| phone | phone | yes | |
| order_id | string | yes | from desk.find: {{ title }} |
## Tools
- desk.cancel
"""


@pytest.fixture
def shop(desk):
    return desk({"drop": DROP}, TOOLS)


@pytest.mark.parametrize(
    "answer", ["2", "the second one", "第二个", "the kettle", "kettles please", "Steel kettle", "A2"]
)
def test_a_row_is_picked_by_place_name_or_value(shop, answer):
    turn = shop.say("/drop 13800138000")
    assert turn.options == ["A1", "A2", "A3"]
    assert "2. Steel kettle" in turn.reply
    assert "Steel kettle\n" in shop.say(answer).reply
    shop.say("yes")
    assert shop.calls == [("find", {"phone": "13800138000"}), ("cancel", {"order_id": "A2"})]


@pytest.mark.parametrize("answer", ["the lamp", "not the kettle", "B1", "7", "the glass kettle"])
def test_what_names_no_single_row_is_asked_again(shop, answer):
    turn = shop.say("/drop 13800138000", answer)
    assert (turn.status, turn.asking, turn.params) == ("ask", "order_id", {"phone": "13800138000"})


def test_a_denied_row_leaves_the_others_and_several_are_refused(shop):
    assert "only one at a time" in shop.say("/drop 13800138000", "both of them").reply
    assert shop.say("not the kettle").options == ["A1", "A3"]
    assert shop.say("no, the kettle").params["order_id"] == "A2"


def test_three_bad_picks_end_it(shop):
    assert shop.say("/drop 13800138000", "X1", "X2", "X3").status == "error"


def test_the_request_may_name_the_row(shop):
    assert shop.say("/drop the kettle, 13800138000").params["order_id"] == "A2"


def test_no_rows_is_not_found(shop):
    assert shop.say("/drop 13700137000").error.code == "NOT_FOUND"


def test_another_phone_drops_the_pick(shop):
    turn = shop.say("/drop 13800138000", "1", "13900139000")
    assert (turn.status, turn.params["order_id"], turn.sources["order_id"]) == ("confirm", "B1", "tool")


def test_no_entry_point_gets_past_the_rows(desk):
    outer = '## Steps\n| Run | With |\n|---|---|\n| drop | phone="13900139000", order_id=A1 |\n'
    shop = desk({"drop": DROP, "outer": outer}, TOOLS)
    direct = shop.dispatcher.run_sync("drop", {"phone": "13900139000", "order_id": "A1"}, confirmed=True)
    assert direct.error.code == shop.say("/outer", "yes").error.code == "INVALID_PARAMS"
    assert "cancel" not in shop.called


def test_without_its_optional_input_it_is_an_ordinary_parameter(desk):
    shop = desk({"drop": DROP.replace("phone | yes", "phone | no")}, TOOLS)
    assert shop.say("/drop", "Z9").params == {"order_id": "Z9"}
    assert shop.say("no", "/drop", "13800138000").options == ["A1", "A2", "A3"]


@pytest.mark.parametrize("is_required", [True, False])
def test_a_user_who_does_not_know_the_value_gives_what_finds_it(desk, is_required):
    phone, order = DROP.splitlines()[3:5]
    text = DROP.replace(f"{phone}\n{order}", f"{order}\n{phone.replace('yes', 'no')}")
    one_of = text.replace("yes", "no").replace("## Tools", "\nAt least one of order_id and phone.\n## Tools")
    shop = desk({"drop": text if is_required else one_of}, TOOLS)
    assert "or the phone" in shop.say("/drop").reply
    assert shop.say("I don't know the number").asking == "phone"
    assert shop.say("13800138000").options == ["A1", "A2", "A3"]
    assert shop.say("skip").status == ("ask" if is_required else "confirm")


@pytest.mark.parametrize(("need", "asked"), [("yes", "phone"), ("no", "order_id")])
def test_ask_after_a_failed_lookup_drops_what_found_nothing(desk, need, asked):
    text = DROP.replace("phone | yes", f"phone | {need}") + "## Errors\n- NOT_FOUND: No orders. Ask order_id\n"
    shop = desk({"drop": text}, TOOLS)
    turn = shop.say("/drop 13700137000")
    assert (turn.error.code, turn.asking, turn.params, len(shop.calls)) == ("NOT_FOUND", asked, {}, 1)
    assert shop.say("13800138000").options == ["A1", "A2", "A3"]


def test_a_value_that_waits_for_no_other_keeps_its_place_in_the_table(desk):
    text = DROP.replace("phone | yes", "phone | no").replace("## Tools", "| day | date | yes | |\n## Tools")
    assert desk({"drop": text}, TOOLS).say("/drop").asking == "order_id"


def test_a_row_that_the_user_never_saw_is_confirmed(desk):
    assert desk({"drop": f"## Confirm\nno\n{DROP}"}, TOOLS).say("/drop 13900139000").status == "confirm"


def test_a_tool_that_writes_supplies_no_choices(desk):
    shop = desk({"drop": DROP}, TOOLS.replace("def find", "@tool(writes=True)\ndef find"))
    assert shop.say("/drop 13800138000").status == "no_match"


def test_a_later_request_can_point_into_a_listed_output(desk):
    listing = "## Parameters\n| Name | Type |\n|---|---|\n| phone | phone |\n## Tools\n- desk.find\n"
    plain = "## Parameters\n| Name | Required | Pattern |\n|---|---|---|\n| order_id | yes | `[AB]\\d` |\n"
    plain += "## Tools\n- desk.cancel\n"
    shop = desk({"mine": listing, "drop": plain}, TOOLS)
    turn = shop.say("/mine 13800138000", "/drop the second one")
    assert (turn.status, turn.params, turn.sources) == ("confirm", {"order_id": "A2"}, {"order_id": "history"})


@pytest.mark.parametrize(
    ("said", "picked"),
    [
        ("no, the kettle", "A2"),
        ("kettle instead", "A2"),
        ("换成第三个", "A3"),
        ("order id: steel kettle", "A2"),
        ("不对，是 kettle", "A2"),
        ("not the kettle", "A1"),
        ("no, not the kettle", "A1"),
    ],
)
def test_a_pick_can_be_corrected(shop, said, picked):
    turn = shop.say("/drop 13800138000", "1", said)
    assert (turn.status, turn.params["order_id"]) == ("confirm", picked)


def test_a_pick_can_be_taken_back(shop):
    turn = shop.say("/drop 13800138000", "2", "not the kettle")
    assert (turn.asking, "order_id" in turn.params) == ("order_id", False)


def test_words_that_fit_several_rows_narrow_the_list(shop):
    assert shop.say("/drop 13800138000", "the lamp").options == ["A1", "A3"]
    assert shop.say("2").params["order_id"] == "A3"


SEAT = """\
## Parameters
| Name | Type | Required | Values | Source |
|---|---|---|---|---|
| team | string | no | | user.team |
| day | date | yes | | |
| seat | integer | yes | from desk.free | |
## Rules
| Check | Message |
|---|---|
| day >= today | That is past. |
## Tools
- desk.take
## Errors
- TAKEN: Gone. Ask seat
"""
SEAT_TOOLS = """
FREE = [2, 5, 7]
def free(team, day):
    note("free")
    return FREE if team else []
def take(seat):
    FREE.remove(seat)
    raise SkillError("TAKEN")
"""
MEMBER = {"user": {"id": "ann", "team": "red"}}


@pytest.fixture
def floor(desk):
    return desk({"seat": SEAT}, SEAT_TOOLS)


def test_a_number_that_is_a_rows_value_is_no_place_and_a_refused_row_is_not_offered_again(floor):
    assert floor.say("/seat today", **MEMBER).reply.endswith("- 2\n- 5\n- 7")
    assert floor.say("2", **MEMBER).options == [5, 7]


def test_rules_come_before_the_lookup(floor):
    assert (floor.say("/seat 2020-01-01", **MEMBER).error.message, floor.called) == ("That is past.", [])


def test_a_caller_who_lacks_a_source_does_not_get_past_the_rows(floor):
    assert floor.say("/seat today, seat 5").error.code == "NOT_FOUND"
