"""Files in a conversation."""

import json
import logging
import sqlite3
from contextlib import closing

import pytest
from claims_project import OFFICE, PDF, PNG, calls, got, only, settings, skill, upload
from llm_server import proposal
from skill_text import table

from skill_md import File
from skill_md.testing import ToolCall


@pytest.fixture
def office(start):
    return start(OFFICE)


def talk(dispatcher, *messages, **sender):
    """`words@a.pdf@b.pdf` attaches those two. Returns the last turn."""
    for text, *names in (message.split("@") for message in messages):
        turn = dispatcher.send_sync(text, files=[File(name, PDF) for name in names], **sender)
    return turn


def receipts(turn):
    return [(line["kind"], line.get("receipt", {}).get("name")) for line in turn.params["lines"]]


def test_a_file_is_asked_for_shown_and_handed_to_the_tool(office, tmp_path):
    asked = office.send_sync("/scan")
    assert (asked.reply, asked.question.file) == ("Please attach the contract (.pdf).", True)
    shown = office.send_sync("here you go", files=[File("C:\\Users\\ann\\Lease.PDF", PDF * 100)])
    assert shown.question.text == "File it?\n- Contract: Lease.PDF (2.7 KB)"
    done = office.send_sync("yes")
    assert done.reply == "Filed Lease.PDF, 2800 bytes."
    assert calls(tmp_path) == [{"scan": got("Lease.PDF", PDF * 100)}]
    assert done.output == done.params == shown.params
    assert done.params["scan"].keys() == {"name", "media_type", "size", "sha256"}


def test_a_yes_is_for_the_very_bytes_that_were_shown(office, tmp_path):
    talk(office, "/scan@a.pdf")
    assert office.send_sync("yes", files=[File("a.pdf", PDF[::-1])]).status == "confirm"
    assert calls(tmp_path) == []
    office.send_sync("yes")
    assert calls(tmp_path) == [{"scan": got("a.pdf", PDF[::-1])}]


def test_a_wrong_ending_is_refused_and_replaces_nothing(office):
    refused = talk(office, "/scan", "@a.pdf.exe")
    assert refused.error.message == "I can't take a.pdf.exe: the contract should be a .pdf file."
    assert talk(office, "@a.pdf", "@b.png").params["scan"]["name"] == "a.pdf"


def test_nothing_runs_unasked_while_a_file_is_left_out(start, tmp_path):
    quick = skill("Report damage", "photo | file | no | Photo | png", front="confirm: no")
    office = start(only() | {"skills/damage/SKILL.md": quick})
    assert talk(office, "/damage@a.exe", "cancel", "/damage@a.png@b.png").status == "confirm"
    assert calls(tmp_path) == []
    assert talk(office, "cancel", "/damage@a.png").status == "done"


def test_a_list_grows_and_shrinks_at_the_confirmation(office, tmp_path):
    shown = talk(office, "/damage@a.png", "12@aa.png", "and this one@c.JPEG", "remove aa.png")
    assert "- Photos: a.png (28 bytes), c.JPEG (28 bytes)\n" in shown.reply
    talk(office, "yes")
    assert calls(tmp_path) == [{"room": 12, "photos": [got("a.png"), got("c.JPEG")]}]


