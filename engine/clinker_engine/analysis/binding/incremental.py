"""Decides which nodes must be bound again after an edit. The others stay the objects that they were."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from typing import Any

from clinker_engine.analysis.edges import connect, references_of, split, written_inputs
from clinker_engine.analysis.memo import ListMemo
from clinker_engine.analysis.modules import imports_of
from clinker_engine.analysis.node import Input, Node
from clinker_engine.analysis.node_table import NodeTable
from clinker_engine.analysis.wiring import Connections, Wiring, Worklist
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.schema import Schema

# Binds one node, given its inputs and the names of the modules that it imports.
BindOne = Callable[[models.NodeConfig, tuple[Input, ...], tuple[str, ...]], Node[Any]]

_UNBOUND: Node[Any] = Node("", "unknown", None)


def bind_nodes(
    ports: Sequence[Node[Any]],
    listed: ListMemo[models.NodeConfig],
    bind: BindOne,
    last: NodeTable,
    *,
    same_surroundings: bool,
) -> NodeTable:
    """Binds the nodes that are new or use other files, and then the readers of any whose ports have changed.

    It takes every node in turn if the wiring has changed, or anything else that they all depend on.
    """
    references, imports = listed.map(references_of), listed.map(imports_of)
    connections = [*((port.name, ()) for port in ports), *listed.map(_connections)]
    wiring = last.wiring if connections == last.wiring.listed else Wiring(connections)
    if wiring is last.wiring and same_surroundings:
        # Another file can change while a node's text does not.
        users = *compress(count(), imports), *compress(count(), listed.map(_names_a_file))
        positions = (wiring.positions[len(ports) + index] for index in (*listed.changed, *users))
        nodes, due = list(last.nodes), Worklist(wiring, [*range(len(ports)), *positions])
    else:
        nodes, due = [_UNBOUND] * len(connections), Worklist(wiring, range(len(connections)))

    def producer(name: str, reader: int) -> Node[Any] | None:
        position = wiring.named.get(name, reader)
        return nodes[position] if position < reader else None

    for position in due:
        if position < len(ports):
            node = ports[position]
        else:
            model = listed.items[index := wiring.indexes[position] - len(ports)]
            inputs = [connect(one, model.name, producer(one.node, position)) for one in references[index]]
            node = bind(model, tuple(inputs), imports[index])
        if node.ports != nodes[position].ports:
            due.add_readers_of(position)
        nodes[position] = node
    return NodeTable(tuple(nodes), wiring, last)


def declared_schema(model: models.NodeConfig) -> Schema | None:
    return model.config.schema if isinstance(model, models.SourceNode | models.SinkNode) else None


def _connections(model: models.NodeConfig) -> Connections:
    return str(model.name), tuple([split(text)[0] for _, text in written_inputs(model)])


def _names_a_file(model: models.NodeConfig) -> bool:
    return isinstance(model, models.CompositionNode) or isinstance(declared_schema(model), Text)
