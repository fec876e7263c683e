"""References, and who uses a file."""

from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types

from clinker_engine.diagnostics.diagnostic import Elsewhere
from clinker_engine.text.wording import counted
from clinker_engine.workspace.file_kinds import kind_of
from clinker_lsp.ide.names.index import NameIndex
from clinker_lsp.ide.names.occurrences import occurrence_at
from clinker_lsp.ide.names.symbols import SymbolKind
from clinker_lsp.lsp.features.preview import uri_in
from clinker_lsp.lsp.indexer import indexer
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import OpenFile, path_of
from clinker_lsp.preview.worker import index_jobs

session = server.session
_TITLE = "Finding references"


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
async def references(params: types.ReferenceParams) -> list[types.Location] | None:
    file = session.file(params.text_document.uri)
    if not (file and _may_be_used(file)):
        return None
    view, with_definitions = session.view(file), params.context.include_declaration
    offset = session.positions(file.source).offset(params.position)
    occurrence = view and occurrence_at(view.analysis, offset)
    if not (view and occurrence):
        # The first line stands for the file.
        return await _users(file.source.path) if file.source.path and params.position.line == 0 else []
    if occurrence.symbol.kind is SymbolKind.FILE and occurrence.symbol.file:
        return await _users(occurrence.symbol.file, view.path)
    if (index := NameIndex(occurrence)).is_private:
        own = index.occurrences()
        found = [Elsewhere(one.source, one.span) for one in own if with_definitions or not one.defines]
    else:
        work = partial(index_jobs.references, offset=offset, with_definitions=with_definitions)
        found = await indexer.ask(_TITLE, work, view.path, view.analysis.source)
    return [session.location(one.source, one.span, view.uri) for one in found]


@server.feature("clinker/users")
async def users(params: Any) -> list[types.Location]:
    path = path_of(uri_in(params))
    return await _users(path) if path else []


def users_lens(file: OpenFile) -> list[types.CodeLens]:
    if not (session.client.has_users_lens and file.source.path and _may_be_used(file)):
        return []
    counts = sorted(indexer.user_counts(file.source.path).items(), key=lambda item: (-item[1], item[0]))
    title, top = ", ".join(counted(count, noun) for noun, count in counts), types.Position(0, 0)
    command = types.Command(f"Used by {title}", "clinker.showUsers", arguments=[file.uri])
    return [types.CodeLens(types.Range(top, top), command)] if counts else []


def _may_be_used(file: OpenFile) -> bool:
    """A schema file has no view, since only its use shows that it is Clinker's."""
    return session.view(file) is not None or kind_of(file.source) == "schema"


async def _users(path: Path, asker: Path | None = None) -> list[types.Location]:
    found = await indexer.ask(_TITLE, partial(index_jobs.users, path=path), asker or path)
    return [session.location(one.source, one.span) for one in found]
