import json
import socket
import subprocess
from functools import partial

import pytest
from command_line import skill_md, skill_md_process
from library_project import BORROW, DESK, LIBRARY, loans
from typer.main import get_command

from skill_md.cli import app
from skill_md.turn.engine import Engine

BROKEN = LIBRARY | {"skills/borrow/SKILL.md": BORROW.replace("desk.lend", "desk.lned")}
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_each_command_starts_and_ends_as_a_process(write):
    """A command imports what it needs as it runs. In the tests' own process, all of that is there already."""
    project = write(LIBRARY | {"faq.csv": "Question,Answer\nIs there a café?,Yes.\n"})
    processes_elsewhere = {"chat", "check", "mcp", "new", "pack", "run", "serve"}
    lines = [
        *("diff .", "docs", "list", "show fines", "log", "stats", "route fines", "eval", "test", "init demo"),
        "install skills/hours --yes -c demo",
        "import faq.csv",
        *("inbox", "doctor", "forget ann"),
    ]
    assert {line.split()[0] for line in lines} | processes_elsewhere == set(get_command(app).commands)
    for line in lines:
        done = skill_md_process(project, *line.split())
        assert done.returncode == 0, (line, done.stdout, done.stderr)


@pytest.mark.parametrize(
    ("line", "code"), [("eval", 0), ("route fines", 0), ("inbox", 0), ("chat", 0), ("run hours", 0), ("run nothing", 2)]
)
def test_a_command_closes_its_engine_however_it_ends(write, monkeypatch, line, code):
    closed, close = [], Engine.close

    async def close_and_note(engine):
        await close(engine)
        closed.append(engine)

    monkeypatch.setattr(Engine, "close", close_and_note)
    assert (skill_md(write(LIBRARY), *line.split()).returncode, len(closed)) == (code, 1)


def test_json_chat_answers_each_line_and_keeps_stdout_clean(write):
    noisy = DESK.replace('print("looking up fines")', 'print("noise"); __import__("os").write(1, b"raw noise")')
    lines = ['{"text": "我欠了多少罚款"}', "{oops", "[]", '{"text": "hi", "now": "soon"}', '{"text": "1000000001"}']
    project = write(LIBRARY | {"tools/desk.py": noisy})
    done = skill_md_process(project, "chat", "--json", stdin="\ufeff" + "\r\n".join(lines), **ASCII_LOCALE)
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [turn["status"] for turn in turns] == ["ask", "error", "error", "error", "done"]
    assert "now" in turns[3]["reply"]
    assert turns[4]["reply"] == "您欠款1.5元。"
    assert (done.returncode, done.stderr.count("noise")) == (0, 2)


def test_piped_chat_has_the_commands_and_shows_no_traceback(write):
    project = write(LIBRARY | {"tools/desk.py": DESK.replace('    print("looking up fines")', "    1 / 0")})
    lines = "/why\n/skills\nShow my late fees 1000000001\n/why\n/fines\n/reset\n1000000001\n/help\n/quit\n/hours\n"
    done = skill_md_process(project, "chat", stdin=lines)
    for words in ("no turn to explain", "/borrow", "went wrong", "router chose fines", "found in a message", "/reset"):
        assert words in done.stdout
    assert done.stdout.count("went wrong") == 1
    assert "From 10" not in done.stdout
    assert "ZeroDivisionError" not in done.stdout + done.stderr
    assert "ZeroDivisionError" in (project / ".skill-md/skill-md.log").read_text()


def test_a_users_text_cannot_drive_the_terminal(write):
    done = skill_md(write(LIBRARY), "chat", stdin="/borrow 1000000001\n\x1b[2J[bold]Emma\n")
    assert "[2J[bold]Emma" in done.stdout
    assert "\x1b" not in done.stdout


def test_chat_names_the_files_that_it_left_out(write):
    done = skill_md(write(BROKEN), "chat", stdin="/hours\n")
    assert done.stdout == "From 10 to 20.\n"
    assert "skills/borrow/SKILL.md:" in done.stderr


def test_with_no_network_the_chat_says_so_in_one_line_and_routes(write, tmp_path):
    project = write(LIBRARY | {"config.yaml": "{}\n"})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        done = skill_md_process(project, "chat", stdin="when is the reading room open\n", **hub)
    (notice,) = done.stderr.splitlines()
    assert "n-grams" in notice
    assert done.stdout == "From 10 to 20.\n"


