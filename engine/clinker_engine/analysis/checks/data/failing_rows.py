"""Whether the head of a data file holds a row that is sure to fail."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from clinker_engine.analysis.checks.data.files import checked_read_options, heads_of
from clinker_engine.analysis.checks.data.issue import on_line
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.lints.calls import conversion_problem
from clinker_engine.cxl.semantic_model import Checked, ColumnRef
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.sampling import Head, sample_of
from clinker_engine.values.values import Value


def failing_row(graph: Graph) -> str | None:
    """Where a row is that has a bad cell, or that fails in a transform right after its source."""
    for source in graph.of(SourceNode):
        read_options = checked_read_options(source)
        transforms = tuple(node for node, _ in graph.readers[source.name] if node.kind == "transform")
        for head in heads_of(source, graph):
            if read_options and (line := min(_failing_lines(head, read_options, transforms), default=None)):
                return on_line(head, line)
    return None


@lru_cache(maxsize=64)
def _failing_lines(head: Head, read_options: ReadOptions, transforms: tuple[Node[Any], ...]) -> list[int]:
    sample = sample_of(head, read_options)
    lines = [rows.raw.lines[index] for rows in sample.rows for index in rows.bad]
    places = {field.name: index for index, field in enumerate(read_options.fields)}
    programs = (node.program.checked for node in transforms if node.program and node.program.sound)
    for checked in programs:
        for read in _reads_of_every_row(checked):
            values = sample.values(places[read.name]) if read.name in places else []
            use = checked.parents[read]
            lines += (
                line for line, value in zip(sample.lines, values, strict=False) if _fails(use, read, value)
            )
    return lines


def _reads_of_every_row(checked: Checked) -> Iterator[syntax.Name]:
    """The reads of a column that no `filter` or condition guards."""
    for statement in takewhile(
        lambda one: isinstance(one, syntax.Let | syntax.Emit), checked.program.statements
    ):
        for node in syntax.walk(statement):
            is_column = isinstance(checked.references.get(node), ColumnRef)
            if isinstance(node, syntax.Name) and is_column and not checked.is_guarded(node):
                yield node


def _fails(use: syntax.SyntaxNode, read: syntax.Name, value: Value) -> bool:
    if isinstance(use, syntax.MethodCall):
        return use.receiver is read and conversion_problem(use, value) is not None
    return isinstance(use, syntax.Binary) and use.operator.text == "/" and use.right is read and value == 0
