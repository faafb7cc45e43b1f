"""Several rows at once, a row's fields, defaults that are worked out, and the `label` filter."""

import json

import pytest
from llm_server import proposal

TOOLS = """
ITEMS = [("Desk lamp", "white", 40), ("Kettle", "white", 35), ("Mug", "red", 9), ("Socks", "wool", 6)]
def items():
    return [dict(items=f"X{n}0", name=row[0], style=row[1], price=row[2]) for n, row in enumerate(ITEMS, 1)]
def orders():
    return [{"order": "A1", "title": "Lamp", "card": "visa"}, {"order": "A2", "title": "Kettle", "card": "amex"}]
def cards():
    return [{"card": "visa", "title": "Blue Visa"}, {"card": "amex", "title": "Gold Amex"}]
def sole():
    return [{"order": "A1", "status": "shipped"}]
@tool(writes=True)
def write(**values):
    note("write", **values)
"""
TABLE = "## Parameters\n| Name | Type | Required | Default | Values | Pattern |\n|---|---|---|---|---|---|\n"
RULES = "## Rules\n| Check | Message |\n|---|---|\n"
BACK = f"""{TABLE}| items | list | yes | | from desk.items: {{{{ name }}}} ({{{{ style }}}}) | X\\d\\d |
{RULES}| `items | sum(attribute="price") < 90` | Too much at once. |
## Tools
- desk.write
## Confirmation
Return {{{{ items | label }}}} for {{{{ items | sum(attribute="price") }}}}?
"""
REFUND = f"""{TABLE}| order | string | yes | | from desk.orders: {{{{ title }}}} | |
| card | string | no | {{{{ order.card }}}} | from desk.cards: {{{{ title }}}} | |
## Tools
- desk.write
## Confirmation
Refund to {{{{ card.title }}}}?
"""
LEAVE = f"""{TABLE}| first | integer | yes | | | |
| last | integer | yes | | | |
| days | number | no | {{{{ last - first + 1 }}}} | | |
| kind | enum | no | annual | annual (年假), sick (病假) | |
## Confirm
yes
## Reply
{{{{ days }}}} {{{{ kind | label }}}}
"""
AMEND = f"""{TABLE}| order | string | yes | | from desk.sole: {{{{ order }}}} | |
{RULES}| order.status == "pending" | It is {{{{ order.status }}}}. |
## Reply
Amended.
"""
SKILLS = {"back": BACK, "refund": REFUND, "leave": LEAVE, "amend": AMEND}


@pytest.fixture
def shop(desk):
    return desk(SKILLS, TOOLS)


def picks(turn):
    return "".join(each[1] for each in turn.params.get("items", ()))


def test_several_rows_are_picked_in_one_answer(shop):
    answers = {
        "the lamp and the mug": "13",
        "1, 2 and 4": "124",
        "X20 and X30": "23",
        "everything except the kettle": "134",
        "both white ones": "12",
        "all the white ones but the lamp": "2",
        "除了kettle都退": "134",
        "the lamp and the toaster": "",
        "the white one": "",
        "all the broken ones": "",
        "both": "",
        "the lamp, I'm keeping the kettle": "",
    }
    assert {said: picks(shop.say("/back", said)) for said in answers} == answers


def test_the_request_names_rows_only_where_it_is_clear(shop):
    requests = {"the lamp and the mug": "13", "I don't like it at all": "", "the mug, the kettle is fine": ""}
    assert {said: picks(shop.say(f"/back {said}")) for said in requests} == requests


def test_picks_are_edited_at_the_confirmation(shop):
    edits = {
        "also the socks": "134",
        "not the lamp": "3",
        "don't want the lamp": "3",
        "no lamp": "3",
        "no, the kettle": "2",
        "only the mug": "3",
        "the kettle instead of the lamp": "32",
        "don't remove the mug": "13",
    }
    assert {said: picks(shop.say("/back the lamp and the mug", said)) for said in edits} == edits
    assert shop.say("/back the lamp and the mug", "keep the mug").asking == "items"
    assert shop.calls == []


def test_rules_and_templates_read_the_rows_and_the_tool_gets_their_values(shop):
    assert shop.say("/back", "all").reply.startswith("Too much at once.")
    assert shop.say("1 and 3").question.text == "Return Desk lamp (white), Mug (red) for 49?"
    shop.say("yes")
    assert shop.calls == [("write", {"items": ["X10", "X30"]})]


def test_a_row_that_the_confirmation_leaves_out_is_listed_under_it(shop):
    assert shop.say("/refund the kettle").question.text == "Refund to Gold Amex?\n- Order: Kettle"


def test_a_rule_that_refuses_the_only_row_ends_the_request(shop):
    turn = shop.say("/amend")
    assert (turn.status, turn.reply) == ("error", "It is shipped.")


def test_a_default_follows_the_picked_row_until_the_user_gives_one(shop):
    assert shop.say("/refund").asking == "order"
    assert shop.say("the lamp").params == {"order": "A1", "card": "visa"}
    assert shop.say("no, the kettle").params == {"order": "A2", "card": "amex"}
    assert shop.say("use the visa", "no, the lamp", "no, the kettle").params == {"order": "A2", "card": "visa"}


def test_a_default_is_worked_out_and_a_choice_has_its_word(shop):
    assert shop.say("/leave first 3, last 5").params["days"] == 3
    assert shop.say("last 9", "确认").reply == "7 年假"
    assert shop.say("/leave first 3, last 5, days 2.5", "last 9", "yes please").reply == "2.5 annual"


def test_direct_runs_and_steps_go_by_the_same_rows_and_defaults(desk):
    outer = (
        "## Parameters\n| Name | Type |\n|---|---|\n| items | list |\n| order | string |\n## Steps\n| Step | Run |\n"
    )
    shop = desk(SKILLS | {f"via-{name}": f"{outer}|---|---|\n| a | {name} |\n" for name in ("back", "refund")}, TOOLS)

    def codes(skill, **values):
        turns = (shop.dispatcher.run_sync(each, values, confirmed=True) for each in (skill, f"via-{skill}"))
        return [turn.error and turn.error.code for turn in turns]

    assert codes("back", items=["X10", "X90"]) == ["INVALID_PARAMS"] * 2
    assert codes("back", items=["X10", "X20", "X30", "X40"]) == ["INVALID_PARAMS"] * 2
    assert codes("back", items=["X10", "X20"]) == codes("refund", order="A2") == [None, None]
    assert [values for _, values in shop.calls] == [{"items": ["X10", "X20"]}] * 2 + [
        {"order": "A2", "card": "amex"}
    ] * 2


def test_the_llm_picks_several_by_their_labels_and_only_from_the_rows(desk, llm):
    shop, said = desk(SKILLS, TOOLS, llm.config()["config.yaml"]), "whatever belongs in a kitchen"
    llm.script = [proposal("back", items=(json.dumps(["Kettle (white)", "Mug (red)"]), "in a kitchen"))]
    turn = shop.say("/back", said)
    assert (turn.status, picks(turn)) == ("confirm", "23")
    llm.script = [proposal("back", items=(json.dumps(["X20", "X90"]), "in a kitchen"))]
    assert (shop.say("/back", said).asking, shop.calls) == ("items", [])
