"""A source's `schema`, worked out from the head of its file."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clinker_engine.config.model.source import SourceConfig
from clinker_engine.cxl.syntax import KEYWORDS
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import fits
from clinker_engine.formats.errors import Repeated
from clinker_engine.formats.options import Field, ReadOptions, read_options_of
from clinker_engine.formats.registry import FORMATS, load
from clinker_engine.formats.sampling import Head, Sample, head_of, sample_of
from clinker_engine.text.wording import numbered
from clinker_engine.values.types import ANY, Kind, Type
from clinker_engine.values.values import Value, kind_of
from clinker_engine.workspace.files import Workspace

# Only what is written back as it came: `007` and `+49` are no numbers, nor is a 20-digit account.
_SHAPES = {
    Kind.INT: r"0|-?[1-9][0-9]*",
    Kind.FLOAT: r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+([eE][-+]?[0-9]+)?)?",
    Kind.BOOL: r"(?i)true|false|yes|no",
    Kind.DATE: r"[0-9]{4}-[0-9-]+",
    Kind.DATE_TIME: r"[0-9]{4}-.*",
}
_MOST_REPEATED = 20


class InferredColumn(NamedTuple):
    # A name that is valid in CXL.
    name: str
    type: str
    nullable: bool = False
    format: str | None = None
    # Its name in the file, where that differs.
    source_name: str | None = None
    multiple: bool = False


class Inferred(NamedTuple):
    columns: tuple[InferredColumn, ...]
    # The source's `options` that must change for the file to be read so.
    options: dict[str, str]


def infer_schema(path: Path, config: SourceConfig, workspace: Workspace) -> Inferred | None:
    """The columns of a file. None if it cannot be read, or its format does not name its columns."""
    head, sniffer = head_of(path, workspace), FORMATS[config.type].sniffer
    if head is None or sniffer is None or sniffing.foreign_form(head):
        return None
    declared = read_options_of(config, ())
    options = load(sniffer)(head, declared)
    read_options, sample = _with_repeats(head, declared._replace(**options))
    if not sample.names or (sample.error and not sample.rows):
        return None
    columns = []
    for key, name in _names(sample.names).items():
        column = _column(name, sample.cells(key), read_options)
        columns.append(column._replace(source_name=None if key == name else key))
    return Inferred(tuple(columns), options)


def _with_repeats(head: Head, read_options: ReadOptions) -> tuple[ReadOptions, Sample]:
    """Reads the head, declaring as `multiple` each name that a record repeats, since it fails otherwise."""
    read_options = read_options._replace(on_unmapped="drop")
    for _ in range(_MOST_REPEATED):
        error = sample_of(head, read_options).error
        if not (isinstance(error, Repeated) and error.column):
            break
        read_options = read_options._replace(
            fields=(*read_options.fields, Field(error.column, ANY, multiple=True))
        )
    return read_options, sample_of(head, read_options)


def _names(keys: Sequence[str]) -> dict[str, str]:
    usable = {key for key in keys if key.isascii() and key.isidentifier() and key not in KEYWORDS}
    taken, names = {*keys, *KEYWORDS}, {}
    for key in keys:
        letters = unicodedata.normalize("NFKD", key.casefold())
        plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
        stem = "_".join(re.findall("[a-z0-9]+", plain)) or "column"
        stem = stem if stem[0].isalpha() else f"column_{stem}"
        names[key] = key if key in usable else next(name for name in numbered(stem) if name not in taken)
        taken.add(names[key])
    return names


def _column(name: str, cells: Sequence[Value], read_options: ReadOptions) -> InferredColumn:
    multiple = list in map(type, cells)
    if multiple:
        items = [item for cell in cells for item in (cell if type(cell) is list else [cell])]
        if not {list, dict}.isdisjoint(map(type, items)):
            return InferredColumn(name, Kind.ARRAY if {list} >= _held(cells) else Kind.ANY, None in cells)
        cells = items
    kind, pattern = _kind([cell for cell in cells if cell is not None and cell != ""])
    if kind is Kind.ANY or (kind is Kind.STRING and _held(cells) - {str}):
        return InferredColumn(name, Kind.ANY, multiple=multiple)
    nullable = None in cells or (kind is not Kind.STRING and "" in cells)
    return InferredColumn(
        name, kind, nullable or (read_options.traits.nested and not cells), pattern, None, multiple
    )


def _held(cells: Sequence[Value]) -> set[type]:
    return {type(cell) for cell in cells if cell is not None}


def _kind(cells: Sequence[Value]) -> tuple[Kind, str | None]:
    """The type that fits these cells, which are not blank, and the `format` if they are dates."""
    kinds = set(map(kind_of, cells))
    if kinds != {Kind.STRING}:
        if kinds == {Kind.INT, Kind.FLOAT} and fits(cells, Field("", Type(Kind.FLOAT))):
            return Kind.FLOAT, None
        return Kind.ANY if len(kinds) > 1 else next(iter(kinds), Kind.STRING), None
    for kind, shape in _SHAPES.items():
        if all(re.fullmatch(shape, cell) for cell in cells) and fits(cells, Field("", Type(kind))):
            return kind, None
    for kind in (Kind.DATE, Kind.DATE_TIME) if not any(map(str.isdigit, cells)) else ():
        pattern = sniffing.date_pattern(cells, has_time=kind is Kind.DATE_TIME)
        # `1.2.10` is more often a version.
        if pattern and not (pattern == "%d.%m.%y" and any(len(cell) != 8 for cell in cells)):
            return kind, pattern
    return Kind.STRING, None
