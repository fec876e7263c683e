"""Between offsets in code points and the client's lines and columns."""

from lsprotocol import types

from clinker_engine.diagnostics.diagnostic import Edit, with_newline
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span

# A client may send half of a surrogate pair.
_LENIENT = "surrogatepass"


class Positions(Record):
    source: SourceText
    encoding: str

    def width(self, text: str) -> int:
        """The length of `text` in the client's units."""
        if text.isascii() or self.encoding == types.PositionEncodingKind.Utf32:
            return len(text)
        if self.encoding == types.PositionEncodingKind.Utf8:
            return len(text.encode("utf-8", _LENIENT))
        return len(text.encode("utf-16-le", _LENIENT)) // 2

    def offset(self, position: types.Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        line = self.source.line_span(position.line)
        text = line.of(self.source.text)
        if text.isascii():
            return min(line.start + position.character, line.end)
        left = position.character
        for index, character in enumerate(text):
            left -= self.width(character)
            if left < 0:
                return line.start + index
        return line.end

    def position(self, offset: int) -> types.Position:
        line, column = self.source.position(offset)
        return types.Position(line, self.width(self.source.text[offset - column : offset]))

    def span(self, range_: types.Range) -> Span:
        return Span(self.offset(range_.start), self.offset(range_.end))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def edit(self, edit: Edit[Span]) -> types.TextEdit:
        return types.TextEdit(self.range(edit.at), with_newline(edit.text, self.source))
