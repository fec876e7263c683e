"""Where a diagnostic is, as reporters show it."""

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
