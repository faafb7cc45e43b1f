"""Finds the skills that the router confuses, on spelling alone, so that no model is loaded.

Routing every trigger through the whole catalog would be quadratic. An index names one suspect for a skill,
and a router of only those two decides.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skill_md.contract.model import Contract, Trigger, file_id
from skill_md.understanding.routing.ngrams import ngrams
from skill_md.understanding.routing.normalising import normalise, wording
from skill_md.understanding.routing.router import Router

# Of the n-grams of two texts, the share that both have.
ALIKE = 0.5
# Of a skill's texts, the share that must be nearest to one other skill.
STRAYING = 0.5
# These bound the work for one text, however large the catalog.
RAREST_NGRAMS = 12
TEXTS_AN_NGRAM = 16
COMPARED = 6


class _IndexedText(NamedTuple):
    owner: int
    trigger: Trigger
    wording: str
    ngrams: frozenset[str]


def wording_of(text: str) -> str:
    """A text as the router sees it. Texts with one wording are the same to it."""
    return wording(normalise(text))


def confusions(contracts: Sequence[Contract]) -> Iterator[tuple[Contract, Contract, Trigger]]:
    """Each skill that is confused with a rival, that rival, and a text of the skill's that shows it.

    Each pair comes once.
    """
    groups = [_texts(owner, contract) for owner, contract in enumerate(contracts)]
    index = _Index([text for group in groups for text in group])
    reported: set[tuple[int, int]] = set()
    for owner, (contract, texts) in enumerate(zip(contracts, groups, strict=True)):
        if not (strays := _strays(contract, texts, index)):
            continue
        rival, found = max(strays.items(), key=lambda pair: len(pair[1]))
        is_only_wording = bool(contract.question) and len(texts) == 1  # with it left out, nothing would be left
        if len(found) < STRAYING * len(texts) or is_only_wording or (rival, owner) in reported:
            continue
        _, probe = max(found, key=lambda stray: stray[0])
        if not _may_be_alike(contract, contracts[rival]) and _goes_astray(probe, contract, contracts[rival]):
            reported.add((owner, rival))
            yield contract, contracts[rival], probe


def _strays(contract: Contract, texts: list[_IndexedText], index: "_Index") -> dict[int, list[tuple[float, Trigger]]]:
    """For each other skill, the texts of this one that are nearest to it, each with its similarity."""
    strays: defaultdict[int, list[tuple[float, Trigger]]] = defaultdict(list)
    for text in texts:
        similarity, twin = index.nearest(text)
        is_shared = contract.triggers and twin.wording == text.wording  # which has a rule of its own
        if similarity >= ALIKE and twin.owner != text.owner and not is_shared:
            strays[twin.owner].append((similarity, text.trigger))
    return strays


def _may_be_alike(contract: Contract, rival: Contract) -> bool:
    """Whether a priority settles which of them wins, or they are rows of one table.

    Rows are often worded alike, and the reply opens with the question for that reason.
    """
    return contract.settings.priority != rival.settings.priority or file_id(contract.id) == file_id(rival.id)


def _texts(owner: int, contract: Contract) -> list[_IndexedText]:
    """The texts that a skill is routed by: its triggers, or else its description."""
    described = [Trigger(text=text, line=contract.line_of("name")) for text in contract.description.texts]
    worded = {wording_of(each.text): each for each in contract.triggers or described}
    return [_IndexedText(owner, trigger, words, frozenset(ngrams(words))) for words, trigger in worded.items() if words]


def _goes_astray(probe: Trigger, contract: Contract, rival: Contract) -> bool:
    """Whether a message that is worded like this trigger would reach the rival, or have it offered.

    A trigger always finds its own skill, so it is left out of the router.
    """
    others = tuple(trigger for trigger in contract.triggers if trigger != probe)
    routing = Router([contract.but(triggers=others, questions=()), rival.but(questions=())], None).route(probe.text)
    return routing.choice == rival.id or rival.id in routing.offered


class _Index:
    """The texts of all skills, by their n-grams."""

    def __init__(self, texts: list[_IndexedText]) -> None:
        self._texts = texts
        self._rows: defaultdict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(texts):
            for ngram in text.ngrams:
                self._rows[ngram].append(row)

    def nearest(self, text: _IndexedText) -> tuple[float, _IndexedText]:
        """The similarity of the other text that is most like this one, and that text. It may be of any skill."""
        shared = sorted((count, ngram) for ngram in text.ngrams if (count := len(self._rows[ngram])) > 1)
        votes = Counter(row for _, ngram in shared[:RAREST_NGRAMS] for row in self._rows[ngram][:TEXTS_AN_NGRAM])
        others = (self._texts[row] for row, _ in votes.most_common(COMPARED) if self._texts[row] is not text)
        scored = ((len(text.ngrams & other.ngrams) / len(text.ngrams | other.ngrams), other) for other in others)
        return max(scored, key=lambda pair: pair[0], default=(0, text))
