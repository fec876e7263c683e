"""Streams a file's rows, and finds its columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clinker_engine.config.edits import Data
from clinker_engine.cxl.syntax import KEYWORDS
from clinker_engine.formats.chunks import Records
from clinker_engine.formats.errors import DataError, NotUtf8, Ragged, Repeated
from clinker_engine.formats.inference.columns import Evidence
from clinker_engine.formats.inference.model import InferredColumn, Subject
from clinker_engine.formats.options import Field, ReadOptions
from clinker_engine.formats.reading import open_bytes
from clinker_engine.formats.sampling import EndOfHead
from clinker_engine.text.wording import numbered
from clinker_engine.values.types import ANY

# More names than this are data, such as ids used as keys.
_MOST_COLUMNS = 5000


class Scan(NamedTuple):
    columns: tuple[InferredColumn, ...]
    rows: int
    # Whether some record writes a null, as opposed to leaving its key out.
    has_nulls: bool
    # The keys that are null in every record.
    valueless: frozenset[str]
    # What ended the reading early.
    error: DataError | None

    @property
    def obstacle(self) -> str | None:
        return explained(self.error) if self.error else None


def scan(subject: Subject, read_options: ReadOptions) -> Scan:
    """A name that a record repeats fails unless it is `multiple`, so each such name starts it over."""
    while True:
        found = _scan(subject, read_options)
        name = found.error.column if isinstance(found.error, Repeated) else None
        if not name or name in read_options.multiple_keys:
            return found
        read_options = read_options._replace(fields=(*read_options.fields, Field(name, ANY, multiple=True)))


def _scan(subject: Subject, read_options: ReadOptions) -> Scan:
    seen: dict[str, Evidence] = {}
    rows, has_nulls, error = 0, False, None
    try:
        with subject.open() as file:
            opened = open_bytes(file, read_options)
            seen = {key: Evidence(read_options.traits) for key in opened.header}
            for chunk in opened.chunks:
                for key in chunk.names():
                    if key not in seen:
                        seen[key] = Evidence(read_options.traits, has_null=rows > 0)
                if len(seen) > _MOST_COLUMNS:
                    raise DataError(f"there are over {_MOST_COLUMNS:,} columns; make each record a row")
                for key, evidence in seen.items():
                    evidence.add(chunk.column(key))
                if isinstance(chunk, Records) and not has_nulls:
                    has_nulls = any(None in record.values() for record in chunk.records)
                subject.progress(rows := rows + len(chunk.lines))
    except EndOfHead:
        pass
    except DataError as stop:
        error = stop
    columns = (
        seen[key].column(name)._replace(source_name=None if key == name else key)
        for key, name in _names(list(seen)).items()
    )
    valueless = frozenset(key for key, evidence in seen.items() if not evidence.has_values)
    return Scan(tuple(columns), rows, has_nulls, valueless, error)


def explained(error: DataError) -> str:
    """Why reading stops, and what to do."""
    text = f"on line {error.line}, {error.message}" if error.line else error.message
    if isinstance(error, Ragged):
        advice = "put quotes around a cell that holds the delimiter" if error.too_long else "fill it up"
        return f"{text}, and Clinker stops there; {advice}, or remove the row"
    return f"{text}; save the file as UTF-8" if isinstance(error, NotUtf8) else text


def identifier(text: str, fallback: str) -> str:
    """`text` as a name in lower-case ASCII."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    stem = "_".join(re.findall("[a-z0-9]+", plain)) or fallback
    return stem if stem[0].isalpha() else f"{fallback}_{stem}"


def _names(keys: Sequence[str]) -> dict[str, str]:
    usable = {key for key in keys if key.isascii() and key.isidentifier() and key not in KEYWORDS}
    taken, names = {*keys, *KEYWORDS}, {}
    for key in keys:
        free = (name for name in numbered(identifier(key, "column")) if name not in taken)
        names[key] = key if key in usable else next(free)
        taken.add(names[key])
    return names


def original_names(columns: Iterable[InferredColumn]) -> dict[str, Data]:
    """The `mapping` of a sink that gives the columns the names that they have in the file, if any differs."""
    # Clinker writes no empty name.
    mapping: list[Data] = [
        {one.source_name: one.name} if one.source_name and one.source_name.strip() else one.name
        for one in columns
    ]
    return {"mapping": mapping} if dict in map(type, mapping) else {}
