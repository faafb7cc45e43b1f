"""Who may call, as whom, and how much."""

import pytest
from library_project import loans
from served_project import KEYS, LOAN, events, key, refusal, secret

from skill_md.config import parse_config
from skill_md.errors import ProjectError
from skill_md.server.access import Gate
from skill_md.server.running import listen

GUARDED = ["/v1/skills", "/v1/skills/hours", "/openapi.json", "/metrics", "/page/project", "/page/findings"]
POSTED = ["/v1/chat", "/v1/forget", "/v1/skills/hours", "/page/chat", "/page/skills/hours"]


@pytest.fixture
def keyed(serve):
    return serve(keys=KEYS)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.example:8000"},
        {"Host": "127.0.0.1@shop.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "203.0.113.7"},
    ],
    ids=str,
)
def test_with_no_keys_only_this_machine_and_its_own_page_are_answered(http, tmp_path, headers):
    answers = [http.get(path, headers=headers) for path in [*GUARDED, "/", "/health", "/page/words"]]
    answers += [http.post(path, headers=headers) for path in POSTED]
    answers.append(http.post("/v1/skills/borrow", json={"params": LOAN, "confirmed": True}, headers=headers))
    assert {*map(refusal, answers)} == {(403, "NOT_LOCAL")}
    assert loans(tmp_path) == []


def test_loopback_has_several_names(http):
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1:8000", "[::1]:8000"):
        assert http.post("/v1/skills/hours", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_with_no_keys_the_caller_is_trusted(http):
    turn = http.post("/v1/skills/vault", json={"user": "ann", "roles": ["curator"]}).json()
    assert turn["output"] == {"user": {"id": "ann"}}


def test_an_address_that_others_reach_is_refused_before_it_is_opened():
    with pytest.raises(ProjectError, match=r"server\.keys"):
        listen("0.0.0.0", 0, has_keys=False, edit=False)
    with pytest.raises(ProjectError, match="loopback only"):
        listen("0.0.0.0", 0, has_keys=True, edit=True)


def test_with_keys_every_route_needs_one(keyed):
    for headers in ({}, key("unknown"), {"Authorization": f"Basic {secret('ops')}"}):
        answers = [keyed.get(path, headers=headers) for path in [*GUARDED, "/page/skills/hours"]]
        answers += [keyed.post(path, headers=headers) for path in POSTED]
        assert {(*refusal(each), each.headers["www-authenticate"]) for each in answers} == {
            (401, "KEY_NEEDED", "Bearer")
        }
    behind_a_proxy = key("kiosk") | {"Host": "desk.example", "X-Forwarded-For": "203.0.113.7"}
    assert keyed.post("/v1/skills/hours", headers=behind_a_proxy).status_code == 200


def test_a_key_is_its_own_user_unless_it_speaks_for_others(keyed):
    def who(name, **body):
        return keyed.post("/v1/skills/who", json=body, headers=key(name))

    assert who("kiosk").json()["output"] == {"user": {"id": "kiosk"}}
    assert refusal(who("kiosk", user="ann")) == refusal(who("kiosk", now="2020-01-01")) == (403, "NOT_FOR_USERS")
    assert who("portal", user={"id": "ann", "floor": 2}).json()["output"] == {"user": {"id": "ann", "floor": 2}}
    assert who("portal").json()["output"] == {"user": {}}


def test_a_key_may_leave_out_its_roles_and_add_none(keyed):
    def vault(name, **body):
        return keyed.post("/v1/skills/vault", json=body, headers=key(name))

    assert vault("portal").status_code == vault("portal", roles=["curator"]).status_code == 200
    for narrowed in (vault("portal", roles=["member"]), vault("portal", roles=[]), vault("kiosk")):
        assert refusal(narrowed) == (403, "PERMISSION_DENIED")
    assert refusal(vault("kiosk", roles=["curator"])) == (403, "ROLE_NOT_HELD")


def test_a_skill_is_listed_only_for_those_who_may_run_it(keyed):
    for path in ("/v1/skills", "/openapi.json", "/page/project", "/page/findings"):
        assert "vault" in keyed.get(path, headers=key("portal")).text
        assert "vault" not in keyed.get(path, headers=key("ops")).text
        assert "vault" not in keyed.get(path, params={"role": "member"}, headers=key("portal")).text
        assert refusal(keyed.get(path, params={"role": "curator"}, headers=key("kiosk"))) == (403, "ROLE_NOT_HELD")
    for path in ("/v1/skills/vault", "/page/skills/vault"):
        assert keyed.get(path, headers=key("kiosk")).status_code == 404


@pytest.mark.parametrize("conversation", ["c", "c" * 200], ids=["short", "longest"])
def test_keys_share_no_conversation_and_no_message_id(keyed, conversation):
    def say(name, text, message_id):
        message = {"text": text, "user": "ann", "conversation": conversation, "id": message_id}
        return keyed.post("/v1/chat", json=message, headers=key(name)).json()["status"]

    assert (say("portal", "Lend me Emma", 1), say("portal", "1000000001", 2)) == ("ask", "confirm")
    assert say("app", "yes", 2) not in ("confirm", "done")
    assert say("portal", "yes", 3) == "done"


def test_each_key_has_its_own_rate(serve):
    http = serve(keys=KEYS, requests_per_minute=2)
    answers = [http.get("/v1/skills", headers=key("kiosk")) for _ in range(3)]
    assert [each.status_code for each in answers] == [200, 200, 429]
    assert answers[-1].json()["error"]["retryable"] and "retry-after" in answers[-1].headers
    assert http.get("/v1/skills", headers=key("app")).status_code == 200


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(serve):
    http = serve(body_bytes=1000)
    for content in (b" " * 1001, iter([b" " * 600] * 2)):
        response = http.post("/v1/chat", content=content)
        assert refusal(response) == (413, "BODY_TOO_LARGE")
        assert "1,000" in response.json()["reply"]
    assert http.post("/v1/skills/hours", content=b"{}".ljust(1000)).status_code == 200


def test_a_full_server_turns_away_further_turns(serve, tmp_path):
    http = serve(open_turns=1)
    with http.stream("POST", "/v1/skills/reshelve", headers={"Accept": "text/event-stream"}) as slow:
        assert refusal(http.post("/v1/skills/hours")) == (503, "TOO_MANY_TURNS")
        (tmp_path / "release").touch()
        assert [*events(slow)][-1][1]["status"] == "done"
    assert http.post("/v1/skills/hours").status_code == 200


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ("{desk: {key: hunter2hunter2hunter2}}", "environment variable"),
        ("{desk: hunter2hunter2hunter2}", "server.keys.desk"),
        ("{desk: {key: '${APP_KEY}', token: hunter2hunter2}}", "speaks_for_users"),
        ("{desk: {key: '${NOT_SET_ANYWHERE}'}}", "NOT_SET_ANYWHERE"),
        ("{desk: {key: '${SHORT_KEY}'}}", "at least 16"),
        ("{a: {key: '${APP_KEY}'}, b: {key: '${APP_KEY}'}}", "same value"),
        ("{a/b: {key: '${APP_KEY}'}}", "letters"),
    ],
)
def test_a_bad_key_setting_is_named_and_no_key_is_quoted(monkeypatch, keys, named):
    monkeypatch.setenv("SHORT_KEY", "hunter2")
    with pytest.raises(ProjectError, match=named) as raised:
        Gate(parse_config(f"server:\n  keys: {keys}\n", "config.yaml").server)
    assert "hunter2" not in str(raised.value)


