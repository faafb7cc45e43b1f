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
    """Texts with one wording are the same to the router."""
    return wording(normalise(text))


def confusions(contracts: Sequence[Contract]) -> Iterator[tuple[Contract, Contract, Trigger]]:
    """A skill, its rival, and a text of the skill's that shows it. Each pair comes once."""
    groups = [_texts(owner, contract) for owner, contract in enumerate(contracts)]
    index = _Index([text for group in groups for text in group])
    reported: set[tuple[int, int]] = set()
    for owner, (contract, texts) in enumerate(zip(contracts, groups, strict=True)):
        strays: defaultdict[int, list[tuple[float, Trigger]]] = defaultdict(list)
        for text in texts:
            similarity, twin = index.nearest(text)
            # The very same trigger has a rule of its own.
            if similarity >= ALIKE and twin.owner != owner and not (contract.triggers and twin.wording == text.wording):
                strays[twin.owner].append((similarity, text.trigger))
        for rival, found in sorted(strays.items(), key=lambda pair: -len(pair[1]))[:1]:
            settled = contract.settings.priority != contracts[rival].settings.priority
            # Rows of one table are often worded alike, and the reply opens with the question for that reason.
            settled |= file_id(contract.id) == file_id(contracts[rival].id)
            settled |= bool(contract.question) and len(texts) == 1  # with that one left out, nothing would be left
            if len(found) >= STRAYING * len(texts) and not settled and (rival, owner) not in reported:
                _, probe = max(found, key=lambda stray: stray[0])
                if _goes_astray(probe, contract, contracts[rival]):
                    reported.add((owner, rival))
                    yield contract, contracts[rival], probe


def _texts(owner: int, contract: Contract) -> list[_IndexedText]:
    described = [Trigger(text=text, line=contract.line_of("name")) for text in contract.description.texts]
    worded = {wording_of(each.text): each for each in contract.triggers or described}
    return [_IndexedText(owner, trigger, words, frozenset(ngrams(words))) for words, trigger in worded.items() if words]


def _goes_astray(probe: Trigger, contract: Contract, rival: Contract) -> bool:
    """A trigger always finds its own skill, so it is left out, to stand for a message that is worded like it."""
    others = tuple(trigger for trigger in contract.triggers if trigger != probe)
    routing = Router([contract.but(triggers=others, questions=()), rival.but(questions=())], None).route(probe.text)
    return routing.choice == rival.id or rival.id in routing.offered


class _Index:
    def __init__(self, texts: list[_IndexedText]) -> None:
        self._texts = texts
        self._rows: defaultdict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(texts):
            for ngram in text.ngrams:
                self._rows[ngram].append(row)

    def nearest(self, text: _IndexedText) -> tuple[float, _IndexedText]:
        """The text that is most like it, of any skill."""
        shared = sorted((count, ngram) for ngram in text.ngrams if (count := len(self._rows[ngram])) > 1)
        votes = Counter(row for _, ngram in shared[:RAREST_NGRAMS] for row in self._rows[ngram][:TEXTS_AN_NGRAM])
        others = (self._texts[row] for row, _ in votes.most_common(COMPARED) if self._texts[row] is not text)
        scored = ((len(text.ngrams & other.ngrams) / len(text.ngrams | other.ngrams), other) for other in others)
        return max(scored, key=lambda pair: pair[0], default=(0, text))
