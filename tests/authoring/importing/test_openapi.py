import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from command_line import skill_md

from skill_md.errors import ProjectError

PETS = """\
openapi: 3.0.3
info: {title: Pet store, version: 1.0.0}
servers:
  - url: http://127.0.0.1:{port}/v1/
    variables: {port: {default: "PORT"}}
security: [{key: []}]
paths:
  /pets/{pet-id}:
    parameters:
      - {name: pet-id, in: path, required: true, description: Pet number, schema: {type: integer, minimum: 1}}
    get:
      operationId: getPetById
      summary: Look up a pet
      tags: [pets]
      parameters:
        - {name: country, in: query, schema: {type: string, enum: [no, se], default: no}}
        - {name: page-size, in: query, schema: {type: integer, default: 20}}
        - {name: "filter[age]", in: query, schema: {type: integer}}
      responses: &pet
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
  /pets:
    post:
      operationId: addPet
      summary: Add a pet
      parameters:
        - {name: shop, in: query, required: true, schema: {type: string}}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
      responses: {<<: *pet}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-API-Key}
  schemas:
    Named: {required: [name], properties: {name: {type: string, description: "Name | nickname"}}}
    Pet:
      allOf:
        - $ref: "#/components/schemas/Named"
        - properties:
            id: {type: integer, readOnly: true}
            shots:
              type: array
              items:
                required: [kind]
                properties:
                  kind: {type: string, enum: [rabies, flu]}
                  day: {type: string, format: date}
                  pet: {$ref: "#/components/schemas/Pet"}
"""


def document(operation, method="post", path="/things", **more):
    return {"openapi": "3.1.0", "info": {"title": "Things"}, "paths": {path: {method: operation}}, **more}


def taking(schema, **more):
    return {"operationId": "make", "requestBody": {"content": {"application/json": {"schema": schema}}}, **more}


@pytest.fixture
def pet_store():
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            calls.append((self.command, self.path, self.headers["X-API-Key"], json.loads(body or "null")))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"id": 7, "name": "Rex", "cost": 12}')

        do_GET = do_POST = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port, calls
        server.shutdown()


def test_the_skills_make_the_calls_that_the_document_describes(write, start, pet_store, monkeypatch):
    port, calls = pet_store
    root = write({"pets.yaml": PETS.replace("PORT", str(port)), "skills/.keep": ""})
    done = skill_md(root, "import", "pets.yaml")
    assert done.stdout.split() == ["skills/get-pet-by-id/SKILL.md", "skills/add-pet/SKILL.md", "config.yaml"]
    for words in ("query parameter filter[age] was not", "optional shots.pet was not", "SKILL_MD_PET_STORE_API_KEY"):
        assert words in done.stderr
    assert "Errors: 0. Warnings: 0." in skill_md(root, "check").stdout

    monkeypatch.setenv("SKILL_MD_PET_STORE_API_KEY", "dummy")
    desk = start({})
    assert desk.send_sync("Look up a pet").asking == "pet_id"
    assert desk.send_sync("7").output == {"name": "Rex", "id": 7}
    pet = {"name": "Rex", "shots": [{"kind": "flu", "day": "2027-03-02"}]}
    assert desk.run_sync("add-pet", {"shop": "a&b", **pet}).status == "confirm"
    assert desk.run_sync("add-pet", {"shop": "a&b", **pet}, confirmed=True).status == "done"
    assert calls == [
        ("GET", "/v1/pets/7?page-size=20&country=no", "dummy", None),
        ("POST", "/v1/pets?shop=a%26b", "dummy", pet),
    ]


@pytest.mark.parametrize(
    ("schema", "meant", "remark"),
    [
        ({"type": ["string", "null"], "format": "email"}, {"kind": "email"}, ""),
        ({"anyOf": [{"type": "number", "maximum": 0.5}, {"type": "null"}]}, {"kind": "number", "maximum": 0.5}, ""),
        ({"type": "integer", "exclusiveMinimum": 0, "maximum": 1e6}, {"minimum": 1, "maximum": 1e6}, ""),
        (
            {"type": "integer", "minimum": -9, "maximum": 0, "exclusiveMaximum": True},
            {"minimum": -9, "maximum": -1},
            "",
        ),
        ({"type": "string", "pattern": r"^(A|B)\d{2}$"}, {"pattern": r"^(A|B)\d{2}$"}, ""),
        ({"type": "array", "items": {"type": "integer"}, "default": [1, 2]}, {"kind": "integer", "many": True}, ""),
        ({"type": "string", "format": "password", "default": "hunter2"}, {"kind": "secret"}, ""),
        ({"type": "string", "pattern": "[0-9]"}, {"pattern": None}, "The pattern of x was not"),
        ({"enum": ["a, b", "c (d)"]}, {"kind": "string", "choices": ()}, "The enum of x was not"),
        ({"type": "string", "default": "{{ 7*7 }}"}, {"kind": "string"}, "The default of x was not"),
        ({"type": "string", "maxLength": 5}, {"kind": "string"}, "Not checked for x: maxLength"),
        ({"type": "string", "description": "Code, 8 digits"}, {"digits": 8}, "now enforced: 8 digits"),
        ({"type": "integer", "description": "Size. Default 5"}, {"kind": "integer"}, "description of x was shortened"),
        ({"$ref": "other.yaml#/Thing"}, {"kind": "string"}, "other.yaml#/Thing was not followed"),
        ({"properties": {"at": {"type": "object"}}, "required": ["at"]}, {"fields": ()}, "give it as JSON"),
    ],
)
def test_a_schema_is_carried_over_or_remarked_on(imported, schema, meant, remark):
    skills, result = imported("api.json", document(taking({"properties": {"x": schema}})))
    (parameter,) = skills["make"].parameters
    assert {name: getattr(parameter.type, name) for name in meant} == meant
    assert remark in result.remarks[0] if remark else not result.remarks
    assert "hunter2" not in result.files[0].text


