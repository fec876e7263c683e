"""The order in which Clinker runs nodes, each to its end before the next.

This module follows Clinker's own scheduling rule: of the nodes that are ready, it takes the one that frees
the most memory.

We stream instead, but its order still decides which of two failures counts, how dead letters are listed, and
what a shared variable holds when it is read.
"""

import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SourceNode, TransformNode
from clinker_engine.run.rows import Item


def clinker_order(graph: Graph, sizes: Mapping[Node[Any], int]) -> list[Node[Any]]:
    """The nodes as Clinker runs them, given the `sizes` of the sources' files.

    A source that is fused with its transform comes just before it.
    """
    nodes = _depth_first(graph)
    early = _init_phase(graph)
    freed: dict[Node[Any], tuple[int, int]] = {}
    volume: dict[Node[Any], int] = {}
    for node in nodes:
        volume[node] = sum(volume.get(producer, 0) for producer in graph.producers(node)) or sizes.get(
            node, 1
        )
    for node in reversed(nodes):
        own = volume[node] * (node.traits.holds_input or _sorts_by_key(node))
        below = (freed[reader][1] for reader in _readers(graph, node) if len(reader.inputs) == 1)
        freed[node] = own * (node.kind != "source"), max([own, *below])

    priority = {
        node: (node not in early, -freed[node][0], -freed[node][1], n) for n, node in enumerate(nodes)
    }
    waiting = {node: len(graph.producers(node)) for node in nodes}
    ready = sorted(priority[node] for node in nodes if not waiting[node])
    order: list[Node[Any]] = []
    fused = fused_sources(graph)
    put_off = set(fused.values())
    while ready:
        node = nodes[heapq.heappop(ready)[-1]]
        if node not in put_off:
            other = window_source(node, graph) if node.kind == "transform" else None
            order += filter(None, (fused.get(node), other, node))
        for reader in _readers(graph, node):
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, priority[reader])
    return list(dict.fromkeys(order))


def fused_sources(graph: Graph) -> dict[Node[Any], Node[Any]]:
    """The transforms that take each row as their source reads it, each with that source."""
    fused: dict[Node[Any], Node[Any]] = {}
    for source in graph.of(SourceNode):
        match _readers(graph, source):
            case [Node(model=TransformNode(config=config)) as reader]:
                if not (config.analytic_window or _sorts_by_key(source)):
                    fused[reader] = source
    early = _init_phase(graph)
    return {reader: source for reader, source in fused.items() if reader not in early}


def window_source(node: Node[TransformNode], graph: Graph) -> Node[Any] | None:
    """The `source` that fills a window. The first one listed stands for the transform's own input."""
    window = node.model.config.analytic_window
    if not (window and window.source and graph.document) or graph.signature:
        return None
    sources = [model.name for model in graph.document.nodes if model.kind == "source"]
    return graph.by_name[window.source] if window.source in sources[1:] else None


def _readers(graph: Graph, node: Node[Any]) -> list[Node[Any]]:
    """The nodes that read `node`, once for each edge. Of nodes that share a name, only the first is read."""
    return [reader for reader, _ in graph.readers[node.name]] if graph.by_name[node.name] is node else []


def _sorts_by_key(node: Node[Any]) -> bool:
    return isinstance(node.model, SourceNode) and sorts_by_key(node.model)


def sorts_by_key(source: SourceNode) -> bool:
    """Whether Clinker sorts it by its correlation key: it does unless `sort_order` starts with that."""
    key = source.config.correlation_key
    return key != tuple(one.field for one in source.config.sort_order or ())[: len(key)]


def _init_phase(graph: Graph) -> set[Node[Any]]:
    early = {node for node in graph.of(TransformNode) if node.model.config.phase == "init"}
    for node in reversed(graph.nodes) if early else ():
        if node in early:
            early.update(graph.producers(node))
    return set(early)


def _depth_first(graph: Graph) -> list[Node[Any]]:
    """The reverse of the order in which a search, from the first node on, leaves the nodes."""

    def readers(node: Node[Any]) -> list[Node[Any]]:
        return _readers(graph, node)[::-1] if _sorts_by_key(node) else _readers(graph, node)

    return post_order(graph.nodes, readers)[::-1]


def post_order(starts: Sequence[Item], children: Callable[[Item], Sequence[Item]]) -> list[Item]:
    """The order in which a depth-first search leaves the items: each after its children."""
    left: dict[Item, None] = {}
    entered: set[Item] = set()
    path = list(reversed(starts))
    while path:
        if (item := path[-1]) in entered:
            left.setdefault(path.pop())
        else:
            entered.add(item)
            path += [child for child in reversed(children(item)) if child not in entered]
    return list(left)
