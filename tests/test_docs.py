"""The manual's examples run."""

import re
from pathlib import Path

import pytest
from command_line import skill_md

from skill_md.cli.scaffold import copy_demo
from skill_md.config import Config, parse_config, setting_names

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text("utf-8"))


def test_the_readmes_skill_runs(start):
    (skill,), (tool,) = blocks("README.md", "markdown"), blocks("README.md", "python")
    dispatcher = start({"skills/store-stock/SKILL.md": skill, "tools/stock.py": tool})
    assert dispatcher.send_sync("Check the stock of 12345678 at the Leeds branch").reply == "Leeds has 3 left."


def replay(dispatcher, transcript):
    for exchange in re.split(r"(?m)^> ", transcript)[1:]:
        said, _, reply = exchange.partition("\n")
        assert dispatcher.send_sync(said).reply.startswith(reply.strip("\n…"))


def test_the_readmes_conversation_is_real(start, tmp_path):
    copy_demo(tmp_path)
    replay(start({}), blocks("README.md", "text")[0])


@pytest.mark.parametrize("page", ["docs/guide.md", "docs/guide.zh.md"])
def test_the_guide_can_be_followed(start, tmp_path, page):
    copy_demo(tmp_path)
    paths = re.findall(r"`(skills/.+?/SKILL.md)`", (ROOT / page).read_text("utf-8"))
    replay(start(dict(zip(paths, blocks(page, "markdown"), strict=True))), "".join(blocks(page, "text")))
    assert "Errors: 0. Warnings: 0." in skill_md(tmp_path, "check").stdout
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
    examples = [parse_config(text, "example") for text in blocks("docs/config.md", "yaml")]
    assert Config() not in examples
    assert {example.llm.provider for example in examples} == {"none", "anthropic", "openai"}


def test_the_llm_page_runs(write, monkeypatch):
    monkeypatch.chdir(write({"skills/mood/SKILL.md": blocks("docs/llm.md", "markdown")[0]}))
    scope = {}
    exec(blocks("docs/llm.md", "python")[0], scope)
    assert scope["turn"].params == {"review": "Great, broken again"}
