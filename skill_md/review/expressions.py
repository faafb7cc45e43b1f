"""A step's When and With as Jinja's tokens, in which spacing and the kind of quotes are gone."""

from collections.abc import Iterator, Mapping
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


def fields_read(step: Step) -> Iterator[tuple[str, str]]:
    """Each `owner.field` and `owner["field"]`, but no call of a method."""
    for template in (condition(step), *(text for _, text in step.arguments)):
        read = [("", ""), *_read(template), ("", "")]
        for before, owner, link, field, after in zip(*(read[start:] for start in range(5)), strict=False):
            is_field = (link[0], field[0]) in (("dot", "name"), ("lbracket", "string")) and after[0] != "lparen"
            if is_field and owner[0] == "name" and before[0] != "dot" and owner[1] in step.reads:
                yield str(owner[1]), str(field[1])


def _read(template: str) -> list[tuple[str, object]]:
    return [(token.type, token.value) for token in _LEXER.tokenize(template)]
