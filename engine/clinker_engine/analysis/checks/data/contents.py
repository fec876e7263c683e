"""Compares each source's schema with the heads of its files."""

import re
from collections.abc import Iterator
from functools import lru_cache

from clinker_engine.analysis.checks.data import cells, misread, segments, shape
from clinker_engine.analysis.checks.data.files import checked_read_options, heads_of
from clinker_engine.analysis.checks.data.issue import STOPS, Change, DataIssue, named, place_in
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem, cached_on_node
from clinker_engine.analysis.schemas import entries, schema_of
from clinker_engine.analysis.sources import files_place
from clinker_engine.config.edits import Edits, set_key
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.schema import ColumnConfig
from clinker_engine.config.tree import Place, YamlMap
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import ColumnRef
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related
from clinker_engine.formats.file_matching import matcher_of
from clinker_engine.formats.options import ReadOptions, read_options_of
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.sampling import Head, sample_of
from clinker_engine.formats.text import encoding_named
from clinker_engine.text.wording import listed, visible
from clinker_engine.values.types import ANY


def check_contents(graph: PipelineGraph) -> Iterator[Problem]:
    fate = _fate(graph)
    for node in graph.of(SourceNode):
        typed = checked_read_options(node)
        read_options = typed or _names_only(node)
        if read_options is None or encoding_named(read_options.encoding) is None:
            continue
        heads = heads_of(node, graph)
        reported = set()
        rejects_files = node.model.config.dlq_granularity == "document"
        for head in heads:
            for issue in _disagreement(heads[0], head, read_options) or _issues(
                head, read_options, fate, rejects_files
            ):
                is_moot = (not typed and issue.key == "type") or _is_padded_number(issue, graph)
                if not is_moot and (issue.code.name, issue.columns) not in reported:
                    reported.add((issue.code.name, issue.columns))
                    yield _diagnostic(issue, head, node, graph)


@cached_on_node
def _names_only(node: Node[SourceNode]) -> ReadOptions | None:
    """How to read a source whose only mistakes are in its columns' types. Those columns take any cell."""
    config = node.model.config
    columns = config.schema if isinstance(config.schema, tuple) and config.broken == {"schema"} else ()
    if not columns or not all(column.broken <= {"type"} and column.yaml.complete for column in columns):
        return None
    if any(problem.code.rejected for problem in node.diagnostics):
        return None
    read_options, mistyped = read_options_of(config, columns), {one.name for one in columns if one.broken}
    fields = (field._replace(type=ANY) if field.name in mistyped else field for field in read_options.fields)
    return None if read_options.positional else read_options._replace(fields=tuple(fields))


def _is_padded_number(issue: DataIssue, graph: Graph) -> bool:
    """Whether it is about the leading zeros of a column that the pipeline computes with: that is no code."""
    if issue.code is not codes.CELL_CHANGED or not issue.cell.isdigit():
        return False
    return any(
        _computes(expression.checked.parents.get(read))
        for node in graph.nodes
        for expression in node.expressions
        for read, found in expression.checked.references.items()
        if isinstance(found, ColumnRef) and found.name == issue.columns[0]
    )


def _computes(use: syntax.SyntaxNode | None) -> bool:
    if isinstance(use, syntax.AggregateCall):
        return use.function.text in ("sum", "avg", "weighted_avg")
    return isinstance(use, syntax.Binary) and use.operator.text in (*syntax.ARITHMETIC, *syntax.MIRRORED)


def causes(
    node: Node[SourceNode], head: Head, read_options: ReadOptions, graph: Graph
) -> Iterator[tuple[Problem, tuple[str, ...]]]:
    """Why every row of a file fails. Each cause has the columns that it explains; if empty, all."""
    whole = shape.whole_file_cause(head, read_options)
    for issue in (whole,) if whole else shape.absent_columns(head, read_options, _fate(graph)):
        yield _diagnostic(issue, head, node, graph), () if whole else issue.columns


def _fate(graph: Graph) -> str:
    """What happens to a row that fails, as words for a message."""
    continues = graph.pipeline and graph.pipeline.error_handling.strategy == "continue"
    return "Clinker dead-letters it" if continues else "Clinker stops with exit status 4"


