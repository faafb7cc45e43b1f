"""Where a message says that free text sits: by a marked trigger, by the parameter's name, or in quotes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import regex

from skill_md.contract.model import Contract, Parameter, Trigger
from skill_md.locales import DEFAULT_LANGUAGE, lookup, phrases, words
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import HAN, any_of, fillers, fold, tokens, whole

# How much of a message is searched by the rules whose work grows faster than its length, such as those for free text.
OPENING = 2000
# How many of a trigger's words beside a mark a message must have, at the least.
ANCHOR_WORDS = 2
# How many polite phrases are trimmed from one text.
MAX_TRIMS = 6
_IN_SENTENCE = r"(?:(?!\.(?: |$))[^\n。!?;])"
_QUOTED = re.compile(r'"([^"\n]+)"|「([^」\n]+)」|《([^》\n]+)》')
# A request, and the material for it: "Sum this up: …".
PASTED = re.compile(r"([^\n]{1,150}?)(?:\n|:(?![/\d]))\s*(?=\S)")


class Passage(NamedTuple):
    """A stretch of the message that is free text for the parameter `name`. With no name, it is only a stretch."""

    name: str
    start: int
    end: int
    open_ended: bool = False
    """Whether other values may follow inside it."""
    by: Literal["mark", "name", "lead", "quotes", "answer", "reader"] = "mark"
    """What showed where it is."""
    chance: float = 1


def find_passages(contract: Contract, utterance: Utterance) -> list[Passage]:
    """The passages that the message's own wording points at, before any other value is cut off them."""
    free = [parameter for parameter in contract.parameters if is_free_text(parameter.type)]
    if not free:
        return []
    passages = [*_named(contract, utterance)] or [*_marked(contract, utterance)]
    passages += [each for each in _led(free, utterance) if all(other.name != each.name for other in passages)]
    if (block := contract.pasted_text) and (pasted := PASTED.match(utterance.folded)):
        before = [each for each in passages if each.name != block and each.start < pasted.end()]
        before = [each._replace(end=min(each.end, pasted.end(1))) for each in before]
        return [*before, Passage(block, pasted.end(), len(utterance.text), by="name")]
    quotes = [quote.span(quote.lastindex or 0) for quote in _QUOTED.finditer(utterance.folded, 0, OPENING)]
    if not passages and len(quotes) == len(free) == 1:
        return [Passage(free[0].name, *quotes[0], by="quotes")]
    ends = {start - 1: end for start, end in quotes}
    return [
        Passage(each.name, each.start + 1, ends[each.start], by="quotes")
        if each.start in ends
        else _bounded(each, contract, utterance)
        for each in passages
    ]


def _bounded(passage: Passage, contract: Contract, utterance: Utterance) -> Passage:
    """End an open passage with its sentence, unless it is a pasted block."""
    if not passage.open_ended:
        return passage
    if contract.by_name[passage.name].type.kind != "string":  # a pasted block runs to the end
        return passage._replace(open_ended=False)
    sentence = regex.compile(f"{_IN_SENTENCE}*").match(utterance.folded, passage.start, passage.end)
    return passage._replace(end=sentence.end() if sentence else passage.end)


def trimmed(text: str, start: int, end: int, *, leads: bool = True) -> tuple[int, int]:
    """Where a text starts and ends without the polite words around it. Without `leads`, those before it stay."""
    for _ in range(MAX_TRIMS):
        inner = text[start:end]
        start, end = start + len(inner) - len(inner.lstrip()), start + len(inner.rstrip())
        if leads and (lead := phrases("speech", "lead_in").match(text, start, end)):
            start = lead.end()
        elif tail := _tail().match(text, start, end):
            end = tail.start()
    return start, end


@lru_cache(maxsize=1)
def _tail() -> regex.Pattern[str]:
    return regex.compile(f"(?r){phrases('speech', 'tail').pattern}|[,，、]", regex.IGNORECASE)


def _named(contract: Contract, utterance: Utterance) -> Iterator[Passage]:
    """The passages after a parameter's name, as in `title: Lamp cracked`. Each ends where the next name starts."""
    pattern, names = _naming(contract)
    matches = list(pattern.finditer(utterance.folded, 0, OPENING))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        parameter = names[match[1]]
        if is_free_text(parameter.type):
            is_block = parameter.type.kind != "string"
            end = following.start() if following and not is_block else len(utterance.text)
            yield Passage(parameter.name, match.end(), end, open_ended=True, by="name")
            if is_block:
                return


