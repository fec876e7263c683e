"""Documentation and edits, in the forms that the client declares."""

from collections.abc import Iterable, Mapping

from lsprotocol import types

from clinker_engine.text.diagnostic import Edit
from clinker_engine.text.source import Source, Span
from clinker_lsp.ide.plain_text import without_markdown
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


def takes_markdown(capability: str) -> bool:
    """`capability` is the dotted name of a list of formats, the preferred one first."""
    formats = server.session.client.declares(capability)
    return bool(formats) and formats[0] == types.MarkupKind.Markdown


def documentation(markdown: str, capability: str) -> types.MarkupContent | str | None:
    if not markdown:
        return None
    if takes_markdown(capability):
        return types.MarkupContent(types.MarkupKind.Markdown, markdown)
    return without_markdown(markdown)


def workspace_edit(view: View, changes: Mapping[Source, Iterable[Edit[Span]]]) -> types.WorkspaceEdit:
    session = server.session
    by_uri = {
        session.uri_of(source.path) if source.path else view.uri: [
            *map(session.positions(source).edit, edits)
        ]
        for source, edits in changes.items()
    }
    if not session.client.declares("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes=by_uri)
    documents = []
    for uri, edits in by_uri.items():
        file = session.file(uri)
        document = types.OptionalVersionedTextDocumentIdentifier(uri, file.version if file else None)
        documents.append(types.TextDocumentEdit(document, edits))
    return types.WorkspaceEdit(document_changes=documents)
