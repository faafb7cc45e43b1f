"""The chat at a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess

import pytest
from claims_project import PDF, calls, got, only, skill
from command_line import COMMAND
from library_project import DESK, LIBRARY

from skill_md.testing import Failure

pty = pytest.importorskip("pty")
PATIENCE = 60


def heed_ctrl_c():
    """A background job, as CI may be, inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Screen:
    def __init__(self, folder):
        self._terminal, child = pty.openpty()
        env = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.process = subprocess.Popen(
            [*COMMAND, "chat"], cwd=folder, stdin=child, stdout=child, stderr=child, env=env, preexec_fn=heed_ctrl_c
        )
        os.close(child)
        self._unread = b""

    def until(self, text, keep=False):
        while text.encode() not in self._unread:
            assert select.select([self._terminal], [], [], PATIENCE)[0], self._unread
            self._unread += os.read(self._terminal, 4096)
        seen, found, rest = self._unread.partition(text.encode())
        self._unread = found + rest if keep else rest
        return seen.decode(errors="replace")

    def type(self, keys):
        self.until("\x1b[?2004h")  # a new prompt switches bracketed paste on
        os.write(self._terminal, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)


@pytest.fixture
def screen(write):
    slow = DESK.replace('print("looking up fines")', '__import__("time").sleep(600)')
    screen = Screen(write(LIBRARY | {"tools/desk.py": slow}))
    yield screen
    screen.close()


def test_banner_editing_and_ctrl_d(screen):
    banner = screen.until("Ctrl-D")
    for words in (
        "Skills (3): borrow, fines, hours",
        "LLM: none",
        "I want to borrow a book 1000000001",
        "阅览室几点开放",
    ):
        assert words in banner
    screen.type("half a line\x03")
    screen.type("hours\x01/\r")
    screen.until("From 10 to 20.")
    screen.type("\x04")
    assert screen.process.wait(PATIENCE) == 0


def test_an_llms_prose_is_printed_once_with_whatever_else_the_reply_says(write, llm_server):
    blurb = "# Blurb\n## Description\nWrite a blurb.\n## Triggers\n- Write a blurb\n## Prompt\nEntice.\n"
    llm_server.script = ["Ahoy.\n\nA whale!\n", "Moths.", Failure("refusal"), {"steps": []}, "Krill."]
    screen = Screen(write(LIBRARY | {"skills/blurb/SKILL.md": blurb} | llm_server.config("anthropic")))

    def shown(line):
        screen.type(f"{line}\r")
        screen.until("\x1b[?2004l")
        text = screen.until("\x1b[?2004h", keep=True)
        return re.sub(r"\x1b\[[?\d;]*\w|[\r\u2800-\u28ff]", "", text).strip()

    try:
        assert shown("/blurb") == "Ahoy.\n\nA whale!"
        assert shown("shorter") == "Moths."
        assert shown("ruder").startswith("Sorry")
        text = shown("Write a blurb, write a blurb, and then my fines")
        assert (text.startswith("I take one request"), text.count("Krill.")) == (True, 1), text
    finally:
        screen.close()


def test_a_slow_turn_spins_and_ctrl_c_ends_only_that_turn(screen):
    screen.type("/fines 1000000001\r")
    screen.until("⠋")
    screen.process.send_signal(signal.SIGINT)
    assert "Traceback" not in screen.until("Interrupted")
    screen.type("\x03")
    assert screen.process.wait(PATIENCE) == 0


def test_a_dragged_path_is_a_file_only_for_a_skill_that_takes_one(write):
    note = skill("Leave a note", "words | text | yes", rest="## Reply\nNoted: {{ words }}\n")
    root = write(only("scan") | {"skills/note/SKILL.md": note, "my lease.pdf": PDF})
    screen = Screen(root)
    try:
        screen.type("/note ./config.yaml is broken\r")
        screen.until("Noted: ./config.yaml is broken")
        screen.type("/scan\r")
        screen.until("Please attach")
        screen.type(f"{root}/my\\ lease.pdf \r")
        screen.until("my lease.pdf (28 bytes)")
        screen.type("yes\r")
        screen.until("Filed")
    finally:
        screen.close()
    assert calls(root) == [{"scan": got("my lease.pdf")}]
