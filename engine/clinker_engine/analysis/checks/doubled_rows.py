"""Merges that are given the same rows by two ways."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.lineage import copied_columns
from clinker_engine.analysis.node import Input, Node, Problem
from clinker_engine.config.model.nodes import MergeNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.lints.distinct import cleans
from clinker_engine.cxl.satisfiability import cases_of
from clinker_engine.diagnostics.codes.graph import REPEATED_INPUT
from clinker_engine.diagnostics.diagnostic import Diagnostic


def check_doubled_rows(graph: Graph) -> Iterator[Problem]:
    for merge in graph.of(MergeNode):
        edges = {(edge.node, edge.port): edge for edge in merge.inputs if edge.node}
        for edge in edges.values():
            above = (edges.get((one.node or "", one.port)) for one in _same_rows(edge, graph))
            if other := next(filter(None, above), None):
                message = (
                    f"the rows of `{edge.reference}` come from `{other.reference}`, which is merged too, so "
                    "they come out twice"
                )
                yield Diagnostic(REPEATED_INPUT, edge.reference.place, message)
        branches = [edge for edge in edges.values() if edge.port]
        for first, second in combinations(branches, 2):
            if first.node == second.node and _overlap(graph.by_name[first.node or ""], first, second):
                message = (
                    f"the route is `inclusive`, so a row that meets both `{first.port}` and `{second.port}` "
                    "comes out twice"
                )
                yield Diagnostic(REPEATED_INPUT, second.reference.place, message)
                break


def _same_rows(edge: Input, graph: Graph) -> Iterator[Input]:
    """The edges above `edge`, for as long as the nodes between only drop rows or tidy them up.

    A transform that does more, such as to negate an amount, may make new rows on purpose.
    """
    while edge.node and (node := graph.by_name[edge.node]).inputs and _keeps_rows(node):
        yield (edge := node.inputs[0])


def _keeps_rows(node: Node[Any]) -> bool:
    if node.kind != "transform" or not (node.program and node.program.sound):
        return node.kind in ("route", "cull")
    checked = node.program.checked
    unchanged = {name for name, column in copied_columns(checked).items() if column.name == name}
    return not any(isinstance(one, syntax.EmitEach) for one in checked.program.statements) and all(
        emit.name.text in unchanged or cleans(checked, emit) for emit in checked.emit_statements
    )


def _overlap(node: Node[Any], *edges: Input) -> bool:
    """Whether two branches of an inclusive route test one thing, and can both take a row."""
    if node.kind != "route" or node.model.config.mode != "inclusive":
        return False
    texts = node.model.config.conditions
    tests = [node.expression(texts[edge.port]) for edge in edges if edge.port in texts]
    if len(tests) < 2 or not all(test.sound for test in tests):
        return False
    first, second = (test.checked for test in tests)
    cases = first.columns_read == second.columns_read and cases_of([first, second])
    return bool(cases and cases.independent and cases.likely & cases.meeting[0] & cases.meeting[1])
