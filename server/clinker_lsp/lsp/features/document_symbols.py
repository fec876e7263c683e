"""The outline of a document, and the symbols of the workspace."""

from itertools import islice

from lsprotocol import types

from clinker_lsp.ide.completion.suggestion import Category
from clinker_lsp.ide.document_symbols import OutlineItem, flattened, outline, search
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View

_MOST_FOUND = 1000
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
def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    session = server.session
    found = (
        _flat(
            item,
            parent,
            types.Location(session.uri_of(source.path), session.positions(source).range(item.name_span)),
        )
        for folder in session.folders
        if not any(other in folder.parents for other in session.folders)
        for source, item, parent in search(folder, session.workspace(folder), params.query)
        if source.path
    )
    return list(islice(found, _MOST_FOUND))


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
