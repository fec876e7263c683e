"""The outline of a document, and the symbols of the workspace."""

from functools import lru_cache
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path

from clinker_engine.text.source import SourceText
from clinker_lsp.ide.completion.suggestion import Category
from clinker_lsp.ide.document_symbols import OutlineItem, flattened, outline
from clinker_lsp.lsp.indexer import indexer
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.preview.report import Json

_KINDS = {
    Category.NODE: types.SymbolKind.Class,
    Category.PORT: types.SymbolKind.Interface,
    Category.COLUMN: types.SymbolKind.Field,
    Category.VARIABLE: types.SymbolKind.Variable,
    Category.LOCAL: types.SymbolKind.Constant,
    Category.FUNCTION: types.SymbolKind.Function,
    Category.METHOD: types.SymbolKind.Method,
}


@server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(
    view: View, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    items = outline(view.analysis)
    if server.session.client.declares("text_document.document_symbol.hierarchical_document_symbol_support"):
        return [_nested(view, item) for item in items]
    return [
        _flat(item, parent, types.Location(view.uri, view.positions.range(item.span)))
        for item, parent in flattened(items)
    ]


@server.feature(types.WORKSPACE_SYMBOL)
async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[Json]:
    """As plain JSON: converting a thousand of the protocol's objects would take longer than the search."""
    found, session = await indexer.symbols(params.query), server.session
    width = session.positions(SourceText("")).width
    spelt = {str(path): file.uri for path, file in session.files.items()}
    symbols: list[Json] = []
    for path, (name, category, holder, line, start, end, text) in found:
        if text:
            start, end = width(text[:start]), width(text[:end])
        at = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
        location = {"uri": spelt.get(path) or _uri(path), "range": at}
        symbols.append({"name": name, "kind": _KINDS[category].value, "location": location})
        if holder:
            symbols[-1]["containerName"] = holder
    return symbols


@lru_cache(maxsize=4096)
def _uri(path: str) -> str:
    return from_fs_path(path) or Path(path).as_uri()


def _nested(view: View, item: OutlineItem) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        item.name,
        _KINDS[item.category],
        view.positions.range(item.span),
        view.positions.range(item.name_span),
        detail=item.detail,
        children=[_nested(view, child) for child in item.children],
    )


def _flat(item: OutlineItem, parent: OutlineItem | None, location: types.Location) -> types.SymbolInformation:
    return types.SymbolInformation(
        name=item.name,
        kind=_KINDS[item.category],
        location=location,
        container_name=parent.name if parent else None,
    )
