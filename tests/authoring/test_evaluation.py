import json

import pytest
from command_line import skill_md
from library_project import HOURS, LIBRARY, loans
from llm_server import proposal

from skill_md import ProjectError
from skill_md.authoring.test.cases import read_cases

ROWS = [("Fees, please", "late-fees"), ('A "joke"', None), ("我欠了多少", "fines")]


@pytest.mark.parametrize(
    "content",
    [
        'text,skill\n"Fees, please",late-fees\n"A ""joke""",\n我欠了多少,fines\n',
        "\ufeffsep=;\r\nTests for March;;\r\n;;\r\nID;Skill;Message\r\n"
        '1;Late_Fees;Fees, please\r\n;;\r\n2;none;"A ""joke"""\r\n3; fines ;我欠了多少',
        '问题\t技能\nFees, please\tlate-fees\nA "joke"\t无\n问题\t技能\n我欠了多少\tfines\n',
        '{"text": "Fees, please", "skill": "late-fees"}\n\n{"text": "A \\"joke\\"", "skill": null}\n'
        '{"Text": "我欠了多少", "skill": "fines"}',
    ],
    ids=["plain", "Excel", "tabs", "JSON lines"],
)
def test_a_file_as_people_save_it(tmp_path, content):
    (tmp_path / "cases").write_bytes(content.encode())
    assert [(case.text, case.skill, case.error) for case in read_cases(tmp_path / "cases")] == [
        (*row, None) for row in ROWS
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("问题,技能\n".encode("gbk"), "CSV UTF-8"),
        (b"hello,fines\n", "header row"),
        (b"text,skill\n", "no messages"),
        (b'text,skill\n"a,b\nc,d\n', "quote"),
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "cases.csv").write_bytes(content)
    with pytest.raises(ProjectError, match=cause):
        read_cases(tmp_path / "cases.csv")


def test_eval_counts_errors_apart_from_misses_and_runs_nothing(write):
    rows = ["Lend me Emma 1000000001,borrow", "Show my late fees,hours", "Who painted this?,", "hi,fine", "a, b,fines"]
    project = write(LIBRARY | {"cases.csv": "\n".join(["text,skill", *rows])})
    done = skill_md(project, "eval", "cases.csv", "--format", "json")
    report = json.loads(done.stdout)
    assert [report[key] for key in ("messages", "top1", "top5", "precision", "coverage")] == [3, 50, 100, 50, 50]
    assert report["confused"] == [{"skills": ["fines", "hours"], "messages": 1}]
    assert [(miss["line"], miss["outcome"]) for miss in report["missed"]] == [(3, "wrong")]
    assert [error["line"] for error in report["errors"]] == [5, 6]
    assert (done.returncode, done.stderr, loans(project)) == (1, "", [])
    assert "did you mean fines?" in skill_md(project, "eval", "cases.csv").stdout


def test_eval_counts_the_llms_calls_and_failures(write, llm_server):
    llm_server.script = [proposal("hours"), 401]
    rows = "text,skill\nroom or book,hours\nbook or room,hours\n"
    project = write(LIBRARY | llm_server.config("anthropic") | {"cases.csv": rows})
    report = json.loads(skill_md(project, "eval", "cases.csv", "--format", "json").stdout)
    assert (report["llm_calls"], report["llm_precision"], report["missed"]) == (1, 100, [])
    assert report["prompt_tokens"] > 100
    assert [error["error"] for error in report["errors"]] == ["the LLM failed"]


def test_with_no_file_each_trigger_is_held_out(write):
    quoted = '# Zoo\n## Description\nFor "xylophone quartz".\n## Reply\nOK\n'
    report = json.loads(skill_md(write(LIBRARY | {"skills/zoo/SKILL.md": quoted}), "eval", "--format", "json").stdout)
    assert report["messages"] == 9
    assert ("skills/zoo/SKILL.md", "xylophone quartz") in [(miss["file"], miss["text"]) for miss in report["missed"]]


def test_route_shows_the_nearest_trigger(write):
    lines = skill_md(write(LIBRARY), "route", "show me my late fees").stdout.splitlines()
    assert lines[0].startswith("Confident of fines. Confidence 0.")
    assert lines[3].startswith("fines") and lines[3].endswith("Show my late fees")


def test_check_suggests_the_multilingual_encoder(write):
    project = write({"skills/hours/SKILL.md": HOURS.replace("## Reply", "- 几点关门\n## Reply"), "config.yaml": ""})
    done = skill_md(project, "check")
    assert (done.returncode, "pip install '.[multilingual]'" in done.stdout) == (0, True)
    assert "multilingual" not in skill_md(write({"skills/hours/SKILL.md": HOURS}), "check").stdout
