"""The columns that a sink names."""

from collections.abc import Iterator

from clinker_engine.analysis.checks.data.files import file_columns
from clinker_engine.analysis.checks.keys import unknown_columns
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.schemas import entries
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.diagnostics.codes import columns as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.wording import nearest


def check_sink_keys(node: Node[SinkNode]) -> Iterator[Problem]:
    config, columns = node.model.config, node.incoming
    yield from unknown_columns((key.field for key in config.sort_order), "sort_order", columns, "E003")
    if columns.open or "mapping" in config.broken:
        return
    read = [column for _, column in config.mapped]
    if _mapping_is_checked(node):
        yield from unknown_columns(read, "mapping", columns, "E365")
    for name, column in config.mapped if config.include_unmapped else ():
        if name in columns and name not in read and name not in config.exclude and not columns.lacks(column):
            message = (
                f"`{column}` is written as `{name}`, beside the column of that name; choose another name, "
                f"add `{name}` to `exclude`, or set `include_unmapped: false`"
            )
            yield Diagnostic(codes.MAPPING_COLLISION, name.place, message, "E364")
        elif name in columns and name not in read and name not in config.exclude:
            message = f"this is the wrong way round: write `{column}: {name}`, the name in the file first"
            yield Diagnostic(codes.MAPPING_COLLISION, name.place.to(column.place), message, "E364")


def _mapping_is_checked(node: Node[SinkNode]) -> bool:
    return not (node.incoming.open or (node.incoming.widened and node.model.config.include_unmapped))


def check_ignored_columns(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SinkNode):
        undeclared = list(_undeclared(node)) if node.incoming.complete and not node.incoming.open else []
        passing = passing_columns(node, graph) if undeclared else None
        for name, harm, known in undeclared:
            # Without the files, any name may be that of a column that the schema leaves out.
            if nearest(name, known) if passing is None else name not in passing:
                yield did_you_mean(
                    codes.IGNORED_COLUMN, name, f"there is no column `{name}`, so {harm}", known
                )


def _undeclared(node: Node[SinkNode]) -> Iterator[tuple[Text, str, list[str]]]:
    """Each name that is not a declared column, with what Clinker then does and the names it could mean."""
    config, columns = node.model.config, node.incoming
    written = [name for name, _ in config.mapped]
    blamed = {problem.at.start for problem in node.diagnostics}
    mapped = [column for name, column in config.mapped if name.place.start not in blamed]
    schema = [] if isinstance(config.schema, Text) else entries(config.schema)
    group_key = config.split and config.split.group_key
    for names, harm, also in (
        (config.exclude, "nothing is left out", []),
        ([] if _mapping_is_checked(node) else mapped, "an empty column is written", []),
        ([group_key] if group_key else [], "the output is not split by it", written),
        ([join.field for join in config.join_values], "this entry has no effect", written),
        ([column.name for column in schema if not column.source_name], "its format is never used", written),
    ):
        for name in names:
            if name.known and columns.lacks(name) and name not in also:
                yield name, harm, [*columns, *also]


def passing_columns(node: Node[SinkNode], graph: Graph) -> set[str] | None:
    """The undeclared columns of data files that are carried to a sink. None if a file cannot be read."""
    found: set[str] = set()
    for source in graph.stream_into(node).widening_sources:
        if (names := file_columns(source, graph)) is None:
            return None
        found |= names - source.outgoing.keys()
    return found
