import pytest

from skill_md.understanding.commands import command_in, slash_command
from skill_md.values.naming import place_in
from skill_md.values.text import fold

COMMANDS = {
    "yes": ["Yes!", "ok, go ahead please", "yes thanks", "好的", "嗯嗯", "確認", "确认一下"],
    "no": ["no", "No thanks.", "不是", "都不是"],
    "cancel": ["never mind", "no, forget it", "ok cancel", "算了吧", "不用了，谢谢"],
    "skip": ["skip", "I don't know", "不知道"],
    "wrong": ["no, that's wrong", "不对"],
    "restart": ["let's start over", "重来"],
    "person": ["talk to a human", "转人工"],
    None: [
        "yes but 40",
        "ok?",
        "I'm not sure",
        "yeah no",
        "don't cancel",
        "不取消",
        "不确认",
        "是吗",
        "cancel my order",
        "yesterday",
        "",
    ],
}


@pytest.mark.parametrize(
    ("text", "command"), [(text, command) for command, texts in COMMANDS.items() for text in texts]
)
def test_a_command_is_the_whole_message(text, command):
    assert command_in(fold(text)) == command


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("2", 1),
        ("２.", 1),
        ("the second one", 1),
        ("第二个", 1),
        ("the last one", 2),
        ("4", None),
        ("0", None),
        ("2 seats", None),
    ],
)
def test_picks_among_three(text, index):
    assert place_in(fold(text), 3) == index


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("/Order_Status 42", ("order-status", "42")),
        ("/order-status查42", ("order-status", "查42")),
        ("／退款 20", ("退款", "20")),
        ("/order-status .5", ("order-status", ".5")),
        ("/unknown", ("unknown", "")),
        ("/var/log is full", None),
        ("a /order-status", None),
    ],
)
def test_slash_commands(text, parts):
    assert slash_command(text, {"order-status", "退款"}) == parts
