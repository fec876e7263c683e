"""Definitions, references and highlights."""

from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import Elsewhere
from clinker_engine.text.source import Source, Span
from clinker_lsp.ide.links import linked_file
from clinker_lsp.ide.names.index import Index
from clinker_lsp.ide.names.occurrences import mention_at
from clinker_lsp.ide.names.symbols import Mention


def definitions(analysis: Analysis, offset: int) -> list[Elsewhere]:
    mention = mention_at(analysis, offset)
    if mention is None:
        return []
    if path := linked_file(mention):
        return [Elsewhere(Source("", path), Span(0, 0))]
    return [Elsewhere(found.source, found.span) for found in Index(mention).definitions()]


def references(analysis: Analysis, offset: int) -> list[Mention]:
    """In every file of the workspace, definitions included."""
    mention = mention_at(analysis, offset)
    return Index(mention).widened().mentions() if mention else []


def highlights(analysis: Analysis, offset: int) -> list[Mention]:
    """In this file alone."""
    mention = mention_at(analysis, offset)
    found = Index(mention).mentions() if mention else []
    return [one for one in found if one.source.path == analysis.source.path]
