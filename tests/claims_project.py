"""An office that takes files, and has lines, rows, a provided value and a table of questions."""

import base64
import json

from skill_text import table

PDF, PNG = b"%PDF-1.7 TOP-SECRET-BYTES \x00\xff", b"\x89PNG\r\n picture"
TOOLS = """
import json, pathlib
from skill_md import File, SkillError, tool
ROOT = pathlib.Path(__file__).parent.parent
def seen(value):
    if isinstance(value, File):
        return [value.name, value.media_type, value.content.decode("latin-1")]
    return str(value)
def note(**values):
    with (ROOT / "calls").open("a") as file:
        print(json.dumps(values, default=seen), file=file)
@tool(writes=True)
def keep(**values):
    note(**values)
    return values
def look(**values):
    note(**values)
    return values
def hand_on(scan, ctx):
    return ctx.run_sync("inner", scan=File("copy.pdf", scan.content + b"!"))
def goods():
    return [{"item": f"i{n}", "items": f"i{n}", "name": name} for n, name in enumerate(["Lamp", "Mug", "Kettle"], 1)]
def shelves():
    return [{"items": n, "name": name} for n, name in ((3, "Top"), (1, "Middle"), (2, "Bottom"))]
def colours(item):
    return [{"colour": f"{item}-{n}", "name": name} for n, name in enumerate(["White", "Black"])]
def find(email):
    return {"customer": "c-ann"}
"""


def skill(title, *rows, rest="## Tools\n- office.keep\n## Reply\nKept.\n", front=""):
    parameters = table("Name | Type | Required | Description | Values | Default | Source", *map(_padded, rows))
    head = f"---\ndescription: {title}\n{front}\n---\n# {title}\n## Triggers\n- {title}\n"
    return head + (f"## Parameters\n{parameters}" if rows else "") + rest


def _padded(row):
    return row + " |" * (6 - row.count("|"))


SKILLS = {
    "scan": skill(
        "File a contract",
        "scan | file | yes | Contract | pdf",
        rest="## Tools\n- office.keep\n## Confirmation\nFile it?\n## Reply\nFiled {{ scan }}, {{ scan.size }} bytes.\n",
    ),
    "damage": skill("Report damage", "room | integer | yes | Room", "photos | list[file] | no | Photos | png, jpg"),
    "card": skill("Register an identity card", "front | file | yes | Front", "back | file | yes | Back"),
    "claim": skill(
        "Claim expenses",
        "lines | list | yes | Expenses",
        "lines.kind | enum | yes | Kind | taxi (打车), hotel (住宿), meal (餐费)",
        "lines.amount | number | yes | Amount, at most 5000",
        "lines.receipt | 附件 | yes | Receipt | pdf, png",
    ),
    "trip": skill(
        "Plan a trip",
        "start | date | yes | First day",
        "end | date | yes | Last day",
        "days | integer | yes | Days | | {{ end - start + 1 }}",
        "title | string | no | Title | | Trip of {{ start }}",
        "paid | month | no | Month of payment",
        "address | object | yes | Address",
        "address.street | string | yes | Street",
        "address.country | enum | yes | Country | uk (英国), china (中国) | uk",
        "legs | list | no | Legs",
        "legs.by | enum | yes | Vehicle | train (火车), plane (飞机)",
        "legs.price | number | yes | Price, at most 900",
    ),
    "give-back": skill("Give things back", "items | list | yes | Items | from office.goods: {{ name }}"),
    "clear": skill("Clear shelves", "items | list[integer] | yes | Shelves | from office.shelves: {{ name }}"),
    "equip": skill("Equip a desk", "items | list[enum] | yes | Extras | lamp, socket, locker"),
    "swap": skill(
        "Swap colours",
        "swaps | list | yes | Swaps",
        "swaps.item | string | yes | Item | from office.goods: {{ name }}",
        "swaps.colour | string | yes | Colour | from office.colours: {{ name }}",
    ),
    "identify": skill(
        "Say who I am",
        "email | email | yes | Email",
        rest="## Tools\n- office.find\n## Output\nReturns customer.\n## Reply\nThanks.\n",
    ),
    "points": skill(
        "Count my points",
        "customer | string | yes | | | | user.customer or identify.customer",
        rest="## Reply\n{{ customer }} has 7.\n",
    ),
    "warranty": skill(
        "Register a warranty", "customer | string | yes | | | | identify.customer", "proof | file | yes | Proof"
    ),
    "staff": "# Staff questions\n## Description\nAnswers staff.\n## Questions\n"
    + table(
        "Question | Also asked | Answer",
        "When is payday? | when do we get paid | On the **10th**.",
        "Where can I park? | is there a car park | Behind the building.",
    ),
}
OFFICE = {f"skills/{name}/SKILL.md": text for name, text in SKILLS.items()} | {"tools/office.py": TOOLS}


def only(*names):
    return {path: text for path, text in OFFICE.items() if path.split("/")[1] in (*names, "office.py")}


def settings(**sections):
    return {"config.yaml": json.dumps({"routing": {"encoder": "none"}, **sections})}


def upload(name, content=PDF):
    return {"name": name, "base64": base64.b64encode(content).decode()}


def got(name, content=PDF):
    """A file as `calls` has it."""
    media_type = {"pdf": "application/pdf", "png": "image/png", "jpeg": "image/jpeg"}[name.rpartition(".")[2].lower()]
    return [name, media_type, content.decode("latin-1")]


def calls(root):
    file = root / "calls"
    return [*map(json.loads, file.read_text().splitlines())] if file.exists() else []