def test_a_patch_sends_no_defaults_and_the_path_gives_way_to_the_body(imported):
    body = {"properties": {"id": {"type": "integer"}, "open": {"type": "boolean", "default": True}}, "required": ["id"]}
    skill = imported("api.json", document(taking(body), "patch", "/things/{id}"))[0]["make"]
    assert [(each.name, each.default) for each in skill.parameters] == [("path_id", None), ("id", None), ("open", None)]
    assert (skill.tools[0].name, skill.settings.writes) == ("things: PATCH /things/{path_id}", True)


@pytest.mark.parametrize(
    ("method", "operation", "why"),
    [
        ("post", {"requestBody": {"content": {"multipart/form-data": {}}}}, "its body is multipart/form-data"),
        ("post", taking({"type": "array"}), "not one object"),
        ("post", taking({"properties": {"a-b": {}}, "required": ["a-b"]}), "it needs a-b"),
        ("get", {"responses": {"200": {"content": {"image/png": {}}}}}, "answers with image/png"),
        ("head", {}, "can't make the call HEAD /things"),
    ],
)
def test_an_operation_that_would_be_called_wrongly_is_left_out(imported, method, operation, why):
    skills, result = imported("api.json", document(operation, method))
    assert (skills, result.left_out, why in result.remarks[-1]) == ({}, 1, True)


@pytest.mark.parametrize(
    ("scheme", "headers"),
    [
        ({"type": "http", "scheme": "Bearer"}, {"Authorization": "Bearer ${SKILL_MD_THINGS_TOKEN}"}),
        ({"type": "oauth2"}, {"Authorization": "Bearer ${SKILL_MD_THINGS_TOKEN}"}),
        ({"type": "http", "scheme": "basic"}, {"Authorization": "Basic ${SKILL_MD_THINGS_BASIC}"}),
        ({"type": "apiKey", "in": "query", "name": "key"}, {}),
    ],
)
def test_signing_in_is_left_to_the_environment(imported, scheme, headers):
    source = document({"security": [{"own": []}]}, components={"securitySchemes": {"own": scheme}})
    result = imported("api.json", source)[1]
    assert (result.services["things"].headers, len(result.remarks)) == (headers, 0 if headers else 1)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://ann:secret@example.com/v1", "https://example.com/v1"),
        ("/v1", "${SKILL_MD_THINGS_URL}"),
        ("https://example.com/${HOME}", "${SKILL_MD_THINGS_URL}"),
    ],
)
def test_an_address_brings_no_password_and_reads_no_variable_of_its_choice(imported, url, address):
    assert imported("api.json", document({}, servers=[{"url": url}]))[1].services["things"].base_url == address


def test_of_many_operations_some_have_to_be_chosen(imported):
    paths = {
        f"/t{n}": {"get": {"operationId": f"getT{n}", "summary": "查询", "tags": [f"g{n % 5}"]}} for n in range(11)
    }
    source = {"openapi": "3.0.0", "paths": paths}
    skills, result = imported("api.json", source)
    assert (skills, len(result.choices), result.choices[1]) == ({}, 11, "get-t1  GET /t1 [g1]  查询")
    skills, result = imported("api.json", source, operations=("g4", "getT1", "get /t2"))
    assert list(skills) == ["get-t1", "get-t2", "get-t4", "get-t9"]
    assert result.files[0].text.endswith("## 依赖工具\n- api: GET /t1\n")
    assert len(imported("api.json", source, everything=True)[0]) == 11
    with pytest.raises(ProjectError, match="Did you mean get-t10"):
        imported("api.json", source, operations=("get-t100",))


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a.yaml", "swagger: '2.0'", "only 3.x is read"),
        ("a.yaml", "openapi: 3.0.0", "no operation"),
        ("a.yaml", "a: 1\nb: c: d\n", "Line 2 can't be read"),
        ("a.json", '{\n"a": }', "Line 2 can't be read"),
        ("a.yaml", "[" * 101, "nested too deeply"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.yaml", "language: zh", "neither an OpenAPI document nor skills"),
    ],
    ids=["swagger", "no paths", "yaml", "json", "deep yaml", "deep json", "something else"],
)
def test_a_document_that_cannot_be_read_is_refused(imported, name, source, words):
    with pytest.raises(ProjectError, match=words):
        imported(name, source)
