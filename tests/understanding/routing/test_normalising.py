import pytest

from skill_md.understanding.routing import normalising


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("Renew 978030640615712345", "renew"),
        ("Call +44 20 7946 0958 today", "call today"),
        ("mail ann.lee@example.org please", "mail please"),
        ("open https://example.org/a?b=1 now", "open now"),
        ("續借９７８０３０６４０６１５７的書", "续借 的书"),
        ("room 101 in 2027", "room 101 in 2027"),
        ("97803064061", "97803064061"),
    ],
)
def test_values_leave_the_normalise(text, normalised):
    assert normalising.normalise(text) == normalised


def test_a_code_stays_only_when_the_catalog_knows_it():
    assert normalising.without_codes("error e-4012 on zx81k2207", {"e-4012"}) == "error e-4012 on"


@pytest.mark.parametrize(
    "text",
    [
        "I don’t want to renew",
        "i dont really need a room",
        "Please do not renew it",
        "Don't renew my loan",
        "I didn't ask for a renewal",
        "I'm not looking to renew",
        "no need to renew",
        "I'd rather not renew",
        "no renewal, thanks",
        "no renewal",
        "forget about the renewal",
        "我不想续借",
        "先别续借",
        "续借不用了",
        "我不是要续借",
        "不续借了",
    ],
)
def test_refusals(text):
    assert normalising.refuses(normalising.normalise(text))


@pytest.mark.parametrize(
    "text",
    [
        "My card doesn't work",
        "I don't know my due date",
        "don't forget to renew it",
        "Why can't I renew?",
        "My book has not arrived",
        "no problem",
        "要不要续借",
        "需不需要预约",
        "有没有别的书",
        "特别想续借",
        "卡不能用了",
        "不记得密码了",
        "我不小心丢了",
    ],
)
def test_other_negatives_are_no_refusals(text):
    assert not normalising.refuses(normalising.normalise(text))


def test_the_lead_of_a_long_message_passes_over_a_greeting():
    assert normalising.lead("Hello!\nPlease renew this:\n" + "text " * 100) == "Hello!\nPlease renew this:"
    assert normalising.lead("Please renew this. Thank you.") == ""
