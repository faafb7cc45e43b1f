"""Makes templates and conditions comparable, as Jinja's tokens, in which spacing and the kind of quotes are gone."""

from collections.abc import Mapping
from itertools import pairwise

from jinja2 import Environment

from skill_md.contract.model import Step

Tokens = tuple[tuple[str, object], ...]
_LEXER = Environment().lexer


def tokens(template: str, renamed: Mapping[str, str]) -> Tokens:
    """`renamed` applies to values, and not to their fields."""
    return tuple(
        (kind, renamed.get(str(value), value) if kind == "name" and before != "dot" else value)
        for (before, _), (kind, value) in pairwise([("", ""), *_read(template)])
    )


def condition(step: Step) -> str:
    return step.when and f"{{{{ {step.when} }}}}"


def _read(template: str) -> list[tuple[str, object]]:
    return [(token.type, token.value) for token in _LEXER.tokenize(template)]
