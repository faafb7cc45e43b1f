"""A Questions table, and the files that must not be taken for one."""

import pytest
from skill_text import clean, read, table, warned

from skill_md.contract import questions

HOURS = "When do you open? | At nine."
TABLE = table("Question | Answer", HOURS)
FRONT = "---\nname: tills\ndescription: Help with the tills.\n---\n# Tills\n"
USAGE = "## How to use\nRestart the till first.\n"


def test_each_row_is_a_candidate_with_its_own_words():
    rows = "C# or Java? | “Which language”；Best for apps<BR>Which is faster; | **Both**.<br>{{ 1 + 1 }} \\| 3 | Ann"
    contract = clean(f"# Help\n## Questions\n{table('Question | Also asked | Answer | Owner', rows)}", "help")
    (row,) = contract.candidates
    assert (contract.kind, row.id, row.place) == ("contract", "help#c#-or-java?", "help#C# or Java?")
    assert [each.text for each in row.triggers] == ["C# or Java?", "Which language", "Best for apps", "Which is faster"]
    assert row.reply.pick("en") == "**Both**.\n{{ 1 + 1 }} | 3"


def test_a_row_in_two_languages():
    (row,) = clean(
        f"## 常见问题\n{table('Question | 问题 | Answer | 答案', 'Open when? | 几点开门 | At nine. | 九点。')}"
    ).rows
    assert ([each.text for each in row.triggers], row.reply.pick("zh")) == (["Open when?", "几点开门"], "九点。")


def test_subheadings_and_blank_lines_may_part_the_rows_and_another_table_is_passed_over():
    text = f"""## Questions
### Hours
{TABLE}
| Are dogs allowed? | No. |
### Who to ask
{table("Name | Phone", "Ann | 4471")}
| Bob | 4472 |
### Money
{table("Answer | Question", "Yes. | Do you take cards?", "Answer | Question")}"""
    rows = warned(text, "text-ignored", "text-ignored").rows
    assert [row.reply.pick("en") for row in rows] == ["At nine.", "No.", "Yes."]


def test_a_misspelt_column_is_read_as_meant():
    (row,) = warned(f"## Questions\n{table('Question | Anwser', HOURS)}", "column-spelling").rows
    assert row.reply.pick("en") == "At nine."


def test_an_edit_leaves_the_other_rows_as_they_were():
    start = "What happens to a parcel that nobody has collected from the counter after"
    rows = f"{start} a week? | It waits.", f"{start} a month? | It goes back."
    old, new = (clean(f"## Questions\n{table('Question | Answer', *each)}").rows for each in (rows, (HOURS, *rows)))
    assert len({row.id for row in old}) == 2
    assert [(row.id, row.digest) for row in old] == [(row.id, row.digest) for row in new[1:]]


def test_rows_past_the_limit_are_reported(monkeypatch):
    monkeypatch.setattr(questions, "MAX_QUESTIONS", 1)
    assert len(warned(f"## Questions\n{TABLE}| Dogs? | No. |\n", "question-incomplete").rows) == 1


@pytest.mark.parametrize(
    "text",
    [
        f"{FRONT}Kept by the front desk.\n## Questions\n{TABLE}## Notes\nCheck these in May.\n",
        f"{FRONT}## FAQ\n{TABLE}",
        f"# Tills\n## Questions\n{TABLE}## Who keeps this\nAnn.\n",
        f"{FRONT}{USAGE}## FAQ\n{table('Question | Also asked | Answer', 'When do you open? | Hours | At nine.')}",
        f"{FRONT}{USAGE}## FAQ\n{TABLE}".replace("---\n#", "contract: yes\n---\n#"),
    ],
)
def test_a_file_that_is_for_its_table(text):
    assert [row.question for row in clean(text).rows] == ["When do you open?"]


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("## Questions\nAsk the user which till it is.\n- Is it on?\n", []),
        (f"## Questions\n{table('Question | Why ask it', 'Is it on? | It often is not.')}", []),
        (f"{USAGE}## FAQ\n{TABLE}", []),
        (f"You mend tills. Be brief.\n## FAQ\n{TABLE}", []),
        (f"## Steps\n1. Restart it.\n## Frequently asked questions\n{TABLE}", []),
        (f"## Output\nA short note.\n## FAQ\n{TABLE}", []),
        (f"## Tools\nUse any that you have.\n## Questions\n{TABLE}", ["questions-unread"]),
        (f"## 使用方法\n先重启。\n## 常见问题\n{table('问题 | 答案', '打不开 | 运行 {{ 命令')}", ["questions-unread"]),
    ],
)
def test_a_free_form_skill_stays_one(body, rules):
    contract, findings = read(FRONT + body)
    assert (contract.kind, contract.questions, [each.rule for each in findings]) == ("free-form", (), rules)
    assert contract.prompt == f"# Tills\n{body}".strip()


def test_beside_a_reply_the_table_stays_a_note():
    plain = f"{FRONT}## Reply\nCall the desk.\n"
    contract = warned(f"{plain}## Questions\n{TABLE}", "questions-ignored")
    assert (contract.digest, contract.notes) == (clean(plain).digest, ("Questions",))
    assert clean(f"{plain}## Questions\nShould this name Ann?\n").digest == contract.digest
