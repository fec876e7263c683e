"""Follow the client's documents, folders and settings."""

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types

from clinker_lsp.ide.index.folder import may_change_index
from clinker_lsp.lsp.client import Client
from clinker_lsp.lsp.indexer import indexer
from clinker_lsp.lsp.scheduler import scheduler
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import path_of
from clinker_lsp.lsp.watching import watcher

session = server.session


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    encoding = server.workspace.position_encoding or types.PositionEncodingKind.Utf16
    client = Client(params.capabilities, encoding, params.client_info.name if params.client_info else None)
    session.client = client.with_settings(params.initialization_options)
    session.folders = _paths(_folder_uris() or [server.workspace.root_uri or ""])


@server.feature(types.INITIALIZED)
def begin(params: types.InitializedParams) -> None:
    watcher.register()
    indexer.notice_changes()


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    session.folders = _paths(_folder_uris())
    indexer.notice_changes()
    scheduler.refresh(session.files.values())


@server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def change_configuration(params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict):
        session.client = session.client.with_settings(params.settings.get("clinker"))
        scheduler.refresh(session.files.values())


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def change_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    paths = _paths(change.uri for change in params.changes)
    scheduler.refresh(session.report_changes(paths))
    scheduler.refresh_stale(paths)
    watcher.notice(paths)
    if any(map(may_change_index, paths)):
        indexer.notice_changes()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def open_document(params: types.DidOpenTextDocumentParams) -> None:
    if earlier := session.close(params.text_document.uri):
        scheduler.forget(earlier)
    file = session.open(params.text_document)
    scheduler.refresh([file])
    scheduler.refresh_users(file)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def change_document(params: types.DidChangeTextDocumentParams) -> None:
    if file := session.file(params.text_document.uri):
        session.edit(file, params.text_document.version, params.content_changes)
        scheduler.refresh([file])
        scheduler.refresh_users(file)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def close_document(params: types.DidCloseTextDocumentParams) -> None:
    if file := session.close(params.text_document.uri):
        scheduler.forget(file)
        scheduler.refresh_users(file)


def _folder_uris() -> list[str]:
    # Not the keys: pygls has unquoted those, which cuts a name at its `#`.
    return [folder.uri for folder in server.workspace.folders.values()]


def _paths(uris: Iterable[str]) -> list[Path]:
    return [path for path in map(path_of, uris) if path]
