"""Follows a column up the graph, through the nodes that pass it on as it is."""

from typing import Any, NamedTuple

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.lineage import copied_columns
from clinker_engine.analysis.node import Input, Node, cached_on_node


class Ancestor(NamedTuple):
    """A node above, and the name under which the column leaves it."""

    node: Node[Any]
    column: str


def ancestry(edge: Input, column: str, graph: Graph) -> list[Ancestor]:
    """The nodes that a column of `edge` has come through, the nearest first.

    The last one reads it from a file, computes it, or is of a kind that cannot be seen through.
    """
    path = []
    above: tuple[Input, str] | None = edge, column
    while above and (name := above[0].node):
        path.append(Ancestor(graph.by_name[name], above[1]))
        above = _given_as(*path[-1])
    return path


@cached_on_node
def _given_as(node: Node[Any], column: str) -> tuple[Input, str] | None:
    """The input, and the column of it, that a node copies to `column`."""
    if node.kind not in ("transform", "combine", "aggregate", "route", "cull") or not node.inputs:
        return None
    if node.program and not node.program.sound:
        return None
    if node.program and column in node.program.checked.emits:
        copy = copied_columns(node.program.checked).get(column)
        return next(
            ((edge, copy.name) for edge in node.inputs if copy and edge.alias == copy.qualifier), None
        )
    return None if node.kind == "combine" else (node.inputs[0], column)
