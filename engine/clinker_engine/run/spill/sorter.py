"""A stable sort of any number of rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import BATCH_ROWS, Batch, Row, batches
from clinker_engine.run.spill.memory import FAN_OUT, Holder, Memory, weigh
from clinker_engine.run.spill.tape import Tape


class Sorter(Holder):
    """`add` batches, then `drain` them once, in order."""

    def __init__(self, memory: Memory, ordering: Ordering) -> None:
        super().__init__(memory)
        self._ordering = ordering
        self._rows: Batch = []
        self._runs: list[Tape] = []

    def add(self, rows: Batch) -> None:
        self._rows += rows
        self.hold(weigh(rows))

    def spill(self) -> None:
        if self._rows:
            self._ordering.sort(self._rows)
            self._runs.append(Tape(self, self._rows))
            self._rows = []
        self.release()

    def drain(self) -> Iterator[Batch]:
        self.can_spill = False
        if self._runs:
            self.spill()
            while len(self._runs) > FAN_OUT:
                self._runs = [Tape(self, self._merged(some)) for some in batches(self._runs, FAN_OUT)]
            runs, self._runs = self._runs, []
            yield from batches(self._merged(runs))
        else:
            self._ordering.sort(self._rows)
            yield from self.hand_over(self._rows, BATCH_ROWS)
        self.close()

    def _merged(self, runs: list[Tape]) -> Iterator[Row]:
        return chain.from_iterable(self._stretches(runs))

    def _stretches(self, runs: list[Tape]) -> Iterator[Batch]:
        """Merges sorted runs a stretch at a time, since one `sort` of many rows is quicker than a heap.

        Each run has its next rows in memory. The least of their last rows ends the stretch, for no row that
        is still on disk can come before it.
        """
        key = self._ordering.key
        heads = [(run.blocks(), run.block_length, list[Row]()) for run in runs]
        while True:
            for blocks, length, rows in heads:
                if len(rows) < length / 2:
                    rows += next(blocks, ())
            if not (heads := [head for head in heads if head[-1]]):
                return
            ends = [key(rows[-1]) for _, _, rows in heads]
            least = ends.index(end := min(ends))
            stretch: Batch = []
            for at, (_, _, rows) in enumerate(heads):
                # Among equal rows, those of an earlier run come first.
                cut = (bisect_right if at <= least else bisect_left)(rows, end, key=key)
                stretch += rows[:cut]
                del rows[:cut]
            self._ordering.sort(stretch)
            yield stretch


def sorted_rows(memory: Memory, ordering: Ordering, rows: Iterable[Row]) -> Iterator[Row]:
    """Like `sorted`, within the memory limit."""
    sorter = Sorter(memory, ordering)
    for some in batches(rows):
        sorter.add(some)
    return chain.from_iterable(sorter.drain())
