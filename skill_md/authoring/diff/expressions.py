"""Makes templates and conditions comparable, as Jinja's tokens, in which spacing and the kind of quotes are gone."""

from collections.abc import Mapping
from itertools import pairwise

from jinja2 import Environment

Tokens = tuple[tuple[str, object], ...]
_LEXER = Environment().lexer


def tokens(template: str, renamed: Mapping[str, str] | None = None) -> Tokens:
    """A template's tokens. `renamed` replaces the names of values, and not those of their fields."""
    read = [(token.type, token.value) for token in _LEXER.tokenize(template)]
    return tuple(
        (kind, renamed.get(value, value) if renamed and kind == "name" and before != "dot" else value)
        for (before, _), (kind, value) in pairwise([("", ""), *read])
    )


def condition_tokens(condition: str, renamed: Mapping[str, str] | None = None) -> Tokens:
    return tokens(condition and f"{{{{ {condition} }}}}", renamed)
