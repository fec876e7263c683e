"""Finding a source's rows by key, without running the pipeline."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import compress

from clinker_engine.formats.errors import BrokenDocument, DataError
from clinker_engine.run.operators.source import Source
from clinker_engine.run.origins import Origins, SourceFile, file_number, row_number
from clinker_engine.run.rows import Batch, Row, origin_of
from clinker_engine.run.slices.links import FILE, FRAME, ROW, KeyValue, LinkKey, key_values
from clinker_engine.run.slices.slice import Excerpt, SourceRows, Stretch

# Each node on the way down holds one batch, so wide rows travel in short ones.
_BATCH_CELLS = 50_000


class TooMany(Exception):
    """The rows that were asked for are more than the limit, or take too long to find."""


class Limit:
    """How many rows a slice may take from one source, and how long it may look for them."""

    def __init__(self, rows: float = float("inf"), seconds: float = float("inf")) -> None:
        self.rows, self._deadline = rows, time.monotonic() + seconds

    def check(self, rows: int) -> None:
        if rows > self.rows or time.monotonic() > self._deadline:
            raise TooMany


class Index:
    """The numbers of the rows that have each value of a key, as far as values have been looked for."""

    def __init__(self) -> None:
        self._numbers: dict[KeyValue, Sequence[int]] = {}
        self._refused: set[tuple[frozenset[KeyValue], float]] = set()

    def find(
        self,
        values: Collection[KeyValue],
        limit: Limit,
        search: Callable[[frozenset[KeyValue]], Iterable[tuple[KeyValue, int]]],
    ) -> set[int]:
        """`search` is given the values that are new. What was `TooMany` once is not looked for again."""
        if new := frozenset(value for value in values if value not in self._numbers):
            if (new, limit.rows) in self._refused:
                raise TooMany
            found = defaultdict(list)
            try:
                for count, (value, number) in enumerate(search(new), 1):
                    found[value].append(number)
                    limit.check(count)
            except TooMany:
                self._refused.add((new, limit.rows))
                raise
            self._numbers |= {value: found.get(value, ()) for value in new}
        return {number for value in values for number in self._numbers[value]}


class SourceScanner:
    """Reads one source for slices, and keeps the rows that it was asked for."""

    def __init__(self, source: Source, files_before: Sequence[SourceFile], lines: dict[int, int]) -> None:
        """Its files are numbered after `files_before`. It adds each kept row's line to `lines`."""
        self._source, self._files_before, self._lines = source, tuple(files_before), lines
        self.files = [SourceFile(source.node.name, file.name, file.path) for file in source.files]
        # By number: a row, and for a bad one what the source says of it.
        self._rows: dict[int, tuple[Row, Row | None]] = {}
        self._errors: dict[int, DataError] = {}
        self._indexes: defaultdict[Hashable, Index] = defaultdict(Index)
        self._head = 0
        # Known once a scan has reached the end.
        self._total: int | None = None
        self._documents = Counter[int]()
        self._origins = Origins()
        self._widened = False
        # All that `_read` gives, once it is held; and whether the source is too large for that.
        self._held: list[tuple[Batch, Row | None]] | None = None
        self._too_large = False

    def hold(self, most_cells: int) -> None:
        """Keep every row in memory, if they are few enough, so that no scan has to read the files."""
        if self._held is not None or self._too_large:
            return
        held, cells = [], 0
        for rows, bad in self._read():
            held.append((rows, bad))
            cells += len(rows) * len(rows[0])
            if cells > most_cells:
                self._too_large = True
                return
        self._held = held

    def head(self, count: int) -> range:
        """The numbers of the first `count` rows."""
        if self._head < count and self._head != self._total:
            for rows, bad in self._read():
                wanted = [row for row in rows if row_number(origin_of(row)) <= count]
                for row in wanted:
                    self._keep(row, bad)
                if len(wanted) < len(rows):
                    break
            self._head = count if self._total is None else min(count, self._total)
        return range(1, min(count, self._head) + 1)

    def find(self, key: LinkKey, values: Collection[KeyValue], limit: Limit) -> set[int]:
        """The numbers of the rows whose `key` has one of `values`. Raises `TooMany`."""
        if key == (ROW,) and all(number in self._rows for (number,) in values):
            return {number for value in values for number in value if isinstance(number, int)}
        index = self._indexes[tuple(map(str, key))]
        return index.find(values, limit, lambda new: self._matches(key, new, limit))

    def at_line(self, line: int) -> set[int]:
        """The numbers of the rows that start on that line of a file."""
        return {
            self._keep(row, bad)
            for rows, bad in self._read()
            if (self._line(rows[0]) <= line <= self._line(rows[-1]))
            for row in rows
            if self._line(row) == line
        }

    def rows(self, numbers: frozenset[int]) -> SourceRows:
        """Rows that were found before, ready to be read again."""
        first = len(self._files_before) + 1
        stretches: list[list[Stretch]] = [[([], None)] for _ in self.files]
        for row, bad in map(self._rows.__getitem__, sorted(numbers)):
            of_file = stretches[file_number(origin_of(row)) - first]
            if bad:
                of_file += ([], bad), ([], None)
            elif len(of_file[-1][0]) * len(row) < _BATCH_CELLS:
                of_file[-1][0].append(row)
            else:
                of_file.append(([row], None))
        excerpts = (
            Excerpt(number, one, self._errors.get(number), self._documents[number])
            for number, one in enumerate(stretches, first)
        )
        return SourceRows(numbers, tuple(excerpts), len(numbers) == self._total, self._widened)

    def _matches(
        self, key: LinkKey, values: frozenset[KeyValue], limit: Limit
    ) -> Iterator[tuple[KeyValue, int]]:
        schema, reads_cells = self._source.schemas[None], any(part not in (ROW, FILE, FRAME) for part in key)
        for rows, bad in self._read():
            limit.check(0)
            if not (bad and reads_cells):
                matches = list(compress(rows, map(values.__contains__, key_values(key, schema, rows))))
                for value, row in zip(key_values(key, schema, matches), matches, strict=True):
                    yield value, self._keep(row, bad)

    def _keep(self, row: Row, bad: Row | None) -> int:
        origin = origin_of(row)
        self._lines[origin] = self._line(row)
        self._rows[row_number(origin)] = row, bad
        self._widened |= self._origins.widened
        return row_number(origin)

    def _line(self, row: Row) -> int:
        return self._origins.line(origin_of(row)) or 0

    def _read(self) -> Iterator[tuple[Batch, Row | None]]:
        """Batches of good rows; and each bad row as its bare tag, with what the source says of it."""
        if self._held is not None:
            yield from self._held
            return
        self._origins = origins = Origins()
        for earlier in self._files_before:
            origins.open(earlier)
        source = Source(self._source.step, (), self._source.context.replace(origins=origins))
        for file in source.files[: len(self.files)]:
            try:
                with closing(source.stretches(file)) as stretches:
                    for rows, bad in stretches:
                        if rows:
                            yield rows, None
                        if bad:
                            yield [bad[:1]], bad
            except DataError as error:
                self._errors[len(origins.files) - 1] = error.with_traceback(None)
                if not isinstance(error, BrokenDocument):
                    break
        self._total, self._documents = origins.rows_read.total(), origins.documents
