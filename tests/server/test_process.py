"""`skill-md serve` as a process: its start and its end."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager

import httpx2
import pytest
from command_line import COMMAND, skill_md
from served_project import PROJECT, client_of, configured, events, eventually, skill

STREAM = {"Accept": "text/event-stream"}
MESSAGE = {"text": "/reshelve", "id": "m1"}


@contextmanager
def running(root, *options):
    command = [*COMMAND, "serve", "--port", "0", *options]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://[^\s,]+", line)))
            with client_of(address) as http:
                yield process, http
        finally:
            process.kill()


def is_closed(http):
    try:
        http.get("/health", timeout=1)
    except httpx2.TimeoutException:  # asyncio may accept a connection just as it closes, and never answer it
        return False
    except httpx2.TransportError:
        return True
    return False


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGTERM, 1), (signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_signal_lets_open_turns_finish(write, number, workers):
    root = write(PROJECT)
    with (
        running(root, f"--workers={workers}") as (process, http),
        http.stream("POST", "/v1/chat", json=MESSAGE, headers=STREAM) as response,
    ):
        arriving = events(response)
        next(arriving)
        process.send_signal(number)
        eventually(lambda: is_closed(http))
        (root / "release").touch()
        assert next(arriving)[1]["status"] == "done"
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_a_write_that_outlasts_the_shutdown_is_unknown_and_not_repeated(write, serve):
    root = write(PROJECT | configured(shutdown_seconds=0.1))
    with running(root) as (process, http), http.stream("POST", "/v1/chat", json=MESSAGE, headers=STREAM) as response:
        arriving = events(response)
        next(arriving)
        eventually((root / "began").exists)
        process.terminate()
        assert next(arriving)[1]["error"]["base"] == "OUTCOME_UNKNOWN"
        assert process.wait(60) == 0
    assert serve().post("/v1/chat", json=MESSAGE).json()["error"]["base"] == "OUTCOME_UNKNOWN"
    assert (root / "began").read_text() == "x"


def test_a_dead_worker_is_replaced_and_none_outlives_its_supervisor(write):
    own = {"skills/pid/SKILL.md": skill("Tell your number", "own.pid", reply="{{ pid }}")}
    own["tools/own.py"] = "import os\ndef pid():\n    return {'pid': str(os.getpid())}\n"
    with running(write(own), "--workers=2") as (process, http):
        first = http.post("/v1/chat", json={"text": "/pid"}, headers={"Connection": "close"}).json()["reply"]
        os.kill(int(first), signal.SIGKILL)
        assert f"Worker {first} ended" in process.stderr.readline()
        assert http.post("/v1/chat", json={"text": "/pid"}).json()["reply"] != first
        process.kill()
        eventually(lambda: is_closed(http))


def test_workers_refuse_a_store_that_they_cannot_share(write):
    root = write(PROJECT | {"config.yaml": "routing: {encoder: none}\nstore: {url: memory}"})
    result = subprocess.run([*COMMAND, "serve", "--port=0", "--workers=2"], cwd=root, capture_output=True, text=True)
    assert (result.returncode, "store.url" in result.stderr) == (2, True)


def test_a_port_in_use_is_named(http, tmp_path):
    result = skill_md(tmp_path, "serve", "--port", str(http.base_url.port))
    assert result.returncode == 2
    assert f"port {http.base_url.port}: Address already in use." in result.stderr
