"""Messages that are one command and nothing else. A command word inside a longer sentence is none."""

import re
from collections.abc import Container, Set
from functools import cache

import regex

from skill_md.contract.model import Contract, skill_id
from skill_md.dialogue.reading import Command
from skill_md.locales import meanings, phrases
from skill_md.values.grammar import follows
from skill_md.values.naming import PUNCTUATION
from skill_md.values.text import any_of, fold, tokens, whole

MAX_COMMAND = 80
_SLASH = re.compile(r"\s*[/／]([\w.-]{1,128})(?![\w.-]*/)")
# For each command, the others that it outweighs, as in "no thanks" and "ok, forget it". Any other mix is unclear.
_OUTWEIGHS = {
    "person": {"yes", "no", "wrong", "cancel"},
    "restart": {"yes", "no", "wrong", "cancel"},
    "cancel": {"yes", "no", "wrong", "skip"},
    "skip": {"no"},
    "wrong": {"no"},
    "no": set(),
    "yes": set(),
}
_NO_YES_BESIDE = {"help", "farewell"}


def slash_command(text: str, skills: Container[str]) -> tuple[str, str] | None:
    """Split `/order-status 42` into the skill's id, known or not, and the rest. None for any other message."""
    match = _SLASH.match(text)
    if not match:
        return None
    name = match[1].rstrip(".")
    latin = re.match(r"[a-zA-Z0-9_.-]*", name)
    if skill_id(name) not in skills and latin and latin[0]:  # Chinese follows with no space
        name = latin[0]
    return skill_id(name), re.sub(r"^[:：,，.]?\s*", "", text[match.start(1) + len(name) :])


def skips(folded: str, fillers: Set[str], name: Set[str]) -> bool:
    """Whether a message is a skip or a no and then only what is skipped: "I don't know the number", 没有单号.

    `name` holds the words for the parameter that is asked for.
    """
    opening = _commands().match(folded) if len(folded) <= MAX_COMMAND else None
    if not opening:
        return False
    command, rest = command_in(opening[0]), set(tokens(folded[opening.end() :]))
    if command is Command.SKIP:
        return rest <= fillers | name
    return command is Command.NO and bool(rest) and rest <= name


def after_objection(folded: str, *, is_set_off: bool = False) -> str:
    """The text after the "no," or 不对 that opens a correction, or all of it.

    With `is_set_off`, a mark must follow the objection, so that "no lamp" stays whole.
    """
    gaps = (gap for gap in re.finditer(f"[{PUNCTUATION}]+", folded[:MAX_COMMAND]) if gap[0].strip() or not is_set_off)
    ends = (gap.end() for gap in gaps if command_in(folded[: gap.start()]) in (Command.NO, Command.WRONG))
    return folded[max(ends, default=0) :]


def opens_with_objection(folded: str) -> bool:
    return after_objection(folded) != folded


def command_in(folded: str) -> Command | None:
    """The command that a message stands for, if it has command words and nothing else."""
    match = _commands().fullmatch(folded) if len(folded) <= MAX_COMMAND else None
    if not match:
        return None
    meant = {meanings("speech", "commands")[word] for word in match.captures(1)} - {"courtesy"}
    acts = meant & _OUTWEIGHS.keys()
    if acts == {"yes"} and (aside := meant & _NO_YES_BESIDE):  # "ok bye"
        return Command(max(aside))
    command = next((each for each, others in _OUTWEIGHS.items() if each in acts and acts - {each} <= others), None)
    negated = any(
        follows(phrases("speech", key), folded, start)
        for word, start in zip(match.captures(1), match.starts(1), strict=True)
        for key in ("negation", "negation_of_word")
        if meanings("speech", "commands")[word] == command != "no"
    )
    if negated or (command == "yes" and "?" in folded):
        return None
    name = command if acts else max(meant, default=None)
    return Command(name) if name else None


def is_about_cancelling(contract: Contract, folded: str) -> bool:
    """Whether "cancel" in a message may as well be the skill's own verb."""
    names = (contract.id, *contract.title.texts, *(trigger.text for trigger in contract.triggers))
    verb = phrases("speech", "cancelling")
    return len(folded) <= MAX_COMMAND and bool(verb.search(folded)) and any(verb.search(fold(each)) for each in names)


def answer_to_cancelling(folded: str) -> Command | None:
    """Read an answer to "Shall I cancel it?". "Yes, cancel it" is a yes, and "cancel it" is unclear."""
    bare = folded.strip(PUNCTUATION.replace("?", ""))
    if phrases("speech", "agrees_to_cancel").fullmatch(bare):
        return Command.YES
    return Command.CANCEL if phrases("speech", "refuses_to_cancel").fullmatch(bare) else None


@cache
def _commands() -> regex.Pattern[str]:
    gap = f"[{PUNCTUATION}]*+"
    return regex.compile(f"{gap}(?:(?>({whole(any_of(meanings('speech', 'commands')))})){gap})+")
