import gzip
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skill_md.locales import say


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.command, self.path, self.headers, json.loads(body) if body else None))
        script = self.server.script
        status, content, headers = (*(script.pop(0) if len(script) > 1 else script[0]), {})[:3]
        if status is None:
            return
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in ({"content-length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    started = []

    def serve(*script):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.script, server.seen, server.url = list(script), [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        started.append(server)
        return server

    yield serve
    for server in started:
        server.shutdown()
        server.server_close()


PARAMETERS = """\
## Parameters
| Name | Type | Required |
|---|---|---|
| ticket | string | yes |
| from | date | no |
| pin | secret | no |
## Errors
| Code | Message | Action |
|---|---|---|
| CLOSED | Closed on {{ day }}. | |
| RATE_LIMITED | | retry 1 |
"""


@pytest.fixture
def call(desk, monkeypatch):
    monkeypatch.setenv("ITSM_TOKEN", "s3cret")

    def call(server, method="GET", values=None, settings=""):
        config = f"services:\n  itsm:\n    base_url: {server.url}/api/\n{settings}"
        config += "    headers:\n      X-Key: ${ITSM_TOKEN}\n"
        office = desk(
            {"ticket": f"{PARAMETERS}## Tools\n- `itsm: {method} /tickets/{{ticket}}` (a remark)\n"}, "", config
        )
        return office.dispatcher.run_sync("ticket", values or {"ticket": "T1"}, confirmed=True)

    return call


def test_values_stay_data(serve, call, caplog):
    caplog.set_level(logging.INFO)
    server = serve((200, {"state": "open"}))
    turn = call(server, values={"ticket": "../a/b?c=d#e {from}票", "from": "2027-03-02", "pin": "4711"})
    ((_, path, headers, _),) = server.seen
    assert path == "/api/tickets/..%2Fa%2Fb%3Fc%3Dd%23e%20%7Bfrom%7D%E7%A5%A8?from=2027-03-02"
    assert (turn.output, headers["x-key"]) == ({"state": "open"}, "s3cret")
    assert "2027" not in caplog.text


def test_dots_are_no_path(serve, call):
    server = serve((200, {}))
    assert (call(server, values={"ticket": ".."}).error.code, server.seen) == ("INVALID_PARAMS", [])


def test_a_write_sends_the_rest_as_json(serve, call):
    server = serve((204, b""))
    assert call(server, "POST", {"ticket": "T1", "from": "2027-03-02", "pin": "4711"}).status == "done"
    assert server.seen[0][3] == {"from": "2027-03-02", "pin": "4711"}
    assert server.seen[0][2]["idempotency-key"]


@pytest.mark.parametrize(
    ("answer", "of_read", "of_write"),
    [
        ((400, b""), "INVALID_PARAMS", "INVALID_PARAMS"),
        ((403, b"<html>"), "PERMISSION_DENIED", "PERMISSION_DENIED"),
        ((404, {"code": "nope"}), "NOT_FOUND", "NOT_FOUND"),
        ((409, {}), "REJECTED", "REJECTED"),
        ((409, {"code": "closed", "day": "Monday"}), "CLOSED", "CLOSED"),
        ((429, {}, {"retry-after": 3600}), "RATE_LIMITED", "RATE_LIMITED"),
        ((500, b"oops"), "UNAVAILABLE", "OUTCOME_UNKNOWN"),
        ((503, b""), "UNAVAILABLE", "UNAVAILABLE"),
        ((504, b""), "TIMEOUT", "OUTCOME_UNKNOWN"),
        ((None, b""), "UNAVAILABLE", "OUTCOME_UNKNOWN"),
        ((200, b"<html>Sign in"), "INVALID_OUTPUT", "OUTCOME_UNKNOWN"),
        ((200, gzip.compress(b" " * 2**22), {"content-encoding": "gzip"}), "INVALID_OUTPUT", "OUTCOME_UNKNOWN"),
    ],
    ids=lambda each: each if isinstance(each, str) else str(each[0]),
)
def test_failures_map_to_bases(serve, call, answer, of_read, of_write):
    server = serve(answer)
    assert [call(server, method).error.code for method in ("GET", "POST")] == [of_read, of_write]
    assert len(server.seen) == 2


def test_a_short_retry_after_is_waited_for(serve, call):
    assert call(serve((429, {}, {"retry-after": 0}), (200, {"a": 1}))).output == {"a": 1}


def test_success_tests_the_body(serve, call):
    server = serve((200, {"code": 0}), (200, {"code": 7}))
    assert [call(server, settings="    success: code == 0\n").status for _ in "12"] == ["done", "error"]


def test_a_redirect_is_followed_only_at_home(serve, call):
    other = serve((200, {}))
    server = serve((302, b"", {"location": "/moved"}), (307, b"", {"location": other.url}))
    assert call(server).error.code == "UNAVAILABLE"
    assert ([path for _, path, *_ in server.seen], other.seen) == (["/api/tickets/T1", "/moved"], [])


def test_a_write_is_not_turned_into_a_read(serve, call):
    assert call(serve((301, b"", {"location": "/moved"}), (200, {})), "POST").error.code == "OUTCOME_UNKNOWN"


@pytest.mark.parametrize("token", ["", "two\nlines"])
def test_a_missing_or_broken_variable_is_named_and_not_shown(serve, call, monkeypatch, caplog, token):
    monkeypatch.setenv("ITSM_TOKEN", token)
    assert call(serve((200, {}))).error.code == "UNAVAILABLE"
    assert ("X-Key" if token else "ITSM_TOKEN") in caplog.text
    assert "lines" not in caplog.text


@pytest.mark.parametrize("then", [(503, {}), (429, {}), (404, {}), (None, None)])
def test_a_write_whose_result_cannot_be_fetched_is_not_repeated(call, serve, then):
    server = serve((303, b"", {"location": "/api/result"}), then)
    turn = call(server, "POST")
    assert (turn.error.code, turn.error.retryable) == ("OUTCOME_UNKNOWN", False)
    assert [method for method, *_ in server.seen] == ["POST", "GET"]


def test_a_write_whose_reply_cannot_be_decoded_may_have_happened(call, serve):
    assert call(serve((201, b"not gzip", {"content-encoding": "gzip"})), "POST").error.code == "OUTCOME_UNKNOWN"


def test_calls_share_a_connection_and_no_cookie(serve, desk, monkeypatch):
    monkeypatch.setattr(Handler, "protocol_version", "HTTP/1.1")
    monkeypatch.setattr("skill_md.catalog.rest.IDLE_SECONDS", 600)
    connections, handle = [], Handler.handle
    monkeypatch.setattr(Handler, "handle", lambda self: (connections.append(self), handle(self)))
    server = serve((302, {}, {"location": "/c", "set-cookie": "who=ann"}), (200, {}))
    skills = {name: f"## Tools\n- itsm: GET /{name}\n" for name in ("one", "two", "three")}
    office = desk(skills, "", f"services:\n  itsm:\n    base_url: {server.url}\n")
    assert [office.dispatcher.run_sync(name).status for name in skills] == ["done"] * 3
    assert [headers["cookie"] for _, _, headers, _ in server.seen] == [None, "who=ann", None, None]
    assert len(connections) == 2  # a redirect's body is not read, which ends its connection


@pytest.mark.parametrize(
    ("status", "body", "settings", "code"),
    [
        (200, b'{"a": "', "", None),
        (200, b'"', "", None),
        (201, b"<html>", "", None),
        (200, b"<html>", "", "OUTCOME_UNKNOWN"),
        (200, b'{"a": "', "    success: code == 0\n", "OUTCOME_UNKNOWN"),
    ],
)
def test_a_long_reply_does_not_fail_a_write_that_has_worked(serve, call, status, body, settings, code):
    turn = call(serve((status, body + b"x" * 2**20)), "POST", settings=settings)
    assert (turn.error and turn.error.code) == code


def test_a_reply_tells_nothing_of_a_body_that_was_too_large_to_read(serve, desk):
    server = serve((200, {"number": 7, "notes": "x" * 5000}))
    config = f"limits: {{response_bytes: 2000}}\nservices:\n  itsm:\n    base_url: {server.url}\n"
    office = desk({"ticket": "## Tools\n- itsm: POST /tickets\n## Reply\nIts number is {{ number }}.\n"}, "", config)
    turn = office.dispatcher.run_sync("ticket", confirmed=True)
    assert (turn.status, turn.output) == ("done", {})
    assert "Its number" not in turn.reply
    assert turn.reply.endswith(say("en", "result_too_large"))
