"""The library's desk behind `serve`, with skills that show what a server has to get right."""

import json
import ssl
import time

import httpx2
from library_project import LIBRARY


def skill(description, tool, rows="", reply="Done.", front=""):
    table = f"## Parameters\n| Name | Type | Required | Description |\n|---|---|---|---|\n{rows}\n" if rows else ""
    body = f"## Triggers\n- {description}\n{table}## Tools\n- {tool}\n## Reply\n{reply}\n"
    return f"---\ndescription: {description}\n{front}\n---\n{body}"


BACK_OFFICE = """\
import time
from pathlib import Path

from skill_md import SkillError

ROOT = Path(__file__).parent.parent


def fail(code):
    if code == "CRASH":
        raise RuntimeError("the disk is on fire")
    raise SkillError(code)


def who(ctx):
    return {"user": dict(ctx.user)}


def echo(words):
    return {"echoed": words}


def reshelve(ctx):
    ctx.progress("Fetching the trolley")
    with (ROOT / "began").open("a") as began:
        began.write("x")
    while not (ROOT / "release").exists():
        time.sleep(0.01)
"""

PROJECT = LIBRARY | {
    "skills/fail/SKILL.md": skill("Break on purpose", "office.fail", "| code | string | yes | Code |"),
    "skills/who/SKILL.md": skill("Tell me who I am", "office.who"),
    "skills/echo/SKILL.md": skill("Repeat after me", "office.echo", "| words | text | yes | Words |", "{{ echoed }}"),
    "skills/vault/SKILL.md": skill("Open the rare manuscripts vault", "office.who", front="roles: curator"),
    "skills/reshelve/SKILL.md": skill("Reshelve the returns", "office.reshelve", front="writes: yes\nconfirm: no"),
    "tools/office.py": BACK_OFFICE,
}
BROKEN = {"skills/broken/SKILL.md": skill("Do what has no tool", "nowhere.nothing")}
ADVICE = {"skills/advice/SKILL.md": "# Advice\n## Description\nRecommend a book.\n## Prompt\nRecommend one book.\n"}
STAMP = """\
---
description: Stamp a book.
writes: yes
confirm: no
---
## Parameters
| Name | Type | Required |
|---|---|---|
| before | string | no |
| after | string | no |
## Steps
| Step | Run | With | When |
|---|---|---|---|
| check | trouble.meet | code={{ before }} | before |
| stamp | trouble.stamp | | |
| file | trouble.meet | code={{ after }} | after |
"""
TROUBLE = """\
from skill_md import SkillError, tool


def meet(code):
    raise RuntimeError("the disk is on fire") if code == "CRASH" else SkillError(code)


@tool(writes=True)
def stamp():
    return {}
"""
STAMPING = {"skills/stamp/SKILL.md": STAMP, "tools/trouble.py": TROUBLE}
"""A write, with a step that fails with a given code before or after it."""
LOAN = {"card": "1000000001", "title": "Emma"}

KEYS = {
    "kiosk": {"key": "${KIOSK_KEY}"},
    "portal": {"key": "${PORTAL_KEY}", "roles": ["curator", "member"], "speaks_for_users": True},
    "app": {"key": "${APP_KEY}", "speaks_for_users": True},
    "ops": {"key": "${OPS_KEY}", "operator": True},
}


def secret(name):
    return f"dummy-{name}-0123456789"


def key(name):
    return {"Authorization": f"Bearer {secret(name)}"}


def configured(**server):
    return {"config.yaml": json.dumps({"routing": {"encoder": "none"}, "server": server})}


def client_of(address):
    # The server speaks plain HTTP. With no context, a client would load every root certificate.
    return httpx2.Client(base_url=address, timeout=60, trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def eventually(condition):
    """What the condition returns once it holds. The deadline only ends a test that would hang."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def events(response):
    """The server-sent events of a response, as they arrive."""
    name = None
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def refusal(response):
    return response.status_code, response.json()["error"]["code"]
