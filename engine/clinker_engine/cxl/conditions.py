"""A little reasoning about conditions: enough to see that one cannot hold, or cannot fail.

It knows `and`, `or`, and comparisons with constants. Whatever it cannot prove, it denies.
"""

import operator
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.syntax import COMPARISONS, Binary, Expr, Word, operands

TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
# Facts are compared in pairs, so a longer chain is left alone.
_MOST_FACTS = 40


class Fact(NamedTuple):
    """`subject test value`. Any other condition is the fact that it equals true."""

    subject: Hashable
    test: str
    value: Any

    def implies(self, other: "Fact") -> bool:
        if self.subject != other.subject or _family(self.value) is not _family(other.value):
            return False
        if self == other or self.test == "==":
            return self == other or TESTS[other.test](self.value, other.value)
        if other.test == "!=":
            return self.test != "!=" and not TESTS[self.test](other.value, self.value)
        if self.test[0] != other.test[0] or other.test == "==":
            return False
        beyond = TESTS[self.test[0]](self.value, other.value)
        return beyond or (self.value == other.value and other.test.endswith("="))

    def negated(self) -> "Fact":
        return self._replace(test=_OPPOSITE[self.test])


def settled(chain: Binary) -> tuple[Expr, Expr] | None:
    """Two operands that make an `and` always false, or an `or` always true."""
    parts = operands(chain, chain.operator.text)[:_MOST_FACTS]
    facts = [_fact(part) if chain.operator.text == "and" else _fact(part).negated() for part in parts]
    for second, fact in enumerate(facts):
        for first in range(second):
            # `x < 5 or x >= 5` is a test for null; only two `!=` are surely a slip.
            slip = chain.operator.text == "and" or facts[first].test == fact.test == "=="
            if slip and facts[first].implies(fact.negated()):
                return parts[first], parts[second]
    return None


def constant(expr: Expr) -> Any:
    """The value of a literal, a date as a tuple; None for null and for anything else."""
    match expr:
        case syntax.Literal(value=value):
            return value
        case syntax.DateLiteral(year=year, month=month, day=day):
            return year, month, day
        case syntax.Unary(operator=Word(text="-"), operand=syntax.Literal(value=int(number) | float(number))):
            return -number
    return None


def _family(value: Any) -> type:
    return float if type(value) is int else type(value)


def _fact(condition: Expr) -> Fact:
    if isinstance(condition, Binary) and (test := condition.operator.text) in COMPARISONS:
        if (value := constant(condition.right)) is not None:
            return Fact(_shape(condition.left), test, value)
        if (value := constant(condition.left)) is not None:
            return Fact(_shape(condition.right), MIRRORED.get(test, test), value)
    if isinstance(condition, syntax.Unary) and condition.operator.text == "not":
        return Fact(_shape(condition.operand), "==", False)
    return Fact(_shape(condition), "==", True)


def _shape(expr: Expr) -> Hashable:
    """Equal for expressions that differ only in spaces, quotes and parentheses."""

    def plain(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(plain, value))
        return (
            value.text
            if isinstance(value, Word)
            else ...
            if isinstance(value, syntax.SyntaxNode)
            else repr(value)
        )

    return tuple(
        (type(node), *(plain(getattr(node, field)) for field in node.fields)) for node in syntax.walk(expr)
    )
