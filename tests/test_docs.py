"""The manual's examples run."""

import re
from pathlib import Path

from skill_md.cli.scaffold import copy_demo
from skill_md.config import Config, parse_config, setting_names

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text("utf-8"))


def test_the_readmes_skill_runs(start):
    (skill,), (tool,) = blocks("README.md", "markdown"), blocks("README.md", "python")
    dispatcher = start({"skills/store-stock/SKILL.md": skill, "tools/stock.py": tool})
    assert dispatcher.send_sync("Check the stock of 12345678 at the Leeds branch").reply == "Leeds has 3 left."


def test_the_readmes_conversation_is_real(start, tmp_path):
    copy_demo(tmp_path)
    dispatcher = start({})
    for exchange in re.split(r"(?m)^> ", blocks("README.md", "text")[0])[1:]:
        said, _, reply = exchange.partition("\n")
        assert dispatcher.send_sync(said).reply.startswith(reply.strip("\n…"))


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
