"""`log` and `stats`, on what real turns left."""

import json
import re
import shutil

import pytest
from command_line import skill_md
from llm_server import proposal
from ticket_project import OFFICE

from skill_md.authoring.test.cases import read_cases, read_messages

LOST = ['wombat, "quoted"; 停车\nkiwi', "=HYPERLINK(1)", "zebra \x1b[2J"]


@pytest.fixture
def used(start, tmp_path):
    office = start(OFFICE)
    for index, text in enumerate([LOST[0], *LOST]):
        office.send_sync(text, conversation=str(index))
    office.run_sync("seats", {"row": 9})
    turn = office.send_sync("How many seats are free in row 3?", user="ann")
    office.close()
    return turn


def test_log_shows_a_turn(used, tmp_path):
    shown = skill_md(tmp_path, "log", used.trace_id[:8])
    assert shown.stderr == ""  # the tools print when they are imported
    for line in [
        r"Message +How many seats are free in row 3\?",
        r"The local router chose seats",
        r"  seats +[01]\.\d\d",
        r"row +3 +found in a message",
        r"tool +office.seats +[\d.,]+ ms",
    ]:
        assert re.search(line, shown.stdout), line
    assert "No turn in the log matches" in skill_md(tmp_path, "log", "--user", "bob").stderr
    assert "本地路由选择了 seats" in skill_md(tmp_path, "log", "--lang", "zh").stdout
    listed = skill_md(tmp_path, "log", "--last", "9").stdout
    assert (len(listed.splitlines()), "\x1b" in listed) == (6, False)
    assert json.loads(skill_md(tmp_path, "log", "--format", "json").stdout)["details"]["params"] == {"row": 3}


def test_a_question_about_a_result_is_no_unmatched_request(start, tmp_path):
    output = "## Output\n| Field | Description | Tell |\n|---|---|---|\n| driver | Driver | yes |\n"
    files = {
        "skills/van/SKILL.md": f"## Description\nSend a van\n## Tools\n- fleet.van\n{output}## Reply\nIt is coming.\n",
        "tools/fleet.py": "def van():\n    return {'driver': 'Sam'}\n",
    }
    with start(files) as fleet:
        fleet.send_sync("/van")
        assert fleet.send_sync("Who is the driver?").told == ["driver"]
    assert "No unmatched messages" in skill_md(tmp_path, "stats", "--unmatched").stderr


def test_log_shows_tokens_and_no_contact(start, tmp_path, llm_server):
    llm_server.script = [proposal("trip", start="Leeds", end="Paris")]
    with start(OFFICE | llm_server.config("anthropic")) as office:
        office.send_sync("/trip leaving Leeds, bound for Paris, tell ann@example.com")
    shown = skill_md(tmp_path, "log").stdout
    assert re.search(r"llm +test +[\d.,]+ ms +\d+ \+ \d+ tokens", shown)
    assert ("read by the LLM" in shown, "[email]" in shown, "ann@" in shown) == (True, True, False)


def test_stats_in_each_format(used, tmp_path):
    shown = skill_md(tmp_path, "stats")
    assert ("imported" in shown.stdout + shown.stderr, "\x1b" in shown.stdout) == (False, False)
    assert "Turns in the last 30 days: 6. 100% needed no LLM." in shown.stdout
    assert re.search(r"seats +1\.0 +2 +50% .* ROW_NOT_FOUND 1", shown.stdout)
    assert "Unused so far, in a log of under 90 days: buy, " in shown.stdout
    found = json.loads(skill_md(tmp_path, "stats", "--format", "json").stdout)
    assert found["unmatched"][0] == {"text": LOST[0], "count": 2}
    header, row = skill_md(tmp_path, "stats", "--format", "csv").stdout.splitlines()
    assert header == "\ufeffskill,version,calls,success,median_ms,p95_ms,errors"
    assert row.startswith('"seats","\'1.0",2,50.0,')


def test_eval_and_diff_read_the_unmatched_messages(used, tmp_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for form, name in [("json", "lost.jsonl"), ("csv", "lost.csv"), ("text", "lost.txt")]:
        (folder / name).write_text(skill_md(tmp_path, "stats", "--unmatched", "--format", form).stdout, "utf-8")
    assert {(case.text, case.skill, case.error) for case in read_cases(folder / "lost.jsonl")} == {
        (text, None, None) for text in LOST
    }
    one_line = LOST[0].replace("\n", " ")
    assert {case.text for case in read_cases(folder / "lost.csv")} == {one_line, "=HYPERLINK(1)", "zebra [2J"}
    assert {*read_messages(folder / "lost.txt")} == {one_line, "=HYPERLINK(1)", "zebra [2J"}
    assert json.loads(skill_md(tmp_path, "eval", folder / "lost.csv", "--format", "json").stdout)["messages"] == 3

    shutil.copytree(tmp_path, folder / "base")
    file = tmp_path / "skills/hours.v2/SKILL.md"
    file.write_text(file.read_text() + '## Triggers\n- wombat, "quoted"; 停车 kiwi too\n- wombat kiwi\n', "utf-8")
    compared = skill_md(tmp_path, "diff", folder / "base", "--messages", folder / "lost.jsonl", "--format", "json")
    assert {"text": LOST[0], "from": None, "to": "hours.v2"} in json.loads(compared.stdout)["moved"]


def test_looking_at_no_log_creates_none(write):
    root = write(OFFICE)
    assert skill_md(root, "stats").stdout == "No turns in the last 30 days.\n"
    assert skill_md(root, "log").stderr == "The log holds no turns.\n"
    assert "No unmatched messages" in skill_md(root, "stats", "--unmatched").stderr
    assert not (root / ".skill-md").exists()


@pytest.mark.parametrize(
    ("store", "why"), [("{url: memory}", "store.url is memory"), ("{url: price.txt}", "The store can't be read")]
)
def test_a_log_that_cant_be_read_says_why(write, store, why):
    ended = skill_md(write(OFFICE | {"config.yaml": f"store: {store}"}), "stats")
    assert (ended.returncode, why in ended.stderr) == (2, True)
