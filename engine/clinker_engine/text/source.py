"""Source text, and spans and positions in it."""

import re
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import NamedTuple

from clinker_engine.lazy import cached_property
from clinker_engine.record import Record

# Editors break lines only here; `str.splitlines` also breaks at form feeds, U+2028 and more.
LINE_BREAK = re.compile(r"\r\n|\r|\n")
_LINE_FEED = re.compile("\n")


class Span(NamedTuple):
    """A range of text, as offsets in code points. The end is exclusive."""

    start: int
    end: int

    def touches(self, offset: int) -> bool:
        """Whether a cursor at `offset` is inside the span or at either edge."""
        return self.start <= offset <= self.end

    def meets(self, other: "Span") -> bool:
        """Whether the two overlap, or share an edge."""
        return self.start <= other.end and other.start <= self.end

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Position(NamedTuple):
    """A line and a column, both counted from 0. The column is in code points."""

    line: int
    column: int


class SourceText(Record):
    """One version of a file: line ends as written, no byte order mark. A buffer never saved has no path."""

    text: str
    path: Path | None = None

    @property
    def name(self) -> str:
        """What a message calls the file."""
        return self.path.name if self.path else "another file"

    @cached_property
    def line_starts(self) -> list[int]:
        # A plain character is found several times faster.
        breaks = LINE_BREAK if "\r" in self.text else _LINE_FEED
        return [0, *map(re.Match.end, breaks.finditer(self.text))]

    def edited(self, span: Span, text: str) -> "SourceText":
        """The next version, with `text` in place of `span`. Only the lines around that are searched again."""
        edited = SourceText(self.text[: span.start] + text + self.text[span.end :], self.path)
        starts, growth = self.line_starts, len(edited.text) - len(self.text)
        # A character further on either side, since the edit may join or part the halves of a `\r\n`.
        before, after = max(bisect_left(starts, span.start), 1), bisect_right(starts, span.end + 1)
        end = starts[after] + growth if after < len(starts) else len(edited.text)
        between = (found.end() for found in LINE_BREAK.finditer(edited.text, starts[before - 1], end))
        moved = [start + growth for start in starts[after + 1 :]]
        vars(edited)["line_starts"] = [*starts[:before], *between, *moved]
        return edited

    @cached_property
    def newline(self) -> str:
        """The line end that inserted text must use."""
        found = LINE_BREAK.search(self.text)
        return found[0] if found else "\n"

    def position(self, offset: int) -> Position:
        line = bisect_right(self.line_starts, offset) - 1
        return Position(line, offset - self.line_starts[line])

    def line_span(self, line: int) -> Span:
        """A line without its line end. Past the last line, the end of the text."""
        if line >= len(self.line_starts):
            return Span(len(self.text), len(self.text))
        start = self.line_starts[line]
        found = LINE_BREAK.search(self.text, start)
        return Span(start, found.start() if found else len(self.text))

    def line(self, line: int) -> str:
        return self.line_span(line).of(self.text)
