import re

import pytest
from command_line import skill_md

PRICE = """\
# 查询价格
## 描述
查询洗澡的价格。
## 触发示例
- 洗澡多少钱
- 美容怎么收费
## 输入参数
| 参数名 | 类型 | 必填 | 说明 |
|---|---|---|---|
| kg | number | 是 | 体重，1-50 |
## 业务规则
| 条件 | 提示 |
|---|---|
| kg != 13 | 不接待 |
## 回复
八十元。
"""
BOOK = "---\nwrites: yes\n---\n# 预订\n## 描述\n预订寄养。\n## 触发示例\n- 帮我订个寄养\n## 回复\n订好了。\n"
PETS = {
    "config.yaml": "language: zh\nrouting: {encoder: none}\n",
    "skills/价格/SKILL.md": PRICE,
    "skills/预订/SKILL.md": BOOK,
    "cases.csv": "text,skill\n洗澡多少钱,预订\n帮我订个寄养,\n今天天气,价格\n",
}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["list"], "会修改数据"),
        (["show", "价格"], "不小于1；不大于50"),
        (["route", "洗澡多少钱"], "确定交给 价格"),
        (["route", "今天天气"], "没有合适的技能"),
        (["eval", "cases.csv"], "应为 预订"),
    ],
)
def test_a_chinese_project_is_shown_in_chinese(write, arguments, words):
    done = skill_md(write(PETS), *arguments)
    assert (words in done.stdout, done.stderr) == (True, "")
    names = {"skills", "SKILL", "md", "kg", "number", "zh", "token"}
    assert set(re.findall("[A-Za-z]+", done.stdout)) <= names


def test_json_is_the_same_in_both_languages(write):
    def printed(language):
        project = write(PETS | {"config.yaml": PETS["config.yaml"].replace("zh", language)})
        return skill_md(project, "eval", "cases.csv", "--format", "json").stdout

    assert '"top1"' in (chinese := printed("zh"))
    assert chinese == printed("en")


@pytest.mark.parametrize(("language", "message"), [("zh", "how is the weather"), ("en", "今天天气")])
def test_why_is_chinese_for_a_chinese_project_or_message(write, language, message):
    project = write(PETS | {"config.yaml": PETS["config.yaml"].replace("zh", language)})
    assert "没有选中任何技能" in skill_md(project, "chat", stdin=f"{message}\n/why\n").stdout
