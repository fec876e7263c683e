"""Completion."""

from lsprotocol import types

from clinker_engine.analysis.analyse import analyse
from clinker_engine.diagnostics.diagnostic import Edit
from clinker_engine.text.source import Span
from clinker_lsp.ide.completion.complete import complete
from clinker_lsp.ide.completion.new_file import is_begun
from clinker_lsp.ide.completion.suggestion import Category, Suggestion
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.lsp.to_proto import documentation

_ITEM = "text_document.completion.completion_item"
_KINDS = {
    Category.KEY: types.CompletionItemKind.Property,
    Category.VALUE: types.CompletionItemKind.Value,
    Category.TEMPLATE: types.CompletionItemKind.Snippet,
    Category.NODE: types.CompletionItemKind.Class,
    Category.PORT: types.CompletionItemKind.Interface,
    Category.COLUMN: types.CompletionItemKind.Field,
    Category.LOCAL: types.CompletionItemKind.Variable,
    Category.VARIABLE: types.CompletionItemKind.Variable,
    Category.MODULE: types.CompletionItemKind.Module,
    Category.METHOD: types.CompletionItemKind.Method,
    Category.FUNCTION: types.CompletionItemKind.Function,
    Category.KEYWORD: types.CompletionItemKind.Keyword,
    Category.FILE: types.CompletionItemKind.File,
    Category.FOLDER: types.CompletionItemKind.Folder,
}


@server.feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "$", "/", " "])
)
def completion(params: types.CompletionParams) -> types.CompletionList | None:
    view = server.view(params.text_document.uri) or _view_if_begun(params.text_document.uri)
    if view is None:
        return None
    offset = view.positions.offset(params.position)
    after_space = params.context and params.context.trigger_character == " "
    if after_space and not view.analysis.source.text.endswith((": ", "  - ", "\n- "), 0, offset):
        return None
    found = complete(view.analysis, offset)
    items = [_item(view, found.span_of(one), one, rank) for rank, one in enumerate(found.suggestions)]
    return types.CompletionList(found.partial, items)


def _view_if_begun(uri: str) -> View | None:
    """A new file gets its first keys before it looks like a pipeline."""
    file = server.session.file(uri)
    if not (file and file.workspace and is_begun(file.source, file.workspace)):
        return None
    analysis = analyse(file.source, file.workspace)
    return View(file.uri, file.version, analysis, file.workspace, server.session.positions(file.source))


def _item(view: View, span: Span, suggestion: Suggestion, rank: int) -> types.CompletionItem:
    item = types.CompletionItem(
        suggestion.label,
        kind=_KINDS[suggestion.category],
        detail=suggestion.detail or None,
        documentation=documentation(suggestion.doc, f"{_ITEM}.documentation_format"),
        sort_text=f"{rank:05}",
    )
    if suggestion.snippet is not None and server.session.client.declares(f"{_ITEM}.snippet_support"):
        text = suggestion.snippet
        item.insert_text_format = types.InsertTextFormat.Snippet
        mode = types.InsertTextMode.AdjustIndentation
    else:
        text = suggestion.inserted(view.analysis.source, span.start)
        mode = types.InsertTextMode.AsIs
    item.insert_text_mode = mode if "\n" in text else None
    item.text_edit = view.positions.edit(Edit(span, text))
    return item