def test_check_reports_in_text_and_json(write):
    assert skill_md(write(LIBRARY), "check").returncode == 0
    text, machine = skill_md(write(BROKEN), "check"), skill_md(write(BROKEN), "check", "--format", "json")
    assert (text.returncode, machine.returncode) == (1, 1)
    assert "Did you mean desk.lend?" in text.stdout
    report = json.loads(machine.stdout)
    assert report["skills"][0] == {"id": "fines", "path": "skills/fines/SKILL.md", "kind": "contract"}
    assert set(report["findings"][0]) == {"rule", "level", "file", "line", "message", "fix"}


@pytest.mark.parametrize(
    ("arguments", "code", "out", "err"),
    [
        (["run", "fines", "card=1000000001"], 0, "You owe 1.5.\n", "looking up"),
        (["run", "fines", "card=9999999999"], 1, "", "CARD_NOT_FOUND"),
        (["run", "fines", "card=1"], 1, "", "10 digits"),
        (["run", "fines", "card"], 2, "", "NAME=VALUE"),
        (["run", "fine"], 2, "", "Did you mean fines?"),
        (["run", "borrow", "card=1000000001", "title=Emma"], 2, "", "--yes"),
        (["list", "--config", "nowhere.yaml"], 2, "", "nowhere.yaml"),
    ],
)
def test_exit_codes_and_streams(write, tmp_path, arguments, code, out, err):
    done = skill_md(write(LIBRARY), *arguments)
    assert (done.returncode, done.stdout, loans(tmp_path)) == (code, out, [])
    assert err in done.stderr
    assert "Traceback" not in done.stderr


def test_run_writes_with_yes(write):
    project = write(LIBRARY)
    done = skill_md_process(
        project.parent,
        "run",
        "borrow",
        "card=1000000001",
        "title=红楼梦",
        "-y",
        "--json",
        "-c",
        project,
        **ASCII_LOCALE,
    )
    assert (json.loads(done.stdout)["status"], loans(project)) == ("done", [["1000000001", "红楼梦", 2, "central"]])


def test_list_and_show(write):
    project = write(LIBRARY | {"skills/borrow/SKILL.md": BORROW + "## Background\nSince 1950.\n"})
    assert [line.split()[0] for line in skill_md(project, "list").stdout.splitlines()] == ["borrow", "fines", "hours"]
    shown = skill_md(project, "show", "borrow").stdout
    for words in (
        "card: 10 digits",
        "at least 1; at most 6; default 2",
        "[Moby Dick](title)",
        "not enforced\n  Background",
    ):
        assert words in shown


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_new_skill_runs_and_overwrites_nothing(write, language):
    project = write({"config.yaml": f"language: {language}\n"})
    assert skill_md(project, "new", "Gift_Card").returncode == 0
    assert "Errors: 0. Warnings: 0" in skill_md(project, "check", "--lang", "en").stdout
    assert "EXPIRY" in skill_md(project, "run", "gift-card", "topic=expiry").stdout
    assert [skill_md(project, "new", name).returncode for name in ("gift-card", "../out", "卡" * 100)] == [2, 2, 2]


def test_new_takes_any_id_that_loads(write):
    project = write({"config.yaml": "language: zh\nrouting: {encoder: none}\n", "tools/pets.py": ""})
    names = ["会员卡", "json", "class", "24h", "v1.2", "pets"]
    for number, name in enumerate(names, 1):
        run = skill_md if name.isascii() else partial(skill_md_process, **ASCII_LOCALE)
        done = run(project, "new", name)
        assert done.stdout.split() == [f"tools/skill_{number}.py", f"skills/{name}/SKILL.md"], done.stderr
    assert {line.split()[0] for line in skill_md(project, "list").stdout.splitlines()} == set(names)
    assert "EXPIRY" in skill_md_process(project, "run", "会员卡", "topic=expiry", **ASCII_LOCALE).stdout
    assert skill_md(project, "test", "会员卡").returncode == 0


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("language: zh\n")
    done = skill_md(tmp_path, "init")
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (2, ["config.yaml"])
    assert "config.yaml" in done.stderr


def test_git_ignores_the_catalog_but_not_a_skill_of_that_name(tmp_path):
    skill_md(tmp_path, "init")
    written = [skill_md(tmp_path, *command).stdout.splitlines()[-1] for command in (["docs"], ["new", "catalog"])]
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    ignored = subprocess.run(["git", "check-ignore", *written], cwd=tmp_path, capture_output=True, text=True).stdout
    assert (written[1], ignored.splitlines()) == ("skills/catalog/SKILL.md", written[:1])


def test_an_inbox_edit_that_cannot_be_saved_names_its_file(write):
    project = write(LIBRARY | {"skills/not-for-us": "A file stands where the folder would go."})
    done = skill_md(project, "inbox", "--text", "tell me a joke", "--off-topic", "--save")
    assert (done.returncode, "not-for-us/SKILL.md can't be written" in done.stderr) == (2, True)
