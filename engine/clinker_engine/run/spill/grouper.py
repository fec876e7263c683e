"""Whole groups of rows, in the order of their first appearance.

When they outgrow memory, groups are split into partitions on disk by the hash of their keys, so that not even
the keys stay behind. Each partition is then put together on its own, and all are merged by group number.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, count
from operator import itemgetter

from clinker_engine.run.rows import BATCH_ROWS, Batch, Item
from clinker_engine.run.spill.memory import BLOCK_ITEMS, FAN_OUT, Extent, Holder, Memory, weigh
from clinker_engine.run.spill.sorter import Runs

# Gives the key of each row of a batch. Keys must survive pickling as equals, which NaN does not.
Keys = Callable[[Batch], Iterable[Hashable]]
# The number of a group, its key, and some of its rows.
_Part = tuple[int, Hashable, Batch]

# An entry of a dict, and a short list.
_GROUP_BYTES = 140
# Partitioning again cannot split a partition that is one huge group.
_MOST_SPLITS = 3


class Grouper(Holder):
    """`add` batches, then `drain` the groups once. Only one group need fit in memory."""

    def __init__(self, memory: Memory, keys: Keys) -> None:
        super().__init__(memory)
        self._keys = keys
        self._groups: defaultdict[Hashable, Batch] = defaultdict(list)
        self._numbers = count()
        self._partitions: list[list[Extent]] = [[] for _ in range(FAN_OUT)]
        self._rows = self._bytes = 0

    def add(self, rows: Batch) -> None:
        groups, before = self._groups, len(self._groups)
        # The same as a loop that appends each row to its group, without leaving C.
        deque(map(list.append, map(groups.__getitem__, self._keys(rows)), rows), maxlen=0)
        size = weigh(rows) + (len(groups) - before) * _GROUP_BYTES
        self._rows += len(rows)
        self._bytes += size
        self.hold(size)

    def spill(self) -> None:
        parts = zip(self._numbers, self._groups, self._groups.values(), strict=False)
        self._partition(parts, self._partitions, 0)
        self._groups.clear()
        self.release()

    def drain(self) -> Iterator[list[Batch]]:
        """Lists of groups, each about a batch of rows in all. The groups are the caller's to change."""
        self.can_spill = False
        if any(self._partitions):
            self.spill()
            runs = Runs(self, itemgetter(0))
            stored = sum(length for blocks in self._partitions for _, length in blocks)
            for blocks in self._partitions:
                self._assemble(blocks, runs, self._bytes / stored, 1)
            yield from _in_blocks(map(itemgetter(1), runs.merged()), len, BATCH_ROWS)
        elif self._groups:
            groups = list(self._groups.values())
            self._groups.clear()
            yield from self.hand_over(groups, len(groups) * BATCH_ROWS // self._rows + 1)
        self.close()

    def _partition(self, parts: Iterable[_Part], partitions: list[list[Extent]], depth: int) -> None:
        shares: list[list[_Part]] = [[] for _ in partitions]
        for part in parts:
            shares[hash((depth, part[1])) // FAN_OUT % FAN_OUT].append(part)
        for blocks, share in zip(partitions, shares, strict=True):
            if share:
                blocks.append(self.store(share))

    def _assemble(self, blocks: list[Extent], runs: Runs, growth: float, depth: int) -> None:
        """Add a partition's groups to `runs`. `growth` is how much larger rows are in memory than on disk."""
        size = sum(length for _, length in blocks) * growth
        if size > self.memory.limit / 2 and len(blocks) > 1 and depth < _MOST_SPLITS:
            partitions: list[list[Extent]] = [[] for _ in range(FAN_OUT)]
            for parts in self.load(blocks):
                self._partition(parts, partitions, depth)
            for smaller in partitions:
                self._assemble(smaller, runs, growth, depth + 1)
        elif blocks:
            groups: dict[Hashable, tuple[int, Batch]] = {}
            for number, key, rows in chain.from_iterable(self.load(blocks)):
                if key in groups:
                    groups[key][1].extend(rows)
                else:
                    groups[key] = number, rows
            runs.add(_in_blocks(groups.values(), lambda group: len(group[1]), BLOCK_ITEMS))


def _in_blocks(groups: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    block, rows = [], 0
    for group in groups:
        block.append(group)
        rows += size(group)
        if rows >= most:
            yield block
            block, rows = [], 0
    if block:
        yield block
