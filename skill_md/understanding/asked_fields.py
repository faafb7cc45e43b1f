"""Which fields of a result a message asks for."""

from skill_md.contract.model import Contract, OutputField
from skill_md.policy.redaction import in_reply
from skill_md.understanding import acts
from skill_md.understanding.local.sentences import stems_of
from skill_md.understanding.situation import OPENING, Situation
from skill_md.values.text import fillers, fold, tokens

# The chance that a field is asked for: beside a request, in a question, and as the best of a question's fields.
SURE = 0.9
LIKELY = 0.5
POSSIBLE = 0.25


def chances(situation: Situation, contract: Contract, text: str) -> dict[str, float]:
    """For each output field, told or not, the chance that the text asks for it."""
    if network := situation.reader.network_for(text):
        return network.fields(contract, text) if contract.output else {}
    stems = set(stems_of(tokens(fold(text))))
    return {field.name: float(_is_named(field, stems)) for field in contract.output}


def likely(chances: dict[str, float]) -> list[str]:
    """The fields that a question asks for. If none is likely, the likeliest is meant, as long as it is possible."""
    best = max(chances.values(), default=0)
    return [name for name, chance in chances.items() if chance >= LIKELY or POSSIBLE <= chance == best]


def beside_request(situation: Situation, skill: str) -> tuple[str, ...]:
    """The fields that a request asks for by name, and that its reply would not show."""
    contract, utterance = situation.contract(skill), situation.utterance
    told = {field.name for field in contract.output if field.is_told} - in_reply(contract)
    if not told or not any(map(acts.is_question, acts.clauses(situation.head))):
        return ()
    asked = chances(situation, contract, utterance.text[:OPENING])
    return tuple(name for name, chance in asked.items() if chance >= SURE and name in told - contract.by_name.keys())


def _is_named(field: OutputField, stems: set[str]) -> bool:
    """Whether most words of a field's name or description are among these stems."""
    names = (set(tokens(fold(each))) - fillers() for each in (field.name.replace("_", " "), *field.description.texts))
    return any(words and 2 * len(stems.intersection(stems_of([*words]))) > len(words) for words in names)
