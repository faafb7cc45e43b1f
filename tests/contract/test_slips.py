"""Headings that resemble a section's, and what people paste from a spreadsheet."""

import pytest
from skill_text import clean, read, table, warned

from skill_md.authoring.fix.mending import mended

HEAD = "# 借书\n## 描述\n借一本书。\n"
REPLY = HEAD + "## 回复\n好。\n"
PASTED = (
    "## 输入参数\n序号\t字段名称\t字段类型\t是否必填\t选项\t说明\t引导语\n"
    "1\tbranch\t单选\t是\t总馆／分馆\t\t哪个馆？\n"
    '2\tweeks\t整数\t否\t\t"至少1\n最多6"\n\n'
    "\ttopics\t多选\t否\t历史 科学\t\t\n"
)


@pytest.mark.parametrize("heading", ["触发事例", "出发示例", "触发示列", "二、处发示例"])
def test_a_slip_in_sound_or_shape_is_read_and_mended(heading):
    text = f"{REPLY}## {heading}\n- 我要借书\n"
    contract, (finding,) = read(text)
    assert [each.text for each in contract.triggers] == ["我要借书"]
    assert (finding.rule, finding.line, finding.facts["meant"]) == ("heading-spelling", 6, "触发示例")
    assert clean(mended(text, "skill")[0]).digest == contract.digest


@pytest.mark.parametrize(
    "heading",
    ["注意事项", "业务规划", "需求背景", "恢复", "上线计划", "测试环境", "Rollout", "Reporting", "Error budget"],
)
def test_a_real_note_is_quiet(heading):
    assert clean(f"{REPLY}## {heading}\n下周再说。\n").notes == (heading,)


@pytest.mark.parametrize(
    ("guard", "writes", "confirm"),
    [("## 是否需要确认\n是", None, True), ("## 是否写操作：是", True, None), ("## 是否需要却认\n需要", None, True)],
)
def test_guards_are_obeyed(guard, writes, confirm):
    settings = read(REPLY + guard)[0].settings
    assert (settings.writes, settings.confirm) == (writes, confirm)


def test_a_guard_among_notes_is_obeyed_when_it_says_yes():
    settings = clean(REPLY + "## 其他\n- 是否写操作：是\n- 是否需要确认：否").settings
    assert (settings.writes, settings.confirm) == (True, None)


def test_a_slip_in_the_only_way_to_run_gets_one_finding():
    assert warned(HEAD + "## 回付\n好。", "almost-contract").kind == "free-form"
    assert warned(HEAD + "## 写操作\n是\n## 后端\n- books.lend", "write-lost") is None


def test_a_no_with_a_remark_waives_no_confirmation():
    assert warned(REPLY + "## 是否需要确认\n否，除非金额很大", "setting-remark").settings.confirm is None


@pytest.mark.parametrize("rest", ["## 回复文案\n好。", "## 回复\n{{ due }} 前归还。"])
def test_other_words_for_tools_are_read_where_no_note_can_be_meant(rest):
    contract = clean(f"{HEAD}## 调用接口\n- books.find\n{rest}")
    assert ([each.name for each in contract.tools], bool(contract.reply)) == (["books.find"], True)


def test_a_note_beside_a_reply_calls_nothing_and_one_beside_tools_is_not_shown():
    assert warned(REPLY + "## 调用接口\n- books.find", "tool-lost").tools == ()
    assert not warned(HEAD + "## 依赖工具\n- books.find\n## 回复文案\n内部草稿", "heading-unread").reply


def test_a_write_that_lost_its_tool_is_kept_out_until_it_is_mended():
    text = REPLY + "## 写操作\n是\n## 依赖公具\n- books.lend\n"
    contract, (finding,) = read(text)
    assert (contract, finding.rule, finding.line) == (None, "write-lost", 8)
    assert finding.fix == 'List it in a bullet under "## 依赖工具".'
    assert mended(text, "skill") == (text.replace("公具", "工具"), ["write-lost"])


def test_the_fix_keeps_a_reply_and_makes_no_call_of_a_note():
    text = HEAD + "## 依赖公具\n- books.find\n## 回复文案\n好。\n"
    assert mended(text, "skill")[0] == HEAD + "## 依赖工具\n- books.find\n## 回复\n好。\n"
    noted = HEAD + "## 依赖工具\n- books.find\n## 调用接口\n- backend.search\n"
    assert mended(noted, "skill") == (noted, [])


def test_a_note_that_would_fail_as_a_section_stays_a_note():
    assert warned(REPLY + "## 输入参树\n" + table("参数名 | 类型", "a | 随便"), "heading-unread").parameters == ()


def test_rows_with_tabs_are_read_and_redrawn():
    contract = warned(REPLY + PASTED, "table-drawing")
    branch, weeks, topics = contract.parameters
    assert ([each.value for each in branch.type.choices], branch.ask.texts) == (["总馆", "分馆"], ("哪个馆？",))
    assert (weeks.type.minimum, weeks.type.maximum) == (1, 6)
    assert (topics.type.many, [each.value for each in topics.type.choices]) == (True, ["历史", "科学"])
    text = mended(REPLY + PASTED, "skill")[0]
    assert ("\t" in text, clean(text).digest) == (False, contract.digest)


def test_an_escaped_bar_is_a_bar_in_a_pattern():
    contract = clean(REPLY + "## 输入参数\n" + table("参数名 | 格式", "shelf | A[0-9]&#124;B[0-9]"))
    assert contract.parameters[0].type.pattern == "A[0-9]|B[0-9]"


def test_braces_in_an_output_table_are_no_example():
    contract = clean(REPLY + "## 输出格式\n" + table("字段 | 说明", "due | 期限：{{ due }}"))
    assert [each.name for each in contract.output] == ["due"]


@pytest.mark.parametrize(
    ("description", "is_trigger"),
    [
        ('触发示例："借书"\n还书请使用另一个技能。', True),
        ('用户说"借书"时使用，不处理续借。', True),
        ('"借书"请使用另一个技能。', False),
    ],
)
def test_a_denial_of_something_else_leaves_the_triggers(description, is_trigger):
    contract = clean(f"## 描述\n{description}\n## 回复\n好。")
    assert [each.text for each in (contract.triggers if is_trigger else contract.not_for)] == ["借书"]
