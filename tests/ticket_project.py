"""A box office, for the tests of what is offered to other programs and of what is logged."""

import json

from skill_text import table

TOOLS = """
import json, os, pathlib, time
from skill_md import SkillError, tool
print("imported")
ROOT = pathlib.Path(__file__).parent.parent

def seats(row, ctx):
    print("noise", flush=True)
    os.system("echo more noise")
    if ctx.user:
        os.system("cat")  # would eat the next request, if it could read it
    ctx.progress("Counting")
    if row == 9:
        raise SkillError("ROW_NOT_FOUND")
    if row == 8:
        raise ConnectionError
    return {"free": 4, "caller": ctx.user.get("id")}

def quote(count):
    return {"price": count * int((ROOT / "price.txt").read_text())}

@tool(writes=True)
def pay(count, ctx):
    if count == 7:
        ctx.progress("Paying")
        time.sleep(0.5)
    with (ROOT / "paid.jsonl").open("a") as file:
        file.write(f"{count}\\n")
    return {"paid": count}

def weather(城市):
    return {"city": 城市}

def guess():
    return {"free": "some"}

def unlock(pin):
    raise ValueError(f"bad pin {pin}")
"""
COUNT = "## Parameters\n| Name | Type | Required |\n|---|---|---|\n| count | integer | yes |\n"
SKILLS = {
    "seats": """\
## Fallback
guess
## Triggers
- How many seats are free in row 3?
- Are there any free seats?
## Parameters
| Name | Type | Required | Values |
|---|---|---|---|
| row | integer | yes | 1-9 |
## Tools
- office.seats
## Output
```json
{"free": 1, "caller": "ann"}
```
## Reply
{{ free }} are free.
""",
    "guess": "## Tools\n- office.guess\n",
    "buy": COUNT
    + """\
## Steps
| Step | Run |
|---|---|
| offer | office.quote |
| check | confirm |
| pay | office.pay |
## Confirmation
That is {{ offer.price }}. Buy?
""",
    "donate": f"{COUNT}## Tools\n- office.pay\n",
    "tip": f"## Confirm\nno\n{COUNT}## Tools\n- office.pay\n",
    "deposit": f"## Confirm\nno\n{COUNT}## Steps\n"
    + table("Step | Run", "a | office.pay", "b | confirm", "c | office.pay"),
    "takings": "## Roles\nmanager\n## Reply\nPlenty.\n",
    "查天气": "## Tools\n- office.weather\n## Parameters\n" + table("Name | Required", "城市 | yes"),
    "trip": "## Tools\n- office.guess\n## Parameters\n" + table("Name | Required", "start | yes", "end | yes"),
    "hours.v2": "## Reply\nNine to five.\n",
    "unlock": "## Tools\n- office.unlock\n## Parameters\n" + table("Name | Type | Required", "pin | secret | yes"),
}
OFFICE = {
    f"skills/{name}/SKILL.md": f"# {name}\n## Description\nAbout {name}.\n{text}" for name, text in SKILLS.items()
}
OFFICE |= {"tools/office.py": TOOLS, "price.txt": "10"}


def paid(root):
    file = root / "paid.jsonl"
    return [*map(json.loads, file.read_text().splitlines())] if file.exists() else []
