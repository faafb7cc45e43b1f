"""The catalog, OpenAPI, health and metrics."""

import json

import jsonschema
import pytest
from fastapi.openapi.models import OpenAPI
from prometheus_client.parser import text_string_to_metric_families
from served_project import BROKEN, KEYS, LOAN, eventually, key, refusal, skill
from sqlalchemy import event


def test_skills_come_with_their_schemas(http):
    skills = {each["id"]: each for each in http.get("/v1/skills").json()["skills"]}
    borrow = skills["borrow"]
    assert (borrow["writes"], borrow["confirms"], skills["fines"]["writes"]) == (True, True, False)
    schema = jsonschema.Draft202012Validator(borrow["input_schema"])
    assert [schema.is_valid(each) for each in (LOAN, LOAN | {"weeks": 7}, {})] == [True, False, False]
    assert [*skills["fines"]["output_schema"]["properties"]] == ["owed"]
    assert http.get("/v1/skills/borrow").json() == borrow


def test_a_saved_skill_is_served_with_no_restart(http, write):
    write({"skills/借阅/SKILL.md": skill("查询借阅记录", "office.who")})
    assert eventually(lambda: http.get("/v1/skills/借阅").json().get("id")) == "借阅"
    assert http.post("/v1/skills/借阅").json()["status"] == "done"


def test_a_wrong_address_gets_a_turn_too(http):
    assert refusal(http.get("/v2/chat")) == refusal(http.get("/docs")) == (404, "NOT_FOUND")
    assert refusal(http.get("/v1/chat")) == (405, "WRONG_METHOD")
    assert http.get("/v1/chat").headers["allow"] == "POST"
    assert not http.get("/v2/chat", headers={"Accept-Language": "zh-CN"}).json()["reply"].isascii()


def test_openapi_describes_what_is_sent_and_answered(http):
    document = http.get("/openapi.json").json()
    OpenAPI.model_validate(document)

    def holds(described, value):
        schema = described["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": document["components"]})

    for path, body in [
        ("/v1/chat", {"text": "Lend me Emma", "user": "ann", "roles": ["member"]}),
        ("/v1/skills/fines", {"params": {"card": "1000000001"}, "user": {"id": "ann"}}),
        ("/v1/skills/fines", {"params": {"card": "9999999999"}}),
        ("/v1/skills/borrow", {"params": LOAN}),
        ("/v1/skills/borrow", {"params": LOAN, "confirmed": True, "id": "1"}),
    ]:
        operation, response = document["paths"][path]["post"], http.post(path, json=body)
        holds(operation["requestBody"], body)
        holds(operation["responses"][str(response.status_code)], response.json())
    for path in ("/v1/skills", "/health"):
        holds(document["paths"][path]["get"]["responses"]["200"], http.get(path).json())


def test_health_is_ok_when_all_loads(http):
    assert http.get("/health").json() == {"status": "ok", "store": "up", "skills": 8, "failed": [], "notices": []}
    assert http.head("/health").status_code == 200


def test_health_names_failed_skills_to_an_operator_only(serve):
    http = serve(BROKEN, keys=KEYS)
    for headers in ({}, key("kiosk")):
        response = http.get("/health", headers=headers)
        assert (response.status_code, response.json()) == (200, {"status": "degraded"})
    (failed,) = http.get("/health", headers=key("ops")).json()["failed"]
    assert (failed["file"], failed["level"]) == ("skills/broken/SKILL.md", "error")


def test_a_store_that_is_down_shows_and_recovers(serve, tmp_path):
    http = serve({"config.yaml": "routing: {encoder: none}\nstore: {url: data/store.db}\n", "data": "in the way"})
    assert (http.get("/health").status_code, http.get("/health").json()["store"]) == (503, "down")
    assert refusal(http.post("/v1/chat", json={"text": "/hours"})) == (503, "UNAVAILABLE")
    (tmp_path / "data").unlink()
    eventually(lambda: http.get("/health").status_code == 200)
    assert http.post("/v1/chat", json={"text": "/hours"}).json()["status"] == "done"


@pytest.mark.parametrize(
    ("fault", "cure"), [("query_only = ON", "query_only = OFF"), ("max_page_count = 40", "max_page_count = 9999")]
)
def test_a_read_only_or_full_store_is_down(serve, monkeypatch, fault, cure):
    monkeypatch.setattr("skill_md.server.monitoring.PROBE_SECONDS", 0)
    http, pragmas = serve(), [fault]
    assert http.get("/health").status_code == 200
    database = http.engine.store.database
    database.run_sync(lambda on: on.exec_driver_sql(f"PRAGMA {fault}").close())
    event.listen(database._engine, "connect", lambda to, *_: to.execute(f"PRAGMA {pragmas[-1]}"))
    eventually(lambda: http.post("/v1/chat", json={"text": "/hours " + "x" * 20_000}).status_code == 503)
    assert [http.get("/health").status_code for _ in range(3)] == [503] * 3
    pragmas.append(cure)
    database.run_sync(lambda on: on.exec_driver_sql(f"PRAGMA {cure}").close())
    assert http.get("/health").status_code == http.post("/v1/chat", json={"text": "/hours"}).status_code == 200


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_read_only_postgres_is_down_before_any_message(serve, url):
    def served(url):
        store = json.dumps({"url": url.render_as_string(hide_password=False)})
        return serve({"config.yaml": f"routing: {{encoder: none}}\nstore: {store}\n"})

    assert served(url).get("/health").status_code == 200
    standby = url.update_query_dict({"options": f"{url.query['options']} -cdefault_transaction_read_only=on"})
    assert served(standby).get("/health").status_code == 503


def test_metrics_count_turns_and_hold_nothing_that_was_typed(serve):
    http = serve(BROKEN, keys=KEYS)
    for text in ("/hours", "/hours", "/typed-by-a-user"):
        http.post("/v1/chat", json={"text": text}, headers=key("kiosk"))
    http.post("/v1/skills/typed-by-a-user", headers=key("kiosk"))
    http.post("/v1/skills/fail", json={"params": {"code": "TYPED_BY_A_USER"}}, headers=key("kiosk"))
    assert refusal(http.get("/metrics", headers=key("kiosk"))) == (403, "NOT_OPERATOR")
    text = http.get("/metrics", headers=key("ops")).text
    samples = {
        (each.name.removeprefix("skill_md_"), *filter(None, each.labels.values())): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }
    assert samples["turns_total", "chat", "hours", "done"] == 2
    assert samples["turns_total", "REJECTED", "run", "fail", "error"] == 1
    assert samples["turn_seconds_count", "chat"] == 3
    assert (samples["refusals_total", "NOT_OPERATOR"], samples["skills",], samples["failed_files",]) == (1, 8, 1)
    assert "typed" not in text.lower()
