"""Columns that hold several values: how a source splits them, and how a sink joins them."""

from collections.abc import Iterator
from itertools import permutations

from clinker_engine.analysis.checks.options.common import (
    in_schema,
    key_and_value,
    repeated,
    sound,
    unwanted_key,
)
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.schemas import entries, schema_of
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.edits import Edits, append_item, make_fixes, removal, retyped, set_key
from clinker_engine.config.model.base import Section
from clinker_engine.config.model.formats import XmlWriting
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.config.model.schema import ColumnConfig, MultiRecordSchema
from clinker_engine.config.model.sink import ValueJoin
from clinker_engine.config.model.source import SourceConfig, ValueSplitConfig
from clinker_engine.config.tree import Place, YamlSeq
from clinker_engine.config.yaml.styles import written
from clinker_engine.diagnostics.codes.options import CANNOT_HOLD_SEVERAL, INVALID_JOIN, INVALID_SPLIT
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix
from clinker_engine.formats.registry import FORMATS, Format
from clinker_engine.text.wording import listed, nearest


def check_splits(node: Node[SourceNode]) -> Iterator[Problem]:
    config, schema = node.model.config, schema_of(node)
    if not sound(config, "type", "split_to_rows", "split_values"):
        return
    columns = {str(column.source_name or column.name): column for column in reversed(entries(schema))}
    format = FORMATS[config.type]
    reads_cells = format.nested or not (format.edi or isinstance(schema, MultiRecordSchema))
    if format.nested:
        yield from _row_splits(config, columns)
    elif config.split_to_rows:
        message = "only JSON and XML repeat a field; here use `split_values`, then `emit each` in a transform"
        yield unwanted_key(INVALID_SPLIT, config, "split_to_rows", message, "E358")
    if reads_cells:
        yield from repeated(
            INVALID_SPLIT, (one.field for one in config.split_values), "`split_values`", "E358"
        )
        for split in config.split_values:
            yield from _separators(split, format)
            if columns and sound(config, "schema"):
                yield from _split_column(split, columns, node)
    elif config.split_values:
        message = "this kind of source cannot split a cell; use `.split(...)` in a transform"
        yield unwanted_key(INVALID_SPLIT, config, "split_values", message, "E358")
        return
    if not format.nested:
        yield from _never_split(node, columns, reads_cells)


def _split_fault(at: Place, message: str, fixes: tuple[Fix[Place], ...] = ()) -> Problem:
    return Diagnostic(INVALID_SPLIT, at, message, "E358", fixes)


def _row_splits(config: SourceConfig, columns: dict[str, ColumnConfig]) -> Iterator[Problem]:
    splits = config.split_to_rows
    yield from repeated(INVALID_SPLIT, (split.field for split in splits), "`split_to_rows`", "E358")
    numbering = (split.position_column for split in splits if split.position_column is not None)
    yield from repeated(INVALID_SPLIT, numbering, "a `position_column`", "E358")
    for field in (split.field for split in splits):
        if not all(field.split(".")):
            yield _split_fault(field.place, "write the field's path as names joined by single dots")
        elif any(field == other.field for other in config.split_values):
            yield _split_fault(
                field.place, f"`{field}` is in `split_values` too; make it rows or values, not both"
            )
        elif field in columns and columns[field].multiple:
            yield _split_fault(
                field.place, f"each row gets one `{field}`, so its column cannot be `multiple`"
            )
    for outer, inner in permutations(splits[:200], 2):
        if inner.field.startswith(f"{outer.field}."):
            message = f"`{inner.field}` lies inside `{outer.field}`"
            if FORMATS[config.type].markup:
                yield _split_fault(inner.field.place, f"{message}, and XML can be split on only one of them")
            elif outer.mode == "extract":
                yield _split_fault(inner.field.place, f"{message}, whose entry must then have `mode: split`")


def _separators(split: ValueSplitConfig, format: Format) -> Iterator[Problem]:
    delimiter = ";" if split.delimiter is None else split.delimiter
    if not delimiter and not split.json:
        yield _split_fault(split.at("delimiter"), "the delimiter cannot be empty")
    elif not format.delimited and (split.json or split.escape):
        key = "json" if split.json else "escape"
        yield unwanted_key(INVALID_SPLIT, split, key, f"`{key}` is for CSV alone", "E358")
    elif split.escape and split.json:
        message = "a JSON cell has its own escapes; remove `escape`"
        yield unwanted_key(INVALID_SPLIT, split, "escape", message, "E358")
    elif split.escape and len(delimiter) > 1:
        yield _split_fault(split.at("delimiter"), "with `escape`, the delimiter must be one character")
    elif split.escape and (len(split.escape) > 1 or split.escape == delimiter):
        yield _split_fault(split.at("escape"), "`escape` must be one character, and not the delimiter")


