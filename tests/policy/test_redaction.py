"""Secrets and contacts in the less usual places: escaped, twice in a message, or as a key."""

import json
from urllib.parse import quote

import pytest

from skill_md.policy.masks import MASK, masked, spellings_of

TABLE = "## Parameters\n| Name | Type | Required | Description |\n|---|---|---|---|\n"


def project(parameter):
    return {"skills/door/SKILL.md": f"# Door\n## Description\nOpen the door.\n{TABLE}{parameter}\n## Reply\nOpen.\n"}


def stored(dispatcher, root):
    dispatcher.close()
    return b"".join(file.read_bytes() for file in (root / ".skill-md").glob("store.db*")).decode(errors="replace")


@pytest.mark.parametrize("secret", ['grün"42', "grün\\42", "it's 42"])
@pytest.mark.parametrize(
    "written",
    [str, repr, ascii, quote, json.dumps, lambda text: json.dumps(text, ensure_ascii=False)],
    ids=["plain", "repr", "ascii", "url", "json", "json-utf8"],
)
def test_a_secret_is_masked_however_it_is_escaped(secret, written):
    hidden = masked(written(f'"{secret}" isn\'t right'), [*spellings_of(secret)])
    assert hidden == written('"X" isn\'t right').replace("X", MASK)


def test_a_code_is_masked_beside_another_that_is_written_differently(start, tmp_path):
    dispatcher = start(project("| code | secret | yes | Code, 6 digits |"))
    dispatcher.send_sync("I got 234234 and 907 315 by text")
    text = stored(dispatcher, tmp_path)
    assert "907 315" not in text
    assert f"I got {MASK} and {MASK} by text" in text


def test_a_contact_that_is_a_key_stays_out_of_the_log(start, tmp_path):
    dispatcher = start(project("| guests | object | yes | Who may enter |"))
    assert dispatcher.run_sync("door", {"guests": {"ann@example.com": "Monday"}}).status == "done"
    text = stored(dispatcher, tmp_path)
    assert "ann@example.com" not in text
    assert "[email]" in text