def _led(free: list[Parameter], utterance: Utterance) -> Iterator[Passage]:
    """The clause after "my name is" or "because", where one parameter is for just that."""
    for kind in lookup(DEFAULT_LANGUAGE, "acts", "leads"):
        if lead := phrases("acts", f"leads.{kind}.words").search(utterance.folded, 0, OPENING):
            is_meant = phrases("acts", f"leads.{kind}.labels").search
            meant = [each.name for each in free if any(is_meant(fold(label)) for label in each.labels.texts)]
            end = phrases("acts", "clause_end").search(utterance.folded, lead.end())
            if len(meant) == 1:
                yield Passage(meant[0], lead.end(), end.start() if end else len(utterance.text), by="lead")


@lru_cache(maxsize=1024)
def _naming(contract: Contract) -> tuple[regex.Pattern[str], dict[str, Parameter]]:
    """A pattern for any parameter's name before a value, and the parameter for each name."""
    names = {
        fold(name): each
        for each in contract.parameters
        for name in (*each.labels.texts, *each.aliases, each.name.replace("_", " "), each.name)
    }
    return regex.compile(f"({whole(any_of(names))})(?:{'|'.join(words('speech', 'assigns'))})"), names


def _marked(contract: Contract, utterance: Utterance) -> Iterator[Passage]:
    """The passages that stand where the marks do, in the first marked trigger that the message follows."""
    folded = utterance.folded[:OPENING]
    for trigger, pattern in _frames(contract):
        try:
            match = pattern.search(folded, timeout=utterance.conventions.regex_ms / 1000)
        except TimeoutError:
            continue
        if not match:
            continue
        passages = []
        for group, mark in enumerate(trigger.marks, 1):
            start, end = match.span(group)
            open_ended = group == len(trigger.marks) and not tokens(fold(trigger.text[mark.end :]))
            if mark.start == 0:  # nothing marks its start, so more words than the example has are something else
                start, end = trimmed(utterance.text, start, end)
                if len(tokens(folded[start:end])) > len(tokens(fold(trigger.text[: mark.end]))) + 1:
                    break
            if is_free_text(contract.by_name[mark.parameter].type):
                passages.append(Passage(mark.parameter, start, len(utterance.text) if open_ended else end, open_ended))
        else:
            yield from passages
            return


@lru_cache(maxsize=1024)
def _frames(contract: Contract) -> list[tuple[Trigger, regex.Pattern[str]]]:
    """The marked triggers as patterns, the most particular first."""
    marked = [
        trigger
        for trigger in contract.triggers
        if any(is_free_text(contract.by_name[mark.parameter].type) for mark in trigger.marks)
    ]
    frames = [(trigger, source) for trigger in marked if (source := _frame(trigger))]
    frames.sort(key=lambda frame: (-len(frame[0].marks), -len(frame[1])))
    return [(trigger, regex.compile(source)) for trigger, source in frames]


def words_around_marks(trigger: Trigger) -> list[list[str]]:
    """A trigger's words before, between and after its marked values."""
    edges = [0, *(edge for mark in trigger.marks for edge in (mark.start, mark.end)), len(trigger.text)]
    return [tokens(fold(trigger.text[start:end])) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _frame(trigger: Trigger) -> str | None:
    """A trigger as a pattern with a group for each mark, or None if it can't be one."""
    before, *between, after = words_around_marks(trigger)
    if not all(between) or not (before or between or after):
        return None  # nothing tells where a value ends
    # People vary a sentence's start and end, so only the words next to a mark must be there.
    opening = _literal(_anchor(before[::-1])[::-1]) if before else "^"
    value = f"({_IN_SENTENCE}{{1,200}}?)"
    middle = "".join(f"{value}{_literal(part)}" for part in between)
    return f"{opening}{middle}{value}{_literal(_anchor(after))}" if after else f"{opening}{middle}(\\S)"


def _anchor(row: list[str]) -> list[str]:
    """The fewest of the first words that are more than small words."""
    enough = (count for count in range(ANCHOR_WORDS, len(row)) if not fillers().issuperset(row[:count]))
    return row[: next(enough, len(row))]


def _literal(row: list[str]) -> str:
    """A pattern for these words in a row, with any spaces or commas between them."""
    gap = r"[\s,、:]*+"
    return gap + "".join((word if HAN.match(word) else whole(regex.escape(word))) + gap for word in row)