def _split_column(
    split: ValueSplitConfig, columns: dict[str, ColumnConfig], node: Node[SourceNode]
) -> Iterator[Problem]:
    field = split.field
    if column := columns.get(field):
        if not column.multiple and not any(field == other.field for other in node.model.config.split_to_rows):
            edits = () if node.schema_file else set_key(column.yaml, "multiple", "true")
            message = f"to hold the values, the column `{column.name}` needs `multiple: true`"
            yield _split_fault(field.place, message, make_fixes("Add `multiple: true`", edits))
    elif real := next((name for name, column in columns.items() if column.name == field), None):
        message = f"`split_values` goes by the name in the file: write `{real}`"
        yield _split_fault(field.place, message, retyped(field.scalar, real, safe=True))
    else:
        yield did_you_mean(INVALID_SPLIT, field, f"the schema has no column `{field}`", list(columns), "E358")


def _never_split(
    node: Node[SourceNode], columns: dict[str, ColumnConfig], reads_cells: bool
) -> Iterator[Problem]:
    config = node.model.config
    split = [one.field for one in config.split_values] + [one.field for one in config.split_to_rows]
    # A misspelt entry has been reported.
    meant = {nearest(field, columns) for field in split if field not in columns}
    for name, column in columns.items():
        if column.multiple and name not in split and column.name not in split and name not in meant:
            message = f"this `{config.type}` source gives `{column.name}` one value; "
            message += "list it in `split_values`" if reads_cells else "use `.split(...)` in a transform"
            fixes = (
                make_fixes("Add it to `split_values`", _listing(config, "split_values", name))
                if reads_cells
                else ()
            )
            problem = Diagnostic(CANNOT_HOLD_SEVERAL, key_and_value(column, "multiple"), message, "E361")
            yield in_schema(node, problem).replace(fixes=fixes)


def _listing(section: Section, key: str, name: str) -> Edits:
    names = section.yaml.get(key)
    if isinstance(names, YamlSeq):
        return append_item(names, written(name))
    return set_key(section.yaml, key, f"[{written(name)}]")


def check_joins(node: Node[SinkNode]) -> Iterator[Problem]:
    config, format = node.model.config, FORMATS[node.model.config.type]
    if not config.join_values or not sound(config, "type", "join_values"):
        return
    if not (format.delimited or format.markup):
        message = f"`join_values` is for CSV and XML, not for `{config.type}`"
        at = key_and_value(config, "join_values")
        yield Diagnostic(INVALID_JOIN, at, message, "E362", removal(config.yaml, "join_values", safe=True))
        return
    yield from repeated(INVALID_JOIN, (join.field for join in config.join_values), "`join_values`", "E362")
    for join in config.join_values if format.delimited else ():
        for key, message in _csv_join_faults(join):
            yield Diagnostic(INVALID_JOIN, key_and_value(join, key), message, "E362")


def _csv_join_faults(join: ValueJoin) -> Iterator[tuple[str, str]]:
    delimiter = ";" if join.delimiter is None else join.delimiter
    escape = "\\" if join.escape is None else join.escape
    yield from ((key, f"`{key}` is for XML alone") for key in ("repeat_as", "wrap_in") if join.has(key))
    if join.on_conflict != "encode_json" and len(delimiter) != 1:
        yield "delimiter", "the delimiter must be one character, unless `on_conflict` is `encode_json`"
    elif join.on_conflict == "escape" and (len(escape) != 1 or escape == delimiter):
        key = "escape" if join.has("escape") else "delimiter"
        yield key, "`escape` must be one character, and not the delimiter"


def check_writable(graph: PipelineGraph) -> Iterator[Problem]:
    """Sinks that cannot write a `multiple` column. Clinker looks only at what the sources declare."""
    several = {node: names for node in graph.of(SourceNode) if (names := _multiple(node))}
    for sink in graph.of(SinkNode):
        config, format = sink.model.config, FORMATS[sink.model.config.type]
        if (format.writes_lists and not format.markup) or not sound(config, "type"):
            continue
        sources = graph.stream_into(sink).known_sources if several else ()
        names = [*_multiple(sink), *(name for source in sources for name in several.get(source, ()))]
        reason = f"`{config.type}` cannot write several values in one column; write JSON, CSV or XML"
        if isinstance(config.options, XmlWriting):
            prefix = "@" if config.options.attribute_prefix is None else config.options.attribute_prefix
            names = [name for name in names if prefix and name.rpartition(".")[2].startswith(prefix)]
            reason = f"an XML attribute holds one value; use a name without `{prefix}`"
        if names:
            message = f"`multiple` is set on {listed(dict.fromkeys(names))}, but {reason}"
            yield Diagnostic(CANNOT_HOLD_SEVERAL, config.at("type"), message, "E359")


def _multiple(node: Node[SourceNode] | Node[SinkNode]) -> list[str]:
    return [column.name for column in entries(schema_of(node)) if column.multiple]
