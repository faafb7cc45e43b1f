import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path

import pytest
from encoders import RememberingEncoder
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_md.contract.findings import Report
from skill_md.contract.parser import parse
from skill_md.understanding.routing import ranking
from skill_md.understanding.routing.encoder import load_encoder
from skill_md.understanding.routing.router import Router, Routing


def skill(name, description, *triggers, more=""):
    listed = "## Triggers\n" + "".join(f"- {trigger}\n" for trigger in triggers) if triggers else ""
    return parse(f"# {name}\n## Description\n{description}\n{listed}{more}\n## Reply\nOK\n", Report(name), name)


ROOM = """## Parameters
| Name | Type | Values |
|---|---|---|
| branch | enum | Riverside (滨江馆), Old Town (老城馆) |
| day | date | |
| people | integer | |
"""
RENEWALS = ("Renew my loan", "Can I keep this book longer?", "Extend the due date", "我要续借", "这本书能多借几天吗")
RENEW = skill("renew", "Extend a loan.", *RENEWALS)
FINES = skill("fines", "Show unpaid fines.", "How much do I owe?", "Show my late fees", "我有多少罚款", "查一下欠费")
ROOMS = skill("room", "Reserve a study room.", "Reserve a room", "I need a place to study", "预约自习室", more=ROOM)
CARD = skill("card", "Replace a library card.", "I lost my card", "Get a new library card", "借书证丢了", "补办借书证")
LIBRARY = [RENEW, FINES, ROOMS, CARD]


@cache
def real_english():
    return load_encoder("english", Path())


@cache
def english():
    return RememberingEncoder(real_english())


@pytest.fixture(scope="module", params=["solved once", "shortlist"])
def router(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "shortlist":
            patch.setattr(ranking, "SOLVED_AT_ONCE", 0)
        return Router(LIBRARY, real_english())


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("could I keep the book a bit longer", "renew"),
        ("do I have any overdue fees", "fines"),
        ("my library card is missing", "card"),
        ("我的借书证丢了怎么办", "card"),
        ("我要續借這本書", "renew"),
        ("Renew my loan 978030640615712345, ann@example.org, +44 20 7946 0958", "renew"),
        ("Reserve a room at Old Town next Friday for six people, near a window if you can", "room"),
        ("预约自习室，下周五滨江馆，六个人，最好靠窗", "room"),
        ("Hi,\nHow much do I owe?\n" + "I lost my card and need a new library card. " * 2000, "fines"),
    ],
    ids=lambda value: value[:30],
)
def test_a_plain_request_is_confident(router, text, wanted):
    assert router.route(text).choice == wanted


@pytest.mark.parametrize("text", ["How far away is the moon?", "火星上有水吗", "978030640615712345", "Alice", "", "?!"])
def test_nothing_fits_but_candidates_are_listed(router, text):
    routing = router.route(text)
    assert (routing.outcome, len(routing.candidates), routing.offered) == ("none", 4, ())


def test_a_candidate_names_its_nearest_trigger(router):
    assert router.route("i have lost the card").candidates[0].nearest == "I lost my card"


@pytest.mark.parametrize(
    "text",
    [
        "I don't want to renew my loan",
        "Please do not renew my loan",
        "Renew my loan? I don't want that",
        "Renew my loan, no wait, I don't want to renew my loan",
        "我不要续借",
        "续借，不用了",
    ],
)
def test_a_refused_request_is_never_confident(router, text):
    assert router.route(text).outcome != "confident"


@pytest.mark.parametrize("text", ["I don't want to renew my loan, just show my late fees", "我不想续借，查一下欠费"])
def test_what_is_asked_beside_a_refusal_counts(router, text):
    assert router.route(text).choice == "fines"


def test_a_refusal_may_be_a_trigger():
    mute = skill("mute", "Stop reminders.", "I don't want these reminders", "Stop emailing me")
    router = Router([*LIBRARY, mute], english())
    assert router.route("I don't want these reminders").choice == "mute"
    assert router.route("i do not want your reminders any more").choice == "mute"


