PERSON = """\
## Parameters
| Name | Type | Required |
|---|---|---|
| transcript | text | yes |
| skill | string | no |
| values | object | no |
## Tools
- desk.page
## Reply
Someone will join you.
"""
CLAIM = """\
## Parameters
| Name | Type | Required |
|---|---|---|
| amount | number | yes |
| day | date | yes |
## Tools
- desk.claim
## Errors
| Code | Message | Action |
|---|---|---|
| TOO_MUCH | That needs approval. | handoff |
"""
TOOLS = """
@tool(writes=True)
def page(transcript, skill, values):
    note("page", transcript=transcript, skill=skill, values=values)
def claim(amount, day):
    raise SkillError("TOO_MUCH")
"""


def test_the_named_skill_gets_the_transcript_and_the_values(desk):
    office = desk({"person": PERSON, "claim": CLAIM}, TOOLS, "handoff: person")
    turn = office.say("/claim $20", "talk to a person")
    assert (turn.status, turn.reply, turn.params) == ("handoff", "Someone will join you.", {"amount": 20})
    assert [entry["role"] for entry in turn.transcript] == ["user", "assistant", "user"]
    assert turn.model_dump()["handoff"] == {"skill": "person", "reached": True}
    ((_, given),) = office.calls
    assert (given["skill"], given["values"]) == ("claim", {"amount": 20})
    assert given["transcript"].startswith("user: /claim $20\nassistant: ")
    assert office.say("tomorrow").skill is None


def test_the_action_hands_off_with_its_error(desk):
    turn = desk({"person": PERSON, "claim": CLAIM}, TOOLS, "handoff: person").say("/claim $20 today")
    assert (turn.status, turn.error.code) == ("handoff", "TOO_MUCH")
    assert turn.reply == "That needs approval. Someone will join you."


def test_when_nobody_can_be_reached_the_request_goes_on(desk):
    office = desk({"person": PERSON, "claim": CLAIM}, TOOLS.replace('note("page"', 'int("page"'), "handoff: person")
    turn = office.say("/claim $20", "human")
    assert turn.status == "handoff"
    assert "no one" in turn.reply
    assert office.say("tomorrow").error.code == "TOO_MUCH"


def test_a_named_skill_answers_what_nothing_fits(desk):
    faq = "## Parameters\n| Name | Type | Required |\n|---|---|---|\n| question | text | yes |\n"
    faq += "## Reply\nRe: {{ question }}\n"
    office = desk({"faq": faq, "claim": CLAIM}, TOOLS, "routing: {encoder: none, no_match: faq}")
    assert office.say("Why do zebras zigzag?").reply == "Re: Why do zebras zigzag?"
    assert office.say("thanks").status == "no_match"


def test_the_named_skill_never_takes_a_transcript_from_chat(desk):
    office = desk({"person": PERSON, "claim": CLAIM}, TOOLS, "handoff: person")
    assert office.say("/claim $20", "/person transcript: I was promised a refund").status == "handoff"
    assert office.calls[0][1]["transcript"].startswith("user: /claim $20")
