"""The manual's examples run."""

import re
import tomllib
from pathlib import Path

import pytest
from command_line import skill_md

from skill_md.cli.scaffold import copy_demo
from skill_md.config import Config, parse_config, setting_names
from skill_md.errors import HTTP_STATUS, RETRYABLE, Base

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text("utf-8"))


@pytest.mark.parametrize(
    ("page", "said", "reply"),
    [
        ("README.md", "Check the stock of 12345678 at the Leeds branch", "Leeds has 3 left."),
        ("README.zh.md", "查一下上海店12345678的库存", "上海店还有 3 件。"),
    ],
)
def test_the_readmes_skill_runs(start, page, said, reply):
    (skill,), (tool,) = blocks(page, "markdown"), blocks(page, "python")
    assert start({"skills/store-stock/SKILL.md": skill, "tools/stock.py": tool}).send_sync(said).reply == reply


def test_the_two_readmes_have_the_same_commands_and_pages():
    pages = ("README.md", "README.zh.md")
    assert blocks(pages[0], "sh") == blocks(pages[1], "sh")
    links = [set(re.findall(r"docs/(\w[\w-]*)", (ROOT / page).read_text("utf-8"))) for page in pages]
    assert links[0] == links[1] == {file.name.split(".")[0] for file in ROOT.glob("docs/*")}


def replay(dispatcher, transcript):
    for exchange in re.split(r"(?m)^> ", transcript)[1:]:
        said, _, reply = exchange.partition("\n")
        assert dispatcher.send_sync(said).reply.startswith(reply.strip("\n…"))


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readmes_conversation_is_real(start, tmp_path, page):
    copy_demo(tmp_path)
    replay(start({}), blocks(page, "text")[0])


def test_the_chinese_conversation_page_is_real(start, tmp_path):
    copy_demo(tmp_path, "zh")
    replay(start({}), blocks("docs/dialogue.zh.md", "text")[0])


@pytest.mark.parametrize(("page", "language"), [("docs/guide.md", "en"), ("docs/guide.zh.md", "zh")])
def test_the_guide_can_be_followed(start, tmp_path, page, language):
    copy_demo(tmp_path, language)
    paths = re.findall(r"`(skills/.+?/SKILL.md)`", (ROOT / page).read_text("utf-8"))
    replay(start(dict(zip(paths, blocks(page, "markdown"), strict=True))), "".join(blocks(page, "text")))
    assert "Errors: 0. Warnings: 0." in skill_md(tmp_path, "check", "--lang", "en").stdout
    assert skill_md(tmp_path, "test").returncode == 0


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        prose = re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, (page.name, path, anchor)


def test_the_python_page_runs(tmp_path, monkeypatch):
    copy_demo(tmp_path)
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec(blocks("docs/python.md", "python")[0], scope)
    assert scope["turn"].status == "done"


def test_the_config_page_has_every_setting_and_valid_examples():
    page = (ROOT / "docs/config.md").read_text("utf-8")
    assert [name for name in setting_names() if f"`{name}" not in page] == []
    texts = [text for page in ROOT.glob("docs/*.md") for text in blocks(page, "yaml")]
    examples = [parse_config(text, "example") for text in texts]
    assert Config() not in examples
    assert {example.llm.provider for example in examples} == {"none", "anthropic", "openai"}


def test_the_command_line_page_has_every_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs/cli.md").read_text("utf-8"))) >= extras.keys()


def test_the_policy_pages_skills_check_clean_and_its_conversations_are_real(start, tmp_path):
    page = "docs/policy.md"
    skills = {re.match("# (.*)", text)[1].lower().replace(" ", "-"): text for text in blocks(page, "markdown")}
    files = {f"skills/{name}/SKILL.md": text for name, text in skills.items()}
    dispatcher = start(files | {"tools/shop.py": blocks(page, "python")[0]})
    assert f"Skills: {len(skills)}. Errors: 0. Warnings: 0." in skill_md(tmp_path, "check").stdout
    for transcript in blocks(page, "text"):
        replay(dispatcher, transcript)
        dispatcher.send_sync("cancel")


def test_the_llm_page_runs(write, monkeypatch):
    monkeypatch.chdir(write({"skills/mood/SKILL.md": blocks("docs/llm.md", "markdown")[0]}))
    scope = {}
    exec(blocks("docs/llm.md", "python")[0], scope)
    assert scope["turn"].params == {"review": "Great, broken again"}


def test_the_tool_authors_start_can_be_followed(write):
    folder = write({"tools/stock.py": blocks("docs/tools.md", "python")[0], "skills/.keep": ""})
    runs = [skill_md(folder, *line.split()[1:]) for line in blocks("docs/tools.md", "sh")[0].splitlines()]
    assert ([run.returncode for run in runs], "3" in runs[1].stdout) == ([0, 0, 0], True)


def test_the_files_page_passes_its_own_tests(write):
    (skill,), (tool,) = blocks("docs/files.md", "markdown"), blocks("docs/files.md", "python")
    assert skill_md(write({"skills/claim/SKILL.md": skill, "tools/expenses.py": tool}), "test").returncode == 0


def test_the_errors_page_has_every_base_as_it_is():
    rows = re.findall(r"(?m)^\| ([A-Z_]+) \|.*\|( yes)? \| (\d+) \|$", (ROOT / "docs/errors.md").read_text("utf-8"))
    assert rows == [(base, " yes" * (base in RETRYABLE), str(HTTP_STATUS[base])) for base in Base]
