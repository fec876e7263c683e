"""Diagnostics, documentation and edits as the protocol's types, in the forms that the client declares."""

from collections.abc import Iterable, Mapping

from lsprotocol import types

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Elsewhere
from clinker_engine.text.markdown import without_markdown
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_lsp.lsp.code_pages import page_of
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}
_MOST_RELATED = 100
_PLAIN_DIAGNOSTICS = types.PublishDiagnosticsClientCapabilities()
_FADED = types.DiagnosticTag.Unnecessary


def diagnostic(view: View, found: Diagnostic[Span]) -> types.Diagnostic:
    takes = server.session.client.declares("text_document.publish_diagnostics") or _PLAIN_DIAGNOSTICS
    fades = found.code.fades and takes.tag_support and _FADED in takes.tag_support.value_set
    page = takes.code_description_support and page_of(found.code)
    return types.Diagnostic(
        range=view.positions.range(found.at),
        message=visible(found.message),
        severity=_SEVERITIES[found.code.severity],
        code=found.code.name,
        code_description=types.CodeDescription(page) if page else None,
        source="clinker-lsp",
        tags=[_FADED] if fades else None,
        related_information=(takes.related_information and _related(view, found)) or None,
    )


def _related(view: View, found: Diagnostic[Span]) -> list[types.DiagnosticRelatedInformation]:
    related = []
    for note in found.related:
        at = note.at if isinstance(note.at, Elsewhere) else Elsewhere(view.analysis.source, note.at)
        related.append((server.session.location(at.source, at.span, view.uri), note.message))
    for path, line, message, _ in found.rows[:_MOST_RELATED]:
        if path and line:
            whole_line = types.Range(types.Position(line - 1, 0), types.Position(line, 0))
            related.append((types.Location(server.session.uri_of(path), whole_line), message))
    return [types.DiagnosticRelatedInformation(where, visible(note)) for where, note in related]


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


def workspace_edit(uri: str, changes: Mapping[SourceText, Iterable[Edit[Span]]]) -> types.WorkspaceEdit:
    """A text without a path is the document at `uri`."""
    session = server.session
    by_uri = {
        session.uri_of(source.path) if source.path else uri: [*map(session.positions(source).edit, edits)]
        for source, edits in changes.items()
    }
    if not session.client.declares("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes=by_uri)
    documents = []
    for edited, edits in by_uri.items():
        file = session.file(edited)
        document = types.OptionalVersionedTextDocumentIdentifier(edited, file.version if file else None)
        documents.append(types.TextDocumentEdit(document, edits))
    return types.WorkspaceEdit(document_changes=documents)
