"""A combine's `where`, taken apart as Clinker's planner takes it."""

from typing import NamedTuple

from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.record import Record


class Side(NamedTuple):
    """One side of a comparison, and the input that it reads."""

    qualifier: str
    expr: syntax.Expr


class JoinComparison(NamedTuple):
    """A comparison with exactly one input on each side. Only columns written `qualifier.name` count."""

    test: syntax.Binary
    left: Side
    right: Side


class Join(Record):
    where: Checked
    equalities: tuple[JoinComparison, ...]
    ranges: tuple[JoinComparison, ...]
    # The other tests that `and` joins to them.
    residual: tuple[syntax.Expr, ...]


def join_of(node: Node[CombineNode]) -> Join:
    where = node.expression(node.model.config.where).checked
    links, residual = [], []
    for test in _conjuncts(where.value):
        if link := _link(test):
            links.append(link)
        else:
            residual.append(test)
    equalities = tuple(link for link in links if link.test.operator.text == "==")
    return Join(where, equalities, tuple(link for link in links if link not in equalities), tuple(residual))


def _conjuncts(whole: syntax.Expr | None) -> list[syntax.Expr]:
    match whole:
        case syntax.Binary(operator=syntax.Word(text="??"), right=syntax.Literal(value=False)):
            whole = whole.left
    return syntax.operands(whole, "and") if whole else []


def _link(test: syntax.Expr) -> JoinComparison | None:
    if not (isinstance(test, syntax.Binary) and test.operator.text in syntax.COMPARISONS.keys() - {"!="}):
        return None
    left, right = _qualifiers(test.left), _qualifiers(test.right)
    if len(left) != 1 or len(right) != 1 or left == right:
        return None
    return JoinComparison(test, Side(left.pop(), test.left), Side(right.pop(), test.right))


def _qualifiers(expr: syntax.Expr) -> set[str]:
    return {node.parts[0].text for node in syntax.walk(expr) if isinstance(node, syntax.Dotted)}
