"""Finds the occurrences of symbols in a CXL program."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.columns import UNKNOWN_COLUMNS, Columns
from clinker_engine.analysis.node import Node
from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.table import AGGREGATES, METHODS, WINDOW_FUNCTIONS
from clinker_engine.cxl.scope import BUILTIN_VARIABLES
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Local, Member, Module
from clinker_engine.cxl.syntax import Word
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import Span
from clinker_lsp.ide.names.fragments import Fragment
from clinker_lsp.ide.names.symbols import Occurrence, Symbol, SymbolKind, column_symbol


def cxl_occurrences(fragment: Fragment, checked: Checked) -> Iterator[Occurrence]:
    reader = _Reader(fragment, checked)
    for node in checked.nodes:
        yield from reader.occurrences(node)


def columns_read_by(node: Node[Any] | None, qualifier: str | None = None) -> Columns:
    edges = node.inputs if node else ()
    return next((edge.columns for edge in edges if qualifier in (None, edge.alias)), UNKNOWN_COLUMNS)


def imported(checked: Checked) -> dict[str, Module]:
    """The modules that a program's `use` lines load, by their local names."""
    uses = (node for node in checked.program.statements if isinstance(node, syntax.Use))
    found = ((use.name.text, checked.references.get(use)) for use in uses)
    return {name: module for name, module in found if isinstance(module, Module)}


class _Reader(Record):
    fragment: Fragment
    checked: Checked

    def occurrences(self, node: syntax.SyntaxNode) -> Iterator[Occurrence]:
        match node:
            case syntax.Name():
                yield from self._resolved(node, Word(node.span, node.name))
            case syntax.Dotted(parts=(first, *_, last)):
                yield from self._prefix(node, first)
                yield from self._resolved(node, last)
            case syntax.MethodCall() if node in self.checked.references:
                yield from self._resolved(node, node.method)
            case syntax.MethodCall():
                yield from self._builtin(node.method, METHODS)
            case syntax.AggregateCall():
                yield from self._builtin(node.function, AGGREGATES)
            case syntax.WindowCall():
                yield from self._builtin(node.function, WINDOW_FUNCTIONS)
            case syntax.Variable(path=(*_, _)):
                yield from self._variable(node)
            case syntax.Binary(
                left=syntax.Variable(key="source.name"), right=syntax.Literal(value=str(name))
            ):
                yield from self._node(Word(Span(node.right.span.start + 1, node.right.span.end - 1), name))
            case syntax.Use():
                path = Span(node.path[0].span.start, node.path[-1].span.end)
                yield from self._resolved(node, Word(path, node.module))
                yield from self._resolved(node, node.alias) if node.alias else ()
            case syntax.Emit() if self.fragment.node:
                if column := self.fragment.node.outgoing.get(node.name.text):
                    symbol = column_symbol(self.fragment.analysis, column)
                    yield Occurrence(self.fragment, node.name.span, symbol, True, column)
            case syntax.Let():
                yield self._local(node.name, node.name, self.checked.types.get(node.value))
            case syntax.EmitEach() | syntax.Comprehension():
                yield self._local(node.binding, node.binding)
            case syntax.Function():
                yield from (self._local(word, word) for word in (node.name, *node.parameters))

    def _resolved(self, node: syntax.SyntaxNode, word: Word) -> Iterator[Occurrence]:
        match found := self.checked.references.get(node):
            case ColumnRef(name, qualifier):
                if column := columns_read_by(self.fragment.node, qualifier).get(name):
                    yield self._at(word, column_symbol(self.fragment.analysis, column), column)
            case Local() if isinstance(node, syntax.Expr):
                yield self._local(word, found.word, self.checked.types.get(node))
            case Member(module=Module(source=source)) if source:
                yield self._at(word, Symbol(SymbolKind.MEMBER, word.text, source.path), found)
            case Module(source=source) if source:
                symbol = Symbol(SymbolKind.MODULE, found.name, source.path)
                yield Occurrence(self.fragment, word.span, symbol, isinstance(node, syntax.Use), found)

    def _prefix(self, node: syntax.Dotted, word: Word) -> Iterator[Occurrence]:
        owner, found = self.fragment.node, self.checked.references.get(node)
        if isinstance(found, Member) and (source := found.module.source):
            yield self._at(word, Symbol(SymbolKind.MODULE, found.module.name, source.path), found.module)
        elif owner and word.text in self.checked.scope.inputs:
            yield self._at(
                word, Symbol(SymbolKind.QUALIFIER, word.text, self.fragment.source.path, owner.name), owner
            )

    def _local(self, word: Word, definition: Word, meaning: Any = None) -> Occurrence:
        source = self.fragment.source
        symbol = Symbol(SymbolKind.LOCAL, word.text, source.path, self.fragment.span(definition.span).start)
        member = self._own_members.get(word.text)
        if member and member.definition.name is definition:
            symbol, meaning = Symbol(SymbolKind.MEMBER, word.text, source.path), member
        return Occurrence(self.fragment, word.span, symbol, word is definition, meaning)

    @cached_property
    def _own_members(self) -> dict[str, Member]:
        if self.fragment.written is not None:
            return {}
        return Module("", self.fragment.source, self.checked.program, lambda _: self.checked).members

    def _variable(self, node: syntax.Variable) -> Iterator[Occurrence]:
        word, key = node.path[-1], node.key
        if key in BUILTIN_VARIABLES or node.namespace == "doc":
            yield self._at(word, Symbol(SymbolKind.BUILTIN, key), self.checked.types.get(node))
        elif key in self.checked.scope.variables:
            symbol = Symbol(SymbolKind.VARIABLE, word.text, self.fragment.source.path, node.namespace)
            yield self._at(word, symbol, self.checked.scope.variables[key])
        if node.namespace == "source" and len(node.path) == 2:
            yield from self._node(node.path[0])

    def _node(self, word: Word) -> Iterator[Occurrence]:
        if node := self.fragment.analysis.by_name.get(word.text):
            yield self._at(word, Symbol(SymbolKind.NODE, word.text, self.fragment.source.path), node)

    def _builtin(self, word: Word, table: dict[str, Any]) -> Iterator[Occurrence]:
        if builtin := table.get(word.text):
            yield self._at(word, Symbol(SymbolKind.BUILTIN, word.text, owner=id(table)), builtin)

    def _at(self, word: Word, symbol: Symbol, meaning: Any) -> Occurrence:
        return Occurrence(self.fragment, word.span, symbol, False, meaning)
