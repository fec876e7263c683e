"""The two sides of a composition: the ports that its body reads, and the node that calls it."""

from collections.abc import Mapping
from typing import Any

from clinker_engine.analysis.binding.context import BindContext
from clinker_engine.analysis.columns import (
    NO_COLUMNS,
    PROVENANCE,
    RESHAPE_MARKS,
    UNKNOWN_COLUMNS,
    WIDENED,
    Columns,
)
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Analysis, Graph
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.schemas import columns_of
from clinker_engine.config.model.composition import CompositionSignature, InputPort
from clinker_engine.config.model.nodes import CompositionNode


def bind_ports(signature: CompositionSignature, given: Mapping[str, Columns]) -> list[Node[InputPort]]:
    """A node for each input port. It has the columns that the port declares, whatever the caller has."""
    ports = []
    for name, port in signature.inputs.items():
        system_columns = given[name].system_columns if name in given else (WIDENED, *PROVENANCE)
        columns = NO_COLUMNS.adding(*columns_of(port.schema or (), str(name))).opened()
        columns = columns.with_system(*(mark for mark in system_columns if mark not in RESHAPE_MARKS))
        places = {str(column.name): column.name.place for column in reversed(port.schema or ())}
        outgoing = columns.incomplete() if port.broken else columns
        ports.append(Node(str(name), "port", port, ports={None: outgoing}, definitions=places))
    return ports


def result_of(body: Graph) -> Node[Any] | None:
    """The node behind the first output. A call gives its rows, whichever output a reader names."""
    outputs = body.signature.outputs.values() if body.signature else ()
    return next(filter(None, (body.by_name.get(split(output.ref)[0]) for output in outputs)), None)


def bind_call(context: BindContext[CompositionNode], body: Analysis | None) -> Node[Any]:
    result = body and result_of(body)
    if not (body and result):
        return context.node(UNKNOWN_COLUMNS, blocking=False, body=body)
    given = {edge.alias: edge.columns for edge in context.dependencies.inputs}
    columns = result.outgoing
    outside = []
    for column in columns.values():
        passed = given.get(column.origin, NO_COLUMNS).get(column.name)
        outside.append(column._replace(origin=passed.origin if passed else context.name))
    return context.node(
        columns.adding(*outside), blocking=any(node.blocking for node in body.nodes), body=body
    )
