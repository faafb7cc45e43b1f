"""Whether a reply to a confirmation is a yes, or a refusal. Whoever proposes a yes, the words must bear it out."""

from collections.abc import Sequence

from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Command, Reading
from skill_md.locales import meanings, phrases
from skill_md.state import Task
from skill_md.understanding import acts, asked_fields
from skill_md.understanding.commands import command_in, is_about_cancelling
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.situation import Situation
from skill_md.values.choices import spellings
from skill_md.values.finding import Utterance
from skill_md.values.text import fold, tokens

# A question beside a yes is harmless if it asks for some output field with this chance.
ABOUT_A_FIELD = 0.3


def reading_of(situation: Situation, task: Task, proposed: Sequence[str] | None = None) -> Reading | None:
    """Read a reply to a confirmation as a yes, with the fields that it asks for besides. None if it is no yes.

    `proposed` is given where an LLM took it for a yes, and holds the fields that the LLM read.
    """
    contract, utterance = situation.contract(task.skill), situation.utterance
    held = {name: value for name, value in task.values.items() if name in contract.by_name}
    fields = [name for name in proposed or () if any(field.name == name for field in contract.output)]
    questions: list[str] = []

    def asks_for_field(clause: str) -> bool:
        questions.append(clause)
        chances = asked_fields.chances(situation, contract, clause)
        fields.extend(asked_fields.likely(chances) if proposed is None else ())
        return max(chances.values(), default=0) >= ABOUT_A_FIELD or bool(proposed)

    verbs = _verbs(contract)
    found = extract(contract, _without_orders(utterance, verbs), None, held)
    # "Is there parking?" names a boolean, and sets none.
    stated = {name: value for name, value in found.values.items() if not isinstance(value, bool)}
    changes_a_value = any(held.get(name) != value for name, value in stated.items())
    if found.problems or found.candidates or found.undecided or changes_a_value:
        return None
    stems = acts.skill_stems(contract).union(*(tokens(fold(str(value))) for value in stated.values()))
    # Where the skill itself cancels something, "go ahead and cancel" agrees.
    cancels = is_about_cancelling(contract, utterance.folded)
    folded = phrases("speech", "cancelling").sub(" ", utterance.folded) if cancels else utterance.folded
    apologises = "?" not in folded and acts.has("apologies", folded)
    folded = acts.without(folded, "apologies") if apologises else folded
    own, must_be_firm = acts.OwnWords(stems, verbs), cancels or apologises
    if not acts.is_yes(folded, own, asks_for_field, is_proposed=proposed is not None, must_be_firm=must_be_firm):
        return None
    return Reading(command=Command.YES, fields=tuple(dict.fromkeys(fields)) if questions else ())


def relents(contract: Contract, folded: str) -> bool:
    """Whether a message that gives up ends by agreeing, as 算了，远点也行，办吧 does. It is neither a yes nor a no."""
    last = next((each for each in reversed(acts.clauses(folded)) if not acts.closing_in(each)), "")
    if giving_up := phrases("acts", "cancel").match(last):
        last = last[giving_up.end() :]
    own = acts.OwnWords(acts.skill_stems(contract), _verbs(contract))
    return acts.is_a("concedes", last) or acts.is_yes(last, own, lambda _: False, must_be_firm=True)


def keeps(contract: Contract, folded: str) -> bool:
    """Whether a message only refuses a skill that takes something away: "actually no, keep it"."""
    if not _undoing_words(contract) or "?" in folded:
        return False
    title = fold(" ".join((contract.id, *contract.title.texts)))

    def keeps_it(clause: str) -> bool:
        match = phrases("acts", "keeps").fullmatch(clause)
        return bool(match and (match["what"] or "") in title)  # "keep the lamp" may be about one row

    clauses = acts.clauses(folded)
    others = (each for each in clauses if not (keeps_it(each) or acts.parting_in(each)))
    return any(map(keeps_it, clauses)) and all(map(_objects, others))


def _objects(clause: str) -> bool:
    """Whether a clause is a no, or only a word such as "actually"."""
    is_courtesy = meanings("speech", "commands").get(clause) == "courtesy"
    return is_courtesy or command_in(clause) in (Command.NO, Command.WRONG, Command.CANCEL)


def _undoing_words(contract: Contract) -> list[str]:
    """The words in a skill's names by which it takes something away, if it does."""
    names = map(fold, (contract.id, *contract.title.texts))
    return [word for name in names for word in phrases("acts", "undoes").findall(name)]


def _verbs(contract: Contract) -> set[str]:
    """The verbs that order this skill and can mean nothing else.

    "Return it" is no yes to an exchange, nor "book it" to a cancellation, nor "buy it" where one may buy or rent.
    """
    undoing = _undoing_words(contract)
    if any(map(phrases("speech", "cancelling").match, undoing)):
        return set()
    if undoing:
        verbs = {verb for word in undoing for verb in (word, word[0]) if acts.is_verb(verb)}
    else:
        verbs = {verb for verb in acts.skill_verbs(contract) if not phrases("acts", "undoes").match(verb)}
    choices = (word for each in contract.parameters for word in spellings(each.type.choices))
    return set() if any(verbs.intersection(word.split()) for word in choices) else verbs


def _without_orders(utterance: Utterance, verbs: set[str]) -> Utterance:
    """The message without the clauses that order the skill's verb. They hold no value: 确认支付 is not 支付宝."""
    text = utterance.text
    for clause in acts.clauses(utterance.folded[: acts.MAX_LENGTH]):
        if acts.orders(clause, acts.OwnWords(verbs=verbs)):
            start = fold(text).index(clause)
            text = text[:start] + text[start + len(clause) :]
    return utterance if text == utterance.text else Utterance(text, utterance.conventions)
