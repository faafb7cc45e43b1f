"""The constraints that a description carries. Only what is unmistakable is inferred."""

import re
from dataclasses import dataclass, field
from typing import Any

import regex

from skill_md.contract.limits import limits_in, range_at
from skill_md.contract.vocabulary import split_list
from skill_md.locales import phrases
from skill_md.values.text import narrow
from skill_md.values.types import NUMERIC, TEXTUAL, Choice
from skill_md.values.units import Measure

MAX_DESCRIPTION = 2000
CENT = 0.01

_WORD = r"[A-Za-z][\w-]{0,40}(?: ?\([^()]{1,40}\))?"
# The list is a whole clause, so "yes/no question" and "read and/or write" are not lists.
_SLASHED = regex.compile(
    rf"(?:^|[:(,;。] ?|(?<=one of |either |\p{{Han}}))({_WORD}(?: ?/ ?{_WORD})+)(?= ?(?:$|[,;)。]|\.(?!\w)|之一))",
    regex.ASCII | regex.IGNORECASE,
)


@dataclass
class Inferred:
    """What one description says of its parameter."""

    constraints: dict[str, Any] = field(default_factory=dict)
    """Fields of a ValueType."""
    default: str | None = None
    words: list[str] = field(default_factory=list)
    """The words that became a constraint or the default."""
    unenforced: list[str] = field(default_factory=list)
    """The limits that became no constraint."""
    unread: str = ""
    """The first clause with a number that is no limit, default or example."""

    def take(self, words: str, **constraints: Any) -> None:
        self.words.append(words.strip(" ,;("))
        self.constraints |= constraints


def infer(description: str, kind: str, measure: Measure | None = None, *, many: bool = False) -> Inferred:
    """Read the constraints and the default in a description. Without a measure, a limit holds in any unit."""
    text, inferred = narrow(description[:MAX_DESCRIPTION]), Inferred()
    if (default := _stated("default", text)) and (value := _default_in(default, kind)) is not None:
        inferred.default = value
        inferred.take(default[0])
    if kind == "string" and (phone := _stated("phone", text)):
        kind = "phone"
        inferred.take(phone[0], kind=kind)
    if kind in ("string", "secret", "phone", "integer"):
        _infer_length(text, kind, inferred)
    _infer_limits(text, kind, measure, many, inferred)
    if kind in ("string", "enum"):
        _infer_choices(text, kind, inferred)
    if kind in NUMERIC:
        _infer_sign(text, kind, measure, inferred)
        inferred.unread = "" if inferred.unenforced else _unread_clause(text, inferred)
    return inferred


def _infer_sign(text: str, kind: str, measure: Measure | None, inferred: Inferred) -> None:
    """Read "positive" or "not negative". A range has no open end, so "more than 0" needs a smallest step."""
    if not (sign := _stated("sign", text)) or "minimum" in inferred.constraints:
        return
    step: float | None = None
    if kind == "integer":
        step = 1
    elif measure and "money" in measure.quantities:
        step = CENT
    inferred.unenforced = [each for each in inferred.unenforced if not each.startswith(sign[0])]
    if sign["positive"] and step is None:
        inferred.unenforced.append(sign[0])
    else:
        inferred.take(sign[0], minimum=float(step if step and sign["positive"] else 0))


def _unread_clause(text: str, inferred: Inferred) -> str:
    for words in inferred.words:
        text = text.replace(words, " ")
    clauses = re.split(r"[;()。\n]|[,.](?![0-9])", phrases("format", "infer.sample").sub(" ", text))
    return next((each.strip() for each in clauses if phrases("format", "infer.figure").search(each)), "")


def _stated(name: str, text: str) -> regex.Match[str] | None:
    """The match of a phrase under `infer` in format.toml, if the text has it once and does not hedge it."""
    matches = list(phrases("format", f"infer.{name}").finditer(text))
    # "15 digits or 18 digits" is not one length, and "at least 6 digits" is no exact one.
    if len(matches) != 1 or phrases("format", "infer.hedge").match(text, 0, matches[0].start()):
        return None
    return None if phrases("format", "infer.hedge_after").match(text, matches[0].end()) else matches[0]


def _default_in(default: regex.Match[str], kind: str) -> str | None:
    value: str = default["value"].strip("\"' ")
    # "Default address" alone names the value. "Default: home" and "Address, default home" give one.
    gives = default.start() or value[:1].isdigit() or phrases("format", "infer.is").search(default[0])
    return value if (gives or kind not in TEXTUAL) and not phrases("format", "infer.vague").match(value) else None


def _infer_length(text: str, kind: str, inferred: Inferred) -> None:
    if length := _stated("digits", text):
        inferred.take(length[0], digits=int(length["count"]))
    elif kind != "integer" and (length := _stated("characters", text)):
        inferred.take(length[0], **{"digits" if kind == "phone" else "characters": int(length["count"])})
    elif kind != "integer":  # a number's description has its own warning
        inferred.unenforced += [each[0] for each in phrases("format", "infer.lengths").finditer(text)]


def _infer_limits(text: str, kind: str, measure: Measure | None, many: bool, inferred: Inferred) -> None:
    limits = list(limits_in(text, measure, many=many))
    if kind in NUMERIC and (span := _stated("range", text)):
        limits.insert(0, range_at(span, measure))
    for limit in limits:
        rivals = {(bound, figure) for each in limits for bound, figure in each.bounds.items() if bound in limit.bounds}
        # A range outranks a lone limit. Of two lone limits that differ, neither is unmistakable.
        if kind in NUMERIC and limit.bounds and len(limit.bounds) in (2, len(rivals)):
            inferred.constraints |= limit.bounds
            inferred.words.append(limit.words)
        else:
            inferred.unenforced.append(limit.words)


def _infer_choices(text: str, kind: str, inferred: Inferred) -> None:
    """Read Latin choices with slashes between them. `choice_lists` sees to every other list."""
    if slashed := _SLASHED.search(text):
        an_example = phrases("format", "infer.example").search(text, 0, slashed.start(1))
        # "Street/city" at the very start names the value. A list of three, or one after a colon, gives its choices.
        plainly = slashed[1].count("/") > 1 or slashed.start(1) > 0 or slashed[1].islower() or kind == "enum"
        open_ended = re.match(r" ?,? ?(?:etc|\.\.\.|…|等)", text[slashed.end(1) :]) or slashed[1].endswith("/etc")
        if plainly and not (an_example or open_ended or phrases("format", "infer.not_choices").fullmatch(slashed[1])):
            inferred.take(slashed[1], kind="enum", choices=read_choices(slashed[1]))


def read_choices(text: str) -> tuple[Choice, ...]:
    """The choices in a list such as `standard (普通, regular), express (加急, fast)`, each with its synonyms."""
    items = split_list(text.strip("[]"))
    if len(items) == 1:
        items = split_list(regex.sub(r"(?<=^\p{Han}+(?: +\p{Han}+)*) +(?=[\p{Han} ]+$)", "/", items[0]), "/|／｜")
    if items and not re.search("[(（]", items[-1]):
        items[-1:] = filter(None, phrases("format", "or").split(items[-1]))
    choices = []
    for item in items:
        value, *synonyms = re.split("[(（：=]|: ", item.removeprefix("or ").rstrip(")）"), maxsplit=1)
        words = split_list("".join(synonyms), ",，、;；/／")
        choices.append(Choice(value=value.strip().strip("\"'"), synonyms=tuple(words)))
    return tuple(choices)
