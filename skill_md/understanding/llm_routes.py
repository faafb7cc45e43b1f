"""The LLM's routing answers, kept so that a repeated message costs no second call. One catalog's only."""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence

from skill_md.values.text import tokens

MAX_KEPT = 10_000


class LlmRoutes:
    """A bounded memory of which skill the LLM picked for a message. The oldest entry goes first."""

    def __init__(self) -> None:
        self._skills: OrderedDict[bytes, str] = OrderedDict()

    def get(self, folded: str, candidates: Sequence[str]) -> str | None:
        """The skill that it picked, "" where it picked none, or None where it was not asked."""
        return self._skills.get(_key(folded, candidates))

    def put(self, folded: str, candidates: Sequence[str], skill: str) -> None:
        self._skills[_key(folded, candidates)] = skill
        if len(self._skills) > MAX_KEPT:
            self._skills.popitem(last=False)


def _key(folded: str, candidates: Sequence[str]) -> bytes:
    # The candidates differ with the caller's roles.
    return hashlib.sha256(repr([tokens(folded), sorted(candidates)]).encode()).digest()
