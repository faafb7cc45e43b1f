"""Who may give a file, in which form, and what a tool gets."""

import json
import os
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from claims_project import OFFICE, PDF, PNG, calls, got, only, settings, skill, upload
from command_line import skill_md
from skill_text import BASE, clean, table

from skill_md import File
from skill_md.cli.paths import split_paths


@pytest.fixture
def lease(tmp_path):
    (path := tmp_path / "my lease, 2.pdf").write_bytes(PDF)
    return path


@pytest.mark.parametrize(
    ("written", "values", "many", "endings"),
    [
        ("file", "", False, ()),
        ("附件", "PDF、.jpg 或 *.png", False, ("pdf", "jpg", "png")),
        ("list[file]", "pdf/tar.gz", True, ("pdf", "tar.gz")),
        ("files", "`.pdf` or `.ofd`", True, ("pdf", "ofd")),
    ],
)
def test_the_type_and_its_endings(written, values, many, endings):
    parameters = table("Name | Type | Values", f"scan | {written} | {values}")
    value_type = clean(f"{BASE}## Parameters\n{parameters}").by_name["scan"].type
    assert (value_type.kind, value_type.many, value_type.endings) == ("file", many, endings)


def test_python_gives_a_path_bytes_or_a_file_and_never_a_text(start, lease, tmp_path):
    office = start(OFFICE)
    lines = [{"kind": "taxi", "amount": 1, "receipt": each} for each in (lease, PNG, b"x", File("b.png", PNG))]
    assert office.run_sync("claim", {"lines": lines}, confirmed=True).status == "done"
    assert [line["receipt"] for line in calls(tmp_path)[0]["lines"]] == [
        got(lease.name),
        got("receipt.png", PNG),
        got("receipt.pdf", b"x"),
        got("b.png", PNG),
    ]
    assert office.send_sync("/scan", files=[lease]).params["scan"]["name"] == lease.name
    assert office.run_sync("scan", {"scan": str(lease)}).reply == "The contract should be an attached file."
    os.mkfifo(pipe := tmp_path / "pipe.pdf")
    for path in (tmp_path / "gone.pdf", tmp_path / "skills", pipe):
        assert office.run_sync("scan", {"scan": path}).reply == f"{path.name} is no file that I can read."


def test_a_model_is_offered_no_file_and_no_path_of_its_is_opened(start, lease, tmp_path):
    office = start(only("scan", "claim", "damage"))
    (tool,) = office.tools("anthropic")
    assert (tool["name"], [*tool["input_schema"]["properties"]]) == ("damage", ["room"])
    assert office.call_tool_sync("scan", {"scan": str(lease)}).reply.startswith("scan needs a file")
    for photo in (str(lease), lease, {"path": str(lease)}):
        turn = office.call_tool_sync("damage", {"room": 1, "photos": [photo]})
        assert (turn.error.code, turn.reply) == ("INVALID_PARAMS", "The photos should be an attached file.")


