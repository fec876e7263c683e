"""Holds any number of rows, and gives them back in the order that they came."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

from clinker_engine.run.rows import Batch
from clinker_engine.run.spill.encoding import encode
from clinker_engine.run.spill.files import Extent
from clinker_engine.run.spill.memory import Holder, Memory, weigh


class RowBuffer(Holder):
    """`add` batches, then `drain` them once."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self.count = 0
        self._stored: list[Extent] = []
        self._recent: deque[Batch] = deque()

    def add(self, rows: Batch) -> None:
        self.count += len(rows)
        self._recent.append(rows)
        self.hold(weigh(rows))

    def spill(self) -> None:
        self._stored += map(self.store, map(encode, self._recent))
        self._recent.clear()
        self.release()

    def peek(self) -> Iterator[Batch]:
        """The batches so far, which it still holds afterwards."""
        return chain(self._loaded(list(self._stored)), list(self._recent))

    def drain(self) -> Iterator[Batch]:
        while self._stored or self._recent:
            if self._stored:
                stored, self._stored = self._stored, []
                yield from self._loaded(stored)
            else:
                self.release(self.held // len(self._recent))
                yield self._recent.popleft()
        self.close()

    def _loaded(self, blocks: list[Extent]) -> Iterator[Batch]:
        return map(list, map(self.read, blocks))
