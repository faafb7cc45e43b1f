import json

import pytest
from command_line import skill_md

from skill_md.policy.masks import without_contacts

PHONES = """\
13800138000|138 0013 8000|138-0013-8000|138.0013.8000|138  0013  8000|1380 013 8000|138 00138000|1 3 8 0 0 1 3 8 0 0 0
+8613800138000|+86 138 0013 8000|+86-13800138000|(+86)13800138000|（+86）138 0013 8000|008613800138000|86 13800138000
１３８００１３８０００|１３８　００１３　８０００|138－0013－8000|138—0013—8000
一三八零零一三八零零零|幺三八〇〇幺三八〇〇〇
010-62751234|(010)62751234|（0755）8888 6666|0755 88886666|01062751234|010-62751234-8001|400-820-8820|6275 1234
4155552671|14155552671|(415) 555-2671|(415)555-2671|415-555-2671|415.555.2671|415 - 555 - 2671|1 (415) 555-2671|555-2671
+1 415 555 2671|+ 1 415 555 2671|415\u2011555\u20112671|415\u00a0555\u00a02671|1-800-555-0199|07911 123456|447911123456
+44 (0)20 7946 0958|020 7946 0958|0044 20 7946 0958|06 12 34 56 78|06.12.34.56.78|030/1234567|98765 43210|+4930123456
""".replace("\n", "|").split("|")[:-1]
EMAILS = ["ann@example.com", "Ann.O'Neil+x@mail.example.co.uk", "13800138000@qq.com", "josé@example.es"]
EMAILS += ["ａｎｎ＠ｅｘａｍｐｌｅ．ｃｏｍ", "ann@163。com", "ann%40example.com", "a@b.cn"]
CARDS = ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "2223003122003222", "3782 822463 10005"]
CARDS += ["6205500000000000004", "6205 5000 0000 0000 004", "４１１１１１１１１１１１１１１１"]
IDS = ["11010519491231002X", "11010519491231002x", "440524198001010014", "110105 19491231 002X"]
IDS += ["078-05-1120", "AB 12 34 56 C", "A123456(3)"]
READABLE = """\
202611280000001001|12345678|123456789012|2026112801|SF1234567890123|ORD-2026-001234|20261128-001|112-1234567-1234567
#1234567|12345678 3|12345678 87654321|2026-11-28|2026/11/28|2026.11.28|28.11.2026|11/28/2026|11-28-2026|20261128
2026-11-28 10:30|2026-11-28T10:30:00.123456+08:00|2026-11-28 - 2026-12-01|2026-11-28 2026-12-01|09:30-10:30
二〇二六年十一月|2026年11月28日 10:30|1234567.89|1,234,567|0.3333333333|9f1234567890ab|1Z999AA10123456784|2 @ 3.50
""".replace("\n", "|").split("|")[:-1]


@pytest.mark.parametrize("sentence", ["{}", "Reach me on {}, thanks.", "请联系{}谢谢"])
@pytest.mark.parametrize(
    ("texts", "mask"), [(PHONES, "[phone]"), (EMAILS, "[email]"), (CARDS, "[card]"), (IDS, "[id]"), (READABLE, None)]
)
def test_contacts_go_and_the_rest_stays(sentence, texts, mask):
    masked = {text: without_contacts(sentence.format(text)) for text in texts}
    assert masked == {text: sentence.format(mask or text) for text in texts}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("vx13800138000", "vx[phone]"),
        ("tel4155552671", "tel[phone]"),
        ("my phone is 62751234", "my phone is [phone]"),
        ("电话是62751234", "电话是[phone]"),
        ("手机的订单号12345678", "手机的订单号12345678"),
        ("hotel 12345678", "hotel 12345678"),
        ("13800138000 13900139000", "[phone] [phone]"),
        ("13800138000/13900139000", "[phone]/[phone]"),
        ("138 0013 8000 139 0013 9000", "[phone]"),
        ("202611280000001001 138 0013 8000", "202611280000001001 [phone]"),
        ("+8613800138000 202611280000001001", "+[phone] 202611280000001001"),
        ("2026-11-28 415-555-2671", "2026-11-28 [phone]"),
        ("415-555-2671 2026-11-28", "[phone] 2026-11-28"),
        ("415-555-2671 10:30", "[phone] 10:30"),
        ("1.13800138000", "1.[phone]"),
        ("4111111111111111 12/28 123", "[card] 12/28 123"),
        ("4111111111111112", "4111111111111112"),
        ([4111111111111111, 440524198001010014], ["[card]", "[id]"]),
        ("张三@例子.com", "[email]"),
        ({"to": [13800138000, 12345678, {"cc": "a@b.cn"}]}, {"to": ["[phone]", 12345678, {"cc": "[email]"}]}),
    ],
)
def test_a_contact_is_told_from_its_neighbours(text, masked):
    assert without_contacts(text) == masked


def test_the_turn_log_and_the_log_file_hold_no_contact_or_secret(shop):
    texts = ["/ring 138 0013 8000", "/reset ann@example.com", "739104", "739104", "/login hunter2"]
    texts += ["/quote 3 for order 202611280000001001 on 2026-11-28"]
    lines = "".join(json.dumps({"text": text, "user": "+14155552671"}) + "\n" for text in texts)
    result = skill_md(shop.root, "chat", "--json", stdin=lines)
    turn_log, file = str(shop.sql("SELECT * FROM skill_md_turns")), (shop.root / ".skill-md/skill-md.log").read_text()
    assert "[phone] is engaged" in file
    assert "trying •••••• for [email]" in file
    assert "202611280000001001 on 2026-11-28" in turn_log
    for private in ("13800138000", "0013 8000", "4155552671", "ann@", "739104", "hunter2"):
        assert private not in turn_log + file + result.stderr


def test_a_secret_is_held_only_until_its_request_ends(shop):
    replica = shop.replica()
    for number, text in enumerate(("/reset 739104", "ann@example.com", "739104")):
        replica.send_sync(text, id=str(number))
    replica.run_sync("reset", {"account": "ann@example.com", "code": "739104"}, confirmed=True, id="1")
    assert "reset 739104" in shop.calls
    assert "739104" not in shop.everything_stored()


@pytest.mark.parametrize(("column", "rule"), [("Description", "16 digits"), ("Pattern", r"`4\d{15}`")])
def test_an_order_number_stays_though_it_looks_like_a_card(shop, write, column, rule):
    table = f"| Name | Type | Required | {column} |\n|---|---|---|---|\n| order | string | yes | {rule} |\n"
    write(
        {"skills/track/SKILL.md": f"## Description\nTrack it.\n## Parameters\n{table}## Reply\nSent {{{{ order }}}}."}
    )
    replica = shop.replica()
    assert replica.send_sync("/track 4111111111111111").status == "done"
    replica.send_sync("not 4111111111111111 but my card 5555555555554444, ID 11010519491231002X")
    first, second = shop.sql("SELECT text, details FROM skill_md_turns ORDER BY at")
    assert (first.text, json.loads(first.details)["reply"]) == ("/track 4111111111111111", "Sent 4111111111111111.")
    assert second.text == "not 4111111111111111 but my card [card], ID [id]"
