"""A combine's `where`, taken apart as Clinker's planner takes it."""

from functools import lru_cache
from typing import NamedTuple

from clinker_engine.analysis.node import Input, Node
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked, ColumnRef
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


class JoinKey(NamedTuple):
    """A side of a comparison that is just a column."""

    edge: Input
    column: str
    expr: syntax.Expr


@lru_cache(maxsize=512)
def key_pairs(
    node: Node[CombineNode], *, ranges: bool = False
) -> list[tuple[JoinComparison, tuple[JoinKey, JoinKey]]]:
    """The equalities, or else the ranges, between two plain columns. A key of the driver comes first."""
    if not node.expression(node.model.config.where).sound:
        return []
    join, edges, pairs = join_of(node), {edge.alias: edge for edge in node.inputs}, []
    for link in join.ranges if ranges else join.equalities:
        keys = [
            JoinKey(edges[column.qualifier], column.name, side.expr)
            for side in sorted((link.left, link.right), key=lambda side: side.qualifier != node.driver)
            if isinstance(column := join.where.references.get(side.expr), ColumnRef)
            and column.qualifier in edges
        ]
        if len(keys) == 2:
            pairs.append((link, (keys[0], keys[1])))
    return pairs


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
