"""POST /v1/chat and POST /v1/skills/{id}."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from command_line import skill_md
from library_project import loans
from served_project import ADVICE, LOAN, STAMPING, events, eventually, refusal, skill

from skill_md.errors import Base

STREAM = {"Accept": "text/event-stream"}


def say(http, text, **fields):
    response = http.post("/v1/chat", json={"text": text, **fields})
    assert response.status_code == 200, response.text
    return response.json()


def test_a_turn_is_the_one_that_chat_prints(http, tmp_path):
    message = {"text": "我欠了多少罚款 1000000001", "user": "ann", "now": "2027-03-02T09:00:00"}
    printed = json.loads(skill_md(tmp_path, "chat", "--json", stdin=json.dumps(message)).stdout)
    served = say(http, **message)
    assert served["reply"] == "您欠款1.5元。"
    assert served | {"trace_id": ""} == printed | {"trace_id": ""}


def test_a_conversation_belongs_to_its_user(http, tmp_path):
    assert say(http, "Lend me Emma", conversation="c", user="ann")["asking"] == "card"
    assert say(http, "1000000001", conversation="c", user="ann")["status"] == "confirm"
    assert say(http, "yes", conversation="c", user="bob")["status"] != "done"
    assert say(http, "yes", conversation="c", user="ann")["status"] == "done"
    assert loans(tmp_path) == [["1000000001", "Emma", 2, "central"]]


def test_twenty_yeses_at_once_make_one_call(http, tmp_path):
    say(http, "Lend me Emma")
    assert say(http, "1000000001")["status"] == "confirm"
    with ThreadPoolExecutor(20) as pool:
        statuses = [turn["status"] for turn in pool.map(lambda _: say(http, "yes"), range(20))]
    assert (statuses.count("done"), len(loans(tmp_path))) == (1, 1)


def test_in_a_chat_a_skills_failure_is_an_answer(http):
    assert say(http, "/fail")["asking"] == "code"
    assert say(http, "CRASH")["error"]["code"] == "INTERNAL_ERROR"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"text=hello", "not JSON"),
        (b'{"text": "caf\xe9"}', "UTF-8"),
        (b'{"text": NaN}', "not JSON"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        (b'["hello"]', "JSON object"),
        (b"", "text"),
        (b'{"text": 1}', "text"),
        (b'{"text": "hi", "txet": "hi"}', "txet"),
        (b'{"text": "hi", "user": {"name": "ann"}}', "user"),
        (b'{"text": "hi", "now": "soon"}', "now"),
        (b'{"text": " "}', ""),
        pytest.param(b'{"text": "%s"}' % (b"a" * 100_001), "100,000", id="long"),
    ],
)
def test_what_is_no_message_gets_400_and_the_cause(http, body, named):
    response = http.post("/v1/chat", content=body)
    assert (response.status_code, response.json()["error"]["base"]) == (400, "INVALID_PARAMS")
    assert named in response.json()["reply"]


def test_a_bom_and_half_an_emoji_are_read(http):
    response = http.post("/v1/skills/echo", content=b'\xef\xbb\xbf{"params": {"words": "cut \\ud83d"}}')
    assert response.json()["reply"] == "cut ?"


def test_a_run_answers_in_the_language_asked_for(http):
    body = {"params": {"card": "1000000001"}}
    assert http.post("/v1/skills/fines", json=body).json()["output"] == {"owed": 1.5}
    chinese = {"Accept-Language": "fr, zh-CN;q=0.9"}
    assert http.post("/v1/skills/fines", json=body, headers=chinese).json()["reply"] == "您欠款1.5元。"
    for code in ("en", "en-GB"):
        assert "owe" in http.post("/v1/skills/fines", json=body | {"language": code}, headers=chinese).json()["reply"]
    assert http.post("/v1/skills/hours").json()["reply"] == "From 10 to 20."


def test_a_runs_status_follows_the_errors_base(http):
    def status(code):
        response = http.post("/v1/skills/fail", json={"params": {"code": code}})
        assert "fire" not in response.text
        assert ("retry-after" in response.headers) == (response.status_code in (429, 503))
        return response.status_code

    assert {base.value: status(f"BOOK_{base}") for base in Base} == {
        "INVALID_PARAMS": 400,
        "PERMISSION_DENIED": 403,
        "NOT_FOUND": 404,
        "REJECTED": 422,
        "OUTCOME_UNKNOWN": 424,
        "RATE_LIMITED": 429,
        "INTERNAL_ERROR": 500,
        "INVALID_OUTPUT": 502,
        "UNAVAILABLE": 503,
        "TIMEOUT": 504,
    }
    assert (status("ALREADY_LENT"), status("CRASH")) == (422, 500)


@pytest.mark.parametrize(
    ("name", "body", "status", "named"),
    [
        ("borrow", {"params": {"title": "Emma"}}, 400, "card"),
        ("borrow", {"params": LOAN | {"weeks": 7}}, 400, "6"),
        ("borrow", {"params": LOAN | {"colour": "red"}}, 400, "colour"),
        ("borrow", LOAN, 400, "params"),
        ("borrow", {"params": LOAN, "confirmed": "no"}, 400, "confirmed"),
        ("borrow", {"params": LOAN, "language": "xx"}, 400, "language"),
        ("borow", {}, 404, "borrow"),
        ("vault", {}, 403, ""),
    ],
)
def test_a_run_that_cannot_start_says_why(http, tmp_path, name, body, status, named):
    response = http.post(f"/v1/skills/{name}", json=body)
    assert response.status_code == status
    assert named in response.json()["reply"].lower()
    assert loans(tmp_path) == []


def test_a_code_that_a_chat_would_ask_about_keeps_its_status(http):
    assert refusal(http.post("/v1/skills/fines", json={"params": {"card": "9999999999"}})) == (404, "CARD_NOT_FOUND")


def test_a_write_needs_a_yes_and_runs_once_for_one_key(http, tmp_path):
    once = {"Idempotency-Key": '"loan-1"'}
    asked = http.post("/v1/skills/borrow", json={"params": LOAN}, headers=once)
    assert (asked.status_code, asked.json()["status"], loans(tmp_path)) == (428, "confirm", [])
    first = http.post("/v1/skills/borrow", json={"params": LOAN, "confirmed": True}, headers=once)
    again = http.post("/v1/skills/borrow", json={"params": LOAN, "confirmed": True, "id": "loan-1"})
    assert (first.status_code, again.json(), len(loans(tmp_path))) == (200, first.json(), 1)
    assert refusal(http.post("/v1/skills/borrow", json={"id": "other"}, headers=once)) == (400, "BAD_REQUEST")


def test_a_turn_as_the_yes_holds_for_that_question_only(http, tmp_path):
    question = http.post("/v1/skills/borrow", json={"params": LOAN}).json()
    other = http.post("/v1/skills/borrow", json={"params": LOAN | {"weeks": 6}, "confirmed": question})
    assert (other.status_code, loans(tmp_path)) == (428, [])
    assert http.post("/v1/skills/borrow", json={"params": LOAN, "confirmed": question}).status_code == 200


def test_a_run_that_may_be_retried_is_run_again_under_the_same_key(serve, tmp_path):
    tool = """
        from pathlib import Path
        def ring():
            if not Path(__file__).with_name("mended").exists():
                raise ConnectionError
    """
    http = serve({"skills/bell/SKILL.md": skill("Ring the bell", "bell.ring"), "tools/bell.py": tool})
    assert http.post("/v1/skills/bell", json={"id": "1"}).status_code == 503
    (tmp_path / "tools/mended").touch()
    assert http.post("/v1/skills/bell", json={"id": "1"}).status_code == 200


@pytest.mark.parametrize(("path", "body"), [("/v1/chat", {"text": "/reshelve"}), ("/v1/skills/reshelve", {})])
def test_progress_arrives_while_the_tool_works(http, tmp_path, path, body):
    with http.stream("POST", path, json=body, headers=STREAM) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        arriving = events(response)
        assert next(arriving) == ("progress", {"text": "Fetching the trolley"})
        assert say(http, "When is the reading room open?", conversation="other")["status"] == "done"
        (tmp_path / "release").touch()
        assert [(name, turn["status"]) for name, turn in arriving] == [("turn", "done")]


def test_an_llms_prose_arrives_in_pieces(serve, llm_server):
    llm_server.script = [prose := "Try Emma, by Jane Austen."]
    http = serve(ADVICE | llm_server.config("anthropic"))
    with http.stream("POST", "/v1/chat", json={"text": "/advice something light"}, headers=STREAM) as response:
        *pieces, (_, turn) = events(response)
    assert len(pieces) > 1 and {name for name, _ in pieces} == {"text"}
    assert "".join(piece["text"] for _, piece in pieces) == turn["reply"] == prose
    assert http.post("/v1/skills/advice", json={"params": {"request": "something heavy"}}).json()["reply"] == prose
    assert "something heavy" in str(llm_server.requests[-1])
    assert [*http.get("/v1/skills/advice").json()["input_schema"]["properties"]] == ["request"]


def test_a_quiet_stream_is_kept_alive(http, monkeypatch):
    monkeypatch.setattr("skill_md.server.turns.PING_SECONDS", 0.01)
    with http.stream("POST", "/v1/skills/reshelve", headers=STREAM) as response:
        assert any(line.startswith(":") for line in response.iter_lines())


def test_users_text_cannot_make_an_event(http):
    words = "a\n\nevent: turn\ndata: {}\n\nb"
    with http.stream("POST", "/v1/skills/echo", json={"params": {"words": words}}, headers=STREAM) as response:
        assert [turn["output"] for _, turn in events(response)] == [{"echoed": words}]


def test_a_turn_outlives_its_client_and_is_there_for_the_retry(http, tmp_path):
    message = {"text": "/reshelve", "id": "m1"}
    with http.stream("POST", "/v1/chat", json=message, headers=STREAM) as response:
        next(events(response))
    assert "skill_md_open_turns 1.0" in http.get("/metrics").text
    (tmp_path / "release").touch()
    eventually(lambda: "skill_md_open_turns 0.0" in http.get("/metrics").text)
    assert (say(http, **message)["status"], (tmp_path / "began").read_text()) == ("done", "x")


def test_an_error_says_whether_the_run_had_written(serve):
    http = serve(STAMPING)

    def error(**params):
        return http.post("/v1/skills/stamp", json={"params": params}).json()["error"]

    for code in ("CRASH", "INVALID_OUTPUT", "UNAVAILABLE", "TIMEOUT", "REJECTED"):
        assert "wrote" not in error(before=code)
        assert error(after=code)["wrote"] is True
