import pytest
from skills_ref import validate

from skill_md.authoring.fix.mending import mended
from skill_md.contract.findings import Report
from skill_md.contract.parser import parse

CLEAN = """\
---
name: gift-card
description: "Balance: of a card #1"
metadata:
  version: "1.10"
---
# Gift card

## Parameters
| Name | Required | Notes |
|---|---|---|
| card | yes | `a｜b` |

## Notes
Keep {card} and ｜ as they are.

## 回复
{{ card }} 还有余额。
"""
HEADINGS = """\
# 技能名称：礼品卡
## 版本
v1.10
## 描述
查询礼品卡: "余额" --- 不含充值。
触发示例：“卡里还有多少钱”
## 回复
还有余额。
"""


def digest(text):
    return parse(text.removeprefix("\ufeff"), Report(""), "gift-card").digest


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("rule", "right", "slip"),
    [
        ("front-matter-text", 'version: "1.10"', "version：1.10"),
        ("front-matter-text", "metadata:", "metadata："),
        ("front-matter-hash", '"Balance: of a card #1"', "Balance: of a card #1"),
        ("front-matter-hash", '"Balance: of a card #1"', "Balance: of\n  a card #1"),
        ("id-spelling", "gift-card", "Gift Card"),
        ("heading-space", "## 回复", "＃＃回复"),
        ("heading-level", "## Parameters", "# Parameters"),
        ("heading-spelling", "## Parameters", "## Paramters"),
        ("table-drawing", "|---|---|---|", "|——|——|"),
        ("table-drawing", "|---|---|---|\n", ""),
        ("table-drawing", "| card | yes |", "｜ card ｜ yes ｜"),
        ("column-spelling", "Required", "Requierd"),
        ("template-braces", "{{ card }}", "{card}"),
        ("template-braces", "{{ card }}", "${card}"),
    ],
)
def test_a_slip_is_mended_and_nothing_else_moves(rule, right, slip, ending):
    def saved(text):
        return "\ufeff" + text.replace("\n", ending).rstrip()

    assert mended(saved(CLEAN.replace(right, slip)), "gift-card") == (saved(CLEAN), [rule])


def test_many_slips_at_once():
    slipped = (
        CLEAN.replace("## Parameters", "##Paramters").replace("|---|---|---|\n", "").replace("{{ card }}", "{card}")
    )
    assert mended(slipped, "gift-card")[0] == CLEAN


def test_notes_move_with_the_sections():
    assert mended(CLEAN.replace("## ", "### "), "gift-card")[0] == CLEAN


def test_an_underlined_heading():
    assert mended(CLEAN.replace("## 回复", "回复\n==="), "gift-card")[0] == CLEAN


def test_a_chinese_heading_stays_chinese():
    assert mended(CLEAN.replace("## Parameters", "## 输入参数数"), "gift-card")[0] == CLEAN.replace(
        "Parameters", "输入参数"
    )


def test_the_columns_of_steps_are_mended_too():
    text = CLEAN + "## Steps\n| Run | Condition |\n|---|---|\n| a.b | card |\n"
    assert mended(text.replace("Condition", "Conditon"), "gift-card")[0] == text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("## 回复", "##回复").replace("| yes |", "| perhaps |"),
        "# Notes\nA free-form skill.\n##Usage\n｜a｜b｜\n",
        CLEAN.replace("## Parameters", "## Paramters").replace("Paramters", "P**aramters**"),
    ],
    ids=["clean", "with an error", "free-form", "no safe edit"],
)
def test_what_is_left_alone(text):
    assert mended(text, "gift-card") == (text, [])


def test_an_ignored_rule_is_not_mended():
    assert mended(CLEAN.replace("## 回复", "##回复"), "gift-card", ["heading-space"])[1] == []


@pytest.mark.parametrize(
    "text",
    [
        HEADINGS,
        "\ufeff" + HEADINGS.replace("\n", "\r\n"),
        HEADINGS + "## Description\nCheck a “gift card”.\n",
        "# Gift card\nTells the balance.\n\nAsk the user for the card.",
        "\n\n" + CLEAN,
        CLEAN.replace("name: gift-card\n", ""),
        CLEAN.replace("gift-card", "Gift_Card"),
        CLEAN.replace("Balance:", "Balance ---"),
        CLEAN.replace("metadata:\n ", "# why\nwrites: yes\nroles: [clerk, 店长]\nmetadata:\n   "),
        CLEAN.replace('metadata:\n  version: "1.10"', "version: 1.10\ntriggers:\n- My balance\nlicense: MIT"),
        CLEAN.replace('\n  version: "1.10"', " {version: 1.10}\ntimeout: 3s"),
    ],
)
def test_the_standard_validator_accepts_the_result(text, tmp_path):
    def problems(text):
        (tmp_path / "gift-card").mkdir(exist_ok=True)
        (tmp_path / "gift-card/SKILL.md").write_bytes(text.encode())
        return validate(tmp_path / "gift-card")

    standard, _ = mended(text, "gift-card", standard=True)
    assert problems(text)
    assert problems(standard) == []
    assert digest(standard) == digest(text)
    assert ("# why" in standard, "\r\n" in standard) == ("# why" in text, "\r\n" in text)
    assert mended(standard, "gift-card", standard=True) == (standard, [])


def test_another_tools_key_stays_where_that_tool_reads_it():
    text = CLEAN.replace("metadata:", "disable-model-invocation: true\nmetadata:")
    assert mended(text, "gift-card", standard=True) == (text, [])
