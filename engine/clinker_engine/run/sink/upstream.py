"""What a sink's output owes to the nodes above it."""

from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.formats.file_matching import matcher_of
from clinker_engine.run.plan.clinker_order import fused_sources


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


def forks_below(source: Node[SourceNode], sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether a node between the two has another reader."""
    forks = (node for node in graph.upstream(sink) if len(graph.readers[node.name]) > 1)
    return any(source in graph.upstream(node) for node in forks)


def may_vary(sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether later rows may bring undeclared columns that the first ones lack."""
    return sink.incoming.widened and any(
        node.kind in ("merge", "composition") or (node.kind == "source" and node.model.config.type != "csv")
        for node in graph.upstream(sink)
    )


def writes_by_group(sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether Clinker hands it whole correlation groups or documents. No row can then fail on its own."""
    sources = (node.model.config for node in graph.of(SourceNode))
    return sink.model.config.reconstruct_envelope or any(
        source.correlation_key or source.dlq_granularity == "document" for source in sources
    )


def is_streamed(sink: Node[SinkNode], graph: Graph) -> bool:
    """Whether Clinker hands it rows as they come."""
    config, producers = sink.model.config, graph.producers(sink)
    if config.has("sort_order") or config.split or not producers:
        return False
    if any(writes_by_group(other, graph) for other in graph.of(SinkNode)):
        return False
    producer = producers[0]
    is_eager = producer.kind in ("merge", "route", "combine") or producer in fused_sources(graph)
    return is_eager and len(graph.readers[producer.name]) == 1
