"""Clickable links from paths and `use` lines to their files."""

from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.model.base import NameKind
from clinker_engine.text.source import Span
from clinker_lsp.ide.names.fragments import fragments
from clinker_lsp.ide.names.index import with_buffers
from clinker_lsp.ide.names.occurrences import occurrences
from clinker_lsp.ide.names.symbols import Occurrence, SymbolKind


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
    return path if path and with_buffers(occurrence.fragment.analysis.workspace, {}).is_file(path) else None
