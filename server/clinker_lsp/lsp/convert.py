"""Our diagnostics as the protocol's."""

from lsprotocol import types

from clinker_engine.text.code import Code, Severity
from clinker_engine.text.diagnostic import Diagnostic, Elsewhere
from clinker_engine.text.source import Span
from clinker_engine.text.words import visible
from clinker_lsp.ide.preview.findings import RunFinding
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
    return _diagnostic(view, found.code, found.at, found.message, related)


def run_finding(view: View, found: RunFinding) -> types.Diagnostic:
    related = [
        (types.Location(server.session.uri_of(path), _whole_line(line - 1)), message)
        for path, line, message in found.occurrences[:_MOST_RELATED]
        if path and line
    ]
    return _diagnostic(view, found.code, found.at, found.message, related)


def _whole_line(line: int) -> types.Range:
    return types.Range(types.Position(line, 0), types.Position(line + 1, 0))


def _diagnostic(
    view: View, code: Code, at: Span, message: str, related: list[tuple[types.Location, str]]
) -> types.Diagnostic:
    return types.Diagnostic(
        range=view.positions.range(at),
        message=visible(message),
        severity=_SEVERITIES[code.severity],
        code=code.name,
        source="clinker-lsp",
        related_information=[
            types.DiagnosticRelatedInformation(where, visible(note)) for where, note in related
        ]
        or None,
    )