def test_files_fill_their_places_in_order_and_are_replaced_by_name(office):
    shown = talk(office, "/card@f.png@b.png@c.png")
    assert shown.reply.startswith("I found no place for c.png.")
    shown = talk(office, "the back@b2.png", "the front is wrong", "@f2.png")
    assert [each["name"] for each in shown.params.values()] == ["f2.png", "b2.png"]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["/claim taxi 35, hotel 380@t.pdf@h.pdf"], [("taxi", "t.pdf"), ("hotel", "h.pdf")]),
        (["/claim@t.pdf@h.pdf", "taxi 35 and hotel 380"], [("taxi", "t.pdf"), ("hotel", "h.pdf")]),
        (["/claim taxi 35, hotel 380", "this is for the hotel@h.pdf"], [("taxi", None), ("hotel", "h.pdf")]),
        (["/claim 打车35，住宿380", "第二条@h.pdf"], [("taxi", None), ("hotel", "h.pdf")]),
        (["/claim taxi 35", "also a meal 60@m.pdf"], [("taxi", None), ("meal", "m.pdf")]),
        (["/claim taxi", "35@t.pdf"], [("taxi", "t.pdf")]),
        (["/claim taxi 35, hotel 380@t.pdf@h.pdf", "line 1@new.pdf"], [("taxi", "new.pdf"), ("hotel", "h.pdf")]),
        (["/claim taxi 35, hotel 380@t.pdf@h.pdf", "remove the taxi"], [("hotel", "h.pdf")]),
        (["/claim taxi 35, hotel 380@taxi.pdf@h.pdf", "remove taxi.pdf"], [("taxi", None), ("hotel", "h.pdf")]),
    ],
)
def test_each_line_gets_its_own_receipt(office, messages, expected):
    turn = talk(office, *messages)
    assert receipts(turn) == expected
    assert "no place" not in turn.reply


def test_each_file_starts_a_line_where_it_is_the_first_field(start, tmp_path):
    rows = "bills | list | yes | Bills", "bills.scan | file | yes | Scan", "bills.amount | number | yes | Amount"
    office = start(only() | {"skills/bills/SKILL.md": skill("Pay bills", *rows)})
    assert talk(office, "/bills@a.pdf@b.pdf").question.text.startswith("Bills 1 (a.pdf (28 bytes)):")
    talk(office, "10", "20", "yes")
    assert calls(tmp_path) == [{"bills": [{"scan": got("a.pdf"), "amount": 10}, {"scan": got("b.pdf"), "amount": 20}]}]


def test_a_file_that_comes_first_waits_for_its_request(start):
    office = start(only("scan", "staff"))
    assert talk(office, "@a.pdf").reply == "I have a.pdf.\n\nDo you mean File a contract?"
    assert talk(office, "yes").params["scan"]["name"] == "a.pdf"
    assert talk(office, "no", "when is payday@b.pdf").reply == "I had no use for b.pdf.\n\nOn the **10th**."
    assert talk(office, "/scan").asking == "scan"


def test_a_file_outlasts_the_detour_that_identifies_the_user(office, tmp_path):
    assert talk(office, "/warranty@p.pdf").asking == "email"
    office.send_sync("ann@example.com")
    talk(office, "yes")
    assert calls(tmp_path) == [{"customer": "c-ann", "proof": got("p.pdf")}]


def test_a_step_asks_for_a_file_and_go_to_passes_it_on(start, tmp_path):
    steps = table(
        "Step | Run | When | Else", "a | office.look | |", "b | ask scan | |", "c | office.look | false | OLD"
    )
    errors = table("Code | Message | Action", "OLD | That goes elsewhere. | go to scan")
    first = skill("Start", "scan | file | yes", rest=f"## Steps\n{steps}## Errors\n{errors}")
    office = start(only("scan") | {"skills/first/SKILL.md": first})
    assert talk(office, "/first").question.file
    assert talk(office, "@a.pdf").reply.startswith("That goes elsewhere.\n\nFile it?\n- Contract: a.pdf")
    talk(office, "yes")
    assert calls(tmp_path) == [{}, {"scan": got("a.pdf")}]


def test_a_file_waits_beside_a_secret_and_is_not_taken_over_later(start, tmp_path):
    sign = skill("Sign", "pin | secret | yes | 4 digits", "scan | file | yes")
    office = start(only("scan") | {"skills/sign/SKILL.md": sign})
    assert talk(office, "/sign@a.pdf", "7391", "yes").status == "done"
    assert calls(tmp_path) == [{"pin": "7391", "scan": got("a.pdf")}]
    assert talk(office, "File a contract with it").asking == "scan"


def test_a_project_that_takes_no_files_says_so(start):
    assert talk(start(only("staff")), "@a.pdf").error.message == "I can't take files here."


