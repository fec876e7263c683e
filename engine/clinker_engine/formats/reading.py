"""Reading a data file: its reader finds the cells, and the schema makes typed columns of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from clinker_engine.formats.chunks import Cells, Opened, RowChunk, within
from clinker_engine.formats.coercion import Converter, Misfit, confirm, convert
from clinker_engine.formats.documents import DataDocument, Sections
from clinker_engine.formats.errors import BadSection, DataError
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.registry import load
from clinker_engine.values.values import Value
from clinker_engine.workspace.files import Unreadable, Workspace


class BadCell(NamedTuple):
    field: Field
    cell: Value
    problem: str


class Rows(NamedTuple):
    """A chunk with the schema applied."""

    raw: RowChunk
    # One for each field. A bad cell is null here.
    columns: list[Sequence[Value]]
    # Each row's undeclared cells, if any row has some to keep.
    extras: list[Cells] | None
    # By the index of their row, in order.
    bad: dict[int, list[BadCell]]


def open_bytes(file: BinaryIO, read_options: ReadOptions) -> Opened:
    """Starts to read data with the reader of its format. Raises `DataError`."""
    reader = "readers.record_types.read" if read_options.record_types else read_options.traits.reader
    opened: Opened = load(reader)(file, read_options)
    return opened


@contextmanager
def open_file(path: Path, read_options: ReadOptions, workspace: Workspace) -> Iterator[Opened]:
    """Starts to read a data file. Whatever goes wrong in reading is a `DataError` with the file's path."""
    with _blamed_on(path), workspace.open(path) as file:
        yield open_bytes(file, read_options)


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as reason:
        raise DataError(f"`{path.name}` {reason}", path=path) from None
    except OSError as error:
        raise DataError(f"`{path.name}` cannot be read: {error.strerror}", path=path) from None
    except DataError as error:
        error.path = path
        raise


def read_sections(path: Path, read_options: ReadOptions, workspace: Workspace) -> Sections:
    """For a format with a `section_reader`. Raises `BadSection`, whatever is wrong with the file."""
    try:
        with _blamed_on(path), workspace.open(path) as file:
            sections: Sections = load(read_options.traits.section_reader)(file, read_options)
    except DataError as error:
        raise BadSection(error.message, error.line, path=path) from None
    return sections


def with_sections(
    chunks: Iterator[RowChunk], path: Path, read_options: ReadOptions, workspace: Workspace
) -> Iterator[RowChunk]:
    """Adds the sections that take a reading of their own. As in Clinker, a file without rows gets none."""
    if read_options.sections and read_options.traits.section_reader:
        for first in chunks:
            yield from within(
                DataDocument(read_sections(path, read_options, workspace)), chain([first], chunks)
            )
    yield from chunks


class Binder:
    """Turns the cells that a reader found into the typed columns that the schema declares."""

    def __init__(self, read_options: ReadOptions) -> None:
        self._read_options = read_options
        fields = read_options.fields
        if read_options.positional:
            fields = tuple(field._replace(source_name=None) for field in fields)
        self._converters = [
            Converter(field, confirm if read_options.positional else convert) for field in fields
        ]
        self._keys = frozenset(field.key for field in fields)
        self._renamed = {field.name: field.key for field in fields if field.name not in self._keys}

    def bind(self, chunk: RowChunk) -> Iterator[Rows]:
        """A row with a column that is not allowed raises `DataError`, after the rows before it."""
        undeclared = [name for name in chunk.names() if name not in self._keys]
        # With no columns declared, Clinker neither keeps nor rejects any.
        policy = self._read_options.on_unmapped if self._keys else "drop"
        refused = next((name for name in undeclared if name in self._renamed or policy == "reject"), None)
        if refused is not None:
            first = next(index for index in range(len(chunk.lines)) if refused in chunk.record(index))
            if first:
                yield from self.bind(chunk.head(first))
            raise DataError(self._refusal(refused), chunk.lines[first], column=refused)
        bad: dict[int, list[BadCell]] = {}
        columns = [self._column(converter, chunk, bad) for converter in self._converters]
        extras = chunk.without(self._keys) if undeclared and policy == "auto_widen" else None
        yield Rows(chunk, columns, extras, dict(sorted(bad.items())))

    def _column(
        self, converter: Converter, chunk: RowChunk, bad: dict[int, list[BadCell]]
    ) -> Sequence[Value]:
        field = converter.field
        cells = chunk.column(field.key)
        if self._read_options.record_types:
            return cells
        try:
            return converter.column(cells)
        except Misfit:
            values: list[Value] = [None] * len(cells)
        for index, cell in enumerate(cells):
            try:
                values[index] = converter[cell] if type(cell) is str else converter.one(cell, field)
            except Misfit as problem:
                bad.setdefault(index, []).append(BadCell(field, cell, str(problem)))
        return values

    def _refusal(self, name: str) -> str:
        if name in self._renamed:
            return (
                f"the file has a column `{name}`, which is also the schema's name "
                f"for `{self._renamed[name]}`; rename one of them"
            )
        return f"the column `{name}` is not in the schema, and `on_unmapped` rejects it"