def test_a_key_whose_visitors_share_a_conversation_is_warned_of_once(keyed, caplog):
    for body in ({"conversation": "c1"}, {"user": "ann"}):
        keyed.post("/v1/chat", json={"text": "/hours"} | body, headers=key("app"))
    for _ in range(2):
        assert keyed.post("/v1/chat", json={"text": "/hours"}, headers=key("kiosk")).json()["status"] == "done"
    assert caplog.text.count("requires_conversation") == caplog.text.count("server.keys.kiosk.requires_conv") == 1


def test_a_key_may_require_a_conversation(serve):
    http = serve(keys={"app": KEYS["app"] | {"requires_conversation": True}})

    def chat(**body):
        return http.post("/v1/chat", json={"text": "/hours"} | body, headers=key("app"))

    refused = (chat(), chat(user="ann"), chat(conversation=None), chat(conversation=" "))
    assert {*map(refusal, refused)} == {(400, "CONVERSATION_NEEDED")}
    assert chat(conversation="c1").status_code == http.post("/v1/skills/hours", headers=key("app")).status_code == 200


def test_only_an_operator_has_a_user_forgotten(keyed):
    def forget(name, **body):
        return keyed.post("/v1/forget", json=body, headers=key(name))

    for name in ("portal", "app"):
        keyed.post("/v1/chat", json={"text": "Lend me Emma", "user": 7}, headers=key(name))
    assert refusal(forget("portal", user=7)) == (403, "NOT_OPERATOR")
    assert refusal(forget("ops")) == refusal(forget("ops", user="")) == (400, "BAD_REQUEST")
    assert forget("ops", user=7).json() == {"conversations": 2, "files": 0, "answers": 0, "turns": 2, "unattributed": 0}
