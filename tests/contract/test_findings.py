from pathlib import Path

import pytest
from skill_text import BASE, read, table

from skill_md.contract.findings import LEVELS, MAX_FINDINGS
from skill_md.locales import LANGUAGES

# These need the file system or the tools, which only the catalog sees.
OF_THE_CATALOG = """file-unreadable file-too-large file-name folder-missing id-duplicate tool-missing tool-import
    tool-argument tool-unused-value writes-denied cache-on-write group-missing step-skill step-version
    step-cycle step-depth step-broken step-argument config-default config-skill config-version config-parameter
    lookup-writes service-missing handoff-parameter file-foreign source-skill source-field skill-cycle go-to-missing"""

BAD_ROWS = [
    ("parameter-name", "Name", "order id"),
    ("type-unknown", "Name | Type", "a | string(18)"),
    ("required-unclear", "Name | Required", "a | 是（二选一）"),
    ("values-missing", "Name | Type", "a | enum"),
    ("values-missing", "Name | Type | Description", "a | enum | 请填小号/中号/大号"),
    ("values-invalid", "Name | Values", "a | red, blue, ..."),
    ("values-invalid", "Name | Values", "a | any"),
    ("values-invalid", "Name | Type | Values", "a | date | red, blue"),
    ("endings-invalid", "Name | Type | Values", "a | file | any image"),
    ("endings-invalid", "Name | Type | Values", "a | 附件 | 图片"),
    ("endings-invalid", "Name | Type | Pattern", "a | file | .*pdf"),
    ("default-invalid", "Name | Type | Default", "a | file | /etc/hosts"),
    ("source-invalid", "Name | Type | Source", "a | file | user.photo"),
    ("pattern-invalid", "Name | Pattern", "a | `[a`"),
    ("pattern-in-words", "Name | 格式", "a | YYYY-MM-DD"),
    ("pattern-in-words", "Name | 格式", "a | SO+10位数字"),
    ("number-unread", "Name | Type | Description", "a | number | 保留2位小数"),
    ("number-unread", "Name | Type | Description", "a | int | Seats, roughly ten"),
    ("choices-unread", "Name | Description", "a | 小号、中号或大号"),
    ("range-invalid", "Name | Type | Values", "a | int | 20-1"),
    ("default-invalid", "Name | Type | Default", "a | int | many"),
    ("example-invalid", "Name | Description | Example", "a | 6 digits | 123"),
    ("parameter-prose", "Name | Description", "a | 与 b 二选一"),
    ("limit-unenforced", "Name | Type | Description | Default", "a | number | 小费，5元到100元 | 0"),
    ("source-invalid", "Name | Source", "a | the login"),
    ("condition-name", "Name | Required", 'a | kind == "x"'),
    ("condition-invalid", "Name | Required", 'a | kind = "x"'),
    ("lookup-invalid", "Name | Values", "a | from shop.find title"),
    ("lookup-invalid", "Name | Values", "a | from shop GET /orders"),
    ("lookup-invalid", "Name | Values", "a | shop: {{ title }}"),
    ("lookup-invalid", "Name | Type | Values", "a | secret | from shop.find: {{ title }}"),
    ("field-parent", "Name", "a.b"),
    ("default-verbatim", "Name | Default", "a | Dear {{ customer }}"),
    ("template-name", "Name | Type | Default", "a | int | {{ b + 1 }}"),
    ("template-invalid", "Name | Ask", "a | Which {{ of these?"),
]

# Each follows a sound step named first.
BAD_STEPS = [
    ("step-invalid", "a | look it up | | |"),
    ("step-invalid", "a | order-status >=new | | |"),
    ("step-invalid", "a | shop.find then shop.pay | | |"),
    ("step-name", "first | shop.pay | | |"),
    ("step-name", "a.b | shop.pay | | |"),
    ("step-reads", "a | shop.pay | | a.paid |"),
    ("step-else", "a | shop.pay | | | TOO_LATE"),
    ("step-else", "a | shop.pay | | first.paid | tell them no"),
    ("step-with", "a | shop.pay | id=first.id | |"),
    ("step-with", "a | shop.pay | the order's id | |"),
    ("step-with", "a | shop.pay | id=1, id=2 | |"),
    ("step-invalid", "a | desk: GET /a b | | |"),
    ("action-parameter", "a | ask code | | |"),
    ("step-expression", "a | shop.pay | | first.status == |"),
]

# Each is a row of Rules, over `start`, `nights` and `room`.
BAD_RULES = [
    ("rule-incomplete", "nights > 1 |"),
    ("condition-name", "night > 1 | No."),
    ("condition-name", "room == suite | No."),
    ("condition-invalid", 'nights > 0 or nights + "1" | No.'),
    ("condition-value", 'nights > "1" | No.'),
    ("condition-invalid", "start > 2027-01-01 | No."),
    ("condition-invalid", "1 < 2 | No."),
    ("condition-value", 'room == "Suite" | No.'),
    ("condition-value", 'room in ["single", "套房"] | No.'),
    ("condition-value", 'nights == "1" | No.'),
    ("template-name", "nights > 1 | Not {{ night }}."),
]


def cases():
    for case in Path(__file__).with_name("findings.txt").read_text("utf-8").split("\n=== ")[1:]:
        rule, _, marked = case.partition("\n")
        marked = BASE * rule.startswith("+") + marked
        (line,) = (number for number, row in enumerate(marked.split("\n"), 1) if row.endswith(" <<"))
        yield rule.removeprefix("+ "), marked.replace(" <<", ""), line
    for rule, header, row in BAD_ROWS:
        text = f"{BASE}## Parameters\n{table(header, row)}"
        yield rule, text, text.count("\n")
    for rule, row in BAD_RULES:
        rows = table("Name | Type | Values", "start | date |", "nights | int |", "room | enum | single, suite (套房)")
        text = f"{BASE}## Parameters\n{rows}## Rules\n{table('Check | Message', row)}"
        yield rule, text, text.count("\n")
    for rule, row in BAD_STEPS:
        steps = table("Step | Run | With | When | Else", "first | shop.find | | |", row)
        text = f"# Test\n## Description\nA test.\n## Steps\n{steps}"
        yield rule, text, text.count("\n")


CASES = list(cases())


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("rule", "text", "line"), CASES, ids=[rule for rule, *_ in CASES])
def test_a_slip_gets_one_finding_on_its_line(rule, text, line, language):
    contract, findings = read(text, language=language)
    assert [(finding.rule, finding.line) for finding in findings] == [(rule, line)]
    assert (contract is None) == (findings[0].level == "error")


def test_every_rule_has_a_case():
    assert {rule for rule, *_ in CASES} == LEVELS.keys() - OF_THE_CATALOG.split()


def test_utf16_that_passes_for_utf8():
    assert [finding.rule for finding in read(BASE.encode("utf-16-le").decode())[1]] == ["file-encoding"]


def test_the_fix_suggests_the_closest_word():
    (finding,) = read(f"{BASE}## Parameters\n{table('Name | Type', 'a | numbr')}")[1]
    assert finding.fix.startswith("Did you mean number?")


def test_an_error_is_not_lost_behind_many_warnings():
    contract, findings = read(f"{BASE}## Errors\n" + "- It fails\n" * 2 * MAX_FINDINGS + "- GONE: Ask city")
    assert contract is None
    assert len(findings) == MAX_FINDINGS + 1
