"""What a sentence does, by the tables of acts.toml: agree, thank, give up, ask for a person, or step aside."""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import NamedTuple

import regex

from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Command
from skill_md.locales import phrases, words
from skill_md.understanding.extraction.free_text import words_around_marks
from skill_md.values.text import any_of, fold, tokens, whole

# A longer message is more than an act.
MAX_LENGTH = 200
# A trigger longer than this has many words that are not the skill's own.
SHORT_TRIGGER = 8
# How many of the skill's words a yes may have beside it in one clause.
MAX_OWN_WORDS = 3
# Words are compared by this many letters, so that "refunding" is "refund".
STEM = 5
_MARKS = " ,.;!?，。；！？、"
# The tables of acts.toml, the weightiest act first.
_IN_ORDER = {
    "person": Command.PERSON,
    "cancel": Command.CANCEL,
    "why": Command.WHY,
    "defers": Command.WAIT,
    "waits": Command.WAIT,
    "aside": Command.ASIDE,
    "urges": Command.ASIDE,
    "help": Command.HELP,
}


class ActClause(NamedTuple):
    """A clause that is an act, and the command that it stands for."""

    command: Command
    match: regex.Match[str]


class OwnWords(NamedTuple):
    """The words for what is agreed to."""

    stems: Collection[str] = ()
    verbs: Collection[str] = ()
    """The verbs that do it, so that "book it" or 交吧 agrees."""


def clauses(folded: str) -> list[str]:
    return [clause.strip() for clause in phrases("acts", "clause_end").split(folded) if clause.strip()]


def act_in(folded: str) -> ActClause | None:
    """The weightiest act among a message's clauses."""
    parts = clauses(folded) if len(folded) <= MAX_LENGTH else []
    for key, command in _IN_ORDER.items():
        for match in filter(None, map(phrases("acts", key).fullmatch, parts)):
            if command is not Command.PERSON or not phrases("speech", "denial").search(match[0]):
                return ActClause(command, match)
    return None


def is_a(key: str, clause: str) -> bool:
    """Whether a whole clause is of this table of acts.toml."""
    return bool(phrases("acts", key).fullmatch(clause))


def has(key: str, folded: str) -> bool:
    """Whether any clause of a message is of this table."""
    return len(folded) <= MAX_LENGTH and any(is_a(key, clause) for clause in clauses(folded))


def without(text: str, *keys: str) -> str:
    """A message without its clauses of these tables."""
    for clause in (each for each in clauses(fold(text)) if any(is_a(key, each) for key in keys)):
        start = fold(text).index(clause)
        text = text[:start] + text[start + len(clause) :].lstrip(_MARKS)
    return text.strip(_MARKS)


def is_question(clause: str) -> bool:
    return bool(phrases("acts", "question").search(clause))


def asks(folded: str) -> bool:
    """Whether a message holds a question."""
    return "?" in folded or any(map(is_question, clauses(folded)))


def closing_in(folded: str) -> Command | None:
    """THANKS or FAREWELL, for a message that says nothing else."""
    if len(folded) > MAX_LENGTH:
        return None
    rest, goodbyes = phrases("acts", "goodbye").subn(" ", folded)
    rest, thanks = phrases("acts", "thanks").subn(" ", rest)
    if not (thanks or goodbyes) or tokens(_words_of("closing").sub(" ", rest)):
        return None
    return Command.THANKS if thanks else Command.FAREWELL


def parting_in(folded: str) -> Command | None:
    """THANKS, FAREWELL or NOTED, for a message such as "got it, see you Friday".

    Unlike a closing, it may mean more while a question is open.
    """
    parts = clauses(folded) if len(folded) <= MAX_LENGTH and "?" not in folded else []
    meant = {_parting(clause) for clause in parts if tokens(_words_of("closing").sub(" ", clause)) or _parting(clause)}
    weightiest = (each for each in (Command.THANKS, Command.FAREWELL, Command.NOTED) if each in meant)
    return None if None in meant else next(weightiest, None)


