"""Finds every occurrence of one name, across files.

One column is several symbols when an `emit` overwrites it, a merge joins it with others of its name, or it
enters a composition. Those symbols share a name, so an index covers just one name and is cheap.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.channels.reports import outcomes_of, tenants_for
from clinker_engine.analysis.columns import Columns
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.cxl.scope import WRITABLE_NAMESPACES
from clinker_engine.cxl.semantic_model import Member
from clinker_engine.lazy import cached_property
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import LAYER_KINDS
from clinker_engine.workspace.paths import real_path
from clinker_lsp.ide.index.entries import IndexEntry
from clinker_lsp.ide.index.folder import OnStep
from clinker_lsp.ide.index.index import WorkspaceIndex, quietly
from clinker_lsp.ide.index.uses import UseKind
from clinker_lsp.ide.names.fragments import fragments
from clinker_lsp.ide.names.occurrences import occurrences
from clinker_lsp.ide.names.symbols import Occurrence, Symbol, SymbolKind, column_symbol


class NameIndex:
    """The occurrences of a name in the file of `start`, and in the files which that one uses."""

    def __init__(self, start: Occurrence, step: OnStep = quietly) -> None:
        self.symbol, self.step = start.symbol, step
        self.analyses: list[Analysis] = []
        self._workspace = start.fragment.analysis.workspace.copy()
        self._occurrences: list[Occurrence] = []
        self._links: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._linked: set[Hashable] = set()
        self._added: set[Analysis] = set()
        self._paths: set[Path | None] = set()
        self._add(start.fragment.analysis)
        if (catalog := start.fragment.analysis.catalog.document) and self.symbol.kind is SymbolKind.ID:
            self._add_file(catalog.source)

    def symbols(self) -> set[Hashable]:
        """The starting symbol and all that are linked to it, which must be renamed together."""
        if not self._linked:
            self._linked.add(self.symbol)
            pending = list(self._linked)
            while pending:
                further = set(self._links[pending.pop()]) - self._linked
                self._linked |= further
                pending += further
        return self._linked

    @cached_property
    def files(self) -> WorkspaceIndex:
        return WorkspaceIndex(self._workspace, step=self.step)

    @property
    def is_private(self) -> bool:
        """Whether no other file can name the symbol."""
        return not (self._workspace.folders and self._shared_files())

    def occurrences(self) -> list[Occurrence]:
        """The occurrences of those symbols, one for each position, in file order."""
        symbols = self.symbols()
        found = {
            _position(occurrence): occurrence
            for occurrence in self._occurrences[::-1]
            if occurrence.symbol in symbols
        }
        return [found[position] for position in sorted(found)]

    def definitions(self) -> list[Occurrence]:
        """Where the starting symbol is defined: for a column, its schema entry or its latest `emit`."""
        own = (
            occurrence
            for occurrence in self._occurrences
            if occurrence.defines and occurrence.symbol == self.symbol
        )
        return list({_position(occurrence): occurrence for occurrence in own}.values())

    def widened(self, new: str | None = None) -> "NameIndex":
        """Also index the users of each file in which the name occurs, and layers that hold it or `new`."""
        names, searched = {self.symbol.name, new or self.symbol.name}, set[Path]()
        while self._workspace.folders and (shared := self._shared_files() - searched):
            searched |= shared
            dependents = set(self.files.dependents(shared))
            wanted = [one for one in self.files.entries if self._may_name(one, one in dependents, names)]
            for done, entry in enumerate(wanted):
                self.step("to search", len(wanted) - done)
                self._add_file(entry.source)
        return self

    def _may_name(self, entry: IndexEntry, is_dependent: bool, names: set[str]) -> bool:
        if entry.kind in LAYER_KINDS:
            # The name may also be in a file that the layer brings into its pipeline.
            brings_files = any(use.kind is not UseKind.ID or use.is_module for use in entry.uses)
            return (is_dependent and brings_files) or any(name in entry.source.text for name in names)
        if entry.kind and self.symbol.kind is SymbolKind.ID:
            return self.symbol.name in entry.source.text
        return is_dependent

    def carries(self, analysis: Analysis, columns: Columns) -> bool:
        """Whether the symbol is one of these columns."""
        column = columns.get(self.symbol.name)
        return column is not None and column_symbol(analysis, column) in self.symbols()

    def _shared_files(self) -> set[Path]:
        # Only a pipeline of a catalog can be named by a layer.
        private = {one.source.path for one in self.analyses if one.pipeline and not one.catalog.pipelines}
        if self.symbol.kind in (SymbolKind.LOCAL, SymbolKind.BUILTIN):
            return set()
        files = {self.symbol.file, *(occurrence.source.path for occurrence in self.occurrences())}
        return {path for path in files - private if path}

    def _add_file(self, source: SourceText) -> None:
        if source.path not in self._paths:
            self._add(analysis := analyse(source, self._workspace))
            for applied in _for_each_tenant(analysis) if analysis.kind in LAYER_KINDS else ():
                self._add(applied)

    def _add(self, analysis: Analysis) -> None:
        self.analyses.append(analysis)
        self._added.add(analysis)
        if analysis.tenant:
            # What layers have replaced is only in the file itself.
            self._add_file(analysis.source)
        else:
            self._paths.add(analysis.source.path)
        name, spelt = self.symbol.name, self.symbol.name.rpartition(".")[2]
        for fragment in fragments(analysis):
            if spelt in fragment.text or self.symbol.kind is SymbolKind.MODULE:
                for occurrence in occurrences(fragment):
                    if occurrence.symbol.name == name:
                        self._record(occurrence)
        for node in analysis.nodes:
            for one, other in _same_symbols(analysis, node, name):
                self._link(one, other)
            if node.body and node.body not in self._added:
                self._add(node.body)

    def _record(self, occurrence: Occurrence) -> None:
        self._occurrences.append(occurrence)
        # Through an alias or a shared schema file, one text can name several symbols.
        self._link(occurrence.symbol, _position(occurrence))
        if isinstance(occurrence.meaning, Member) and occurrence.meaning.module.source:
            self._add_file(occurrence.meaning.module.source)

    def _link(self, one: Hashable, other: Hashable) -> None:
        self._linked.clear()
        self._links[one].append(other)
        self._links[other].append(one)


def _for_each_tenant(layer: Analysis) -> Iterator[Analysis]:
    """Each different pipeline that a layer helps to make."""
    tenants = tenants_for(layer)
    outcomes = outcomes_of(tenants.layers.open(layer.source, layer.kind), tenants)
    return (one.analysis for one in {outcome.compiled: outcome for outcome in outcomes}.values())


def _position(occurrence: Occurrence) -> tuple[str, int]:
    return _real_name(occurrence.source), occurrence.span.start


@lru_cache(maxsize=256)
def _real_name(source: SourceText) -> str:
    return str(source.path and real_path(source.path))


def _same_symbols(analysis: Analysis, node: Node[Any], name: str) -> Iterator[tuple[Symbol, Symbol]]:
    def same(one: Columns, other: Columns, there: Analysis = analysis) -> Iterator[tuple[Symbol, Symbol]]:
        if name in one and name in other:
            yield column_symbol(analysis, one[name]), column_symbol(there, other[name])

    if node.kind in ("transform", "merge") or (
        node.kind == "aggregate" and name in node.model.config.group_by
    ):
        for edge in node.inputs:
            yield from same(edge.columns, node.outgoing)
    window = node.model.config.analytic_window if node.kind == "transform" else None
    if window and (other := analysis.by_name.get(window.source)):
        yield from same(node.incoming, other.outgoing)
    if body := node.body:
        for edge in node.inputs:
            if port := body.by_name.get(edge.alias or ""):
                yield from same(edge.columns, port.outgoing, body)
        for scope in WRITABLE_NAMESPACES:
            outer = Symbol(SymbolKind.VARIABLE, name, analysis.source.path, scope)
            yield outer, outer._replace(file=body.source.path)
