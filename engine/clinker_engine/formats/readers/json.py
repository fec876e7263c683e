"""JSON and NDJSON. Objects are flattened into dotted names."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from clinker_engine.formats.chunks import Cells, Opened, gathered
from clinker_engine.formats.errors import DataError, Repeated
from clinker_engine.formats.options import ReadOptions, RowSplit
from clinker_engine.formats.readers import json_values
from clinker_engine.formats.splitting import split_value
from clinker_engine.formats.text import as_text
from clinker_engine.text.wording import visible
from clinker_engine.values.values import Value

_MAX_DEPTH = 64


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    values = _values(file, read_options)
    for line, value in values:
        if rows := _split_to_rows(dict(_leaves(value)), read_options):
            return Opened(tuple(rows[0]), gathered(_rows(chain([(line, value)], values), read_options)))
    return Opened((), iter(()))


def _values(file: BinaryIO, read_options: ReadOptions) -> Iterator[tuple[int, Value]]:
    text = as_text(file, newline="\n")
    scanner = json_values.Scanner(text)
    if read_options.record_path is not None:
        for key in read_options.record_path.split("."):
            scanner.enter(key)
        return scanner.elements(to_the_end=False)
    if read_options.json_format == "object":
        raise DataError("`format: object` needs a `record_path` to the array of records")
    first = scanner.peek()
    if read_options.json_format == "array" or (read_options.json_format is None and first in ("[", "")):
        return scanner.elements(to_the_end=True)
    if read_options.json_format is None and first != "{":
        raise DataError(f"this is not JSON: it starts with `{visible(first)}`", scanner.line)
    text.detach()
    file.seek(0)
    return json_values.lines(as_text(file, newline="\n"))


def _rows(values: Iterator[tuple[int, Value]], read_options: ReadOptions) -> Iterator[tuple[int, Cells]]:
    multiple = read_options.multiple_keys
    plain = not (multiple or read_options.split_to_rows or read_options.split_values)
    for line, value in values:
        is_flat = type(value) is dict and dict not in map(type, value.values())
        cells = value if is_flat else _flattened(value, multiple, line)
        if plain:
            yield line, cells
            continue
        for row in _split_to_rows(cells, read_options):
            for split in read_options.split_values:
                if row.get(split.field) is not None:
                    row[split.field] = split_value(row[split.field], split.delimiter)
            for key in multiple:
                if row.get(key) is not None and type(row[key]) is not list:
                    row[key] = [row[key]]
            yield line, row


def _leaves(value: Value, name: str = "", depth: int = 0) -> Iterator[tuple[str, Value]]:
    if depth > _MAX_DEPTH:
        yield name, "[max depth]"
    elif type(value) is dict:
        for key, item in value.items():
            yield from _leaves(item, f"{name}.{key}" if name else key, depth + 1)
    else:
        yield name, value


def _flattened(value: Value, multiple: frozenset[str], line: int) -> Cells:
    """`{"a.b": 1, "a": {"b": 2}}` gives one name two values."""
    found: dict[str, list[Value]] = {}
    for name, leaf in _leaves(value):
        if name in found and name not in multiple:
            raise Repeated(name, line)
        found.setdefault(name, []).append(leaf)
    return {name: leaves if len(leaves) > 1 else leaves[0] for name, leaves in found.items()}


def _split_to_rows(cells: Cells, read_options: ReadOptions) -> list[Cells]:
    rows = [cells]
    for split in read_options.split_to_rows:
        rows = [row for parent in rows for row in _split_row(parent, split)]
    return rows


def _split_row(parent: Cells, split: RowSplit) -> Iterator[Cells]:
    rest = dict(parent)
    if split.field in rest:
        value = rest.pop(split.field)
        elements = value if type(value) is list else [] if value is None else [value]
    else:
        # A lone object in place of the array has been flattened already.
        prefix = f"{split.field}."
        lone = {key.removeprefix(prefix): rest.pop(key) for key in parent if key.startswith(prefix)}
        elements = [lone] if lone else []
    if not elements and split.keep_empty:
        yield rest
    for position, element in enumerate(elements, 1):
        name = split.field
        if split.extract:
            name = "" if type(element) is dict else name.rpartition(".")[2]
        row = rest | dict(_leaves(element, name))
        if split.position_column is not None:
            row[split.position_column] = position
        yield row
