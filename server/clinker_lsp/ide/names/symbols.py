"""Symbols, the things that names refer to, and their occurrences in text."""

from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from clinker_engine.analysis.binding.calls import result_of
from clinker_engine.analysis.columns import Column
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.cxl.builtins.base import Builtin
from clinker_engine.cxl.semantic_model import Member, Module
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.values.types import Type
from clinker_lsp.ide.names.fragments import Fragment


class SymbolKind(Enum):
    """What a symbol is. The value is the word that messages use."""

    NODE = "node"
    PORT = "port"
    COLUMN = "column"
    QUALIFIER = "qualifier"
    VARIABLE = "variable"
    LOCAL = "local name"
    MEMBER = "module member"
    MODULE = "module"
    BUILTIN = "builtin"
    FILE = "file"
    ID = "id"


class Symbol(NamedTuple):
    kind: SymbolKind
    name: str
    # The file that defines it; for a module or a file, that file itself.
    file: Path | None = None
    # Tells equal names in that file apart: a node, a variable's namespace, a local's offset, an id's table.
    owner: str | int | None = None


class Occurrence(Record):
    """One place where a symbol is named."""

    fragment: Fragment
    # The name's span in the fragment's text.
    inner: Span
    symbol: Symbol
    defines: bool = False
    # What the analysis knows of the symbol at this place.
    meaning: Column | Type | Builtin | Member | Module | Node[Any] | None = None

    @property
    def source(self) -> SourceText:
        return self.fragment.source

    @property
    def span(self) -> Span:
        return self.fragment.span(self.inner)


def column_symbol(analysis: Analysis, column: Column) -> Symbol:
    """The symbol of a column. One made in a composition belongs to the body's node that made it."""
    while (call := analysis.by_name.get(column.origin)) and call.body and (result := result_of(call.body)):
        if column.name not in result.outgoing:
            break
        analysis, column = call.body, result.outgoing[column.name]
    return Symbol(SymbolKind.COLUMN, column.name, analysis.source.path, column.origin)


def port_symbol(analysis: Analysis, node: Node[Any], port: str) -> Symbol | None:
    if node.body and node.body.signature and port in node.body.signature.outputs:
        return Symbol(SymbolKind.PORT, port, node.body.source.path)
    return Symbol(SymbolKind.PORT, port, analysis.source.path, node.name) if port in node.ports else None
