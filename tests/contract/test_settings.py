import pytest
from skill_text import BASE, clean, table, warned, with_front


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        (with_front("version: 1.10"), "version", "1.10"),
        (with_front("metadata:\n\tVersion: v2"), "version", "2.0"),
        (with_front("settings:\n  writes: Yes"), "writes", True),
        (with_front("metadata: {confirm: no, team: a}\nlicense: MIT"), "confirm", False),
        (with_front("roles: [agent, admin]"), "roles", ("admin", "agent")),
        (with_front("roles: agent or admin"), "roles", ("admin", "agent")),
        (with_front("roles: everyone"), "roles", ()),
        (with_front("timeout: 500ms"), "timeout", 0.5),
        (with_front("cache: none"), "cache", None),
        (with_front("优先级: -2"), "priority", -2),
        (f"{BASE}## 版本\n- v1.2（2026-01-01）", "version", "1.2"),
        (f"{BASE}## Version: 1.2.3", "version", "1.2.3"),
        (f"{BASE}## 超时\n30秒", "timeout", 30),
        (f"{BASE}## Timeout (ms)\n500", "timeout", 0.5),
        (f"{BASE}## 权限\n- 客服\n- admin", "roles", ("admin", "客服")),
        (f"{BASE}## 基本信息\n- 作者：小王\n- **写操作**：是", "writes", True),
        (f"{BASE}## Settings\n{table('Setting | Value', 'enabled | no')}", "enabled", False),
        (BASE.replace("# Test", "# Test\nGroup: sales"), "group", "sales"),
    ],
)
def test_setting(text, name, value):
    assert getattr(clean(text).settings, name) == value


@pytest.mark.parametrize(
    ("lines", "description", "rules"),
    [
        ("description: >-\n  Pay: money\n  back #1", "Pay: money back #1", ()),
        ('description: "Pay \\ud83d\\ude00"', "Pay 😀", ()),
        ("description: “Pay back”", "Pay back", ()),
        ("description:\n  Use when: paying", "Use when: paying", ()),
        ("description:\n  en: Pay\n  zh: 付款", "Pay", ()),
        ("metadata:\n  description: Pay", "Pay", ()),
        ("description: Refunds: pay back", "Refunds: pay back", ("front-matter-text",)),
        ("description：Pay back", "Pay back", ("front-matter-text",)),
        ("description: [Beta] Pay", "[Beta] Pay", ("front-matter-text",)),
        ("description: Use it to\n1. pay\n2. refund\nversion: 2", "Use it to 1. pay 2. refund", ("front-matter-text",)),
        ("description: Tell #finance", "Tell #finance", ("front-matter-hash",)),
    ],
)
def test_description_in_front_matter(lines, description, rules):
    assert warned(f"---\n{lines}\n---\n## Reply\nDone.", *rules).description.pick("en") == description
