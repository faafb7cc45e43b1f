import pytest
from skill_text import BASE, clean, with_front


@pytest.mark.parametrize(
    ("section", "triggers", "not_for"),
    [
        ("## Triggers\n* pay\n* **refund**\n* pay", ["pay", "refund"], []),
        ("## Triggers\npay\n#42 status", ["pay", "#42 status"], []),
        ("## Triggers\n- pay for\n  my order\n- [ ] refund", ["pay for my order", "refund"], []),
        ("## 触发示例\n用户会说：\n1、付款\n2、退款", ["付款", "退款"], []),
        ("## 触发词\n付款、退款", ["付款", "退款"], []),
        ("## 触发示例：查订单", ["查订单"], []),
        ("## 触发示例\n- 1、2月的账单\n- “不支持退货吗”", ["1、2月的账单", "不支持退货吗"], []),
        ('## Triggers\n- "pay", "refund"', ["pay", "refund"], []),
        ('## Triggers\n- Play "Hello"\n- Find: "shoes"', ['Play "Hello"', 'Find: "shoes"'], []),
        ("## Triggers\n- Translate this:\n- #42 status", ["Translate this:", "#42 status"], []),
        ("## Triggers\n- pay\n\nNot for:\n- refund", ["pay"], ["refund"]),
        ("## Triggers\n- pay\n\n**Not for**\n- refund", ["pay"], ["refund"]),
        ("## Triggers\n- pay\n### Do not trigger on\n- refund\n### 中文\n- 付款", ["pay", "付款"], ["refund"]),
        ("## 触发示例\n- 付款\n\n不适用：“退款”", ["付款"], ["退款"]),
        ('## Description\nUse for "pay", not for "refund".', ["pay"], ["refund"]),
        ("## 描述\n触发示例：付款、买单\n反例：\n- 退款", ["付款", "买单"], ["退款"]),
        ("## 描述\n**触发示例**\n- 付款", ["付款"], []),
    ],
)
def test_sayings(section, triggers, not_for):
    contract = clean(BASE + section)
    assert [trigger.text for trigger in contract.triggers] == triggers
    assert [trigger.text for trigger in contract.not_for] == not_for


def test_triggers_in_front_matter():
    contract = clean(with_front("metadata:\n  triggers:\n    - pay\n    - note: call Ann"))
    assert [trigger.text for trigger in contract.triggers] == ["pay", "note: call Ann"]


@pytest.mark.parametrize(
    "written", ["**weather** in [Paris](city)", "weather in [Paris]（city）", '"weather in [Paris] (city)"']
)
def test_a_mark_gives_the_place_of_a_value(written):
    (trigger,) = clean(f"{BASE}## Triggers\n- {written}\n## Parameters\n| Name |\n|---|\n| city |").triggers
    (mark,) = trigger.marks
    assert (trigger.text, mark.parameter, trigger.text[mark.start : mark.end]) == ("weather in Paris", "city", "Paris")
