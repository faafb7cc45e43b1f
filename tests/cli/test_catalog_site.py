import shutil
from urllib.parse import unquote

import pytest
from command_line import skill_md
from library_project import BORROW, LIBRARY
from page_text import Page

from skill_md.authoring.site.pages import pages
from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract, ErrorRule, Mark, Parameter, Settings, Trigger, Wording
from skill_md.values.types import ValueType


def skill(text, name="one", kind="string"):
    words = Wording(versions=(("en", text),))
    value_type = ValueType(kind=kind, pattern=text)
    parameter = Parameter(name=text, type=value_type, default="fallback", labels=words, description=words, ask=words)
    contract = Contract(
        id=name,
        kind="contract",
        title=words,
        description=words,
        settings=Settings(group=text),
        triggers=(Trigger(text=text * 3, marks=(Mark(parameter=text, start=len(text), end=2 * len(text)),)),),
        parameters=(parameter,),
        errors=(ErrorRule(code=text, base="NOT_FOUND", message=words),),
    )
    return Skill(contract, text)


def shown(path):
    return " ".join(Page(path.read_text("utf-8")).texts)


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["Changes data", "Asks first", "10 digits", "at least 1; at most 6; default 2", "Moby Dick title"]),
        ("zh", ["会修改数据", "执行前确认", "10位数字", "不小于1；不大于6；默认 2", "Moby Dick title"]),
    ],
)
def test_a_card_shows_the_contract(write, language, expected):
    project = write(LIBRARY)
    assert skill_md(project, "docs", "--lang", language).returncode == 0
    card = shown(project / "catalog/cards/borrow.html")
    assert [words for words in expected if words not in card] == []
    assert shown(project / "catalog/index.html").count(expected[0]) == 1


def test_any_id_gets_a_card_of_its_own_that_the_index_links():
    names = ["index", "查订单", "../up", "a/b", "a-b", "a?b#c", "con", "长" * 200]
    site = pages([skill("word", name) for name in names], "en")
    cards = [unquote(link) for link in Page(site["index.html"]).links]
    assert sorted(cards) == sorted(site.keys() - {"index.html"})
    assert all(name in Page(site[card]).texts for name, card in zip(sorted(names), cards, strict=True))
    assert all(card.count("/") == 1 and len(card.encode()) < 255 for card in cards)
    assert "cards/con.html" not in cards


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        "[a](b) ![a](b)",
        "a | b \\| c \\",
        '"><img src=x>!',
        "``` `a`",
        "# *a* &lt;",
        "1. a",
        "---",
    ],
)
def test_an_authors_text_stays_text(text):
    for html, plain in zip(pages([skill(text)], "en").values(), pages([skill("word")], "en").values(), strict=True):
        assert Page(html).tags == Page(plain).tags
        assert Page(html).texts.count(text) == Page(plain).texts.count("word")


def test_a_secrets_default_is_not_published():
    cards = [pages([skill("word", kind=kind)], "en")["cards/one.html"] for kind in ("string", "secret")]
    assert ["default fallback" in card for card in cards] == [True, False]


def test_a_second_run_removes_only_its_own_stale_cards(write):
    project = write(LIBRARY | {"out/cards/mine.html": "mine"})
    assert skill_md(project, "docs", "--out", "out").returncode == 0
    shutil.rmtree(project / "skills/hours")
    assert skill_md(project, "docs", "--out", "out").returncode == 0
    assert sorted(path.stem for path in (project / "out/cards").iterdir()) == ["borrow", "fines", "mine"]


@pytest.mark.parametrize("taken", ["out/index.html", "out/cards/hours.html", "out"])
def test_it_writes_nothing_when_a_file_is_not_its_own(write, taken):
    project = write(LIBRARY | {taken: "mine"})
    done = skill_md(project, "docs", "--out", "out")
    assert (done.returncode, (project / taken).read_text()) == (2, "mine")
    assert not (project / "out/cards/borrow.html").exists()


def test_a_broken_skill_is_named_and_the_rest_are_written(write):
    project = write(LIBRARY | {"skills/borrow/SKILL.md": BORROW.replace("desk.lend", "desk.lned")})
    done = skill_md(project, "docs")
    assert (done.returncode, (project / "catalog/cards/hours.html").exists()) == (1, True)
    assert "skills/borrow/SKILL.md:" in done.stderr
