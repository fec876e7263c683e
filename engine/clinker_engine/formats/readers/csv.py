"""CSV. A block without quotes is cut with `str.split`; any other goes through Python's `csv`."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import BinaryIO, TextIO

from clinker_engine.formats.chunks import Opened, RowChunk, Table, gathered
from clinker_engine.formats.errors import DataError, NotUtf8, Ragged
from clinker_engine.formats.options import ReadOptions, ValueSplit
from clinker_engine.formats.splitting import split_text
from clinker_engine.formats.text import BLOCK, as_text, encoding_named, is_unicode
from clinker_engine.text.source import LINE_BREAK
from clinker_engine.values.values import Value

# Clinker has no limit on the size of a cell.
csv.field_size_limit(2**31 - 1)


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    text = decoded(file, read_options)
    line, first = next(records(text, read_options), (1, []))
    if not first and read_options.has_header:
        raise DataError("the file is empty, so it has no header", line)
    header = tuple(first) if read_options.has_header else tuple(f"col_{index}" for index in range(len(first)))
    if read_options.has_header and not is_unicode("".join(first)):
        raise NotUtf8(line)
    tables = _tables(text, read_options, header, line + _height(first))
    if not read_options.has_header:
        tables = chain(_checked([first], [line], header, read_options), tables)
    return Opened(header, _with_splits(tables, read_options) if read_options.split_values else tables)


def decoded(file: BinaryIO, read_options: ReadOptions) -> TextIO:
    if (encoding := encoding_named(read_options.encoding)) is None:
        raise DataError(
            f"Clinker does not read the encoding `{read_options.encoding}`; use `utf-8` or `latin-1`"
        )
    return as_text(file, encoding)


def records(text: TextIO, read_options: ReadOptions) -> Iterator[tuple[int, list[str]]]:
    """Each row, whatever its length, with the line on which it starts."""
    line = 1
    for row in _parse(text, read_options):
        if row:
            yield line, row
        line += _height(row)


def _parse(lines: Iterable[str], read_options: ReadOptions) -> Iterator[list[str]]:
    """Rows by way of Python's `csv`. A blank line gives an empty row."""
    marks = {read_options.delimiter, read_options.quote_char}
    if len(marks - {"\r", "\n"}) < 2 or any(len(mark) != 1 for mark in marks):
        raise DataError("`delimiter` and `quote_char` must be two different characters, and no line break")
    return csv.reader(lines, delimiter=read_options.delimiter, quotechar=read_options.quote_char)


def _height(row: list[str]) -> int:
    return 1 + len(LINE_BREAK.findall(" ".join(row)))


def _tables(
    text: TextIO, read_options: ReadOptions, header: tuple[str, ...], line: int
) -> Iterator[RowChunk]:
    while block := text.read(BLOCK) + text.readline():
        if table := _plain_table(block, read_options, header, line):
            yield table
            line += len(table.lines)
            continue
        lines = io.StringIO(block, newline="").readlines()
        # As many rows as the block has lines: where a cell spans lines, that reads on past the block.
        rows = list(islice(_parse(chain(lines, text), read_options), len(lines)))
        joined = "".join(chain.from_iterable(rows))
        starts: Sequence[int] = range(line, line + len(rows) + 1)
        if "\n" in joined or "\r" in joined:
            starts = list(accumulate(map(_height, rows), initial=line))
        if set(map(len, rows)) == {len(header)} and is_unicode(joined):
            yield _table(rows, starts[:-1], header)
        else:
            yield from _checked(rows, starts, header, read_options)
        line = starts[-1]


def _plain_table(block: str, read_options: ReadOptions, header: tuple[str, ...], line: int) -> Table | None:
    """Cuts a block the quick way. None unless every line is one well-formed row without quotes."""
    if read_options.quote_char in block or not is_unicode(block):
        return None
    if "\r" in block:
        block = block.replace("\r\n", "\n").replace("\r", "\n")
    block = block if block.endswith("\n") else block + "\n"
    delimiter = read_options.delimiter
    # Each line end becomes a cell of its own, and must then turn up at every `stride`.
    marked = block.replace("\n", f"{delimiter}\n{delimiter}")
    count, stride = (len(marked) - len(block)) // 2, len(header) + 1
    cells = marked.split(delimiter)
    cells.pop()
    if len(cells) != count * stride or cells[stride - 1 :: stride].count("\n") != count:
        return None
    if len(header) == 1 and "" in cells:
        return None
    return Table({name: cells[at::stride] for at, name in enumerate(header)}, range(line, line + count))


def _checked(
    rows: list[list[str]], lines: Sequence[int], header: tuple[str, ...], read_options: ReadOptions
) -> Iterator[RowChunk]:
    """The rows that are not blank. A malformed one is an error, which comes after the rows before it."""
    kept: dict[int, list[str]] = {}
    for line, row in zip(lines, rows, strict=False):
        if row and len(row) == len(header) and is_unicode("".join(row)):
            kept[line] = row
        elif row:
            if kept:
                yield _table(list(kept.values()), list(kept), header)
                kept = {}
            error = NotUtf8(line) if len(row) == len(header) else Ragged(len(row), len(header), line)
            if not read_options.on_malformed:
                raise error
            read_options.on_malformed(error)
    if kept:
        yield _table(list(kept.values()), list(kept), header)


def _table(rows: list[list[str]], lines: Sequence[int], header: tuple[str, ...]) -> Table:
    return Table(dict(zip(header, zip(*rows, strict=True), strict=True)), lines)


def _with_splits(tables: Iterator[RowChunk], read_options: ReadOptions) -> Iterator[RowChunk]:
    def split_row(table: RowChunk, index: int, line: int) -> dict[str, Value]:
        return {
            name: _split(cell, split, line) if (split := splits.get(name)) else cell
            for name, cell in table.record(index).items()
        }

    splits = {split.field: split for split in reversed(read_options.split_values)}
    return gathered(
        (line, split_row(table, index, line)) for table in tables for index, line in enumerate(table.lines)
    )


def _split(cell: str, split: ValueSplit, line: int) -> list[Value]:
    if not cell:
        return []
    if not split.json:
        return split_text(cell, split.delimiter, split.escape)
    from clinker_engine.formats.readers.json_values import parse

    values = parse(cell, line)
    if type(values) is not list:
        raise DataError(f"the cell in `{split.field}` is not a JSON array", line, column=split.field)
    return values
