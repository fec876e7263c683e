"""The formats for people: `text`, with an underlined excerpt of each diagnostic's file, and `concise`."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_lsp.cli.terminal import Location, Paint, width

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan", Severity.HINT: "cyan"}
_MOST_LINES = 4
# Of a long line, only this much on each side of the mistake's start is shown.
_CONTEXT_WIDTH = 100


def report(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    paint = Paint(stream)
    for finding in findings:
        diagnostic, severity = finding.diagnostic, finding.severity
        notes = [
            f"{'fix' if fix.safe else 'manual fix' if fix.manual else 'unsafe fix'}: {fix.title}"
            for fix in diagnostic.fixes
        ]
        if diagnostic.clinker_code:
            notes.append(f"Clinker reports this as {diagnostic.clinker_code}")
        places = [(finding.source, diagnostic.at, ""), *finding.related()]
        print(headline(severity, diagnostic.code.name, diagnostic.message, paint), file=stream)
        print(*excerpts(severity, places, notes, paint), "", sep="\n", file=stream)


def headline(severity: Severity, code: str | None, message: str, paint: Paint) -> str:
    label = severity.value + (f"[{code}]" if code else "")
    return f"{paint(label, _COLOURS[severity])}: {paint(visible(message), 'bold')}"


def excerpts(
    severity: Severity, places: Sequence[tuple[SourceText, Span, str]], notes: Sequence[str], paint: Paint
) -> Iterator[str]:
    """The lines under a headline: the diagnostic's excerpt, each related excerpt, then the notes."""
    margin = " " * max(
        (len(str(source.position(span.end).line + 1)) for source, span, _ in places), default=1
    )
    for index, (source, span, label) in enumerate(places):
        mark, style = ("-", "blue") if index else ("^", _COLOURS[severity])
        yield f"{margin}{paint(':::' if index else '-->', 'blue')} {Location.of(source, span)}"
        excerpt = list(_excerpt(source, span))
        for number, before, marked, after in excerpt:
            underline = mark * max(width(marked), 1)
            if label and number == excerpt[-1][0]:
                underline += f" {visible(label)}"
            yield f"{paint(f'{number:>{len(margin)}} |', 'blue')} {before}{marked}{after}"
            yield f"{margin} {paint('|', 'blue')} {' ' * width(before)}{paint(underline, style)}"
    for note in notes:
        yield f"{margin} {paint('=', 'blue')} {visible(note)}"


def _excerpt(source: SourceText, span: Span) -> Iterator[tuple[int, str, str, str]]:
    """Each line's number, and its text before, inside and after `span`."""
    if not source.text:
        return
    first, last = source.position(span.start).line, source.position(max(span.start, span.end - 1)).line
    for number in range(first, min(last + 1, first + _MOST_LINES)):
        line = source.line_span(number)
        text = line.of(source.text)
        start = span.start - line.start if number == first else len(text) - len(text.lstrip())
        shown = Span(max(0, start - _CONTEXT_WIDTH), min(len(text), start + _CONTEXT_WIDTH))
        end = max(start, min(span.end - line.start, shown.end))
        before = "…" * (shown.start > 0) + text[shown.start : start]
        after = text[end : shown.end] + "…" * (shown.end < len(text))
        yield number + 1, _printable(before), _printable(text[start:end]), _printable(after)


def _printable(text: str) -> str:
    return visible(text.replace("\t", "    "))


def concise(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    """One line for each diagnostic."""
    paint, lines = Paint(stream), []
    for finding in findings:
        line = headline(finding.severity, finding.diagnostic.code.name, finding.diagnostic.message, paint)
        lines.append(f"{Location.of(finding.source, finding.diagnostic.at)}: {line}\n")
    # Standard error would be flushed after each.
    stream.write("".join(lines))