def _parting(clause: str) -> Command | None:
    if is_a("until_then", clause):
        return Command.FAREWELL
    return closing_in(clause) or (Command.NOTED if is_a("noted", clause) or is_a("apologies", clause) else None)


def is_yes(
    folded: str,
    own: OwnWords,
    asks_for_field: Callable[[str], bool],
    *,
    is_proposed: bool = False,
    must_be_firm: bool = False,
) -> bool:
    """Whether a message agrees, and each of its other clauses is known to be harmless. A false yes is the worst fault.

    With `is_proposed`, a model takes it for a yes, which counts only for a clause that is no question, in a message
    where no other agrees. With `must_be_firm`, "ok" is not enough.
    """
    if len(folded) > MAX_LENGTH or phrases("acts", "vetoes").search(folded) or has("defers", folded):
        return False
    agreeing, unknown, questions = list[str](), list[str](), list[str]()
    for clause in clauses(folded):
        is_asked = f"{clause}?" in folded.replace(" ?", "?") or is_question(clause)
        if is_asked or (questions and not _only_agrees(clause, own)):  # "their address and phone number"
            questions.append(clause)
        elif _only_agrees(clause, own):
            agreeing.append(clause)
        elif not closing_in(clause):
            unknown.append(clause)
    is_in_doubt = phrases("acts", "recalls").match(folded) if questions else "?" in folded
    if is_in_doubt or not all(map(asks_for_field, questions)):
        return False
    agreement = " , ".join(agreeing)
    is_firm = bool(_words_of("agrees").search(agreement)) or any(orders(clause, own) for clause in agreeing)
    is_acknowledged = bool(_words_of("acknowledges").search(agreement))
    if must_be_firm:
        return is_firm and not (unknown or questions)
    if unknown:
        return is_proposed and len(unknown) == 1 and not (is_firm or is_acknowledged or questions)
    # A mere "ok" before a question only leads up to it.
    return is_firm or (is_acknowledged and (not questions or len(tokens(agreement)) > 2))


def skill_stems(contract: Contract) -> set[str]:
    """The stems of the words that name what a skill does, as in "yes, refund it"."""
    names = (contract.id, *contract.title.texts, *contract.description.texts)
    triggers = ([word for part in words_around_marks(each) for word in part] for each in contract.triggers)
    texts: Iterable[list[str]] = (
        *map(tokens, map(fold, names)),
        *(each for each in triggers if len(each) <= SHORT_TRIGGER),
    )
    return {word[:STEM] for each in texts for word in each}


def skill_verbs(contract: Contract) -> set[str]:
    """The verbs that open a skill's title or its triggers, with those that mean the same."""
    texts = (*contract.title.texts, *(each.text for each in contract.triggers))
    opening = {match["verb"] for text in texts if (match := phrases("acts", "names_verb").match(fold(text)))}
    groups = (group.split() for group in words("acts", "verbs"))
    return {verb for group in groups if opening.intersection(group) for verb in group}


def is_verb(word: str) -> bool:
    return any(word in group.split() for group in words("acts", "verbs"))


def orders(clause: str, own: OwnWords) -> bool:
    """Whether a clause is the skill's own verb as an order."""
    order = phrases("acts", "orders").fullmatch(clause)
    return bool(order and order["verb"] in own.verbs)


def _only_agrees(clause: str, own: OwnWords) -> bool:
    """Whether a clause has nothing but words of agreement, thanks, and a few of the skill's own."""
    if orders(clause, own):
        return True
    rest = _words_of("agrees", "acknowledges", "agreeable").sub(" ", phrases("acts", "thanks").sub(" ", clause))
    left = tokens(rest)
    has_marks = regex.search(r"[^\w\s'-]", rest)  # such as 🙄
    is_own = all(word in own.stems or (word.isalpha() and word[:STEM] in own.stems) for word in left)
    return is_own and len(left) <= MAX_OWN_WORDS and not has_marks


@cache
def _words_of(*keys: str) -> regex.Pattern[str]:
    """A pattern for any word of these tables of acts.toml."""
    return regex.compile(whole(any_of(word for key in keys for word in words("acts", key))) + "(?!')")
