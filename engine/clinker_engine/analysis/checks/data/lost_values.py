"""Values in a source's file that a later node rounds, cuts or refuses."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from clinker_engine.analysis.checks.data.issue import on_line, place_in
from clinker_engine.analysis.checks.data.known_values import FileColumn, file_column
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Node, Problem, has_window
from clinker_engine.analysis.schemas import entries, schema_of
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl.semantic_model import ColumnRef
from clinker_engine.cxl.syntax import Distinct
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.options import Field, field_of
from clinker_engine.formats.registry import FORMATS
from clinker_engine.values.types import Kind
from clinker_engine.values.values import Value, to_text

# A line of the file, its value, and what becomes of that as the end of a sentence.
_Loss = tuple[int, Value, str]


def check_group_keys(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.where(_has_group_keys):
        for key, at in _group_keys(node):
            declared = node.incoming.get(key)
            column = declared and declared.type.kind is Kind.INT and file_column(node.inputs[0], key, graph)
            if column and (loss := _rounded(column)):
                yield _diagnostic(codes.ROUNDED_KEY, at, column, loss)


def _has_group_keys(node: Node[Any]) -> bool:
    return any(_group_keys(node))


def _group_keys(node: Node[Any]) -> Iterator[tuple[str, Place]]:
    """The columns by which a node tells rows apart, and where each is named."""
    keys: Iterable[Text] = ()
    if node.kind == "aggregate":
        keys = node.model.config.group_by
    elif node.kind in ("reshape", "cull"):
        keys = node.model.config.partition_by
    elif node.kind == "transform":
        window, program = node.model.config.analytic_window, node.expression(node.model.config.cxl)
        keys = window.group_by if window else ()
        for one in program.checked.program.statements if "distinct" in program.text else ():
            by = one.by if isinstance(one, Distinct) else None
            if by and isinstance(program.checked.references.get(by), ColumnRef):
                yield by.name, program.at(by.span)
    yield from ((key, key.place) for key in keys)


def check_window_keys(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.where(has_window):
        window = node.model.config.analytic_window
        for key in window.group_by if window.source is None else ():
            declared = node.incoming.get(key)
            column = declared and declared.type.nullable and file_column(node.inputs[0], key, graph)
            if column and not column.filtered and (loss := _null(column)):
                yield _diagnostic(codes.NULL_WINDOW_KEY, key.place, column, loss)


def check_widths(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SinkNode):
        config = node.model.config
        if not (FORMATS[config.type].positional and node.inputs) or config.has("mapping"):
            continue
        for entry in entries(schema_of(node)) if node.schema_file is None else ():
            # To set `truncation` is to say what a long value should do.
            column = not (entry.broken or entry.has("truncation")) and entry.name not in config.exclude
            found = file_column(node.inputs[0], entry.name, graph) if column else None
            if found and (loss := _cut(found, field_of(entry))):
                yield _diagnostic(codes.VALUE_CUT, entry.at("width" if entry.width else "end"), found, loss)


def _diagnostic(code: Code, at: Place, column: FileColumn, loss: _Loss) -> Problem:
    line, value, outcome = loss
    related = (Related[Place](place_in(column.head, line, to_text(value)), "here in the file"),)
    held = "null" if value is None else shown(value)
    return Diagnostic(code, at, f"{on_line(column.head, line)} has {held}, {outcome}", related=related)


@lru_cache(maxsize=256)
def _rounded(column: FileColumn) -> _Loss | None:
    for line, value in column.rows:
        if type(value) is int and float(value) != value:
            outcome = (
                f"which Clinker rounds to {value:.0f} as a key, so close keys become one; declare the "
                "column `string`"
            )
            return line, value, outcome
    return None


@lru_cache(maxsize=256)
def _null(column: FileColumn) -> _Loss | None:
    outcome = "and Clinker fails on a window key that is null; filter such rows out before, or fill the key"
    return next(((line, None, outcome) for line, value in column.rows if value is None), None)


@lru_cache(maxsize=256)
def _cut(column: FileColumn, field: Field) -> _Loss | None:
    """A value that is too long. Prose is often cut on purpose, so it counts only if two become one."""
    width = field.width or (field.end - field.start if field.end and field.start is not None else 0)
    seen: dict[str, str] = {}
    for line, value in column.rows if width > 0 else ():
        if type(value) not in (str, int):
            continue
        text = to_text(value).rstrip(" ")
        kept = text.encode()[:width].decode(errors="ignore")
        other = seen.setdefault(kept, text)
        if kept != text and field.type.kind in (Kind.INT, Kind.FLOAT, Kind.DECIMAL):
            return line, value, f"which does not fit into {width} bytes, so the run fails; widen the field"
        if kept != text and (other != text or (" " not in text and any(map(str.isdigit, text)))):
            alike = f", like {shown(other)}" if other != text else ""
            outcome = (
                f"which Clinker cuts to {shown(kept)}{alike}; widen the field, or write `truncation: silent`"
            )
            return line, value, outcome
    return None
