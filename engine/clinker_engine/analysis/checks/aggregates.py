"""What an aggregate needs of the rows that reach it: their order, their event time, their files."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import AggregateNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl.syntax import Distinct
from clinker_engine.diagnostics.codes import groups as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related, replacement
from clinker_engine.text.wording import listed


class _Stream(NamedTuple):
    # The columns that its rows are sorted by, and why they are not sorted by more.
    order: tuple[str, ...] = ()
    disorder: str = ""
    # The sources whose files an aggregate would still tell apart.
    files: frozenset[Node[Any]] = frozenset()
    # The first source upstream that has no watermark.
    untimed: Node[Any] | None = None


def check_aggregates(graph: Graph) -> Iterator[Problem]:
    if not graph.of(AggregateNode):
        return
    streams: dict[str | None, _Stream] = {None: _Stream()}
    for node in graph.nodes:
        incoming = [streams[edge.node] for edge in node.inputs] or [_Stream()]
        streams.setdefault(node.name, _leaving(node, incoming))
        if node.kind == "aggregate" and node.incoming.complete:
            yield from _watermark(node, incoming[0])
            yield from _per_file(node, incoming[0])
            if graph.kind == "pipeline":
                yield from _streaming(node, incoming[0])


def _leaving(node: Node[Any], incoming: list[_Stream]) -> _Stream:
    stream, config = incoming[0], getattr(node.model, "config", None)
    untimed = next(filter(None, (other.untimed for other in incoming)), None)
    lost = _Stream((), f"the {node.kind} `{node.name}` loses their order", stream.files, untimed)
    match node.kind:
        case "source":
            return _source(node)
        case "transform" if stream.order and node.program:
            checked = node.program.checked
            kept = checked.emits.keys().isdisjoint(stream.order) and not any(
                isinstance(s, Distinct) for s in checked.nodes
            )
            return stream if kept else lost
        case "merge":
            return lost._replace(files=frozenset().union(*(other.files for other in incoming)))
        case "combine" if node.inputs:
            return lost._replace(
                files=incoming[[edge.alias for edge in node.inputs].index(node.driver)].files
            )
        case "cull":
            return lost
        case "aggregate" if config and config.strategy != "hash" and _sorted_by(stream, config.group_by):
            return lost._replace(order=stream.order[: len(config.group_by)], files=frozenset())
        case "reshape" | "aggregate":
            return lost._replace(files=frozenset())
        case "composition":
            return stream._replace(files=frozenset())
        case "envelope" if config and config.strategy == "concat":
            return stream._replace(files=frozenset())
    return stream


def _source(node: Node[Any]) -> _Stream:
    config = node.model.config
    # A correlation key sorts the rows too.
    order = tuple(dict.fromkeys([*config.correlation_key, *(key.field for key in config.sort_order or ())]))
    disorder = (
        f"`{node.name}` is sorted by {listed(order)}" if order else f"`{node.name}` has no `sort_order`"
    )
    return _Stream(order, disorder, frozenset([node]), None if config.has("watermark") else node)


def _sorted_by(stream: _Stream, keys: tuple[str, ...]) -> bool:
    return len(stream.order) >= len(keys) and set(stream.order[: len(keys)]) == set(keys)


def _streaming(node: Node[AggregateNode], stream: _Stream) -> Iterator[Problem]:
    config = node.model.config
    if (
        config.strategy != "streaming"
        or "group_by" in config.broken
        or any(map(node.incoming.lacks, config.group_by))
    ):
        return
    if omitted := [key for key in node.incoming.correlation_keys if key not in config.group_by]:
        need, clinker_code = f"the correlation key {listed(omitted)} in `group_by`", "E15Y"
    elif not _sorted_by(stream, config.group_by):
        need, clinker_code = f"rows sorted by {listed(config.group_by)} first, but {stream.disorder}", "E003"
    else:
        return
    at = config.at("strategy")
    message = f"`strategy: streaming` needs {need}; write `auto`"
    yield Diagnostic(codes.CANNOT_STREAM, at, message, clinker_code, (replacement(at, "auto"),))


def _watermark(node: Node[AggregateNode], stream: _Stream) -> Iterator[Problem]:
    config, source = node.model.config, stream.untimed
    if config.time_window and source:
        message = (
            f"a time window needs event time; give the source `{source.name}` a `watermark: {{column: ...}}`"
        )
        related = (Related[Place](source.model.name.place, "it has no watermark"),)
        yield Diagnostic(
            codes.MISSING_WATERMARK, config.key_at("time_window"), message, "E156", related=related
        )


def _per_file(node: Node[AggregateNode], stream: _Stream) -> Iterator[Problem]:
    config = node.model.config
    several = len(stream.files) > 1 or any(_reads_several(source) for source in stream.files)
    if several and not config.has("time_window") and not _grouped_by_file(node):
        names = listed(sorted(source.name for source in stream.files))
        message = (
            f"Clinker aggregates each file of {names} apart, "
            "so a group comes out once for every file that holds "
            "it; join them first with an `envelope` node that has `strategy: concat`"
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
    """Whether the author shows that one row a file is what they want."""
    return any(key.startswith("$source.") or "file" in key.lower() for key in node.model.config.group_by)
