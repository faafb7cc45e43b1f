"""The inbox: what it lists, and the edits that it replays and writes."""

import json

import pytest
import sqlalchemy
from command_line import skill_md
from library_project import LIBRARY

from skill_md.authoring.inbox.personal import impersonal

only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
TALKS = {
    "parking": ["is there any parking for cars"],
    "more parking": ["is there parking for cars nearby"],
    "unread": ["/fines", "hurry up will you", "1000000001"],
    "corrected": ["/borrow 1000000001", "Emma", "make it 1000000002", "yes"],
    "cancelled": ["/borrow 1000000001", "never mind"],
    "left": ["/fines"],
    "person": ["I want a human"],
    "good": ["When is the reading room open?"],
}


@pytest.fixture
def config(url):
    store = json.dumps({"url": url.render_as_string(hide_password=False)})
    return {"config.yaml": f"routing: {{encoder: none}}\nstore: {store}\n"}


@pytest.fixture
def project(start, tmp_path, url, config):
    with start(LIBRARY | config) as library:
        for conversation, texts in TALKS.items():
            for text in texts:
                library.send_sync(text, conversation=conversation, user="ann@example.com" if "park" in text else "bo")
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as store:
        store.exec_driver_sql("UPDATE skill_md_turns SET at = at - 7200")
    return tmp_path


def as_json(project, *words):
    return json.loads(skill_md(project, *words, "--format", "json").stdout)


def test_each_kind_of_trouble_is_listed_and_similar_messages_are_grouped(project):
    groups = {
        (each["kind"], each["skill"]): {m["text"] for m in each["messages"]} for each in as_json(project, "inbox")
    }
    assert groups == {
        ("no_skill", None): {*TALKS["parking"], *TALKS["more parking"]},
        ("unread", "fines"): {"hurry up will you"},
        ("corrected", "borrow"): {"make it 1000000002"},
        ("abandoned", "borrow"): {"never mind"},
        ("abandoned", "fines"): {"/fines"},
        ("handoff", None): {"I want a human"},
    }


def test_stats_counts_them_by_skill(project):
    troubles = {each["skill"]: each["counts"] for each in as_json(project, "stats")["troubles"]}
    assert troubles["borrow"] == {"corrected": 1, "abandoned": 1}


def test_a_question_about_the_skill_is_listed_with_the_users_pick(start, tmp_path, config):
    twin = "## Description\nSay it.\n## Triggers\n- Renew it\n## Reply\nDone.\n"
    with start({"skills/book/SKILL.md": twin, "skills/card/SKILL.md": twin} | config) as twins:
        assert twins.send_sync("Renew it").options == ["book", "card"]
        twins.send_sync("2")
    ((kind, skill, (message,)),) = [each.values() for each in as_json(tmp_path, "inbox")]
    assert (kind, skill, message["text"]) == ("unclear", "card", "Renew it")


@pytest.mark.parametrize(
    ("words", "count"),
    [("--user ann@example.com", 2), ("--conversation unread", 3), ("--skill borrow --status cancelled", 1)],
)
def test_the_log_is_filtered(project, words, count):
    assert len(skill_md(project, "log", *words.split(), "--format", "json").stdout.splitlines()) == count


def test_a_trigger_is_replayed_before_it_is_saved(project):
    file, trace = project / "skills/hours/SKILL.md", as_json(project, "inbox")[0]["messages"][0]["trace_id"]
    before, tried = file.read_text(), as_json(project, "inbox", trace[:8], "--trigger", "hours")
    assert {each["text"] for each in tried["gains"]} >= {tried["text"]}
    assert (tried["moves"], file.read_text()) == ([], before)
    skill_md(project, "inbox", trace, "--trigger", "hours", "--save")
    assert [line for line in file.read_text().splitlines() if line not in before.splitlines()] == [f"- {tried['text']}"]


@only_sqlite
def test_a_project_wide_example_keeps_a_message_from_every_skill(project, start):
    text = "When is the dining room open?"
    assert start({}).send_sync(text).skill == "hours"
    skill_md(project, "inbox", "--text", text, "--off-topic", "--save")
    library = start({})
    assert (library.send_sync(text).status, library.send_sync("When is the reading room open?").skill) == (
        "no_match",
        "hours",
    )
    assert "not-for-us" not in [tool["name"].replace("_", "-") for tool in library.tools("anthropic")]
    assert [each for each in as_json(project, "check")["findings"] if "not-for-us" in each["file"]] == []


@only_sqlite
@pytest.mark.parametrize("option", ["--trigger", "--not-for", "--test"])
def test_a_users_text_stays_text_in_the_file(project, option):
    text = "- fines | [x](card) *now* `{{ card }}` <b> &amp; \\"
    assert as_json(project, "inbox", f"--text={text}", option, "fines", "--save")["saved"]


@only_sqlite
def test_a_tests_row_expects_the_skills_first_question(project):
    skill_md(project, "inbox", "--text", "what do I owe", "--test", "fines", "--save")
    assert (project / "skills/fines/SKILL.md").read_text().endswith("| what do I owe | ask |\n")


@pytest.mark.parametrize(
    ("text", "replaced"),
    [
        ("where is order 202611280000001001, sent on March 3", "where is order 123456789012345678, sent on March 3"),
        ("my name is Ida Voss, mail [email]", "my name is Alex Example, mail name@example.com"),
        ("charge [card], SSN [id]", "charge 4242424242424242, SSN 000-12-3456"),
        ("send it to 12 Mill Lane", "send it to 1 Example Street"),
        ("寄到上海市南京西路100号", "寄到上海市示例路1号"),
        ("我叫孟秋，电话[phone]", "我叫张三，电话13800138000"),
    ],
)
def test_personal_values_are_replaced(text, replaced):
    assert impersonal(text) == replaced
