"""Look-ups among the nodes of a file. After an edit, each costs in proportion to the nodes that changed."""

from collections.abc import Mapping, Sequence
from itertools import compress, count, repeat
from operator import is_, is_not
from typing import Any

from clinker_engine.analysis.memo import ListMemo
from clinker_engine.analysis.node import Input, Node
from clinker_engine.analysis.properties import UNKNOWN_STREAM, Stream, stream_of
from clinker_engine.analysis.wiring import Wiring, Worklist
from clinker_engine.lazy import cached_property


class NodeTable:
    """The bound nodes in run order. `Graph` has the questions that it answers."""

    def __init__(self, nodes: tuple[Node[Any], ...], wiring: Wiring, earlier: "NodeTable | None") -> None:
        self.nodes, self.wiring = nodes, wiring
        self.memo: ListMemo[Node[Any]] = ListMemo(nodes, earlier.memo if earlier else None)
        self.readers: Mapping[str, Sequence[tuple[Node[Any], Input]]] = _Readers(nodes, wiring)
        self.of: Mapping[type, Sequence[Node[Any]]] = _OfKind(self.memo)
        self._streams: list[Stream] | None = None
        # The earlier nodes and their streams, if those were worked out and are in the same order.
        self._earlier: tuple[tuple[Node[Any], ...], list[Stream]] | None = None
        if earlier and earlier.wiring is wiring:
            self._earlier = (earlier.nodes, earlier._streams) if earlier._streams else earlier._earlier

    @cached_property
    def by_name(self) -> Mapping[str, Node[Any]]:
        named = self.wiring.named
        return dict(zip(reversed(named), map(self.nodes.__getitem__, reversed(named.values())), strict=True))

    @cached_property
    def positions(self) -> Mapping[Node[Any], int]:
        return dict(zip(self.nodes, count(), strict=False))

    def stream(self, name: str | None) -> Stream:
        if self._streams is None:
            self._streams = self._updated_streams()
        return UNKNOWN_STREAM if name is None else self._streams[self.wiring.named[name]]

    def _updated_streams(self) -> list[Stream]:
        named = self.wiring.named
        nodes, before = self._earlier or ([None] * len(self.nodes), [UNKNOWN_STREAM] * len(self.nodes))
        streams = list(before)
        due = Worklist(self.wiring, compress(count(), map(is_not, self.nodes, nodes)))
        for position in due:
            node = self.nodes[position]
            given = [UNKNOWN_STREAM if one.node is None else streams[named[one.node]] for one in node.inputs]
            streams[position] = stream_of(node, given)
            if streams[position] != before[position]:
                due.add_readers_of(position)
        return streams


class _OfKind(dict[type, list[Node[Any]]]):
    """Finds the nodes of a kind when they are first asked for, by the class of their model."""

    def __init__(self, memo: ListMemo[Node[Any]]) -> None:
        self._memo = memo

    def __missing__(self, model: type) -> list[Node[Any]]:
        self[model] = list(compress(self._memo.items, map(is_, self._memo.map(_class_of), repeat(model))))
        return self[model]


def _class_of(node: Node[Any]) -> type:
    return type(node.model)


class _Readers(dict[str, list[tuple[Node[Any], Input]]]):
    """Finds the readers of a node when they are first asked for, by its name."""

    def __init__(self, nodes: tuple[Node[Any], ...], wiring: Wiring) -> None:
        self._nodes, self._wiring = nodes, wiring

    def __missing__(self, name: str) -> list[tuple[Node[Any], Input]]:
        nodes = (self._nodes[position] for position in self._wiring.readers[self._wiring.named[name]])
        self[name] = [(node, edge) for node in nodes for edge in node.inputs if edge.node == name]
        return self[name]


NO_NODES = NodeTable((), Wiring(), None)