def test_a_hidden_skill_never_appears_and_its_messages_go_nowhere(router):
    routing = router.route("Renew my loan", hidden={"renew", "unknown"})
    assert routing.outcome != "confident"
    assert {match.skill for match in routing.candidates} == {"fines", "room", "card"}


def test_no_skills_to_choose_from(router):
    assert Router([], english()).route("hello") == Routing("none", 0, ())
    assert router.route("Renew my loan", hidden={each.id for each in LIBRARY}) == Routing("none", 0, ())


@pytest.mark.parametrize("text", ["how much do i owe", "how much do I owe you now"])
def test_a_tie_goes_to_priority_or_else_to_the_user(text):
    def with_cafe(priority):
        cafe = skill("cafe", "Show the cafe tab.", "How much do I owe?", more=f"## Priority\n{priority}\n")
        return Router([*LIBRARY, cafe], english())

    tie = with_cafe(0).route(text)
    assert (tie.outcome, set(tie.offered)) == ("unsure", {"cafe", "fines"})
    assert with_cafe(1).route(text).choice == "cafe"
    assert with_cafe(-1).route(text).choice == "fines"
    assert with_cafe(1).route("show me my late fees").choice == "fines"


def test_all_who_share_a_trigger_are_offered_unless_hidden():
    router = Router([skill(f"desk-{letter}", "A desk.", "Help") for letter in "abcdefghij"], None)
    assert len(router.route("help!").offered) == 10
    assert router.route("help!", hidden={f"desk-{letter}" for letter in "abcdefghi"}).choice == "desk-j"


def test_not_for_keeps_one_skill_out_and_no_other():
    renew = skill("renew", "Extend a loan.", *RENEWALS, more="## Not for\n- Renew my membership\n")
    alone = Router([renew, FINES], english())
    assert alone.route("please renew my membership").outcome == "none"
    assert alone.route("please renew my loan").choice == "renew"
    member = skill("member", "Extend a membership.", "My membership is expiring", "Stay a member for another year")
    assert Router([renew, FINES, member], english()).route("please renew my membership").choice == "member"


def test_one_skill_can_say_yes_and_no():
    router = Router([skill("fines", "Show fines.", "What do I owe?", "Show my late fees", "Any fines?")], english())
    assert router.route("do I have late fees").choice == "fines"
    assert router.route("Show me a photo of a giraffe").outcome == "none"


def test_descriptions_are_enough():
    pdf = skill("pdf", "Merge, split and rotate PDF files. Do not use for spreadsheets or Excel formulas.")
    router = Router([pdf, skill("photos", "Resize and crop images.")], english())
    assert router.route("merge these two PDFs").choice == "pdf"
    assert router.route("Excel formulas for spreadsheets").outcome != "confident"


def test_a_skill_may_be_for_what_is_usually_off_topic():
    router = Router([*LIBRARY, skill("greet", "Say hello.", "hello", "good evening", "hi there")], english())
    assert router.route("hello there").choice == "greet"


def test_codes_in_triggers_tell_skills_apart():
    router = Router([skill("jam", "Paper jam.", "error E40121"), skill("ink", "No ink.", "error E77305")], english())
    assert router.route("I get error E77305").candidates[0].skill == "ink"


def test_spelling_alone_routes_both_languages():
    router = Router(LIBRARY, None)
    assert router.route("please renew my loans").choice == "renew"
    assert router.route("我想补办一张借书证").choice == "card"
    assert router.route("How far away is the moon?").outcome == "none"


