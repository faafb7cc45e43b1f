"""What an answer means in the light of the message before it, and of the values that are held."""

from skill_md.dialogue.reading import Extraction
from skill_md.locales import phrases
from skill_md.state import Task
from skill_md.understanding.commands import after_objection
from skill_md.understanding.extraction.phrases import phrase_parameters
from skill_md.understanding.situation import SHORT, Situation
from skill_md.values.text import HAN, fillers, fold, tokens

# The hours of each part of the day that acts.toml has words for.
HOURS = {"morning": range(4, 12), "afternoon": range(12, 19), "evening": range(17, 24)}


def repeats_last_answer(situation: Situation, task: Task) -> bool:
    """Whether the message is the text that the last one gave another parameter. Said once more, it is meant."""
    if task.misses or task.asking in situation.contract(task.skill).secrets:
        return False
    held = (fold(value) for name, value in task.values.items() if name != task.asking and isinstance(value, str))
    return situation.bare in held and situation.bare in fold(situation.previous)


def settle_hour(situation: Situation, task: Task, found: Extraction) -> None:
    """Read "seven" as 19:00 where the answer before was "this evening"."""
    contract, name = situation.contract(task.skill), task.asking or ""
    if name not in found.candidates or contract.by_name[name].type.kind != "time":
        return
    before = fold(situation.previous)
    said = {part: match[0] for part in HOURS if (match := phrases("acts", f"day_parts.{part}").search(before))}
    if len(said) != 1 or phrases("speech", "denial").search(before):
        return
    [(part, words)] = said.items()
    earlier = situation.about(situation.previous).extract(contract)
    # In "it broke this morning" or "good morning", the words are about something else.
    is_only_when = earlier.values and set(earlier.unexplained) <= set(tokens(words))
    fitting = [each for each in found.candidates[name] if int(each[:2]) in HOURS[part]]
    if is_only_when and len(fitting) == 1:
        found.values[name] = fitting[0]
        del found.candidates[name]


def bare_correction(situation: Situation, task: Task) -> Extraction | None:
    """Read "no, jon pike" at a confirmation. Nothing shows that the words are a value, so the user is asked."""
    contract, folded = situation.contract(task.skill), situation.utterance.folded
    rest = after_objection(folded)
    names = [
        name for name in task.values if name in phrase_parameters(contract) and not contract.by_name[name].type.many
    ]
    is_correction = rest != folded or task.shown is None  # which is so after "What should I change?"
    if not (names and is_correction and 0 < len(rest) <= SHORT) or phrases("acts", "vetoes").search(rest):
        return None
    as_answer = situation.after(len(folded) - len(rest)).extract(contract, task.but(asking=names[0]))
    text = as_answer.answer or as_answer.values.get(names[0])
    if not text or _opens_a_remark(fold(text)) or any(fold(text) == fold(task.values[name]) for name in names):
        return None
    fitting = Extraction()
    for name in names:
        fitting.take(contract, name, text, situation.utterance.conventions)
    if len(fitting.values) > 1:
        return Extraction(undecided=fitting.values)
    return Extraction(candidates={name: (task.values[name], new) for name, new in fitting.values.items()}) or None


def _opens_a_remark(folded: str) -> bool:
    """Whether it opens with a small word, as "too expensive" does. A Chinese name may have any character."""
    return not HAN.match(folded) and next(iter(tokens(folded)), "") in {"", *fillers()}
