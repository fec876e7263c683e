"""Tests for null of a nullable text column of a CSV file. It is null only if the file lacks the column."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.checks.data.files import checked_read_options, file_columns
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem, cached_on_node
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.cxl.lints.reads import null_test
from clinker_engine.cxl.semantic_model import ColumnRef
from clinker_engine.cxl.syntax import Name


def check_null_tests(graph: PipelineGraph) -> Iterator[Problem]:
    columns = (column for source in graph.of(SourceNode) for column in source.outgoing.values())
    if not any(column.csv_text and column.type.nullable for column in columns):
        return
    for node in graph.where(_null_tests):
        for name, problem in _null_tests(node):
            source = graph.by_name.get(node.incoming[name].origin)
            if source and source.kind == "source" and not _file_lacks(source, name, graph):
                yield problem


@cached_on_node
def _null_tests(node: Node[Any]) -> list[tuple[str, Problem]]:
    """Each with the column that it tests."""
    return [
        (read.name, expression.text.scalar.embed(problem))
        for expression in node.expressions
        if expression.sound
        for read, column in expression.checked.references.items()
        if isinstance(read, Name) and column == ColumnRef(read.name)
        if read.name in expression.scope.row.csv_strings and expression.checked.types[read].nullable
        for problem in null_test(expression.checked, read)
    ]


def _file_lacks(source: Node[SourceNode], column: str, graph: Graph) -> bool:
    read_options, names = checked_read_options(source), file_columns(source, graph)
    fields = read_options.fields if read_options else ()
    return names is not None and any(field.name == column and field.key not in names for field in fields)
