"""A stable sort of any number of rows."""

from collections.abc import Iterator

from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import BATCH_ROWS, Batch, batches
from clinker_engine.run.spill.memory import BLOCK_ITEMS, Holder, Memory, weigh
from clinker_engine.run.spill.runs import Runs


class Sorter(Holder):
    """`add` batches, then `drain` them once, in order."""

    def __init__(self, memory: Memory, ordering: Ordering) -> None:
        super().__init__(memory)
        self._ordering = ordering
        self._rows: Batch = []
        self._runs = Runs(self, ordering.key)

    def add(self, rows: Batch) -> None:
        self._rows += rows
        self.hold(weigh(rows))

    def spill(self) -> None:
        self._ordering.sort(self._rows)
        self._runs.add(batches(self._rows, BLOCK_ITEMS))
        self._rows = []
        self.release()

    def drain(self) -> Iterator[Batch]:
        self.can_spill = False
        if self._runs:
            self.spill()
            yield from batches(self._runs.merged())
        else:
            self._ordering.sort(self._rows)
            yield from self.hand_over(self._rows, BATCH_ROWS)
        self.close()
