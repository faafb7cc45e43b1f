import csv
import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_md.authoring.importing.convert import MAX_BYTES, convert
from skill_md.authoring.importing.escaping import inline, tidy
from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.errors import ProjectError
from skill_md.support.templates import render

ENGLISH = [["Question", "Also asked", "Answer"], ["Is the café open?", "Café hours; Open?", "Yes, it’s €2;\nno more."]]
CHINESE = [["标准问题", "相似问法", "答案"], ["年假有几天？", "年假多少天；几天年假", "每年10天，\n可以顺延。"]]


def as_csv(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def workbook(*sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets:
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def rows_of(contract):
    return [(row.question.texts[0], row.also, render(row.answer.texts[0], {})) for row in contract.questions]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("rows", "encoding"),
    [(ENGLISH, "utf-8-sig"), (ENGLISH, "cp1252"), (ENGLISH, "utf-16"), (CHINESE, "gbk"), (CHINESE, "utf-8")],
)
def test_csv_is_read_as_excel_saves_it(imported, rows, encoding, separator):
    skills, _ = imported("FAQ.csv", as_csv([["Our FAQ, 2027", "", ""], [], *rows], separator).encode(encoding))
    question, others, answer = rows[1]
    assert rows_of(skills["faq"]) == [(question, tuple(others.replace("；", "; ").split("; ")), answer)]


def test_the_file_is_in_the_sources_language_and_the_remarks_in_the_projects(imported):
    _, result = imported("人事.csv", as_csv([*CHINESE, ["工资几号发？", "", ""]]))
    assert result.files[0].text.endswith(
        "# 人事\n\n## 常见问题\n| 问题 | 相似问法 | 答案 |\n|---|---|---|\n"
        "| 年假有几天？ | 年假多少天; 几天年假 | 每年10天，<br>可以顺延。 |\n"
    )
    assert result.remarks == ("Row 3 was left out, because it has no answer: 工资几号发？",)
    assert imported("a.csv", as_csv([*ENGLISH, ["", "", "x"]]), language="zh")[1].remarks == (
        "第 3 行未导入：没有问题。",
    )


@pytest.mark.parametrize(("name", "encoding"), [("Zoë", "utf-8"), ("Zoë", "cp1252"), ("请找人事部的王经理", "gbk")])
def test_one_line_of_a_long_file_tells_its_encoding(imported, name, encoding):
    rows = [["Q", "A"], *([f"Room {number}?", "Upstairs, on the left."] for number in range(200)), ["Who?", name]]
    skills, result = imported("faq.csv", as_csv(rows).encode(encoding))
    assert (rows_of(skills["faq"])[-1], bool(result.remarks)) == (("Who?", (), name), encoding != "utf-8")


def test_another_encoding_can_be_named(imported):
    skills, _ = imported("faq.csv", "問題,答案\n營業時間？,九點開門\n".encode("big5"), encoding="big5")
    assert rows_of(skills["faq"]) == [("營業時間？", (), "九點開門")]


MARKS = [*"|｜`\\*_{}%#<>&[]()\"'-=\n a中", "{{", "}}", "{%", "<br>", "<!--", "-->", "&amp;", "｛｛", "today", "7*7"]
TEXTS = st.lists(st.sampled_from(MARKS), max_size=12).map("".join)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(TEXTS, TEXTS)
def test_text_stays_text(asked, said):
    question, answer = f"Why {asked}?", f"{said} so {said}"
    rows = [["Question", "Answer"], [question, answer], ["Next?", "`Fine` --> }}"]]
    (file,) = convert(as_csv(rows).encode(), "faq.csv").files
    assert rows_of(parse(file.text, Report(""))) == [(inline(question), (), tidy(answer)), ("Next?", (), rows[2][1])]


@pytest.mark.parametrize(
    ("value", "layout", "shown"),
    [
        (4008123456, "General", "4008123456"),
        (0.1 + 0.2, "General", "0.3"),
        (0.15, "0%", "15%"),
        (2.665, "0.00", "2.67"),
        (1234.5, '"¥"#,##0.00_);[Red]("¥"#,##0.00)', "¥1,234.50"),
        (-5, "#,##0.00\\ [$€-407]", "-5.00 €"),
        (123, "000000", "000123"),
        (10, '0"天"', "10天"),
        (10, 'General" days"', "10 days"),
        (date(2027, 3, 2), "mm-dd-yy", "2027-03-02"),
        (datetime(2027, 3, 2, 9, 30), "m/d/yy h:mm", "2027-03-02 09:30"),
        (time(18), "h:mm", "18:00"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
        (True, "General", "TRUE"),
        ("=1+1", "General", "=1+1"),
        ("One_x000D_\ntwo", "General", "One\ntwo"),
    ],
)
def test_a_cell_gives_what_its_owner_sees(imported, value, layout, shown):
    sheet = "FAQ", [["Question", "Answer"], ["How much?", value]]
    skills, _ = imported("faq.xlsx", workbook(sheet, edit=lambda sheet: setattr(sheet["B2"], "number_format", layout)))
    assert rows_of(skills["faq"]) == [("How much?", (), shown)]


def test_merged_cells_links_and_several_columns_of_wordings(imported):
    def edit(sheet):
        for cells in ("A1:F1", "C3:C4", "F3:F4", "F5:F6", "A7:F7"):
            sheet.merge_cells(cells)
        sheet["F5"].hyperlink = "https://example.com/pay"
        sheet["XFD1048576"].number_format = "0"

    rows = [
        ["Staff FAQ"],
        ["No.", "Category", "Question*", "Similar question 1", "Similar question 2", "Answer (required)"],
        [1, "Leave", "How much leave?", "Days off?", "Holidays?\nVacation?", "25 days."],
        [2, "Leave", None, "Annual leave?"],
        [3, "Pay", "When is payday?", None, None, "See the portal"],
        [4, "Pay", "Where is my payslip?"],
        ["Other things"],
        [5, "Pay", "When is payday?", None, None, "Friday."],
        [6, "Pay", "Is there a bonus?", None, None, "#N/A"],
    ]
    skills, result = imported("staff.xlsx", workbook(("All", rows), edit=edit))
    assert rows_of(skills["staff"]) == [
        ("How much leave?", ("Days off?", "Holidays?", "Vacation?", "Annual leave?"), "25 days."),
        ("When is payday?", (), "See the portal (https://example.com/pay)"),
        ("Where is my payslip?", (), "See the portal (https://example.com/pay)"),
    ]
    assert result.remarks == (
        "All: F9 holds the error #N/A, and was taken as empty.",
        "All: Columns that were not carried over: Category.",
        "All: Row 7 was left out, because it has no answer: Other things",
        "All: Row 8 was left out, because row 5 has another answer to the same question: When is payday?",
        "All: Row 9 was left out, because it has no answer: Is there a bonus?",
    )


def test_each_visible_sheet_of_questions_is_a_skill(imported):
    sheets = ("Read me", [["Ask Ann"]]), ("Shop", ENGLISH), ("人事", CHINESE), ("Old", ENGLISH)
    skills, result = imported("faq.xlsx", workbook(*sheets, edit=lambda old: setattr(old, "sheet_state", "hidden")))
    assert list(skills) == ["faq-shop", "faq-人事"]
    assert [each.partition(":")[0] for each in result.remarks] == ["Old", "Read me"]


def test_a_sheet_that_is_too_large_for_one_file_is_split(imported):
    rows = [["Q", "A"], *([f"Room {number}?", "Upstairs. " * 100] for number in range(10))]
    skills, result = imported("faq.csv", as_csv(rows), name="Rooms", skill_bytes=10_000)
    assert {name: len(each.questions) for name, each in skills.items()} == {"rooms": 5, "rooms-2": 5}
    assert result.remarks == ()


def test_an_answer_that_a_comma_cut_is_not_imported_in_part(imported):
    skills, result = imported("faq.csv", "Question,Answer\nDogs?,Yes, but only guide dogs\nCats?,No\n")
    assert rows_of(skills["faq"]) == [("Cats?", (), "No")]
    assert result.remarks[0].startswith("Row 2 was left out, because it has more cells")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("faq.xls", b"", "as .xlsx first"),
        ("faq.xlsx", b"Question,Answer", "can't be read as an .xlsx"),
        ("faq.csv", b"", "No row names the columns"),
        ("faq.csv", b"Dogs?,Yes\n", "No row names the columns"),
        ("faq.csv", b'Question,Answer\nDogs?,"Yes\nCats?,No\n', "Row 2 can't be read"),
        ("faq.csv", b"Q,A\n" + b"a,b\n" * 20_000, "more than 20,000 rows"),
        ("faq.csv", b"x" * (MAX_BYTES + 1), "larger than 20 MB"),
    ],
    ids=["xls", "no workbook", "empty", "no header", "open quote", "rows", "size"],
)
def test_what_cannot_be_read_is_refused_with_the_cause(name, content, words):
    with pytest.raises(ProjectError, match=words):
        convert(content, name)


def test_a_workbook_that_would_take_long_is_refused_before_it_is_loaded():
    merged = workbook(("FAQ", ENGLISH), edit=lambda sheet: sheet.merged_cells.add("E1:Z1000000"))
    with pytest.raises(ProjectError, match="more than 200,000 merged"):
        convert(merged, "faq.xlsx")
