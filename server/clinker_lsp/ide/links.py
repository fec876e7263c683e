"""Links to the files that a file names."""

from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.model.base import Role
from clinker_engine.text.source import Span
from clinker_lsp.ide.names.fragments import passages
from clinker_lsp.ide.names.index import with_buffers
from clinker_lsp.ide.names.occurrences import mentions
from clinker_lsp.ide.names.symbols import Kind, Mention


class Link(NamedTuple):
    span: Span
    path: Path


def links(analysis: Analysis) -> list[Link]:
    found = {
        Link(mention.span, path)
        for passage in passages(analysis)
        if passage.source is analysis.source and (passage.role is not Role.CXL or "use" in passage.text)
        for mention in mentions(passage)
        if (mention.defines or passage.role is not Role.CXL) and (path := linked_file(mention))
    }
    return sorted(found)


def linked_file(mention: Mention) -> Path | None:
    """The file that a path or a module's name stands for, if it exists in the workspace."""
    path = mention.symbol.file if mention.symbol.kind in (Kind.FILE, Kind.MODULE) else None
    return path if path and with_buffers(mention.passage.analysis.workspace, {}).is_file(path) else None
