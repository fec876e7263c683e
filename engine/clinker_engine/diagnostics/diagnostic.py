"""Diagnostics and their fixes.

They are generic in how they point. CXL reports a `Span` of its expression, a check reports a `Place`
in the YAML, and an `Analysis` holds a `Span` of the file; the type checker keeps the kinds apart.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from clinker_engine.diagnostics.code import Code, Severity
from clinker_engine.record import Record
from clinker_engine.text.source import LINE_BREAK, SourceText, Span

At = TypeVar("At")
To = TypeVar("To")


class Edit(Record, Generic[At]):
    """Replace what is at `at`. Write line ends as `\\n`: `with_newline` adapts them to the file."""

    at: At
    text: str


class Fix(Record, Generic[At]):
    """A fix is safe when it surely is what the author meant, and changes no output of a working pipeline."""

    title: str
    edits: tuple[Edit[At], ...]
    safe: bool = False
    # Whether it loses or exposes so much that someone must choose it. No fix-all applies it.
    manual: bool = False

    def moved(self, move: Callable[[At], To]) -> "Fix[To]":
        edits = tuple(Edit(move(edit.at), edit.text) for edit in self.edits)
        return Fix(self.title, edits, self.safe, self.manual)


class Elsewhere(Record):
    """A span of another file."""

    source: SourceText
    span: Span


class Related(Record, Generic[At]):
    at: At | Elsewhere
    message: str


class FileDiagnostic(Record):
    """A diagnostic together with the file that it is in."""

    source: SourceText
    diagnostic: "Diagnostic[Span]"

    @property
    def severity(self) -> Severity:
        return self.diagnostic.code.severity

    def related(self) -> Iterator[tuple[SourceText, Span, str]]:
        for note in self.diagnostic.related:
            if isinstance(note.at, Elsewhere):
                yield note.at.source, note.at.span, note.message
            else:
                yield self.source, note.at, note.message


class AffectedRow(NamedTuple):
    """A row of data on which a run met a diagnostic's problem."""

    path: Path | None
    # Counts from 1.
    line: int | None
    message: str
    # The place of the cell to blame in its line of a CSV file, from 1.
    cell: int | None = None


class Diagnostic(Record, Generic[At]):
    """A problem to show the user, whether a check or a run found it."""

    code: Code
    at: At
    message: str
    clinker_code: str | None = None
    fixes: tuple[Fix[At], ...] = ()
    related: tuple[Related[At], ...] = ()
    # Where the problem really is, if this only relays it from a file that is used here.
    origin: FileDiagnostic | None = None
    # Whether Clinker accepts the pipeline, yet its run is sure to fail here. Our run then fails here too.
    fails_run: bool = False
    # The rows that have the problem, if a run found it.
    rows: tuple[AffectedRow, ...] = ()
    # The nodes that have the problem, where a YAML alias keeps its place from telling.
    nodes: tuple[str, ...] = ()

    def moved(self, move: Callable[[At], To]) -> "Diagnostic[To]":
        """The same diagnostic in other coordinates."""
        moved: Diagnostic[Any] = self.replace(
            at=move(self.at),
            fixes=tuple(fix.moved(move) for fix in self.fixes),
            related=tuple(
                Related(note.at if isinstance(note.at, Elsewhere) else move(note.at), note.message)
                for note in self.related
            ),
        )
        return moved


def relayed(found: Diagnostic[Span], source: SourceText, at: At) -> Diagnostic[At]:
    """A diagnostic of `source`, reported at the place where another file uses it."""
    origin = found.origin or FileDiagnostic(source, found)
    name = origin.source.path.name if origin.source.path else "another file"
    there = Related[At](Elsewhere(origin.source, origin.diagnostic.at), "the problem is here")
    message = f"in `{name}`, {origin.diagnostic.message}"
    return Diagnostic(found.code, at, message, found.clinker_code, related=(there,), origin=origin)


def findings_of(source: SourceText, diagnostics: Iterable[Diagnostic[Span]]) -> list[FileDiagnostic]:
    """Pairs each diagnostic with its file: `source`, or the used file that it comes from."""
    return [found.origin or FileDiagnostic(source, found) for found in diagnostics]


def replacement(at: At, text: str, title: str = "", *, safe: bool = False) -> Fix[At]:
    """The commonest fix: write `text` in place of what is there."""
    return Fix(title or f"Replace with `{text}`", (Edit(at, text),), safe)


def with_newline(text: str, source: SourceText) -> str:
    return LINE_BREAK.sub(source.newline, text)


def apply_edits(source: SourceText, edits: Iterable[Edit[Span]]) -> SourceText:
    """The text with these edits made. They must not overlap."""
    parts, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.at):
        parts += [source.text[done : edit.at.start], with_newline(edit.text, source)]
        done = edit.at.end
    return SourceText("".join(parts) + source.text[done:], source.path)
