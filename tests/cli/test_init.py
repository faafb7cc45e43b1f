import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from command_line import skill_md
from library_project import BORROW, LIBRARY

from skill_md.cli import scaffold_git
from skill_md.cli.scaffold import create

ACTIONLINT = shutil.which("actionlint") or shutil.which("actionlint", path=Path(sys.executable).parent)
SUBFOLDER = "bots/my 'shop' $x"
SOURCE = "git+https://example.com/team/skill-md.git@0123abc"


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git(tmp_path, "init")
    return tmp_path


@pytest.fixture
def project(repository, write):
    files = LIBRARY | {"config.yaml": "routing: {encoder: none}\n"}
    write({f"{SUBFOLDER}/{name}": text for name, text in files.items()})
    return repository / SUBFOLDER


def steps(project):
    (text,) = scaffold_git.workflow(project, None).values()
    return {step.get("name"): step for step in yaml.safe_load(text)["jobs"]["review"]["steps"]}


def run_step(step, folder, **env):
    """As GitHub runs a step whose shell is bash."""
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False)


def test_plain_init_only_mentions_the_workflow_and_the_hook(repository):
    done = skill_md(repository, "init")
    assert "--github" in done.stderr
    assert "--pre-commit" in done.stderr
    assert not (repository / ".github").exists()
    assert not (repository / ".git/hooks/pre-commit").exists()


def test_the_chinese_project_is_clean_and_answers_what_the_hint_suggests(tmp_path):
    hint = skill_md(tmp_path, "init", "--lang", "zh", "小 店").stderr
    assert "cd '小 店' && skill-md chat" in hint
    root = tmp_path / "小 店"
    assert skill_md(root, "check").stdout == "技能：5。错误：0。警告：0。\n"
    assert skill_md(root, "test").stdout.startswith("通过：35。失败：0。跳过：0。")
    said = [*re.search("“(.*)”.*?([0-9]{11})", hint).groups(), "水杯", "它碎了，我要退款", "确认", "查一下这个订单"]
    replies = skill_md(root, "chat", stdin="\n".join(said)).stdout
    assert replies.endswith("订单 202611200000001002（陶瓷水杯，59.9元）：已退款。\n")


@pytest.mark.parametrize(("language", "heading"), [("en", "## Triggers"), ("zh", "## 触发示例")])
def test_an_empty_project_takes_the_skill_that_its_hint_suggests(tmp_path, language, heading):
    hint = skill_md(tmp_path, "init", "--empty", "--lang", language).stderr
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {".gitignore", "config.yaml", "dispatcher.py", "skills/.gitkeep", "tools/.gitkeep"}
    assert [skill_md(tmp_path, command).returncode for command in ("check", "test")] == [0, 0]
    name = re.search("skill-md new (.*)", hint)[1]
    skill_md(tmp_path, "new", name)
    assert heading in (tmp_path / "skills" / name / "SKILL.md").read_text("utf-8")


def test_a_new_project_gets_the_demo_and_both_files(repository):
    assert skill_md(repository, "init", "--github", "--pre-commit").returncode == 0
    for name in ("dispatcher.py", ".github/workflows/skill-md.yml", ".git/hooks/pre-commit"):
        assert (repository / name).is_file()


def test_a_project_in_a_subfolder_gets_only_a_workflow_and_only_once(repository, project):
    before = set(project.rglob("*"))
    assert skill_md(project, "init", "--github").returncode == 0
    (path,) = (repository / ".github/workflows").iterdir()
    workflow = yaml.load(path.read_text(), yaml.BaseLoader)
    job = workflow["jobs"]["review"]
    assert job["defaults"]["run"]["working-directory"] == SUBFOLDER
    assert ([*workflow["on"]], workflow["permissions"]) == (["pull_request"], {"contents": "read"})
    assert [step for step in job["steps"] if "${{" in step.get("run", "")] == []
    assert set(project.rglob("*")) == before
    path.write_text("mine")
    assert (skill_md(project, "init", "--github").returncode, path.read_text()) == (2, "mine")


