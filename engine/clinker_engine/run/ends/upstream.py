"""What a sink's output owes to the nodes above it."""

from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.formats.discovery import matcher_of


def sources_of(sink: Node[SinkNode], graph: Graph) -> list[Node[SourceNode]]:
    return [node for node in graph.upstream(sink) if node.kind == "source"]


def last_emitted(sink: Node[SinkNode], graph: Graph) -> set[str]:
    """What `include_unmapped: false` keeps, if a transform comes last. Nothing means every column."""
    node: Node[Any] = sink
    while node.kind in ("sink", "route") and graph.producers(node):
        node = graph.producers(node)[0]
    return set(node.expression(node.model.config.cxl).checked.emits) if node.kind == "transform" else set()


def partitioning_source(sink: Node[SinkNode], graph: Graph) -> Node[SourceNode] | None:
    """The source of several files that reaches the sink unmerged, so that it can write a file for each."""
    pending, seen = graph.producers(sink), set()
    while pending:
        node = pending.pop(0)
        if node.kind == "source" and matcher_of(node.model.config) != "path":
            return node
        if node.kind != "merge" and node not in seen:
            seen.add(node)
            pending[:0] = graph.producers(node)
    return None


def may_vary(sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether later rows may bring undeclared columns that the first ones lack."""
    return sink.incoming.widened and any(
        node.kind in ("merge", "composition") or (node.kind == "source" and node.model.config.type != "csv")
        for node in graph.upstream(sink)
    )


def is_streamed(sink: Node[SinkNode], graph: Graph) -> bool:
    """Quirk: whether Clinker writes rows as they come, and so takes a CSV header from the first row alone."""
    config = sink.model.config
    if config.has("sort_order") or config.split or not graph.producers(sink):
        return False
    if any(node.model.config.reconstruct_envelope for node in graph.of(SinkNode)):
        return False
    sources = [node.model.config for node in graph.of(SourceNode)]
    if any(source.correlation_key or source.dlq_granularity == "document" for source in sources):
        return False
    producer = graph.producers(sink)[0]
    if len(graph.readers[producer.name]) > 1:
        return False
    if producer.kind == "transform" and not producer.blocking:
        return all(
            node.kind == "source" and len(graph.readers[node.name]) == 1 for node in graph.producers(producer)
        )
    return producer.kind in ("merge", "route", "combine")
