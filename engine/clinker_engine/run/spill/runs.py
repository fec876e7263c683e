"""Sorted runs on disk, and their stable merge."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from clinker_engine.run.rows import batches
from clinker_engine.run.spill.memory import BLOCK_ITEMS, FAN_OUT, Extent, Holder


class Runs:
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
