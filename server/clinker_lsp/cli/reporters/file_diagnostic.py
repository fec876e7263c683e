"""A diagnostic together with its file, as reporters see it."""

from collections.abc import Iterable, Iterator

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import Diagnostic, Elsewhere, Origin
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_lsp.cli.terminal import shown_path


class Location(Record):
    """A range in a file. Lines and columns count from 1, in code points; the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    @staticmethod
    def of(source: SourceText, span: Span) -> "Location":
        numbers = (number + 1 for offset in span for number in source.position(offset))
        return Location(shown_path(source.path), *numbers)

    def __str__(self) -> str:
        return f"{visible(self.path)}:{self.line}:{self.column}"


class FileDiagnostic(Record):
    source: SourceText
    diagnostic: Diagnostic[Span]

    @property
    def severity(self) -> Severity:
        return self.diagnostic.code.severity

    @property
    def location(self) -> Location:
        return Location.of(self.source, self.diagnostic.at)

    def related(self) -> Iterator[tuple[SourceText, Span, str]]:
        for note in self.diagnostic.related:
            if isinstance(note.at, Elsewhere):
                yield note.at.source, note.at.span, note.message
            else:
                yield self.source, note.at, note.message


def findings_of(source: SourceText, diagnostics: Iterable[Diagnostic[Span]]) -> list[FileDiagnostic]:
    """Pairs each diagnostic with its file: `source`, or the used file that it comes from."""
    origins = (found.origin or Origin(source, found) for found in diagnostics)
    return [FileDiagnostic(origin.source, origin.diagnostic) for origin in origins]
