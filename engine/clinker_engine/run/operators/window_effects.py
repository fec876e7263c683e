"""What a window's CXL does besides giving rows, for rows that are evaluated out of their turn."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, count
from typing import Any

from clinker_engine.cxl.compiler.programs import is_new
from clinker_engine.run.operators.window_frames import number_of
from clinker_engine.run.ordering import BY_FIRST_CELL
from clinker_engine.run.rows import BATCH_ROWS, Batch, Row
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.partitions import Answers, cut
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.values.errors import ErrorSite, EvalError
from clinker_engine.values.values import Value


class Effects:
    """Stands in for `distinct`, for writing a variable and for failing, and does them later in row order."""

    def __init__(self, memory: Memory, columns: int) -> None:
        self._columns = columns
        # Each is a row's number, a kind, and what that kind needs.
        self._noted = Sorter(memory, BY_FIRST_CELL)
        self._latest: Batch = []
        # An error's site cannot go to disk, so it has a number.
        self._sites: dict[ErrorSite | None, int] = {}

    def is_new(self, row: Row, key: Hashable) -> bool:
        """The row goes on as if it were. If it is not, `replay` ignores the rest of it."""
        self._note(row, "distinct", key)
        return True

    def store(self, name: str, row: Row, value: Value) -> None:
        self._note(row, "store", name, row[-1:], value)

    def fail(self, row: Row, error: EvalError) -> None:
        site = self._sites.setdefault(error.site, len(self._sites))
        self._note(
            row, "fail", (*row[: self._columns], row[-1]), type(error), error.message, error.value, site
        )

    def replay(
        self, store: Callable[[str, Row, Value], None], fail: Callable[[Row, EvalError], None]
    ) -> Iterator[int]:
        """Gives the numbers of the rows that a `distinct` drops, in order."""
        self._noted.add(self._latest)
        seen, sites, duplicate = set[Hashable](), list(self._sites), None
        for number, kind, details in chain.from_iterable(self._noted.drain()):
            if number == duplicate:
                continue
            if kind == "store":
                store(*details)
            elif kind == "fail":
                row, cls, message, value, site = details
                error = cls(message, value)
                error.site = sites[site]
                fail(row, error)
            elif not is_new(seen, *details):
                yield (duplicate := number)

    def _note(self, row: Row, kind: str, *details: Any) -> None:
        self._latest.append((number_of(row), kind, details))
        if len(self._latest) == BATCH_ROWS:
            self._noted.add(self._latest)
            self._latest = []


def without_rows(numbers: Iterable[int], made: Iterable[Answers]) -> Iterator[Batch]:
    """What all rows gave, except those with these ascending numbers."""
    dropped, counter = iter(numbers), count()
    next_dropped = next(dropped, None)
    for lengths, rows in made:
        if next_dropped is None:
            yield list(rows)
            continue
        kept: Batch = []
        for given, number in zip(cut(list(rows), lengths), counter, strict=False):
            if number == next_dropped:
                next_dropped = next(dropped, None)
            else:
                kept += given
        yield kept