def test_the_run_command_opens_paths(write, lease, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    root = write(OFFICE | {"a.png": PNG, "b, c.png": PNG})
    lines = json.dumps([{"kind": "taxi", "amount": 1, "receipt": "a.png"}])
    for arguments in (
        ["scan", f"scan=~/{lease.name}"],
        ["damage", "room=1", "photos=a.png, ./a.png"],
        ["damage", "room=1", "photos=b, c.png"],
        ["claim", f"lines={lines}"],
    ):
        assert skill_md(root, "run", "--yes", *arguments).returncode == 0
    assert calls(root) == [
        {"scan": got(lease.name)},
        {"room": 1, "photos": [got("a.png", PNG)] * 2},
        {"room": 1, "photos": [got("b, c.png", PNG)]},
        {"lines": [{"kind": "taxi", "amount": 1, "receipt": got("a.png", PNG)}]},
    ]
    assert "gone.pdf is no file that I can read." in skill_md(root, "run", "scan", "scan=gone.pdf").stderr


def test_json_lines_and_a_pipe_open_no_path(write, lease):
    root = write(only("scan"))
    messages = [
        {"text": f"/scan '{lease}'"},
        {"text": "", "files": [str(lease)]},
        {"text": "", "files": [upload("a.pdf")]},
    ]
    printed = skill_md(root, "chat", "--json", stdin="".join(f"{json.dumps(each)}\n" for each in messages)).stdout
    assert [json.loads(line)["status"] for line in printed.splitlines()] == ["ask", "error", "confirm"]
    assert "File it?" not in skill_md(root, "chat", stdin=f"/scan\n{lease}\n").stdout


@pytest.mark.parametrize(
    ("line", "is_asked", "rest", "names"),
    [
        ("HERE/my a.pdf", False, "", ["my a.pdf"]),
        ("'HERE/my a.pdf' ", False, "", ["my a.pdf"]),
        (r"HERE/my\ a.pdf and ~/b.pdf", False, "", ["my a.pdf", "b.pdf"]),
        ('/claim taxi 35, it\'s in "~/my a.pdf"', False, "/claim taxi 35, it's in", ["my a.pdf"]),
        (r"'HERE/Ann'\''s.pdf'", False, "", ["Ann's.pdf"]),
        ("file://HERE/my%20a.pdf", False, "", ["my a.pdf"]),
        ("打车35，发票在HERE/b.pdf。", False, "打车35，发票在", ["b.pdf"]),
        ("it is ./b.pdf.", False, "it is", ["b.pdf"]),
        ("b.pdf", True, "", ["b.pdf"]),
        ("~/gone.pdf", True, "", ["gone.pdf"]),
        ("b.pdf", False, "b.pdf", []),
        ("remove b.pdf", True, "remove b.pdf", []),
        ("~/gone.pdf", False, "~/gone.pdf", []),
        ("/scan ~nobody-at-all/a HERE", True, None, []),
    ],
)
def test_paths_as_people_paste_and_drag_them(write, monkeypatch, line, is_asked, rest, names):
    monkeypatch.chdir(root := write(dict.fromkeys(["my a.pdf", "b.pdf", "Ann's.pdf"], PDF)))
    monkeypatch.setenv("HOME", str(root))
    text, paths = split_paths(line := line.replace("HERE", str(root)), is_asked=is_asked)
    assert (text, [*map(Path.resolve, paths)]) == (line if rest is None else rest, [root / name for name in names])


def test_an_isolated_tool_gets_the_bytes_and_hands_a_file_on_to_a_skill(start, tmp_path):
    steps = "## Steps\n" + table("Step | Run | When", "first | office.hand_on |", "inner | copy | false")
    skills = {
        "skills/outer/SKILL.md": skill("Outer", "scan | file | yes", rest=steps, front="isolate: yes"),
        "skills/copy/SKILL.md": skill("Copy", "scan | file | yes | | pdf", rest="## Tools\n- office.look\n"),
    }
    turn = start(only() | skills).run_sync("outer", {"scan": File("a.pdf", PDF)})
    assert (calls(tmp_path), turn.output["scan"]["name"]) == ([{"scan": got("copy.pdf", PDF + b"!")}], "copy.pdf")


def test_a_rule_reads_a_files_size_and_a_step_passes_one_on(start, tmp_path):
    rules = "## Rules\n" + table("Check | Message", r"scan.size < 30 | {{ scan \| label }} is too long.")
    steps = "## Steps\n" + table("Step | Run | With", "a | office.look | doc={{ scan }}, named={{ scan.name }}")
    office = start(only() | {"skills/short/SKILL.md": skill("Short", "scan | file | yes", rest=rules + steps)})
    assert office.run_sync("short", {"scan": File("a.pdf", PDF * 2)}).reply == "a.pdf (56 bytes) is too long."
    office.run_sync("short", {"scan": File("a.pdf", PDF)})
    assert calls(tmp_path) == [{"scan": got("a.pdf"), "doc": got("a.pdf"), "named": "a.pdf"}]


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        head = f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode()
        body = message_from_bytes(head + self.rfile.read(int(self.headers["content-length"])), policy=policy.HTTP)
        self.server.parts = [
            (part.get_param("name", header="content-disposition"), part.get_filename(), part.get_payload(decode=True))
            for part in body.iter_parts()
        ]
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def test_a_rest_tool_sends_multipart(start):
    rows = ["day | date | yes", "photos | list[file] | no", "lines | list | no", "lines.receipt | file | yes"]
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        services = {"erp": {"base_url": f"http://127.0.0.1:{server.server_port}"}}
        post = skill("Post", *rows, rest="## Tools\n- erp: POST /claims\n")
        office = start({"skills/post/SKILL.md": post} | settings(services=services))
        values = {"day": "2027-01-02", "photos": [PNG, PDF], "lines": [{"receipt": File("发票.pdf", PDF)}]}
        assert office.run_sync("post", values, confirmed=True).status == "done"
        assert server.parts == [
            ("day", None, b"2027-01-02"),
            ("lines", None, '[{"receipt": "发票.pdf"}]'.encode()),
            ("photos", "photos.png", PNG),
            ("photos", "photos.pdf", PDF),
            ("lines[0].receipt", "发票.pdf", PDF),
        ]
        office.run_sync("post", {"day": "2027-01-02"}, confirmed=True)
        assert server.parts == [("day", None, b"2027-01-02")]
        server.shutdown()


def test_a_get_that_could_send_no_file_gets_a_finding(write):
    get = skill("Get", "scan | file | yes", rest="## Tools\n- erp: GET /claims\n")
    root = write({"skills/get/SKILL.md": get} | settings(services={"erp": {"base_url": "http://127.0.0.1:1"}}))
    assert "tool-unused-value" in skill_md(root, "check").stdout


def test_a_tests_table_attaches_stand_ins(write):
    tests = table(
        "Say | Attach | Tool returns | Expect",
        "/damage | a.png | | ask room",
        '12 | b.png, c.png | | confirm photos="a.png, b.png, c.png"',
        '| d.exe | | confirm says "d.exe"',
        "yes | | {} | done photos[2]=c.png photos[0].media_type=image/png",
    )
    path = "skills/damage/SKILL.md"
    root = write(only() | {path: f"{OFFICE[path]}## Tests\n{tests}"})
    assert skill_md(root, "test").returncode == 0
    write({path: f"{OFFICE[path]}## Tests\n{tests.replace('=c.png', '=b.png')}"})
    assert skill_md(root, "test").returncode == 1
