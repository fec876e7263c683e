"""Finds the symbols in a fragment: in YAML by the key's `NameKind`, in CXL by the checker's references."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinker_engine.analysis.columns import UNKNOWN_COLUMNS, Column, Columns
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.folders import folder_of_key
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.variables import Declared, constants, declares, shared
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.model.layers import Layer
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.text.source import Span
from clinker_engine.workspace.file_kinds import MANIFEST_FILE
from clinker_engine.workspace.paths import absolute
from clinker_lsp.ide.names.cxl_occurrences import cxl_occurrences
from clinker_lsp.ide.names.fragments import Fragment, fragment_at
from clinker_lsp.ide.names.layer_names import calls_in, scope_of
from clinker_lsp.ide.names.symbols import Occurrence, Symbol, SymbolKind, column_symbol, port_symbol

# The table of the catalog that each kind of id is looked up in.
ID_TABLES = {
    NameKind.PIPELINE_ID: "pipelines",
    NameKind.COMPOSITION_ID: "compositions",
    NameKind.CHANNEL_ID: "channels",
    NameKind.RESOURCE_ID: "resources",
}


def occurrence_at(analysis: Analysis, offset: int) -> Occurrence | None:
    fragment = fragment_at(analysis, offset)
    if fragment is None:
        return None
    inner = fragment.offset(offset)
    touched = (occurrence for occurrence in occurrences(fragment) if occurrence.inner.touches(inner))
    return max(touched, key=lambda occurrence: occurrence.inner.start, default=None)


def occurrences(fragment: Fragment) -> Iterator[Occurrence]:
    """The occurrences of symbols in a fragment. Unresolved names are left out."""
    if checked := fragment.checked:
        yield from cxl_occurrences(fragment, checked)
    elif fragment.written and fragment.written.known:
        yield from _yaml_occurrences(fragment)


def columns_named_in(node: Node[Any] | None) -> Columns:
    """The columns that a node's keys can name."""
    if node is None:
        return UNKNOWN_COLUMNS
    if node.driver is not None:
        return UNKNOWN_COLUMNS.adding(*(one for edge in node.inputs[::-1] for one in edge.columns.values()))
    return node.incoming if node.inputs else node.outgoing


def declared_variables(analysis: Analysis) -> Iterator[Declared]:
    if signature := analysis.signature:
        yield from (Declared(f"config.{name}", name, one) for name, one in signature.config_schema.items())
        yield from shared(signature)
    elif analysis.pipeline:
        yield from constants(analysis.pipeline)
    for node in analysis.of(TransformNode):
        yield from declares(node.model.config.declares)


def _yaml_occurrences(fragment: Fragment) -> Iterator[Occurrence]:
    analysis, node, name = fragment.analysis, fragment.node, str(fragment.text)
    here, body = analysis.source.path, node.body if node else None
    layer = fragment.document and fragment.document.model

    def whole(symbol: Symbol, meaning: Any = None, *, defines: bool = False) -> Occurrence:
        return Occurrence(fragment, Span(0, len(name)), symbol, defines, meaning)

    match fragment.role:
        case NameKind.NODE_NAME if node and name == node.name:
            yield whole(
                Symbol(SymbolKind.NODE, name, here), node, defines=fragment.written is node.model.name
            )
        case NameKind.INPUT | NameKind.NODE:
            yield from _reference(fragment)
        case NameKind.CALL_ARGUMENT | NameKind.CALL_SLOT | NameKind.PATCHED_SOURCE | NameKind.READER:
            yield from _dotted(fragment)
        case NameKind.OVERRIDDEN_VARIABLE if fragment.written and isinstance(layer, Layer):
            yield whole(Symbol(SymbolKind.VARIABLE, name, here, scope_of(layer, fragment.written)))
        case NameKind.PORT if node:
            yield whole(Symbol(SymbolKind.PORT, name, here, node.name), node, defines=True)
        case NameKind.PORT:
            yield whole(Symbol(SymbolKind.NODE, name, here), analysis.by_name.get(name), defines=True)
        case NameKind.OUTPUT_PORT:
            yield whole(Symbol(SymbolKind.PORT, name, here), defines=True)
        case NameKind.CALLED_PORT if body and name in body.by_name:
            yield whole(Symbol(SymbolKind.NODE, name, body.source.path), body.by_name[name])
        case NameKind.ARGUMENT if body:
            yield whole(Symbol(SymbolKind.VARIABLE, name, body.source.path, "config"))
        case NameKind.QUALIFIER if node:
            defines = any(key is fragment.written for key in node.model.input)
            yield whole(Symbol(SymbolKind.QUALIFIER, name, here, node.name), node, defines=defines)
            if defines and node.model.config.match == "collect" and name in node.definitions:
                yield whole(
                    Symbol(SymbolKind.COLUMN, name, here, node.name), node.outgoing[name], defines=True
                )
        case NameKind.NEW_COLUMN if node is None:
            yield whole(Symbol(SymbolKind.COLUMN, name, here), defines=True)
        case NameKind.NEW_COLUMN | NameKind.COLUMN if column := _column(fragment):
            defines = fragment.role is NameKind.NEW_COLUMN and node is not None and not node.inputs
            yield whole(column_symbol(analysis, column), column, defines=defines)
        case NameKind.COLUMN if node and node.kind == "source" and isinstance(layer, Layer):
            # The patch has renamed or removed it.
            yield whole(Symbol(SymbolKind.COLUMN, name, here, node.name))
        case NameKind.VARIABLE:
            for declared in declared_variables(analysis):
                if declared.name is fragment.written:
                    yield whole(Symbol(SymbolKind.VARIABLE, name, here, split(declared.key)[0]), defines=True)
        case NameKind.FILE | NameKind.OUTPUT_FILE | NameKind.FOLDER if path := _file(fragment):
            yield whole(Symbol(SymbolKind.FILE, path.name, path))
        case role if role is NameKind.NEW_ID or role in ID_TABLES:
            yield from _id(fragment)


