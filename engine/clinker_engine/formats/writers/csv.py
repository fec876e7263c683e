"""CSV: line feeds, and quotes only where a cell needs them."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import starmap

from clinker_engine.config.model.formats import CsvWriting, Framing
from clinker_engine.config.model.sink import SinkConfig, ValueJoin
from clinker_engine.formats.documents import Sections
from clinker_engine.formats.errors import JoinCollision
from clinker_engine.formats.options import Field
from clinker_engine.formats.writers.base import (
    ColumnPrinter,
    ColumnValues,
    Fields,
    Writer,
    framing_of,
    too_nested,
)
from clinker_engine.values.dates import DateTime
from clinker_engine.values.values import Value, to_text


class CsvWriter(Writer):
    separator = closing = "\n"

    def __init__(
        self,
        names: Sequence[str],
        delimiter: str = ",",
        joins: Iterable[ValueJoin] = (),
        framing: Framing | None = None,
    ) -> None:
        super().__init__(names, framing)
        self._delimiter = delimiter
        by_name = {str(join.field): join for join in reversed(list(joins))}
        self._printers = [ColumnPrinter(partial(_cell, name, by_name.get(name))) for name in names]
        if framing:
            # A framed file has no column names.
            self.separator, self.closing, self.row_end = "", "", "\n"
        else:
            self.opening = self.line(names)

    def line(self, cells: Iterable[str]) -> str:
        """One row of texts, with its line end."""
        return (self._delimiter.join(map(self._quoted, cells)) or '""') + "\n"

    def encode(self, columns: Sequence[ColumnValues], count: int) -> list[str]:
        cells = list(map(self._column, columns, self._printers))
        if len(cells) > 1:
            return list(map(self._delimiter.join, zip(*cells, strict=True)))
        # A blank line would not be read back as a row.
        return [cell or '""' for cell in (cells[0] if cells else [""] * count)]

    def start_document(self, sections: Sections) -> str:
        return self._section(self._header(sections))

    def end_document(self, sections: Sections, count: int) -> str:
        return self._section(self._footer(sections, count))

    def _section(self, fields: Fields | None) -> str:
        return "" if fields is None else self.line(starmap(_scalar, fields))

    def _column(self, column: ColumnValues, printer: ColumnPrinter) -> Sequence[str]:
        # No number or date holds one of these.
        if self._delimiter in (",", ";", "\t", "|") and (texts := printer.numerals(column)):
            return texts
        try:
            joined = "".join(column)
        except TypeError:
            joined = "".join(column := printer(column))
        return list(map(self._quoted, column)) if self._needs_quotes(joined) else column

    def _needs_quotes(self, text: str) -> bool:
        return self._delimiter in text or '"' in text or "\n" in text or "\r" in text

    def _quoted(self, text: str) -> str:
        return '"' + text.replace('"', '""') + '"' if self._needs_quotes(text) else text


def for_sink(
    names: Sequence[str], options: CsvWriting, config: SinkConfig, fields: Sequence[Field]
) -> Writer:
    delimiter = "," if options.delimiter is None else str(options.delimiter)
    return CsvWriter(names, delimiter, config.join_values, framing_of(config))


def _scalar(name: str, value: Value) -> str:
    if type(value) in (list, dict):
        raise too_nested(value, name, "CSV")
    return str(value) if type(value) is DateTime else to_text(value)


def _cell(name: str, join: ValueJoin | None, value: Value) -> str:
    if type(value) is not list:
        return _scalar(name, value)
    if join and join.on_conflict == "encode_json":
        from clinker_engine.formats.writers.json import json_text

        return json_text(value, name)
    separator = ";" if join is None or join.delimiter is None else join.delimiter
    parts = []
    for item in value:
        text = _scalar(name, item)
        if join and join.on_conflict == "escape":
            escape = "\\" if join.escape is None else join.escape[:1]
            text = "".join(escape + c if c in (escape, separator[:1]) else c for c in text)
        elif separator in text:
            raise JoinCollision(name, text, separator)
        parts.append(text)
    return separator.join(parts)