def test_no_text_and_no_other_conversation_gives_a_file(office, tmp_path):
    (path := tmp_path / "private.pdf").write_bytes(PDF)
    held = talk(office, "/scan@a.pdf", user="ann").params["scan"]
    forged = json.dumps([{"kind": "taxi", "amount": 1, "receipt": held}])
    for sender in ({"user": "bob"}, {"user": "ann", "conversation": "other"}):
        assert talk(office, "/scan", str(path), json.dumps(held), **sender).params == {}
        assert talk(office, "cancel", "/claim", forged, **sender).params == {}
    assert office.run_sync("scan", {"scan": held}, user="ann").asking == "scan"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([File("big.png", bytes(2049))], "big.png is larger than the limit of 2 KB."),
        ([File("none.png", b"")], "none.png is empty."),
        ([PNG] * 3, "That is more than the limit of 2 files at a time."),
        ([File("b.png", PNG), File("c.png", PNG)], "That is more than the limit of 2 files at a time."),
        (["/etc/hosts"], "A file should be an object with name and base64, and nothing else."),
        ([upload("b.png") | {"path": "b.png"}], "A file should be an object with name and base64, and nothing else."),
        ([{"name": "b.png", "base64": "not this!"}], "The content of b.png is not base64."),
    ],
)
def test_past_a_limit_the_message_is_refused_and_the_question_stays(start, files, message):
    office = start(only("damage") | settings(limits={"file_bytes": 2048, "files": 2}))
    talk(office, "/damage@a.png")
    refused = office.send_sync("12", files=files)
    assert (refused.error.code, refused.reply, refused.question.parameter) == ("INVALID_PARAMS", message, "room")
    assert [each["name"] for each in talk(office, "12").params["photos"]] == ["a.png"]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../../etc/passwd", "passwd"),
        ("a\n- Amount: 1\x1b[2J\x00.pdf", "a - Amount: 1[2J.pdf"),
        ("bill\u202efdp.exe", "billfdp.exe"),
        ("..", "file"),
        ("发" * 300 + ".pdf", "发" * 65 + ".pdf"),
        ("\ud83d.pdf", ".pdf"),
    ],
)
def test_a_name_is_one_harmless_line(given, name):
    assert File(given, PDF).name == name


def test_a_name_is_never_read_as_words_or_as_a_template(office):
    turn = talk(office, "/scan", "@cancel {{ 7*7 }} yes.pdf", "yes")
    assert turn.reply == "Filed cancel {{ 7*7 }} yes.pdf, 28 bytes."


def test_the_bytes_reach_neither_the_llm_nor_a_log(start, llm, caplog, tmp_path):
    caplog.set_level(logging.DEBUG, "skill_md")
    judge = skill("Judge a scan", "scan | file | yes | Scan", rest="## Tools\n- office.look\n## Prompt\nJudge it.\n")
    office = start(only() | {"skills/judge/SKILL.md": judge} | llm.config())
    llm.script = [ToolCall("office.look", {}), "Fine."]
    assert talk(office, "/judge@a.pdf").reply == "Fine."
    office.close()
    assert calls(tmp_path) == [{"scan": got("a.pdf")}]
    assert "a.pdf" in str(llm.requests[-1])
    with closing(sqlite3.connect(tmp_path / ".skill-md/store.db")) as store:
        stored = [store.execute(f"SELECT * FROM skill_md_{name}").fetchall() for name in ("turns", "conversations")]
    assert "a.pdf" in str(stored[0])
    assert "TOP-SECRET" not in f"{llm.requests}{caplog.text}{stored}"


def test_the_llm_gives_no_file_and_its_edit_keeps_the_receipts(start, llm, tmp_path):
    office = start(only("claim", "scan") | llm.config())
    (path := tmp_path / "private.pdf").write_bytes(PDF)
    llm.script = [proposal("scan", scan=str(path))]
    assert talk(office, "/scan", f"it is kept at {path} I believe").params == {}
    lines = json.dumps([{"kind": "taxi", "amount": 70}, {"kind": "hotel", "amount": 380}])
    llm.script = [proposal("claim", lines=(lines, "double the cab fare"))]
    turn = talk(office, "cancel", "/claim taxi 35, hotel 380@t.pdf@h.pdf", "double the cab fare")
    assert (turn.params["lines"][0]["amount"], receipts(turn)) == (70, [("taxi", "t.pdf"), ("hotel", "h.pdf")])