def _reference(fragment: Fragment) -> Iterator[Occurrence]:
    analysis = fragment.analysis
    name, port = split(fragment.text)
    if node := analysis.by_name.get(name):
        yield Occurrence(
            fragment, Span(0, len(name)), Symbol(SymbolKind.NODE, name, analysis.source.path), meaning=node
        )
        if symbol := port_symbol(analysis, node, port):
            yield Occurrence(fragment, Span(len(name) + 1, len(fragment.text)), symbol, meaning=node)
    elif analysis.tenant and name in analysis.tenant.changes:
        # An op has taken it out.
        yield Occurrence(fragment, Span(0, len(name)), Symbol(SymbolKind.NODE, name, analysis.source.path))


def _dotted(fragment: Fragment) -> Iterator[Occurrence]:
    """A key of a layer that names a node and then a part of it, such as `CALL.PARAMETER`."""
    name, part = split(fragment.text)
    first, second = Span(0, len(name)), Span(len(name) + 1, len(fragment.text))
    if fragment.role is NameKind.CALL_ARGUMENT:
        for file, call in calls_in(fragment.analysis):
            if call.name == name and call.body:
                yield Occurrence(
                    fragment, first, Symbol(SymbolKind.NODE, name, file.source.path), meaning=call
                )
                yield Occurrence(
                    fragment, second, Symbol(SymbolKind.VARIABLE, part, call.body.source.path, "config")
                )
        return
    yield from (found for found in _reference(fragment) if found.inner == first)
    node = fragment.analysis.by_name.get(name)
    if fragment.role is NameKind.PATCHED_SOURCE and node and node.body and part in node.body.by_name:
        symbol = Symbol(SymbolKind.NODE, part, node.body.source.path)
        yield Occurrence(fragment, second, symbol, meaning=node.body.by_name[part])


def _column(fragment: Fragment) -> Column | None:
    node = fragment.node
    # A sink's schema describes the file, so a name that `mapping` gives is not the column's.
    describes_file = node and node.kind == "sink" and fragment.role is NameKind.NEW_COLUMN
    mapped = node.model.config.mapped if node and describes_file else ()
    if any(new == fragment.text and new is not old for new, old in mapped):
        return None
    return columns_named_in(node).get(fragment.text)


def _file(fragment: Fragment) -> Path | None:
    analysis, node, role = fragment.analysis, fragment.node, fragment.role or NameKind.FILE
    if node and node.body:
        return node.body.source.path
    is_schema = node and node.kind in ("source", "sink") and node.model.config.schema is fragment.written
    start = folder_of_key(analysis, "schema" if is_schema else "", role)
    if start is None or "\0" in fragment.text:
        return None
    path = absolute(fragment.text, start)
    # An editor cannot open a folder, but that of a channel has a manifest.
    return path / MANIFEST_FILE if role is NameKind.FOLDER else path


def _id(fragment: Fragment) -> Iterator[Occurrence]:
    catalog, name, defines = fragment.analysis.catalog, fragment.text, fragment.role is NameKind.NEW_ID
    for role, table in ID_TABLES.items():
        ids = getattr(catalog, table)
        is_here = name in ids and (any(one is name for one in ids) if defines else role is fragment.role)
        if is_here and catalog.document:
            symbol = Symbol(SymbolKind.ID, str(name), catalog.document.source.path, table)
            yield Occurrence(fragment, Span(0, len(name)), symbol, defines)
