"""A plant nursery whose skills use lines, rows, a provided value, `go to` and a table of questions."""

MEMBER, ORDER, STOP, RETURN, HELP = (
    f"skills/{name}/SKILL.md" for name in ("find-member", "order-plants", "stop-delivery", "return-pots", "help")
)
TOOLS = "tools/nursery.py"

NURSERY = {
    TOOLS: """\
from datetime import date
from typing import Literal, NotRequired, TypedDict

from skill_md import SkillError, tool


class Line(TypedDict):
    plant: Literal["rose", "fern", "ivy"]
    count: int
    pot: str
    note: NotRequired[str]


class Delivery(TypedDict):
    delivery: str
    title: str
    is_paid: bool


def member(email: str):
    if email != "ida@example.com":
        raise SkillError("MEMBER_NOT_FOUND")
    return {"member": "m7"}


def pots_for(plant: str):
    return [{"pot": name} for name in (("clay", "zinc") if plant == "rose" else ("clay",))]


@tool(writes=True)
def order(member: str, lines: list[Line], day: date, until: date): ...


def deliveries(member: str) -> list[Delivery]:
    return [
        {"delivery": "d1", "title": "Tulips", "is_paid": True},
        {"delivery": "d2", "title": "Hedge", "is_paid": False},
    ]


def halt(delivery: str):
    raise SkillError("DELIVERED")


def lent(member: str):
    return [{"pots": f"p{number}", "name": name} for number, name in enumerate(("Urn", "Trough", "Basket"), 1)]


def collect(pots: list[str], delivery: str | None, reason: str | None):
    return {"van": "north", "driver": "Sam"}
""",
    MEMBER: """\
# Find a member
## Triggers
- I am a member
- Sign me in
- Look up my membership
## Parameters
| Name | Type | Required |
|---|---|---|
| email | email | yes |
## Tools
- nursery.member
## Output
Returns member.
## Reply
Welcome back.
## Errors
- MEMBER_NOT_FOUND: We don't know that address. Ask email
""",
    ORDER: """\
# Order plants
## Triggers
- Order some plants
- I want to buy seedlings
- Send me shrubs for the garden
## Parameters
| Name | Type | Required | Default | Description | Values | Source |
|---|---|---|---|---|---|---|
| member | string | yes | | Member | | user.member or find-member.member |
| lines | list | yes | | Plants | | |
| lines.plant | enum | yes | | Plant | rose (玫瑰), fern (蕨), ivy (常春藤) | |
| lines.count | integer | yes | | How many, 1-50 | | |
| lines.pot | string | yes | | Pot | from nursery.pots_for: {{ pot }} | |
| day | date | no | tomorrow | Day | | |
| until | date | no | {{ day + 7 }} | Held until | | |
## Tools
- nursery.order
## Reply
Ordered: {{ lines | map(attribute="plant") | label | join(", ") }}.
## Tests
| Say | Expect | Tool returns |
|---|---|---|
| /order-plants fern 3, rose | ask email in find-member | |
| ida@example.com | ask lines.count, lines.plant=[fern, rose], lines[1].count=null | |
| hm | ask lines | |
| 2 | ask lines[1].pot, lines[1].plant=玫瑰 | |
| zinc | confirm lines=[{plant: fern, count: 3, pot: clay}, {plant: rose, count: 2, pot: zinc}] | |
| yes | done member=m7, until="January 22", says "fern, rose" | nursery.order: {} |
""",
    STOP: """\
# Stop a delivery
## Triggers
- Stop my delivery
- Call off the van
- Hold the shipment back
## Parameters
| Name | Required | Values | Source |
|---|---|---|---|
| member | yes | | find-member.member |
| delivery | yes | from nursery.deliveries: {{ title }} | |
| reason | no | | |
## Rules
| Check | Message |
|---|---|
| delivery.is_paid | {{ delivery.title }} is not paid for yet. |
## Tools
- nursery.halt
## Errors
| Code | Message | Action |
|---|---|---|
| DELIVERED | It has arrived already. | go to return-pots |
## Tests
| Say | Expect |
|---|---|
| Stop my delivery | ask email in find-member |
| ida@example.com | ask delivery |
| the hedge | ask delivery, says "Hedge is not paid" |
| the tulips | ask pots in return-pots, delivery=d1, says "arrived already" |
| the urn and the basket | done in return-pots, pots=[p1, p3] |
""",
    RETURN: """\
# Return pots
## Triggers
- Collect my empty pots
- Take these containers back
- I have planters to hand in
## Parameters
| Name | Type | Required | Values | Source |
|---|---|---|---|---|
| member | string | yes | | user.member or find-member.member |
| pots | list | yes | from nursery.lent: {{ name }} | |
| delivery | string | no | | |
| reason | string | no | | |
## Tools
- nursery.collect
## Output
| Field | Description | Values | Tell |
|---|---|---|---|
| van | Van | north (北线), south (南线) | yes |
| driver | Driver | | {{ driver }} is driving. |
## Reply
We will collect them.
## Tests
| Say | Expect | Caller |
|---|---|---|
| /return-pots | ask pots | id=ida, member=m7 |
| all but the urn | done pots=["p2", "p3"], pots[0]=p2 | |
| Who is the driver? | done, says "Sam is driving" | |
""",
    HELP: """\
# Help
## Description
Answers about the nursery.
## Not for
- When does the museum open?
## Questions
| Question | Also asked | Answer |
|---|---|---|
| When do you open? | What are your opening hours; Are you open on Sunday | From nine, every day. |
| Can I bring my dog? | Are dogs allowed; May my dog come along | Yes, on a lead. |
| Is there a car park? | Where can I park my car | Behind the greenhouse. |
## Tests
| Say | Expect |
|---|---|
| are dogs allowed inside | done, says "on a lead" |
""",
}


def edited(*edits):
    """The project's files, with each (file, old, new) applied."""
    files = dict(NURSERY)
    for name, old, new in edits:
        assert old in files.get(name, "")
        files[name] = files.get(name, "").replace(old, new, 1)
    return files