@lru_cache(maxsize=256)
def _issues(head: Head, read_options: ReadOptions, fate: str, rejects_files: bool) -> tuple[DataIssue, ...]:
    finders = (shape.garbled, shape.whole_file_cause, segments.whole_file_cause)
    if cause := next(filter(None, (find(head, read_options) for find in finders)), None):
        return (cause,)
    if shifted := misread.shifted_fields(head, read_options):
        return (shifted,)
    return (
        # Those of an EDI source are known without its file, and have their own check.
        *(() if read_options.traits.edi else shape.absent_columns(head, read_options, fate)),
        *cells.misfits(head, read_options, fate),
        *shape.malformed(head, read_options, rejects_files),
        *misread.misread_rows(head, read_options),
    )


@lru_cache(maxsize=256)
def _disagreement(first: Head, head: Head, read_options: ReadOptions) -> tuple[DataIssue, ...]:
    ours, theirs = sample_of(head, read_options).header, sample_of(first, read_options).header
    if ours is None or theirs is None or ours == theirs:
        return ()
    if shape.whole_file_cause(first, read_options) or shape.whole_file_cause(head, read_options):
        return ()
    message = (
        f"{named(head)} begins with {listed(map(visible, ours)) or 'no columns'}, but {named(first)} with "
        f"{listed(map(visible, theirs)) or 'none'}; they must agree, in order too, or {STOPS}"
    )
    return (DataIssue(codes.MALFORMED_DATA, message, 1),)


@cached_on_node
def _inline_entries(node: Node[SourceNode]) -> dict[str, ColumnConfig]:
    """The entry of each column in a source's schema. Empty if that is in a schema file."""
    inline = entries(schema_of(node)) if node.schema_file is None else []
    return {column.name: column for column in reversed(inline)}


def blame(node: Node[SourceNode], column: str | None, key: str) -> Place:
    if column is None:
        options = node.model.config.options
        return options.at(key) if options and options.has(key) else files_place(node)
    entry = _inline_entries(node).get(column)
    if entry is None:
        return node.model.config.at("schema")
    return entry.at("source_name" if key == "name" and entry.source_name else key)


def _diagnostic(issue: DataIssue, head: Head, node: Node[SourceNode], graph: Graph) -> Problem:
    first, *others = issue.columns or [None]
    related = [Related[Place](blame(node, other, issue.key), "this column too") for other in others]
    if issue.line:
        is_labelled = FORMATS[node.model.config.type].nested and issue.key != "name"
        there = place_in(head, issue.line, issue.cell, first if first and is_labelled else "")
        related.insert(0, Related[Place](there, "here in the file"))
    in_file = node.schema_file and first and issue.key != "name"
    message = f"in the column `{first}`, {issue.message}" if in_file else issue.message
    fixes = _fixes(issue.changes, node, graph)
    return Diagnostic(
        issue.code,
        blame(node, first, issue.key),
        message,
        issue.clinker_code,
        fixes,
        tuple(related),
    )


def _fixes(changes: tuple[Change, ...], node: Node[SourceNode], graph: Graph) -> tuple[Fix[Place], ...]:
    edits = [_edits(change, node, graph) for change in changes]
    if not edits or not all(edits):
        return ()
    _, key, value = changes[0]
    title = (
        f"Set `{key}: {visible(value)}`" if len(changes) == 1 else f"Set `{key}` on {len(changes)} columns"
    )
    return (Fix(title, tuple(edit for each in edits for edit in each)),)


def _edits(change: Change, node: Node[SourceNode], graph: Graph) -> Edits:
    column, key, value = change
    config = node.model.config
    if column is None:
        if isinstance(options := config.yaml.get("options"), YamlMap):
            return set_key(options, key, value)
        return set_key(config.yaml, "options", f"{{{key}: {value}}}", after=matcher_of(config))
    entry = _inline_entries(node).get(column)
    if entry is None or (key == "type" and is_relied_on(column, node, graph)):
        return ()
    return set_key(entry.yaml, key, value, after="type" if key == "format" else "name")


def is_relied_on(column: str, node: Node[SourceNode], graph: Graph) -> bool:
    """Whether changing a column's type might cause an error elsewhere in the pipeline."""
    watermark = node.model.config.watermark
    occurrence = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)")
    return bool(watermark and watermark.column == column) or any(
        other.kind == "composition"
        or any(occurrence.search(expression.text) for expression in other.expressions)
        for other in graph.nodes
    )
