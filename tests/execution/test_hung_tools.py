"""Without isolation, a tool that hangs costs only its own call."""

import asyncio
import subprocess
import sys

import pytest

from skill_md.execution import in_process

HANGS = {
    "sync": "def hang(): {wait}()",
    "to_thread": "async def hang(): await asyncio.to_thread({wait})",
    "blocked loop": "async def hang(): {wait}()",
}
OTHERS = "\ndef plain(): ...\nasync def threaded(): await asyncio.to_thread(int)"
SKILLS = {"hang": ("timeout: 0.1s", "mine.hang"), "plain": "mine.plain", "threaded": "mine.threaded"}


@pytest.mark.parametrize("kind", HANGS)
def test_hung_calls_starve_no_other(project, kind):
    shop = project("import probe\n" + HANGS[kind].format(wait="probe.gate.wait") + OTHERS, SKILLS)

    async def hang_many():
        return await asyncio.gather(*(shop.run("hang") for _ in range(40)))

    assert {turn.error.base for turn in asyncio.run(hang_many())} <= {"TIMEOUT", "UNAVAILABLE"}
    assert [shop.run_sync("plain").status, shop.run_sync("threaded").status] == ["done", "done"]


def test_a_blocked_loop_is_replaced_even_if_every_timeout_is_short(project, probe, monkeypatch):
    monkeypatch.setattr(in_process, "STALL_SECONDS", 0.15)
    source = "import probe\nasync def hang(): probe.gate.wait()\nasync def quick(): probe.calls.append(1)"
    shop = project(source, {"hang": SKILLS["hang"], "quick": ("timeout: 0.1s", "mine.quick")})
    shop.run_sync("hang")
    statuses = [shop.run_sync("quick").status for _ in range(4)]
    assert (statuses[0], statuses[-1]) == ("error", "done")
    probe.gate.set()
    shop.run_sync("hang")
    assert len(probe.calls) == statuses.count("done")  # those that timed out waiting never begin


def test_hung_calls_do_not_block_exit(write, files):
    source = "".join(
        text.format(wait="threading.Event().wait").replace("hang", f"hang{n}") + "\n"
        for n, text in enumerate(HANGS.values())
    )
    root = write(files(source, {f"hang{n}": ("timeout: 0.1s", f"mine.hang{n}") for n in range(3)}))
    script = "import skill_md\nd = skill_md.Dispatcher()\nfor n in range(3): print(d.run_sync(f'hang{n}').error.code)"
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, timeout=30, check=True)
    assert done.stdout.split() == [b"TIMEOUT"] * 3


def test_an_exit_in_a_tools_own_task_stops_no_loop(project):
    source = "async def leave(): sys.exit(1)\nasync def go(): await asyncio.create_task(leave())"
    assert project(source, {"go": ("timeout: 2s", "mine.go")}).run_sync("go").error.code == "INTERNAL_ERROR"


@pytest.mark.parametrize("body", ["yield probe.calls.append(1)", "return {'rows': map(probe.calls.append, [1])}"])
def test_a_lazy_result_is_not_run_by_the_engine(project, probe, body):
    turn = project(f"import probe\ndef go(): {body}", {"go": "mine.go"}).run_sync("go")
    assert (turn.error.code, probe.calls) == ("INVALID_OUTPUT", [])
