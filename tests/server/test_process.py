"""`skill-md serve` as a process: its start and its end."""

import re
import signal
import subprocess
from contextlib import contextmanager

import httpx2
import pytest
from command_line import COMMAND, skill_md
from served_project import PROJECT, client_of, configured, events, eventually

STREAM = {"Accept": "text/event-stream"}
MESSAGE = {"text": "/reshelve", "id": "m1"}


@contextmanager
def running(root):
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], cwd=root, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with client_of(address) as http:
                yield process, http
        finally:
            process.kill()


def is_closed(http):
    try:
        http.get("/health")
    except httpx2.TransportError:
        return True
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_open_turns_finish(write, number):
    root = write(PROJECT)
    with running(root) as (process, http), http.stream("POST", "/v1/chat", json=MESSAGE, headers=STREAM) as response:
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


def test_a_port_in_use_is_named(http, tmp_path):
    result = skill_md(tmp_path, "serve", "--port", str(http.base_url.port))
    assert result.returncode == 2
    assert f"port {http.base_url.port}: Address already in use." in result.stderr
