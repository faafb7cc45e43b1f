import re
from operator import attrgetter
from zoneinfo import ZoneInfo

import pytest

from skill_md.config import Config, parse_config, read_project
from skill_md.errors import ProjectError


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "llm:\n  # provider: openai\n", "---\n"])
def test_every_setting_has_a_default(text):
    assert parse_config(text, "config.yaml") == Config()


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("skills: team\\skills", "skills", ("team/skills",)),
        ("tools: [a, 工具]", "tools", ("a", "工具")),
        ("language: zh_CN  # 中文：简体", "language", "zh"),
        ("timezone: Asia/Shanghai", "timezone", ZoneInfo("Asia/Shanghai")),
        ("llm:\n\tprovider: OpenAI", "llm.provider", "openai"),
        ("llm:\n\u3000model: 4.10", "llm.model", "4.10"),
        ("llm:\n  timeout: 7.5 秒", "llm.timeout", 7.5),
        ("routing:\n  encoder: None", "routing.encoder", "none"),
        ("routing:\n  encoder: Team/Model", "routing.encoder", "Team/Model"),
    ],
)
def test_setting(text, name, value):
    assert attrgetter(name)(parse_config(text, "config.yaml")) == value


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("langauge: zh", 1, "Did you mean `language:`?"),
        ("llm:\nprovider: openai", 2, "indented under `llm:`"),
        ("llm:\n  api_key: hunter2", 2, "Keys come from"),
        ("llm:\n  provider: claude", 2, "should be 'none', 'anthropic' or 'openai'"),
        ("llm:\n  provider:openai", 1, "a space after each colon"),
        ("llm:\n  provider：openai", 2, "plain colon"),
        ("llm:\n  timeout: 500ms", 2, "number of seconds"),
        ("llm:\n  base_url: localhost", 2, "http://"),
        ("limits:\n  skill_bytes: 1MB", 2, "digits only"),
        ("timezone: UTC+8", 1, "such as Asia/Shanghai"),
        ("skills: a, b", 1, "go in brackets"),
        ("skills:\n  a: b", 1, "a list of folders"),
        ("language: en\nlanguage: zh", 2, "given twice"),
        ("```yaml\nlanguage: zh\n```", 1, "Remove this line"),
    ],
)
def test_a_fault_is_named_with_its_line(text, line, words):
    with pytest.raises(ProjectError, match=f"^config.yaml:{line}: .*{re.escape(words)}") as raised:
        parse_config(text, "config.yaml")
    assert "hunter2" not in str(raised.value)


def test_a_file_saved_on_windows(tmp_path):
    (tmp_path / "config.yaml").write_bytes("skills: 技能\r\n".encode("utf-8-sig"))
    assert read_project(tmp_path) == (tmp_path.resolve(), Config(skills=("技能",)))


def test_a_skills_folder_is_enough(tmp_path):
    (tmp_path / "skills").mkdir()
    assert read_project(tmp_path)[1] == Config()


@pytest.mark.parametrize(
    ("name", "encoding", "words"),
    [
        ("config.yaml", "gbk", "Save it as UTF-8"),
        ("config.yaml", "utf-16", "Save it as UTF-8"),
        ("config.yml", "utf-8", "Rename it"),
        ("other.yaml", "utf-8", "skill-md init"),
    ],
)
def test_a_project_that_cannot_be_opened(tmp_path, name, encoding, words):
    (tmp_path / name).write_text("skills: 技能", encoding)
    with pytest.raises(ProjectError, match=words):
        read_project(tmp_path)


def test_tabs_among_spaces_are_named():
    with pytest.raises(ProjectError, match="indented with tabs"):
        parse_config("services:\n  itsm:\n\tbase_url: http://itsm.example\n    idempotent: yes", "config.yaml")
