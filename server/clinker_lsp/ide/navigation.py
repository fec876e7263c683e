"""Definitions, references and highlights."""

from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import Elsewhere
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide.links import linked_file
from clinker_lsp.ide.names.index import NameIndex
from clinker_lsp.ide.names.occurrences import occurrence_at
from clinker_lsp.ide.names.symbols import Occurrence


def definitions(analysis: Analysis, offset: int) -> list[Elsewhere]:
    occurrence = occurrence_at(analysis, offset)
    if occurrence is None:
        return []
    if path := linked_file(occurrence):
        return [Elsewhere(SourceText("", path), Span(0, 0))]
    return [Elsewhere(found.source, found.span) for found in NameIndex(occurrence).definitions()]


def references(analysis: Analysis, offset: int) -> list[Occurrence]:
    """The occurrences of the name at `offset` in the whole workspace, definitions included."""
    occurrence = occurrence_at(analysis, offset)
    return NameIndex(occurrence).widened().occurrences() if occurrence else []


def highlights(analysis: Analysis, offset: int) -> list[Occurrence]:
    """The occurrences of the name at `offset` in this file."""
    occurrence = occurrence_at(analysis, offset)
    found = NameIndex(occurrence).occurrences() if occurrence else []
    return [one for one in found if one.source.path == analysis.source.path]
