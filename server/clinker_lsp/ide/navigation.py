"""Definitions, references, highlights, and clickable links from paths and `use` lines to their files."""

from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.model.base import NameKind
from clinker_engine.diagnostics.diagnostic import Elsewhere
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide.index.folder import OnStep
from clinker_lsp.ide.index.index import quietly
from clinker_lsp.ide.names.fragments import fragments
from clinker_lsp.ide.names.index import NameIndex
from clinker_lsp.ide.names.occurrences import occurrence_at, occurrences
from clinker_lsp.ide.names.symbols import Occurrence, SymbolKind


def definitions(analysis: Analysis, offset: int) -> list[Elsewhere]:
    occurrence = occurrence_at(analysis, offset)
    if occurrence is None:
        return []
    if path := linked_file(occurrence):
        return [Elsewhere(SourceText("", path), Span(0, 0))]
    return [Elsewhere(found.source, found.span) for found in NameIndex(occurrence).definitions()]


def references(analysis: Analysis, offset: int, step: OnStep = quietly) -> list[Occurrence]:
    """The occurrences of the name at `offset` in the whole workspace, definitions included."""
    occurrence = occurrence_at(analysis, offset)
    return NameIndex(occurrence, step).widened().occurrences() if occurrence else []


def highlights(analysis: Analysis, offset: int) -> list[Occurrence]:
    """The occurrences of the name at `offset` in this file."""
    occurrence = occurrence_at(analysis, offset)
    found = NameIndex(occurrence).occurrences() if occurrence else []
    return [one for one in found if one.source.path == analysis.source.path]


class DocumentLink(NamedTuple):
    span: Span
    path: Path


def links(analysis: Analysis) -> list[DocumentLink]:
    found = {
        DocumentLink(occurrence.span, path)
        for fragment in fragments(analysis)
        if fragment.source is analysis.source
        and (fragment.role is not NameKind.CXL or "use" in fragment.text)
        for occurrence in occurrences(fragment)
        if (occurrence.defines or fragment.role is not NameKind.CXL) and (path := linked_file(occurrence))
    }
    return sorted(found)


def linked_file(occurrence: Occurrence) -> Path | None:
    """The file that a path or a module's name stands for, if it exists in the workspace."""
    path = occurrence.symbol.file if occurrence.symbol.kind in (SymbolKind.FILE, SymbolKind.MODULE) else None
    return path if path and occurrence.fragment.analysis.workspace.copy().is_file(path) else None
