"""What an aggregate needs of the rows that reach it: their order, their event time, their files."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.properties import Stream
from clinker_engine.config.model.nodes import AggregateNode
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes import groups as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related, replacement
from clinker_engine.text.wording import listed


def check_aggregates(graph: Graph) -> Iterator[Problem]:
    for node in graph.of(AggregateNode):
        if node.incoming.complete:
            stream = graph.stream_into(node)
            yield from _watermark(node, stream)
            yield from _per_file(node, stream)
            if graph.kind == "pipeline":
                yield from _streaming(node, stream)


def _streaming(node: Node[AggregateNode], stream: Stream) -> Iterator[Problem]:
    config = node.model.config
    if (
        config.strategy != "streaming"
        or "group_by" in config.broken
        or any(map(node.incoming.lacks, config.group_by))
    ):
        return
    if omitted := [key for key in node.incoming.correlation_keys if key not in config.group_by]:
        need, clinker_code = f"the correlation key {listed(omitted)} in `group_by`", "E15Y"
    elif not stream.is_sorted_by(config.group_by):
        need, clinker_code = f"rows sorted by {listed(config.group_by)} first, but {_order(stream)}", "E003"
    else:
        return
    at = config.at("strategy")
    message = f"`strategy: streaming` needs {need}; write `auto`"
    yield Diagnostic(codes.CANNOT_STREAM, at, message, clinker_code, (replacement(at, "auto"),))


def _order(stream: Stream) -> str:
    """Why the rows are in the order that they are."""
    node = stream.ordered_by
    if node is None:
        return "their order is not known"
    if node.kind != "source":
        return f"the {node.kind} `{node.name}` loses their order"
    if not stream.order:
        return f"`{node.name}` has no `sort_order`"
    return f"`{node.name}` is sorted by {listed(stream.order)}"


def _watermark(node: Node[AggregateNode], stream: Stream) -> Iterator[Problem]:
    config = node.model.config
    source = next((one for one in stream.sources if not one.model.config.has("watermark")), None)
    if config.time_window and source:
        message = (
            f"a time window needs event time; give the source `{source.name}` a `watermark: {{column: ...}}`"
        )
        related = (Related[Place](source.model.name.place, "it has no watermark"),)
        yield Diagnostic(
            codes.MISSING_WATERMARK, config.key_at("time_window"), message, "E156", related=related
        )


def _per_file(node: Node[AggregateNode], stream: Stream) -> Iterator[Problem]:
    config = node.model.config
    several = len(stream.files_apart) > 1 or any(_reads_several(source) for source in stream.files_apart)
    if several and not config.has("time_window") and not _grouped_by_file(node):
        names = listed(sorted(source.name for source in stream.files_apart))
        message = (
            f"Clinker aggregates each file of {names} apart, so a group comes out once for every file that "
            "holds it; join them first with an `envelope` node that has `strategy: concat`"
        )
        yield Diagnostic(codes.AGGREGATE_PER_FILE, node.model.input.place, message)


def _reads_several(source: Node[Any]) -> bool:
    config = source.model.config
    patterned = config.glob is not None or config.regex is not None
    return (patterned or len(config.paths or ()) > 1) and 1 not in (
        config.files.take_first,
        config.files.take_last,
    )


def _grouped_by_file(node: Node[AggregateNode]) -> bool:
    """Whether `group_by` names the file, which shows that a result for each file is intended."""
    return any(key.startswith("$source.") or "file" in key.lower() for key in node.model.config.group_by)
