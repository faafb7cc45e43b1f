"""The queries, on a log that is written for the purpose."""

import csv
import io
import secrets
import time
from contextlib import closing

import pytest
from ticket_project import OFFICE

from skill_md import ProjectError
from skill_md.authoring.usage.figures import SkillFigures, Unmatched, figures
from skill_md.authoring.usage.turns import DAY, from_log, latest, traced
from skill_md.catalog.loader import Loader
from skill_md.config import StoreConfig, read_project
from skill_md.policy.masks import MASK
from skill_md.store import turn_log
from skill_md.store.database import Database
from skill_md.support.spreadsheet import as_csv, unmarked


def record(skill="seats", status="done", error=None, *, days_ago=0, **others):
    fields = {"trace_id": secrets.token_hex(10), "at": time.time() - days_ago * DAY, "version": skill and "1.0"}
    fields |= {"llm_calls": 0, "milliseconds": 5, "unmatched": False, "text": "", "details": {}}
    return turn_log.LogRow(skill=skill, status=status, error=error, **fields | others)


@pytest.fixture
def query(tmp_path, url):
    def query(records, work):
        config = StoreConfig(url=url.render_as_string(hide_password=False))
        with closing(Database(tmp_path, config)) as database:
            database.run_sync(lambda connection: turn_log.add(connection, records))
        return from_log(tmp_path, config, work)

    return query


@pytest.fixture
def count(write, query):
    catalog = Loader(*read_project(write(OFFICE)), untrusted=lambda path: True).load()
    return lambda records, days=30: query(records, lambda connection: figures(connection, catalog, "tip", days, 2))


def test_calls_are_counted_by_version_and_questions_are_not(count):
    found = count(
        [
            *(record(milliseconds=took) for took in range(1, 98)),
            record(status="error", error="TIMEOUT", milliseconds=10_040),
            record(status="handoff", error="TIMEOUT", milliseconds=10_040),
            record(status="ask", error="ROW_NOT_FOUND", milliseconds=500, llm_calls=2),
            record(version="2.0", milliseconds=1234),
            record("buy", milliseconds=0.26),
            record(status="ask", error="INVALID_PARAMS"),
            *(record(status=status) for status in ("ask", "confirm", "cancelled")),
            record(None, "error", "INVALID_PARAMS"),
            record(days_ago=31),
        ]
    )
    assert found.skills == [
        SkillFigures("seats", "1.0", 100, 97, 50, 95, {"TIMEOUT": 2, "ROW_NOT_FOUND": 1}),
        SkillFigures("buy", "1.0", 1, 100, 0.3, 0.3, {}),
        SkillFigures("seats", "2.0", 1, 100, 1200, 1200, {}),
    ]
    assert (found.turns, found.no_llm) == (107, 99.0)


@pytest.mark.parametrize("days", [7, 365])
def test_unused_is_over_90_days_and_spares_fallbacks_and_the_handoff(count, days):
    records = [record(days_ago=89), record("buy", days_ago=91), record("donate"), record(None, "handoff", days_ago=50)]
    found = count(records, days)
    assert (found.unused, found.unused_days) == (
        ["buy", "deposit", "hours.v2", "takings", "trip", "unlock", "查天气"],
        90,
    )


def test_a_skill_that_only_plans_run_is_in_use(count):
    plans = [record("(plan)", days_ago=days, details={"planned": [name]}) for name, days in [("trip", 60), ("buy", 91)]]
    assert {"trip", "buy"} & {*count(plans).unused} == {"buy"}


def test_a_young_log_says_its_age_and_an_empty_one_blames_no_skill(count):
    empty = count([])
    assert (empty.turns, empty.no_llm, empty.unused) == (0, None, [])
    assert count([record(days_ago=3.5)]).unused_days == 3


def test_the_commonest_unmatched_messages_come_first(count):
    texts = ["once", "parking?", " parking? ", "PARKING ?!", "有停车场吗", "有停车场吗？", *[MASK, ""] * 4]
    found = count(
        [
            *(record(None, "no_match", unmatched=True, text=text) for text in texts),
            *(record(text="hi") for _ in range(5)),
        ]
    )
    assert [Unmatched(each.text.lower().strip(" ?!"), each.count) for each in found.unmatched] == [
        Unmatched("parking", 3),
        Unmatched("有停车场吗", 2),
    ]


def test_a_trace_is_found_by_its_start(query):
    traces = ["ab" + "f" * 18, "ab" + "0" * 18, "ac" + "0" * 18]
    records = [record(trace_id=trace, days_ago=-index) for index, trace in enumerate(traces)]
    assert query(records, lambda on: latest(on, 2)) == records[1:]
    assert query([], lambda on: [traced(on, start) for start in ("ABF", f"[{traces[1]}]", "ac")]) == records
    for start, why in [("ab", "Several"), ("ad", "No turn"), ("%", "made of"), ("", "made of")]:
        with pytest.raises(ProjectError, match=why):
            query([], lambda on, start=start: traced(on, start))


def cell(text):
    return [*csv.reader(io.StringIO(as_csv(["text"], [[text]])))][1][0]


@pytest.mark.parametrize(
    "text",
    [
        "=1+1",
        "+x",
        "-x",
        "@SUM(A1)",
        "＝1+1",
        "\u200b=1",
        "007",
        "202611280000001001",
        "1/2",
        "1e5",
        "Mar 3",
        "3月2日",
        "TRUE",
        "'hi",
    ],
)
def test_what_a_spreadsheet_would_convert_is_marked_as_text(text):
    assert cell(text) == cell(f"\t {text}") == f"'{text}"
    assert unmarked(cell(text)) == text


def test_an_apostrophe_of_the_writers_own_is_read_as_it_is():
    assert unmarked("'tis late") == "'tis late"


def test_other_text_is_kept_on_one_line():
    assert [*map(cell, ['say "hi", 2 = 2', "2 tickets", "退款", "a\r\n=1\x1b"])] == [
        'say "hi", 2 = 2',
        "2 tickets",
        "退款",
        "a =1",
    ]
