"""Files, lines and provided values over HTTP."""

import pytest
from claims_project import OFFICE, PDF, calls, got, only, settings, upload
from jsonschema import Draft202012Validator
from served_project import KEYS, key, refusal

LIMITS = settings(server={"body_bytes": 1000, "upload_bytes": 10 * 1024}, limits={"file_bytes": 4096})


def test_a_chat_takes_files(serve, tmp_path):
    http = serve(base=OFFICE)
    shown = http.post("/v1/chat", json={"text": "/scan", "files": [upload("a.pdf")]})
    assert (shown.json()["status"], "base64" in shown.text) == ("confirm", False)
    assert http.post("/v1/chat", json={"text": "yes"}).json()["status"] == "done"
    assert calls(tmp_path) == [{"scan": got("a.pdf")}]


def test_the_yes_to_a_run_is_for_its_bytes(serve, tmp_path):
    http = serve(base=OFFICE)

    def run(content, **more):
        lines = [{"kind": "taxi", "amount": 5, "receipt": upload("a.pdf", content)}]
        return http.post("/v1/skills/claim", json={"params": {"lines": lines}, **more})

    asked = run(PDF).json()
    assert [run(content, confirmed=asked).status_code for content in (PDF[::-1], PDF, PDF, PDF[::-1])] == [
        428,
        200,
        200,
        428,
    ]
    assert calls(tmp_path) == [{"lines": [{"kind": "taxi", "amount": 5, "receipt": got("a.pdf")}]}]


def test_no_path_is_opened(serve, tmp_path):
    http, path = serve({"a.pdf": PDF}, base=OFFICE), str(tmp_path / "a.pdf")
    for given in (path, {"path": path}, {"name": path}):
        assert refusal(http.post("/v1/skills/scan", json={"params": {"scan": given}})) == (400, "INVALID_PARAMS")
        assert refusal(http.post("/v1/chat", json={"text": "/scan", "files": [given]})) == (400, "INVALID_PARAMS")
    assert http.post("/v1/chat", json={"text": f"/scan {path}"}).json()["params"] == {}


@pytest.mark.parametrize(
    ("place", "body", "status", "reply"),
    [
        ("chat", {"text": "/scan", "files": [upload("a.pdf", bytes(4096))]}, 200, "a.pdf (4 KB)"),
        (
            "chat",
            {"text": "/scan", "files": [upload("a.pdf", bytes(4097))]},
            400,
            "a.pdf is larger than the limit of 4 KB",
        ),
        ("chat", {"text": "/scan", "files": [upload("a.pdf", bytes(4000))] * 2}, 413, "the limit of 10 KB"),
        ("chat", {"text": "x" * 1000, "files": [upload("a.pdf")]}, 413, "the limit of 1,000 bytes"),
        ("skills/scan", {"params": {"scan": upload("a.pdf", bytes(4096))}}, 428, "a.pdf (4 KB)"),
        ("skills/staff", {"params": {"question": upload("a.pdf", bytes(4096))}}, 413, "the limit of 1,000 bytes"),
    ],
)
def test_only_files_may_take_a_body_past_its_limit(serve, place, body, status, reply):
    response = serve(LIMITS, base=only("scan", "staff")).post(f"/v1/{place}", json=body)
    assert (response.status_code, reply in response.json()["reply"]) == (status, True)


def test_openapi_describes_uploads_and_lines(serve):
    document = serve(base=OFFICE).get("/openapi.json").json()
    body = document["paths"]["/v1/skills/claim"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    is_valid = Draft202012Validator(body["properties"]["params"]).is_valid
    receipts = (upload("a.pdf"), "a.pdf")
    assert [is_valid({"lines": [{"kind": "taxi", "amount": 5, "receipt": each}]}) for each in receipts] == [True, False]
    assert document["components"]["schemas"]["Message"]["properties"]["files"]["items"]["required"] == [
        "name",
        "base64",
    ]
    assert [path for path in document["paths"] if "staff" in path] == ["/v1/skills/staff"]


def test_strangers_who_share_a_conversation_are_not_identified(serve):
    http = serve(settings(server={"keys": KEYS}), base=OFFICE)

    def say(text, **more):
        return http.post("/v1/chat", json={"text": text, **more}, headers=key("app")).json()

    assert say("/identify ann@example.com")["status"] == "done"
    assert say("/points")["error"]["code"] == "PERMISSION_DENIED"
    assert say("/points", conversation="own")["asking"] == "email"
    assert refusal(http.post("/v1/skills/points", headers=key("app"))) == (403, "PERMISSION_DENIED")