def test_a_large_catalog_is_shortlisted():
    subjects = list(
        product(
            ["create", "cancel", "export", "approve", "print", "share", "archive", "rename"],
            ["monthly", "draft", "signed", "foreign", "urgent", "student", "family", "retail"],
            ["invoice", "contract", "ticket", "report", "licence", "booking", "policy", "permit"],
        )
    )
    forms = ("{} the {} {}", "I must {} a {} {}", "can you {} my {} {}", "how to {} our {} {}")
    contracts = [skill("-".join(each), " ".join(each), *(form.format(*each) for form in forms)) for each in subjects]
    assert len(contracts) * (len(forms) + 1) > ranking.SOLVED_AT_ONCE
    router = Router(contracts, None)
    for each in subjects[::50]:
        assert router.route("please {} that {} {}".format(*each)).candidates[0].skill == "-".join(each)


def test_threads_get_the_same_answers(router):
    texts = ["keep it longer", "罚款多少", "a room for two tomorrow, please", "lost card"] * 8
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(router.route, texts)) == [*map(router.route, texts)]


pieces = st.sampled_from(["renew", "room", " ", ",", "\n", "don't want ", "不要", "续借", "9" * 18, "\ud800", "明天"])


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(pieces | st.text()).map("".join), st.sets(st.sampled_from(["renew", "room", "card"])))
def test_any_text_gets_a_well_formed_answer(router, text, hidden):
    routing = router.route(text, hidden)
    listed = [match.skill for match in routing.candidates]
    assert sorted(listed) == sorted({each.id for each in LIBRARY} - hidden)
    assert all(0 <= figure <= 1 for figure in (routing.confidence, *(match.score for match in routing.candidates)))
    assert bool(routing.offered) == (routing.outcome == "unsure")
    assert set(routing.offered) <= set(listed)


@pytest.mark.parametrize("solved_at_once", [0, 2500])
def test_a_router_built_on_the_last_one_equals_a_fresh_one(monkeypatch, solved_at_once):
    monkeypatch.setattr(ranking, "SOLVED_AT_ONCE", solved_at_once)
    edited = [
        RENEW,
        skill("fines", "Pay a penalty.", "Settle my debt"),
        skill("print", "Print pages.", "打印文件"),
        CARD,
    ]
    rebuilt, fresh = Router(edited, english(), previous=Router(LIBRARY, english())), Router(edited, english())
    for text in ("how much do I owe", "settle up my penalty", "我要打印", "reserve a room"):
        first, second = rebuilt.route(text), fresh.route(text)
        assert [match.skill for match in first.candidates] == [match.skill for match in second.candidates]
        assert first.confidence == pytest.approx(second.confidence, abs=1e-4)


@pytest.mark.parametrize(
    "text", ["More time with this book", "Not a room, my fees", "Hello there, you. " + "Renew it " * 50]
)
def test_encoding_ahead_changes_no_answer(router, text):
    with ThreadPoolExecutor(1) as threads:
        own, other = (asyncio.run(router.read_ahead(each, threads)()) for each in (text, "I lost my card"))
    assert router.route(text, known=own) == router.route(text)
    assert router.route(text, known=other) == router.route(text)


def desk(*rows):
    table = "".join(f"| {row} |\n" for row in rows)
    return parse(f"## Questions\n| Question | Answer |\n|---|---|\n{table}", Report("desk"), "desk")


def test_an_edit_of_one_row_reads_only_that_row_and_a_new_answer_solves_nothing(monkeypatch):
    rows = "Is there a lift? | Yes.", "Where is the cafe? | Upstairs."
    first, read = Router([desk(*rows)], None), []
    examples_of = ranking.examples_of
    monkeypatch.setattr(ranking, "examples_of", lambda row: read.append(row.question) or examples_of(row))
    second = Router([desk("Can I print here? | No.", *rows)], None, previous=first)
    monkeypatch.delattr(ranking, "Ridge")
    third = Router([desk("Can I print here? | Yes.", *rows)], None, previous=second)
    assert read == ["Can I print here?"]
    assert third.route("can I print something here").choice == "desk#can-i-print-here?"