@pytest.mark.skipif(not ACTIONLINT, reason="actionlint is not installed")
def test_actionlint_accepts_the_workflow(repository, project):
    files = scaffold_git.workflow(repository, None) | scaffold_git.workflow(project, SOURCE)
    create(files)
    done = subprocess.run([ACTIONLINT, *files], cwd=repository, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def test_with_no_source_the_workflow_stops_and_says_what_to_set(project):
    done = run_step(steps(project)["Install"], project, SKILL_MD_SOURCE="")
    assert done.returncode == 1
    assert done.stdout.startswith("::error::Set SKILL_MD_SOURCE")


@pytest.mark.parametrize("code", [0, 1, 2])
@pytest.mark.parametrize(
    ("name", "accept", "arguments"),
    [("Check", "", "check"), ("Test", "", "test"), ("Diff", "", "diff main"), ("Diff", "yes", "diff main --accept")],
)
def test_a_step_writes_the_summary_and_keeps_the_exit_code(tmp_path, name, accept, arguments, code):
    create({tmp_path / "skill-md": f'#!/bin/sh\necho "$@"\nexit {code}\n'})
    summary, path = tmp_path / "summary", f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    done = run_step(steps(tmp_path)[name], tmp_path, PATH=path, GITHUB_STEP_SUMMARY=summary, BASE="main", ACCEPT=accept)
    assert (done.returncode, done.stdout) == (code, f"{arguments} --format github\n")
    assert summary.read_text().startswith(f"{arguments} --format markdown\n")
    assert ("could not run" in summary.read_text()) == (code == 2)


@pytest.mark.parametrize(
    ("record", "source"),
    [
        ({"url": "https://example.com/team/skill-md.git"}, SOURCE),
        ({"url": "https://example.com/team/skill-md.git", "subdirectory": "py"}, f"{SOURCE}#subdirectory=py"),
        ({"url": "https://token@example.com/team/skill-md.git"}, None),
        ({"url": "https://example.com/team/skill-md.git?token=1"}, None),
        ({"url": "ssh://git@example.com/team/skill-md.git"}, None),
        ({"url": "file:///home/ada/skill-md"}, None),
        ({"url": "https://example.com/skill-md.whl", "vcs_info": {}}, None),
    ],
)
def test_only_a_source_without_credentials_is_used(monkeypatch, record, source):
    text = json.dumps({"vcs_info": {"vcs": "git", "commit_id": "0123abc"}} | record)
    monkeypatch.setattr(scaffold_git, "distribution", lambda _: SimpleNamespace(read_text=lambda _: text))
    assert scaffold_git.installed_source() == source


def test_the_hook_stops_a_commit_with_an_error(repository, project):
    assert skill_md(project, "init", "--pre-commit").returncode == 0
    git(repository, "add", ".")
    assert git(repository, "commit", "-m", "Good").returncode == 0
    (project / "skills/borrow/SKILL.md").write_text(BORROW.replace("desk.lend", "desk.lned"), "utf-8")
    refused = git(repository, "commit", "-am", "Bad")
    assert refused.returncode == 1
    assert "desk.lned" in refused.stderr


def test_a_hook_that_exists_is_kept_and_nothing_else_is_written(repository):
    create({repository / ".git/hooks/pre-commit": "mine"})
    done = skill_md(repository, "init", "--github", "--pre-commit")
    assert (done.returncode, [path.name for path in repository.iterdir()]) == (2, [".git"])
    assert (repository / ".git/hooks/pre-commit").read_text() == "mine"
    assert "skill-md check" in done.stderr


@pytest.mark.parametrize(("hooks", "written"), [("hooks", True), ("../shared", False)])
def test_the_hook_follows_hooks_path_only_within_the_repository(repository, hooks, written):
    git(repository, "init", "inner")
    git(repository / "inner", "config", "core.hooksPath", hooks)
    skill_md(repository / "inner", "init", "--pre-commit")
    assert (repository / "inner" / hooks / "pre-commit").exists() == written


def test_a_hook_needs_a_repository(tmp_path):
    done = skill_md(tmp_path, "init", "--pre-commit")
    assert (done.returncode, [*tmp_path.iterdir()]) == (2, [])
    assert "git init" in done.stderr
