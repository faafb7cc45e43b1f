"""The example, with its real tools and its ticket service."""

import re
import runpy
import shutil
import threading
from http.server import HTTPServer
from pathlib import Path

import pytest

from skill_md import Dispatcher

EXAMPLE = Path(__file__).parent.parent / "examples/helpdesk"


@pytest.fixture
def say(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".skill-md"))
    service, config = runpy.run_path(str(EXAMPLE / "ticket_service.py")), tmp_path / "config.yaml"
    with HTTPServer(("127.0.0.1", 0), service["Tickets"]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config.write_text(config.read_text().replace(str(service["PORT"]), str(server.server_port)))
        with Dispatcher(tmp_path) as desk:
            yield lambda *texts, user="ann": [desk.send_sync(text, user=user) for text in texts][-1]
        server.shutdown()


def test_each_line_of_the_readme_starts_its_skill(say):
    rows = re.findall(r"(?m)^\| (.+?) \| \[(.+?)\]", (EXAMPLE / "README.md").read_text())
    turns = [say("cancel", text) for text, _ in rows]
    assert [turn.skill for turn in turns[:-1]] == [skill for _, skill in rows[:-1]]
    assert ([turn.error for turn in turns], turns[-1].status) == ([None] * 7, "handoff")


def test_a_clash_opens_a_ticket_that_only_its_owner_sees(say):
    leave = "I need annual leave from 2099-03-02 to 2099-03-04", "yes"
    assert say(*leave).output["days"] == 3
    assert "ticket 1004" in say(*leave).reply
    assert say("Any update on ticket 1004?").output["status"] == "open"
    assert say("Any update on ticket 1004?", user="bob").options == ["1003"]


def test_a_booked_room_is_no_longer_offered(say):
    request = "Book a room tomorrow from 2pm to 3:30pm"
    assert say(request, "calder please", "yes").output == {"until": "15:30"}
    assert say(request).options == ["Aire", "Wharfe"]


def test_a_claim_is_filed_in_chinese(say):
    turn = say("我要报销打车35，住宿380", "几号发工资", "住宿改成420", "确认")
    assert [(line["kind"], line["amount"]) for line in turn.params["lines"]] == [("taxi", 35), ("hotel", 420)]
    assert turn.reply.startswith("报销单 1 已提交")


def test_a_password_is_reset_with_the_code_that_was_sent(say, capsys):
    say("I forgot my password", "yes")
    code = re.search(r"code is (\d{6})", capsys.readouterr().out)[1]
    assert say(code, "correct horse battery").reply == "Your password is changed."
