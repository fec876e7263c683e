"""Fixed width: each value padded or cut to its field, and spaces in the gaps."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat

from clinker_engine.config.model.formats import FixedWidthWriting
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.errors import DataError, Unwritable
from clinker_engine.formats.options import Field
from clinker_engine.formats.positions import LINE_ENDS, extent
from clinker_engine.formats.writers.base import ColumnValues, Fields, Writer, framing_of, too_nested
from clinker_engine.values.date_patterns import format_moment
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.types import Kind
from clinker_engine.values.values import Value, to_text

_NUMBERS = (Kind.INT, Kind.FLOAT, Kind.DECIMAL, Kind.NUMERIC)
_PATTERNS = {Date: "%Y%m%d", DateTime: "%Y%m%d%H%M%S"}


class FixedWidthWriter(Writer):
    def __init__(
        self, names: Sequence[str], options: FixedWidthWriting, config: SinkConfig, fields: Sequence[Field]
    ) -> None:
        super().__init__(names, framing_of(config))
        if self.framing:
            self.row_end = LINE_ENDS[options.line_separator]
        else:
            self.separator = self.closing = LINE_ENDS[options.line_separator]
        self._places: list[tuple[range, Field]] = []
        try:
            for field in fields:
                self._places.append((extent(field, self._places[-1][0].stop if self._places else 0), field))
        except DataError as error:
            raise Unwritable(error.message) from None
        self._places.sort(key=lambda pair: pair[0].start)
        for (left, one), (right, other) in pairwise(self._places):
            if right.start < left.stop:
                raise Unwritable(f"the fixed-width columns `{one.name}` and `{other.name}` overlap")

    def encode(self, columns: Sequence[ColumnValues], count: int) -> list[str]:
        by_name = dict(zip(self.names, columns, strict=True))
        placed = {field.name for _, field in self._places}
        if homeless := next((name for name in self.names if name not in placed), None):
            raise Unwritable(
                f"the sink's `schema` has no place for `{homeless}`; add it there, or `exclude` it"
            )
        parts: list[Iterable[str]] = [repeat("", count)]
        end = 0
        for place, field in self._places:
            column = by_name.get(field.name) or [None] * count
            parts += repeat(" " * (place.start - end)), [_cell(value, field, len(place)) for value in column]
            end = place.stop
        return list(map("".join, zip(*parts, strict=False)))

    def start_document(self, sections: Sections) -> str:
        return self._section(self._header(sections))

    def end_document(self, sections: Sections, count: int) -> str:
        return self._section(self._footer(sections, count))

    def _section(self, fields: Fields | None) -> str:
        """A section has no widths, so its values run together."""
        if fields is None:
            return ""
        return "".join(_text(value) for _, value in fields if type(value) not in (list, dict)) + self.row_end


def _text(value: Value) -> str:
    held = type(value)
    return format_moment(value, _PATTERNS[held]) or "" if held in _PATTERNS else to_text(value)


def _cell(value: Value, field: Field, width: int) -> str:
    held = type(value)
    if held is list or held is dict:
        raise too_nested(value, field.name, "fixed width")
    text = value if held is str else _text(value)
    is_number = field.type.kind in _NUMBERS
    if len(data := text.encode()) > width:
        if field.truncation == "error" or (field.truncation is None and is_number):
            raise Unwritable(f"{shown(text)} needs {len(data)} bytes, but `{field.name}` is {width} wide")
        data = (text := data[:width].decode(errors="ignore")).encode()
    padding = (field.pad or " ") * (width - len(data))
    return (
        padding + text
        if field.justify == "right" or (field.justify is None and is_number)
        else text + padding
    )
