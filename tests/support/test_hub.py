import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

# The hub's client reads its address on import, so each fetch runs in a process of its own.
FETCH = """
from skill_md.support import hub
hub.PROBE_SECONDS = {seconds}
hub.REVISIONS = {pins!r}
try:
    print(hub.fetch("acme/tiny", {file!r}).read_text())
except hub.DownloadError as error:
    print(type(error).__name__, error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests += 1
        *_, revision, name = self.path.split("/")
        commit = "1" * 40 if revision == "main" else revision
        if "/resolve/" in self.path:
            self.server.revisions.add(revision)
        if name == "silent":
            self.server.closing.wait()
            return
        self.send_response({"vocab.txt": 200, "busy": 503}.get(name, 404))
        for header, value in {"ETag": '"abc"', "X-Repo-Commit": commit, "Content-Length": "5"}.items():
            self.send_header(header, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"words")

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.revisions, server.closing = 0, set(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}

    def fetch(file, seconds=30, pin=None):
        pins = {"acme/tiny": pin} if pin else {}
        command = [sys.executable, "-c", FETCH.format(file=file, seconds=seconds, pins=pins)]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True, timeout=60).stdout.strip()

    return fetch


def test_a_file_is_downloaded_once(fetch, server):
    assert fetch("vocab.txt") == "words"
    requests = server.requests
    assert fetch("vocab.txt") == "words"
    assert server.requests == requests


def test_a_missing_file_is_named(fetch):
    assert fetch("other.txt") == "NotOnHub acme/tiny can't be downloaded (the hub answered 404 for other.txt)"


def test_a_failing_hub_is_not_taken_for_a_missing_file(fetch):
    assert fetch("busy").startswith(
        "DownloadError acme/tiny can't be downloaded (the hub answered 503; set HF_ENDPOINT"
    )


def test_a_silent_hub_is_given_up_on(fetch):
    answer = fetch("silent", seconds=0.3)
    assert answer.startswith("DownloadError acme/tiny can't be downloaded")
    assert "Timeout" in answer


def test_a_pinned_model_is_fetched_at_its_revision_whatever_else_is_cached(fetch, server):
    fetch("vocab.txt")
    server.revisions.clear()
    assert (fetch("vocab.txt", pin="2" * 40), server.revisions) == ("words", {"2" * 40})
