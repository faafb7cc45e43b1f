"""Dotted rows, Sources and defaults that are worked out, as the parser reads them."""

import pytest
from skill_text import BASE, clean, read, table, warned

from skill_md.contract.model import Lookup


def parameters(header, *rows):
    return f"{BASE}## Parameters\n{table(header, *rows)}"


@pytest.mark.parametrize(
    "name", ["boxes.size", "boxes[].size", "`boxes.size`", "boxes.size (尺寸)", "尺寸(boxes.size)"]
)
def test_a_dotted_row_is_a_field_wherever_it_stands(name):
    rows = f"{name} | int | yes | 1-9", "note | string | no |", "boxes | 列表 | yes |", "boxes.lid | boolean | no |"
    contract = clean(parameters("Name | Type | Required | Values", *rows))
    boxes = contract.by_name["boxes"]
    assert [*contract.by_path] == ["note", "boxes", "boxes.size", "boxes.lid"]
    assert (boxes.type.kind, boxes.type.many, boxes.type.at((0, "size")).maximum) == ("object", True, 9)
    assert [(each.name, each.required) for each in boxes.fields] == [("size", True), ("lid", False)]


def test_a_record_sees_the_other_values_and_is_not_asked_for_them():
    rows = "town | string | yes", "box | object | yes", 'box.zone | string | town == "Bath"'
    record = clean(parameters("Name | Type | Required", *rows)).records["box"]
    assert ([*record.by_name], [*record.user_supplied.by_name]) == (["town", "zone"], ["zone"])


@pytest.mark.parametrize(("kind", "offers"), [("list", Lookup(tool="shop.sizes", label="{{ cm }}")), ("object", None)])
def test_only_lines_are_picked_from_their_first_fields_rows(kind, offers):
    contract = clean(parameters("Name | Type | Values", f"box | {kind} |", "box.size | | from shop.sizes: {{ cm }}"))
    assert contract.by_name["box"].lookup == offers
    assert [(each.name, each.only_looks_up) for each in contract.tools] == [("shop.find", False), ("shop.sizes", True)]


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        (["box | list[date] |", "box.size | int |"], "field-parent"),
        (["box | string |", "box.size | int |"], "field-parent"),
        (["box | object | user.box", "box.size | int |"], "field-parent"),
        (["box | object |", "box.lid.size | int |"], "field-invalid"),
        (["box | object |", "box.owner | string | user.id"], "field-invalid"),
        (["box | list |", "box.size | int |", "box[].size | int |"], "parameter-duplicate"),
    ],
)
def test_what_can_be_no_field(rows, rule):
    contract, findings = read(parameters("Name | Type | Source", *rows))
    assert (contract, [each.rule for each in findings]) == (None, [rule])


def test_a_rule_reads_a_list_through_filters():
    rules = table("Check | Message", '`boxes | sum(attribute="size") < 9` | {{ boxes[0].size }} is much.')
    contract = clean(parameters("Name | Type", "boxes | list", "boxes.size | int") + f"## Rules\n{rules}")
    assert contract.rules[0].reads == {"boxes"}


@pytest.mark.parametrize(
    ("cell", "attribute", "provider"),
    [
        ("user.ID", "id", None),
        ("Sign_In.member", None, ("sign-in", "member")),
        ("`user.card or sign-in.member`", "card", ("sign-in", "member")),
        ("user.card 或 核实身份.member", "card", ("核实身份", "member")),
    ],
)
def test_a_source(cell, attribute, provider):
    (member,) = clean(parameters("Name | Source", f"member | {cell}")).parameters
    assert (member.attribute, member.provider) == (attribute, provider)


@pytest.mark.parametrize("cell", ["sign-in", "sign-in.member or user.card", "a.member or b.member", "user.a or user.b"])
def test_what_is_no_source(cell):
    assert [each.rule for each in read(parameters("Name | Source", f"member | {cell}"))[1]] == ["source-invalid"]


def test_a_default_with_braces_is_worked_out_only_from_parameters():
    rows = "buyer |", "label | For {{ buyer }}", "letter | Dear {{ customer }}"
    _, label, letter = warned(parameters("Name | Default", *rows), "default-verbatim").parameters
    assert (label.is_worked_out, letter.is_worked_out, letter.default) == (True, False, "Dear {{ customer }}")


def test_a_contract_with_no_addition_keeps_the_digest_that_stored_requests_name():
    text = parameters("Name | Type | Default", "size | int | 2") + "## Errors\n- GONE: It is gone.\n"
    assert clean(text).digest == "a57010027aa1a2ba"
