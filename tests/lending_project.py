"""A project to pack from. `renew` runs `loan` as a step, which falls back on `desk-hours`."""


def free_form(name, body="Be brief."):
    return f"---\nname: {name}\ndescription: Write a {name} for the user.\n---\n{body}\n"


def contract(name, *tools, more=""):
    listed = "".join(f"- {tool}\n" for tool in tools)
    return f"---\nname: {name}\ndescription: Answer about {name}.\n{more}---\n## Tools\n{listed}"


RENEW = """\
---
name: renew
description: Renew a loan.
---
## Triggers
- Renew my book
## Parameters
| Name | Type | Required | Description |
|---|---|---|---|
| card | string | yes | Card number, 6 digits |
## Steps
| Step | Run |
|---|---|
| loan | loan >=1.0 |
| renewal | renewals.days_for |
## Reply
{{ title }} is yours for {{ days }} more days.
"""
LOAN = contract("loan", "loans.find", more="fallback: desk-hours\n") + (
    "## Parameters\n| Name | Required |\n|---|---|\n| card | yes |\n"
)
LENDING = {
    "config.yaml": "routing: {encoder: none}\ntool_settings:\n  loans: {branch: north-4711}\n",
    "skills/loans/renew/SKILL.md": RENEW,
    "skills/loans/renew/renewals.py": (
        "import rules.periods\n\ndef days_for():\n    return {'days': rules.periods.DAYS}\n"
    ),
    "skills/loans/loan/SKILL.md": LOAN,
    "skills/开放时间/SKILL.md": "---\nname: desk-hours\ndescription: Say when we open.\n---\n## Reply\nNine to five.\n",
    "skills/other/SKILL.md": contract("other", "unrelated.run"),
    "tools/loans.py": (
        "import email\nfrom tools import shelf\n\n"
        "def find(card, ctx):\n    return {'title': shelf.title(), 'room': ctx.config.get('room')}\n"
    ),
    "tools/shelf.py": (
        "from pathlib import Path\nimport yaml\n\n"
        "def title():\n    return yaml.safe_load((Path(__file__).parent / 'data' / 'shelf.yaml').read_text())\n"
    ),
    "tools/data/shelf.yaml": "Emma\n",
    "tools/data/readers.csv": "Ada\n",
    "tools/rules/__init__.py": "",
    "tools/rules/periods.py": "from .weeks import WEEK\nDAYS = 2 * WEEK\n",
    "tools/rules/weeks.py": "WEEK = 7\n",
    "tools/email.py": "",
    "tools/unrelated.py": "def run():\n    return {}\n",
}
RENEW_FILES = [
    "skills/loans/loan/SKILL.md",
    "skills/loans/renew/SKILL.md",
    "skills/loans/renew/renewals.py",
    "skills/开放时间/SKILL.md",
    "tools/data/shelf.yaml",
    "tools/loans.py",
    "tools/rules/__init__.py",
    "tools/rules/periods.py",
    "tools/rules/weeks.py",
    "tools/shelf.py",
]
