"""Runs of rows as a reader finds them, before the schema is applied."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from clinker_engine.formats.documents import DataDocument
from clinker_engine.formats.errors import DataError
from clinker_engine.values.values import Value

Cells = dict[str, Value]

_CHUNK_ROWS = 256


class Table(NamedTuple):
    """Rows that all have the same names."""

    columns: dict[str, Sequence[Value]]
    # Where each row starts.
    lines: Sequence[int]
    # The document of each row. Empty where the file is one document without sections.
    documents: Sequence[DataDocument] = ()

    def names(self) -> Iterable[str]:
        return self.columns

    def column(self, name: str) -> Sequence[Value]:
        return self.columns.get(name) or [None] * len(self.lines)

    def record(self, index: int) -> Cells:
        return {name: column[index] for name, column in self.columns.items()}

    def without(self, names: Container[str]) -> list[Cells]:
        kept = {name: column for name, column in self.columns.items() if name not in names}
        return list(map(dict, map(zip, repeat(kept), zip(*kept.values(), strict=True))))

    def head(self, count: int) -> "Table":
        columns = {name: column[:count] for name, column in self.columns.items()}
        return Table(columns, self.lines[:count], self.documents[:count])


class Records(NamedTuple):
    """Rows that each have their own names."""

    records: list[Cells]
    lines: Sequence[int]
    documents: Sequence[DataDocument] = ()

    def names(self) -> Iterable[str]:
        return dict.fromkeys(chain.from_iterable(self.records))

    def column(self, name: str) -> Sequence[Value]:
        return list(map(dict.get, self.records, repeat(name)))

    def record(self, index: int) -> Cells:
        return self.records[index]

    def without(self, names: Container[str]) -> list[Cells]:
        return [{name: cell for name, cell in cells.items() if name not in names} for cells in self.records]

    def head(self, count: int) -> "Records":
        return Records(self.records[:count], self.lines[:count], self.documents[:count])


RowChunk = Table | Records


class Opened(NamedTuple):
    """A file that has been read as far as its first record."""

    # Every file of a source must have the same.
    header: tuple[str, ...]
    # No chunk is empty. A `DataError` comes only after all the rows before it.
    chunks: Iterator[RowChunk]
    # How many documents inside the file have ended so far, with rows or without.
    ended: Callable[[], int] = lambda: 0


def within(document: DataDocument, chunks: Iterable[RowChunk]) -> Iterator[RowChunk]:
    """The chunks of a file that is one document."""
    return (chunk._replace(documents=[document] * len(chunk.lines)) for chunk in chunks)


def gathered(rows: Iterable[tuple[int, Cells]]) -> Iterator[Records]:
    """Chunks of rows that come one by one, each with its line."""
    records: list[Cells] = []
    lines: list[int] = []
    try:
        for line, cells in rows:
            lines.append(line)
            records.append(cells)
            if len(records) == _CHUNK_ROWS:
                yield Records(records, lines)
                records, lines = [], []
    except DataError:
        if records:
            yield Records(records, lines)
        raise
    if records:
        yield Records(records, lines)
