"""A slice: some rows of each source, and the keys for which they are all the rows that count."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clinker_engine.formats.errors import DataError
from clinker_engine.record import Record
from clinker_engine.run.origins import Origins, SourceFile
from clinker_engine.run.rows import Batch, Row
from clinker_engine.run.slices.links import KeyValue

# The plan node, the link's place among its own, and the text of its keys. It outlives an edit elsewhere.
LinkId = tuple[str, int, tuple[str, ...]]

# Good rows, and the bad one that follows them, if any: its origin, its bad cells and its raw record.
# In a preview, a row that could not be cut into cells has no bad cells, and its error in place of a record.
Stretch = tuple[Batch, Row | None]


class Excerpt(NamedTuple):
    """The rows of one file that a slice holds, as they were read."""

    number: int
    stretches: Sequence[Stretch]
    # What ended the reading early.
    error: DataError | None
    # As in `Origins.documents`.
    documents: int = 0


class SourceRows(Record):
    """The part of one source that a slice holds."""

    # `$source.row` of each, good or bad.
    numbers: frozenset[int]
    # The rows themselves, for each of the source's files.
    excerpts: tuple[Excerpt, ...]
    # Whether the source has no other rows.
    whole: bool
    # Whether a row has undeclared columns.
    widened: bool


class Slice(NamedTuple):
    """A run on it makes only rows of the whole run, but for those below an `approximate` link.

    That is because each link holds back the rows whose key is not `complete`.
    """

    # By the name of the source's step.
    sources: Mapping[str, SourceRows]
    complete: Mapping[LinkId, frozenset[KeyValue]]
    # The links that would need too many rows. They hold nothing back.
    approximate: frozenset[LinkId]
    # The files that the rows' origins number, and the line of each origin.
    files: tuple[SourceFile, ...]
    lines: Mapping[int, int]

    @property
    def size(self) -> int:
        """The most rows that it has of one source."""
        return max((len(rows.numbers) for rows in self.sources.values()), default=0)

    def restore(self, origins: Origins) -> None:
        """Tell a new run where the rows came from."""
        for file in self.files:
            origins.open(file)
        origins.known_lines = self.lines
        origins.rows_read.update({name: len(rows.numbers) for name, rows in self.sources.items()})
        origins.widened = any(rows.widened for rows in self.sources.values())
