"""Keys that name columns, in sources, transforms and the nodes that group."""

from collections.abc import Iterable, Iterator
from typing import Any

from clinker_engine.analysis.columns import Columns
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.transform import LogEvent
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes import columns as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.values.types import DATE, DATE_TIME, UNKNOWN


def unknown_columns(
    names: Iterable[Text], key: str, columns: Columns, clinker_code: str
) -> Iterator[Problem]:
    for name in names:
        if name.known and columns.lacks(name):
            if "(" in name:
                message = f"`{key}` takes the names of columns, not CXL; `emit` this in a transform first"
                yield Diagnostic(codes.UNKNOWN_KEY_COLUMN, name.place, message, clinker_code)
            else:
                message = f"`{key}` names `{name}`, which is not a column here"
                yield did_you_mean(codes.UNKNOWN_KEY_COLUMN, name, message, columns, clinker_code)


def check_source_keys(node: Node[models.SourceNode]) -> Iterator[Problem]:
    config, columns = node.model.config, node.outgoing
    yield from unknown_columns(config.correlation_key, "correlation_key", columns, "E153")
    yield from unknown_columns((key.field for key in config.sort_order or ()), "sort_order", columns, "E003")
    if config.watermark:
        name = config.watermark.column
        yield from unknown_columns([name], "watermark", columns, "E154")
        if name in columns and columns[name].type not in (DATE, DATE_TIME, UNKNOWN):
            message = f"a watermark needs a `date` or a `date_time`, but `{name}` is `{columns[name].type}`"
            yield Diagnostic(codes.WATERMARK_TYPE, name.place, message, "E155")


def check_repeated_columns(node: Node[models.SourceNode]) -> Iterator[Problem]:
    schema = node.model.config.schema
    for column in schema if isinstance(schema, tuple) else ():
        name = column.name
        if name.known and node.definitions[name] != name.place:
            first = Related[Place](node.definitions[name], "first declared here")
            message = f"`{name}` is declared twice, and Clinker takes the last type; remove or rename one"
            yield Diagnostic(codes.REPEATED_COLUMN, name.place, message, related=(first,))


def check_partition(node: Node[models.ReshapeNode | models.CullNode]) -> Iterator[Problem]:
    config = node.model.config
    yield from unknown_columns(config.partition_by, "partition_by", node.incoming, "E200")
    yield from unknown_columns((key.field for key in config.order_by), "order_by", node.incoming, "E200")


def check_group_by(node: Node[models.AggregateNode]) -> Iterator[Problem]:
    return unknown_columns(node.model.config.group_by, "group_by", node.incoming, "E200")


def check_log_fields(node: Node[models.TransformNode]) -> Iterator[Problem]:
    for event in () if node.incoming.open else node.model.config.log:
        for problem in unknown_columns(event.fields or (), "fields", node.incoming, "E374"):
            name = problem.at.text.strip("'\"")
            if name in node.definitions:
                message = (
                    f"a log sees the row as it arrives, before `{name}` is emitted; "
                    "log it in the next transform"
                )
                yield problem.replace(message=message, fixes=())
            else:
                yield problem


def check_log_shapes(graph: PipelineGraph) -> Iterator[Problem]:
    first: dict[str, tuple[LogEvent, Place]] = {}
    for node in graph.where(_log_events):
        for event, at in _log_events(node):
            earlier, where = first.setdefault(event.name, (event, at))
            if set(earlier.fields or ()) != set(event.fields or ()) and not (earlier.broken or event.broken):
                message = (
                    f"the event `{event.name}` is logged with other `fields` elsewhere; rename one, "
                    "or give both the same"
                )
                related = (Related[Place](where, "first logged here"),)
                yield Diagnostic(codes.LOG_FIELDS_DIFFER, at, message, "E375", related=related)


def _log_events(node: Node[Any]) -> list[tuple[LogEvent, Place]]:
    if node.body:
        inner = node.body.of(models.TransformNode)
        return [(event, node.model.use.place) for transform in inner for event in transform.model.config.log]
    return [(event, event.name.place) for event in node.model.config.log] if node.kind == "transform" else []
