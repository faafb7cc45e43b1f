"""What a secret must not reach, and what it must not hide."""

import pytest

TABLE = "## Parameters\n| Name | Type | Required | Description | Pattern |\n|---|---|---|---|---|\n"
SKILLS = {
    "password": f"{TABLE}| password | secret | yes | New password | |\n## Reply\nChanged.\n"
    "## Rules\n| Check | Message |\n|---|---|\n| `password | length >= 10` | Too short. |\n",
    "send": f"## Confirm\nyes\n{TABLE}| amount | integer | yes | Amount | |\n| pin | secret | yes | PIN, 4 digits | |\n"
    "## Reply\nSent {{ amount }}.\n",
    "door": f"## Triggers\n- unlock it\n{TABLE}| code | secret | yes | Code, 6 digits | |\n## Reply\nOpen.\n",
    "safe": f"## Triggers\n- unlock it\n{TABLE}| word | secret | yes | Word | |\n## Reply\nOpen.\n",
    "ring": f"{TABLE}| phone | phone | yes | Extension | `\\d{{5}}` |\n## Reply\nRinging {{{{ phone }}}}.\n",
    "memo": f"## Confirm\nyes\n{TABLE}| body | text | yes | Memo | |\n## Reply\nKept.\n",
    "search": f"{TABLE}| query | string | yes | Words | |\n## Tools\n- desk.search\n",
}
TOOLS = "def search(query):\n    note('search', query=query)"


@pytest.fixture
def office(desk):
    return desk(SKILLS, TOOLS, "routing: {encoder: none, no_match: search}\n")


def stored(office):
    office.dispatcher.close()
    return b"".join(file.read_bytes() for file in (office.root / ".skill-md").glob("store.db*")).decode(
        errors="replace"
    )


@pytest.mark.parametrize(
    "texts",
    [
        ["Green Tiger jumps"] * 3,
        ["a1", "b2", "c3", "Green Tiger jumps"],
        ["Green Tiger jumps", "thanks", "/Tiger-4567"],
    ],
)
def test_a_password_that_comes_once_too_often_goes_nowhere(office, texts):
    assert office.say("/password", *texts).sensitive
    assert "tiger" not in str(office.say("talk to a person")).lower()
    assert "tiger" not in stored(office).lower()
    assert office.calls == []


def test_a_routed_message_shows_that_the_user_has_moved_on(office):
    office.say("/password", "Green Tiger jumps", "/search lamps")
    assert not office.say("red kettles").sensitive
    assert office.calls[-1] == ("search", {"query": "red kettles"})


def test_a_secret_waits_sealed_for_the_pick_of_a_skill(desk):
    office = desk({name: SKILLS[name] for name in ("door", "safe")})
    assert office.say("unlock it 481516").status == "clarify"
    assert office.say("door").reply == "Open."
    assert "481516" not in stored(office)


@pytest.mark.parametrize("code", ["481516", "481 516"])
def test_a_secret_with_a_shape_leaves_its_request_readable(office, code):
    office.say(f"/door the back one please, {code}")
    assert "the back one please, ••••••" in stored(office)


def test_a_secret_with_no_shape_masks_its_request_whole(office):
    office.say("/safe the back one please")
    assert "back one" not in stored(office)


def test_an_amount_that_equals_the_pin_is_shown_and_the_pin_is_not_stored(office):
    asked = office.say("/send", "7351", "7351", id=None)
    assert (asked.question.text, asked.params) == (
        "Please confirm: send\n- Amount: 7351\n- PIN: ••••••",
        {"amount": 7351, "pin": "••••••"},
    )
    done = office.say("yes", id="1")
    assert (done.reply, office.say("yes", id="1")) == ("Sent 7351.", done)


def test_a_confirmation_says_how_much_of_a_long_text_it_leaves_out(office):
    assert "x… (and 1,500 more characters" in office.say("/memo", "x" * 2000).reply


def test_a_phone_is_masked_in_the_log_whatever_its_shape(desk):
    office = desk({"ring": SKILLS["ring"]})
    assert office.say("/ring 73510").reply == "Ringing 73510."
    rows = office.dispatcher._engine.store.database.run_sync(
        lambda connection: connection.exec_driver_sql("SELECT text, details FROM skill_md_turns").all()
    )
    assert rows[0].text == "/ring [phone]"
    assert "73510" not in rows[0].details


@pytest.mark.parametrize("texts", [["Green Tiger jumps"] * 3, ["a1", "b2", "c3", "Green Tiger jumps"]])
def test_a_password_that_comes_once_too_often_answers_no_waiting_request(office, texts):
    turn = office.say("/search", "/password", *texts)
    assert (turn.asking, office.calls) == ("query", [])
    assert office.say("red kettles").status == "done"
    assert "Tiger" not in stored(office)


@pytest.mark.parametrize("text", ["/door code481516", "/door 48151", "/dor 48151", "/door 2 48 151"])
def test_a_mistyped_code_is_not_kept(office, text):
    office.say(text)
    assert "8151" not in stored(office).replace(" ", "")


def test_a_skill_with_no_secret_does_not_get_a_request_that_may_hold_one(desk):
    office = desk({"safe": SKILLS["safe"], "search": f"## Triggers\n- unlock it\n{SKILLS['search']}"}, TOOLS)
    assert office.say('unlock it "Green Tiger"').status == "clarify"
    assert (office.say("search").asking, office.calls) == ("query", [])


def test_a_refused_message_leaves_the_question_for_a_secret_open(office):
    turn = office.say("/password", " ")
    assert (turn.status, turn.question.secret) == ("error", True)
