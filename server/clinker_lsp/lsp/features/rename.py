"""Rename."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from clinker_engine.text.wording import visible
from clinker_lsp.ide.rename.rename import prepare_rename, rename
from clinker_lsp.ide.rename.result import Refusal
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.lsp.to_proto import workspace_edit


@server.document_feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare(view: View, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    with _explained():
        found = prepare_rename(view.analysis, view.positions.offset(params.position))
    if found is None:
        return None
    return types.PrepareRenamePlaceholder(view.positions.range(found.span), found.symbol.name)


@server.document_feature(types.TEXT_DOCUMENT_RENAME)
def rename_symbol(view: View, params: types.RenameParams) -> types.WorkspaceEdit:
    with _explained():
        renaming = rename(view.analysis, view.positions.offset(params.position), params.new_name)
        edit = workspace_edit(view, renaming.edits)
        if renaming.moves:
            operations = server.session.client.declares("workspace.workspace_edit.resource_operations") or ()
            if edit.document_changes is None or types.ResourceOperationKind.Rename not in operations:
                name = min(renaming.moves).name
                raise Refusal(f"a test's `{name}` would have to follow, and this editor cannot rename files")
            uri_of = server.session.uri_of
            moves = (types.RenameFile(uri_of(old), uri_of(new)) for old, new in renaming.moves.items())
            edit.document_changes = [*edit.document_changes, *moves]
    return edit


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Refusal as reason:
        message = f"Cannot rename: {visible(str(reason))}"
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed) from None
