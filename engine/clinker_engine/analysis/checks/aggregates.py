"""What an aggregate needs of the rows that reach it: their order, their event time, their files."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from itertools import combinations
from typing import Any

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.lineage import copied_columns, lineage_of
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.properties import Stream
from clinker_engine.config.model.nodes import AggregateNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.codes import groups as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related, replacement
from clinker_engine.text.wording import listed

_FILE = frozenset({"source.file", "source.path"})


class _Tag(Enum):
    FILE = "something made from the name of the row's file"
    DATA = "anything else that is not constant"


def check_aggregates(graph: Graph) -> Iterator[Problem]:
    for node in graph.of(AggregateNode):
        if node.incoming.complete:
            stream = graph.stream_into(node)
            yield from _watermark(node, stream)
            yield from _per_file(node, stream, graph)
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


def _per_file(node: Node[AggregateNode], stream: Stream, graph: Graph) -> Iterator[Problem]:
    config = node.model.config
    several = len(stream.files_apart) > 1 or any(_reads_several(source) for source in stream.files_apart)
    if several and not config.has("time_window") and not _meant_per_file(node, stream, graph):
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


def _meant_per_file(node: Node[AggregateNode], stream: Stream, graph: Graph) -> bool:
    """Whether a result for each file is intended, or makes no difference."""
    readers = [reader for reader, _ in graph.readers[node.name]]
    if readers and all(reader.kind == "aggregate" for reader in readers):
        return True  # the next aggregate joins the files' results
    if node.program and any(read.key in _FILE for read in node.program.checked.variables_read):
        return True
    keys = [_tags(key, node, graph) for key in node.model.config.group_by]
    by_file = {source for tags in keys for source, found in tags.items() if found == {_Tag.FILE}}
    return all(source.name in by_file or not _reads_several(source) for source in stream.files_apart) and all(
        any(_differ(tags[one.name], tags[other.name]) for tags in keys)
        for one, other in combinations(stream.files_apart, 2)
    )


def _differ(ours: set[object], theirs: set[object]) -> bool:
    return bool(ours and theirs) and _Tag.DATA not in ours | theirs and ours & theirs <= {_Tag.FILE}


def _tags(key: str, aggregate: Node[AggregateNode], graph: Graph) -> dict[str, set[object]]:
    """What a group key holds in the rows of each source: constants, or a `_Tag`."""
    tags: dict[str, set[object]] = defaultdict(set)
    pending = [(producer, key) for producer in graph.producers(aggregate)]
    seen = set(pending)
    while pending:
        node, column = pending.pop()
        checked = node.program.checked if node.program else None
        if column.startswith("$") or node.kind == "source" or (checked and column in checked.emits):
            copy = copied_columns(checked).get(column) if checked else None
            if not copy:
                for source in graph.stream_from(node).files_apart:
                    tags[source.name].add(_tag(checked, column, source.name))
                continue
            column = copy.name
        above = {(producer, column) for producer in graph.producers(node)} - seen
        seen |= above
        pending += above
    return tags


def _tag(checked: Checked | None, column: str, source: str) -> object:
    """What the node that makes a column puts into it, for the rows of one source."""
    statements = lineage_of(checked, column).statements if checked else ()
    nodes = [node for statement in statements for node in syntax.walk(statement)]
    variables = {column[1:]} if column.startswith("$") else set()
    variables |= {node.key for node in nodes if isinstance(node, syntax.Variable)}
    if variables & _FILE:
        return _Tag.FILE
    if "source.name" in variables:
        return source
    if not nodes or (checked and lineage_of(checked, column).columns):
        return _Tag.DATA
    return frozenset(variables), *(syntax.constant(node) for node in nodes if isinstance(node, syntax.Expr))
