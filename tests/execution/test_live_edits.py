import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from command_line import COMMAND

from skill_md.catalog import watcher

SOURCE = """
    import probe
    def first(): probe.entered.set(), probe.gate.wait()
    def second(): return {{"tool": "{}"}}
"""


def body(word):
    return f"mine.first\n- mine.second\n## Reply\n{word} text, {{{{ tool }}}} tool"


@pytest.fixture(autouse=True)
def quick_watcher(monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(watcher, "SETTLE_SECONDS", 0.02)


@pytest.fixture
def shop(project, probe):
    probe.gate.set()
    return project(SOURCE.format("old"), {"go": ("cache: 60s", body("old"))})


def test_a_turn_in_flight_ends_on_the_old_skill_and_tool(shop, write, files, probe, eventually):
    probe.gate.clear()
    with ThreadPoolExecutor() as pool:
        in_flight = pool.submit(shop.run_sync, "go")
        probe.entered.wait(20)
        write(files(SOURCE.format("new"), {"go": body("new"), "added": "mine.second"}))
        eventually(lambda: shop.run_sync("added").output == {"tool": "new"})
        probe.gate.set()
    assert (in_flight.result().reply, shop.run_sync("go").reply) == ("old text, old tool", "new text, new tool")


def test_an_edited_tool_is_not_hidden_by_the_cache(shop, write, files, eventually):
    assert shop.run_sync("go").reply == "old text, old tool"
    write({"tools/mine.py": SOURCE.format("new")})
    eventually(lambda: shop.run_sync("go").reply == "old text, new tool")


def test_an_edit_to_an_imported_module_applies(start, files, write, eventually):
    shop = start(files("import rates\ndef go(): return rates.VAT", {"go": "mine.go"}) | {"tools/rates.py": "VAT = 1"})
    write({"tools/rates.py": "VAT = 2"})
    eventually(lambda: shop.run_sync("go").reply == "2")


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        ("tools/mine.py", "def first(:", "SyntaxError"),
        ("tools/mine.py", "def renamed(): ...", "mine.first"),
        ("skills/go/SKILL.md", "---\nversion: soon\n---\n## Reply\nHi", "soon"),
        ("skills/go/SKILL.md", "---\ndescription: A test.\n---\n## Steps\n| Run |\n|---|\n| go |", "go → go"),
    ],
)
def test_a_broken_edit_keeps_the_last_good_version(shop, write, files, eventually, caplog, name, text, finding):
    write({name: text})
    eventually(lambda: finding in caplog.text)
    assert shop.run_sync("go").reply == "old text, old tool"
    write(files(SOURCE.format("new"), {"go": body("new")}))
    eventually(lambda: shop.run_sync("go").reply == "new text, new tool")


def test_a_deleted_skill_goes(shop, tmp_path, eventually):
    (tmp_path / "skills/go/SKILL.md").unlink()
    eventually(lambda: shop.send_sync("/go").status == "no_match")


def test_a_yes_does_not_count_for_a_skill_that_was_edited_since(project, write, files, probe, eventually):
    source = "import probe\ndef small(): ...\ndef large(): probe.calls.append(1)"
    shop = project(source, {"pay": ("writes: yes", "mine.small")})
    assert shop.send_sync("/pay").status == "confirm"
    write(files(source, {"pay": ("writes: yes\nversion: 2", "mine.large")}))
    eventually(lambda: shop.run_sync("pay").version == "2.0")
    assert (shop.send_sync("yes").status != "done", probe.calls) == (True, [])


def test_the_chat_shows_a_broken_edits_finding(write, files):
    root, pipe = write(files("", {"go": "## Reply\nHello"})), subprocess.PIPE
    with subprocess.Popen([*COMMAND, "chat"], cwd=root, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as chat:
        print("/go", file=chat.stdin, flush=True)
        assert chat.stdout.readline() == "Hello\n"
        write(files("", {"go": ("version: soon", "## Reply\nChanged")}))
        assert any(line.startswith("skills/go/SKILL.md:3:") for line in chat.stderr)
        assert chat.communicate("/go\n", timeout=20)[0] == "Hello\n"
