"""A stable sort of any number of rows."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from clinker_engine.run.ordering import Ordering
from clinker_engine.run.rows import BATCH_ROWS, Batch, batches
from clinker_engine.run.spill.memory import BLOCK_ITEMS, FAN_OUT, Extent, Holder, Memory, weigh


class Runs:
    """Sorted runs of items in a holder's file, and their stable merge."""

    def __init__(self, holder: Holder, key: Callable[[Any], Any]) -> None:
        self._holder = holder
        self._key = key
        self._runs: list[list[Extent]] = []

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, blocks: Iterable[list[Any]]) -> None:
        self._runs.append([self._holder.store(block) for block in blocks])

    def merged(self) -> Iterator[Any]:
        """All items in order. Among equal items, those of an earlier run come first."""
        while len(self._runs) > FAN_OUT:
            runs, self._runs = self._runs, []
            for some in batches(runs, FAN_OUT):
                self.add(batches(self._merge(some), BLOCK_ITEMS))
        runs, self._runs = self._runs, []
        return self._merge(runs)

    def _merge(self, runs: list[list[Extent]]) -> Iterator[Any]:
        return heapq.merge(*(chain.from_iterable(self._holder.load(run)) for run in runs), key=self._key)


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
