"""Runs the lints. Each is a function of one kind of node, listed at the foot of its module."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from clinker_engine.cxl.lints import (
    arguments,
    calls,
    constant_conditions,
    conversions,
    distinct,
    groups,
    operators,
    reads,
    statements,
)
from clinker_engine.cxl.semantic_model import Checked, Findings
from clinker_engine.cxl.syntax import SyntaxNode, bottom_up
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.source import SourceText, Span

Lint = Callable[[Checked, Any], Findings]


@cache
def _by_node() -> dict[type, list[Lint]]:
    lints: dict[type, list[Lint]] = {}
    modules = (
        arguments,
        calls,
        constant_conditions,
        conversions,
        distinct,
        groups,
        operators,
        reads,
        statements,
    )
    for module in modules:
        for kind, found in module.LINTS:
            lints.setdefault(kind, []).append(found)
    return lints


def lint(checked: Checked, errors: Sequence[Diagnostic[Span]]) -> Findings:
    """The warnings of some CXL. Where it has errors, only the statements on other lines are linted."""
    lints = _by_node()
    nodes = [*checked.nodes, checked.program]
    if errors:
        nodes = _clear_of(errors, checked)
    for node in nodes:
        for one in lints.get(type(node), ()):
            yield from one(checked, node)


def _clear_of(errors: Sequence[Diagnostic[Span]], checked: Checked) -> list[SyntaxNode]:
    source = SourceText(checked.text)
    blamed = {source.position(error.at.start).line for error in errors}
    nodes = []
    for statement in checked.program.statements if checked.scope.role.takes_statements else ():
        first, last = (source.position(offset).line for offset in statement.span)
        if blamed.isdisjoint(range(first, last + 1)):
            nodes += bottom_up(statement)
    return nodes
