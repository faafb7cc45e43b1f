"""A small project for tests: a public library's desk."""

import json

BORROW = """\
---
name: borrow
description: Lend a book to a member.
metadata: {writes: "yes"}
---
# Borrow a book
## Triggers
- I want to borrow a book
- Lend me [Moby Dick](title)
- 我要借书
## Parameters
| Name | Type | Required | Default | Description | Values | Aliases | Example |
|---|---|---|---|---|---|---|---|
| card (借书证号) | string | yes | | Card number, 10 digits | | | 1000000001 |
| title (书名) | string | yes | | Title | | | |
| weeks | integer | no | 2 | Weeks, 1-6 | | week, 周 | |
| branch | enum | no | central | Branch | central (总馆), harbour (海港分馆) | | |
## Tools
- desk.lend
## Reply
Lent {{ title }} for {{ weeks }} weeks.
"""

FINES = """\
# Fines
## Description
Show what a member owes.
## Triggers
- How much do I owe in fines?
- Show my late fees
- 我欠了多少罚款
## Parameters
| Name | Type | Description |
|---|---|---|
| card | string | Card number, 10 digits |
| email | email | Email address |

At least one of card and email.
## Tools
- desk.fines
## Output
```json
{"owed": 1.5}
```
## Reply
You owe {{ owed }}.
## 回复
您欠款{{ owed }}元。
## Errors
| Code | Message | Action |
|---|---|---|
| CARD_NOT_FOUND | No such card. | ask card |
"""

HOURS = """\
# Reading room
## Description
Say when the reading room is open.
## Triggers
- When is the reading room open?
- 阅览室几点开放
## Reply
From 10 to 20.
"""

DESK = """\
import json
from pathlib import Path

from skill_md import SkillError


def lend(card, title, weeks, branch):
    with (Path(__file__).parent.parent / "loans.jsonl").open("a") as loans:
        print(json.dumps([card, title, weeks, branch]), file=loans)


def fines(card=None, email=None):
    print("looking up fines")
    if card == "9999999999":
        raise SkillError("CARD_NOT_FOUND")
    return {"owed": 1.5, "notes": "private"}
"""

LIBRARY = {
    "skills/borrow/SKILL.md": BORROW,
    "skills/fines/SKILL.md": FINES,
    "skills/hours/SKILL.md": HOURS,
    "tools/desk.py": DESK,
}


def loans(folder):
    file = folder / "loans.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def talk(dispatcher, *texts, **caller):
    """The last turn of a conversation."""
    return [dispatcher.send_sync(text, **caller) for text in texts][-1]
