"""Diagnostics, documentation and edits as the protocol's types, in the forms that the client declares."""

from collections.abc import Iterable, Mapping

from lsprotocol import types

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Elsewhere
from clinker_engine.text.markdown import without_markdown
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}
_MOST_RELATED = 100


def diagnostic(view: View, found: Diagnostic[Span]) -> types.Diagnostic:
    related = []
    for note in found.related:
        at = note.at if isinstance(note.at, Elsewhere) else Elsewhere(view.analysis.source, note.at)
        related.append((server.session.location(at.source, at.span, view), note.message))
    for path, line, message, _ in found.rows[:_MOST_RELATED]:
        if path and line:
            whole_line = types.Range(types.Position(line - 1, 0), types.Position(line, 0))
            related.append((types.Location(server.session.uri_of(path), whole_line), message))
    return types.Diagnostic(
        range=view.positions.range(found.at),
        message=visible(found.message),
        severity=_SEVERITIES[found.code.severity],
        code=found.code.name,
        source="clinker-lsp",
        tags=[types.DiagnosticTag.Unnecessary] if found.code.fades else None,
        related_information=[
            types.DiagnosticRelatedInformation(where, visible(note)) for where, note in related
        ]
        or None,
    )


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


def workspace_edit(view: View, changes: Mapping[SourceText, Iterable[Edit[Span]]]) -> types.WorkspaceEdit:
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
