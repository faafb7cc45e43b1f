"""What a valid condition or template reads and compares, found without running it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from jinja2 import nodes

from skill_md.support.templates import syntax_of

_MIRRORED = {"lt": "gt", "gt": "lt", "lteq": "gteq", "gteq": "lteq"}


class Comparison(NamedTuple):
    """A name that is compared with an `other` name or with a `literal`."""

    name: str
    operator: str
    """Jinja's name for it, such as "eq" or "lteq"."""
    other: str | None = None
    literal: Any = None

    @property
    def orders(self) -> bool:
        """Whether it asks which is the greater."""
        return self.operator in _MIRRORED


def comparisons_in(condition: str) -> Iterator[Comparison]:
    """Each comparison of a name with another name or with a literal, whichever side the name stands on."""
    for left, operator, right in _pairs(_tree(condition)):
        yield from _compared(left, operator, right)


def demands_in(condition: str) -> Iterator[Comparison]:
    """The comparisons of two bare names that must hold for the condition to: not `a <= b + 30`, nor under "or"."""
    tree = _tree(condition)
    if any(tree.find_all((nodes.Or, nodes.Not, nodes.CondExpr))):
        return
    for left, operator, right in _pairs(tree):
        if isinstance(left, nodes.Name) and isinstance(right, nodes.Name):
            yield from _compared(left, operator, right)


def has_lone_literal(condition: str) -> bool:
    """Whether a literal stands alone beside "and" or "or", as in `kind == "a" or "b"`, which always holds."""
    joints = _tree(condition).find_all((nodes.And, nodes.Or))
    return any(isinstance(side, nodes.Const) for joint in joints for side in joint.iter_child_nodes())


@lru_cache(maxsize=1024)
def fields_in(template: str) -> list[tuple[str, str]]:
    """The name and field of each `name.field` and `name["field"]` in a template. A method is no field."""
    tree = syntax_of(template)
    called = {id(call.node) for call in tree.find_all(nodes.Call)}
    dotted = ((node, node.node, node.attr) for node in tree.find_all(nodes.Getattr))
    indexed = ((node, node.node, getattr(node.arg, "value", None)) for node in tree.find_all(nodes.Getitem))
    return [
        (owner.name, field)
        for node, owner, field in (*dotted, *indexed)
        if isinstance(owner, nodes.Name) and isinstance(field, str) and id(node) not in called
    ]


@lru_cache(maxsize=1024)
def excluded_fields(condition: str) -> list[tuple[str, str]]:
    """Each `name.field` that a condition requires to differ from something, as an absent field always would."""
    tests = _tree(condition).find_all(nodes.Compare)
    sides = (side for test in tests if test.ops[0].op in ("ne", "notin") for side in (test.expr, test.ops[0].expr))
    return [(s.node.name, s.attr) for s in sides if isinstance(s, nodes.Getattr) and isinstance(s.node, nodes.Name)]


def _tree(condition: str) -> nodes.Template:
    return syntax_of(f"{{{{ {condition} }}}}")


def _pairs(tree: nodes.Template) -> Iterator[tuple[nodes.Expr, str, nodes.Expr]]:
    """The two sides of each comparison, both ways round. `a < b < c` is two comparisons."""
    for test in tree.find_all(nodes.Compare):
        left = test.expr
        for operand in test.ops:
            yield left, operand.op, operand.expr
            yield operand.expr, _MIRRORED.get(operand.op, operand.op), left
            left = operand.expr


def _compared(subject: nodes.Expr, operator: str, against: nodes.Expr) -> Iterator[Comparison]:
    name = _name_of(subject)
    for item in against.items if isinstance(against, nodes.List | nodes.Tuple) else [against]:
        if name and (other := _name_of(item)):
            yield Comparison(name, operator, other=other)
        elif name and (literal := _literal_of(item)) not in (None, ""):
            yield Comparison(name, operator, literal=literal)


def _name_of(node: nodes.Expr) -> str | None:
    """The name whose type an expression has: `start` for `start + length`, and `today` for `today - 7`."""
    while isinstance(node, nodes.Add) or (isinstance(node, nodes.Sub) and isinstance(node.right, nodes.Const)):
        node = node.left
    return node.name if isinstance(node, nodes.Name) else None


def _literal_of(node: nodes.Expr) -> Any:
    """The value of a literal. A date with no quotes is a subtraction, and stands here as its year."""
    while isinstance(node, nodes.Sub) and isinstance(node.right, nodes.Const):
        node = node.left
    return node.value if isinstance(node, nodes.Const) else None
