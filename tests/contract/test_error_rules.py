import pytest
from skill_text import BASE, clean, table


@pytest.mark.parametrize(
    ("bullet", "message", "retries"),
    [
        ("**SHOP_UNAVAILABLE** - Returns are closed today.", "Returns are closed today.", 0),
        ("shop_unavailable: Closed. Retry twice", "Closed.", 2),
        ("SHOP_UNAVAILABLE，商店休息中", "商店休息中", 0),
        ("商店休息（SHOP_UNAVAILABLE）：商店休息中，请稍后重试", "商店休息中，请稍后重试", 0),
        ("SHOP_UNAVAILABLE：回复“是”继续", "回复“是”继续", 0),
        ("SHOP_UNAVAILABLE：抱歉，提示用户的功能已关闭", "抱歉，提示用户的功能已关闭", 0),
        ("SHOP_UNAVAILABLE：提示用户商店休息中", "商店休息中", 0),
        ('SHOP_UNAVAILABLE: say "Closed, sorry."', "Closed, sorry.", 0),
        ("商店休息：重试两次，返回 SHOP_UNAVAILABLE，提示“休息中，请稍候”", "休息中，请稍候", 2),
        ('商店休息：返回 success=false, error_code="SHOP_UNAVAILABLE"', "", 0),
    ],
)
def test_bullet(bullet, message, retries):
    (rule,) = clean(f"{BASE}## Errors\n- {bullet}").errors
    assert (rule.code, rule.base) == ("SHOP_UNAVAILABLE", "UNAVAILABLE")
    assert (rule.message.pick("en"), rule.retries) == (message, retries)


def test_a_code_once_in_each_language():
    rows = table("Code | Message | Base", "GONE | It is {{ state | lower }}. | ", "GONE | 没有了 | not_found")
    (rule,) = clean(f"{BASE}## Errors\n{rows}").errors
    assert (rule.base, rule.message.texts) == ("NOT_FOUND", ("It is {{ state | lower }}.", "没有了"))


def test_notes_stand_in_only_where_there_is_no_message_column():
    assert clean(f"{BASE}## Errors\n{table('Code | Meaning', 'GONE | Gone.')}").errors[0].message.texts == ("Gone.",)
    assert not clean(f"{BASE}## Errors\n{table('Code | Message | Notes', 'GONE | | Row lock')}").errors[0].message


@pytest.mark.parametrize(("action", "skill"), [("降级到 会员卡", "会员卡"), ("降级：24h", "24h"), ("降级处理", None)])
def test_a_fallback_may_have_any_id_that_is_set_apart(action, skill):
    (rule,) = clean(f"{BASE}## Errors\n- TIMEOUT：请稍候。{action}").errors
    assert rule.fallback == skill
