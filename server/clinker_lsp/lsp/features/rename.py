"""Renaming a symbol, and following a file that is moved."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import visible
from clinker_engine.workspace.files import Unreadable
from clinker_lsp.ide.names.symbols import SymbolKind
from clinker_lsp.ide.rename.rename import prepare_rename, rename
from clinker_lsp.ide.rename.result import Refusal, Renaming
from clinker_lsp.lsp.indexer import all_folders, indexer
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View, path_of
from clinker_lsp.lsp.to_proto import workspace_edit
from clinker_lsp.preview.worker import index_jobs
from clinker_lsp.preview.worker.jobs import Work

session = server.session


@server.document_feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare(view: View, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    with _explained():
        found = prepare_rename(view.analysis, view.positions.offset(params.position))
    if found is None:
        return None
    return types.PrepareRenamePlaceholder(view.positions.range(found.span), found.symbol.name)


@server.document_feature(types.TEXT_DOCUMENT_RENAME)
async def rename_symbol(view: View, params: types.RenameParams) -> types.WorkspaceEdit:
    offset = view.positions.offset(params.position)
    work = partial(index_jobs.renaming, offset=offset, new=params.new_name)
    with _explained():
        found = prepare_rename(view.analysis, offset)
        if found and found.symbol.kind is SymbolKind.LOCAL:
            # No other file can name it, so it need not wait for the index.
            renaming = rename(view.analysis, offset, params.new_name)
        else:
            renaming = await _planned("Renaming", work, view.path, view.analysis.source)
        if renaming.moves and not _can_move_files():
            name = min(renaming.moves).name
            raise Refusal(f"a test's `{name}` would have to follow, and this editor cannot rename files")
    return _as_edit(renaming, view.uri)


_ANY_FILE = types.FileOperationFilter(types.FileOperationPattern("**/*"), "file")


@server.feature(types.WORKSPACE_WILL_RENAME_FILES, types.FileOperationRegistrationOptions([_ANY_FILE]))
async def follow_moves(params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    paths = ((path_of(one.old_uri), path_of(one.new_uri)) for one in params.files)
    moves = {old: new for old, new in paths if old and new and str(old) != str(new)}
    if not any(map(all_folders().holds, moves)):
        return None
    work = partial(index_jobs.moving, moves=moves, move_tests=_can_move_files())
    try:
        renaming = await _planned("Updating paths", work, next(iter(moves)))
    except Refusal as reason:
        _warn(f"no path was updated, because {reason}")
        return None
    if renaming.left_alone:
        first, *rest = renaming.left_alone
        _warn(f"could not update {first}{f', and {len(rest)} more' if rest else ''}, to follow this move")
    return _as_edit(renaming, "") if renaming.edits or renaming.moves else None


async def _planned(
    title: str, work: Work[Renaming | Refusal], path: Path | None, source: SourceText | None = None
) -> Renaming:
    """Raises `Refusal`, also where the user has typed meanwhile, as the edits would then be misplaced."""
    texts = {file: file.source.text for file in session.files.values()}
    found = await indexer.ask(title, work, path, source)
    if isinstance(found, Refusal):
        raise found
    now = session.workspace(path)
    with suppress(Unreadable):
        edited = ((one.text, now.read(one.path).text) for one in found.edits if one.path)
        if all(text.removeprefix("\ufeff") == today for text, today in edited) and all(
            file.source.text == text for file, text in texts.items()
        ):
            return found
    raise Refusal("a file was edited meanwhile; try again")


def _can_move_files() -> bool:
    takes = session.client.declares("workspace.workspace_edit") or types.WorkspaceEditClientCapabilities()
    return bool(takes.document_changes) and types.ResourceOperationKind.Rename in (
        takes.resource_operations or ()
    )


def _as_edit(renaming: Renaming, uri: str) -> types.WorkspaceEdit:
    edit = workspace_edit(uri, renaming.edits)
    if renaming.moves:
        uri_of = session.uri_of
        moves = (types.RenameFile(uri_of(old), uri_of(new)) for old, new in renaming.moves.items())
        edit.document_changes = [*(edit.document_changes or ()), *moves]
    return edit


def _warn(problem: str) -> None:
    message = f"Clinker: {visible(problem)}."
    server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Refusal as reason:
        message = f"Cannot rename: {visible(str(reason))}"
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed) from None
