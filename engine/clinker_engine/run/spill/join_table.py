"""Finds the lookup rows for each driving row, in memory or through the disk, in the same order either way."""

import operator
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, count, groupby, islice
from typing import Any

from clinker_engine.cxl.syntax import COMPARISONS
from clinker_engine.run.rows import Batch, Row, batches
from clinker_engine.run.spill.memory import BLOCK_ITEMS, FAN_OUT, Extent, Holder, Memory, weigh
from clinker_engine.run.spill.sorter import Runs

# A row after its side of each equality, and its side of each range. A null in either matches nothing.
KeyedRow = tuple[tuple[Hashable, ...], tuple[Any, ...], Row]
# A driving row, and the lookup rows that meet its equalities and ranges.
Pair = tuple[Row, Sequence[Row]]

_FEW = 16
_BAND_ROWS = 512
_ENTRY_BYTES = 160


class _Band:
    """Some lookup rows, ready for range tests.

    For each test it sorts their values, and keeps a bit set of the rows below each. A search is then one
    bisection for each test, and the bits that are left are in the order of the input.
    """

    def __init__(self, entries: Sequence[KeyedRow], tests: Sequence[str]) -> None:
        self._rows = [row for _, _, row in entries]
        self._axes = []
        for axis, test in enumerate(tests):
            ranked = sorted((bounds[axis], 1 << bit) for bit, (_, bounds, _) in enumerate(entries))
            below = list(accumulate((bit for _, bit in ranked), operator.or_, initial=0))
            cut = bisect_right if test in ("<", ">=") else bisect_left
            self._axes.append((cut, [value for value, _ in ranked], below, below[-1] if "<" in test else 0))

    def search(self, bounds: Sequence[Any]) -> Iterator[Row]:
        bits = -1
        for bound, (cut, values, below, flip) in zip(bounds, self._axes, strict=True):
            bits &= below[cut(values, bound)] ^ flip
        while bits:
            lowest = bits & -bits
            yield self._rows[lowest.bit_length() - 1]
            bits ^= lowest


class _FirstRows:
    """Finds the first few lookup rows that pass one range test, with a bisection for each.

    The `n`th match is at the row where the `n`th best value so far begins to pass.
    """

    def __init__(self, entries: Sequence[KeyedRow], test: str, most: int) -> None:
        self._passes = COMPARISONS[test]
        # For each `n`, the rows at which the `n`th best value improves, with that value.
        self._ranks: list[list[tuple[Any, Row]]] = [[] for _ in range(most)]
        best: list[Any] = []
        for _, (value,), row in entries:
            best = sorted([*best, value], reverse="<" in test)[:most]
            for rank, reached in zip(self._ranks, best, strict=False):
                if not rank or rank[-1][0] != reached:
                    rank.append((reached, row))

    def search(self, bounds: Sequence[Any]) -> Iterator[Row]:
        for rank in self._ranks:
            at = bisect_left(rank, True, key=lambda step: self._passes(bounds[0], step[0]))
            if at < len(rank):
                yield rank[at][1]


class _Table:
    """Lookup rows by key. Each of `tests` compares a driving row's side with a lookup row's."""

    def __init__(self, tests: Sequence[str], most: int | None) -> None:
        self._tests, self._most = tests, most
        self.entries: list[KeyedRow] = []
        self._buckets: defaultdict[Hashable, list[Any]] = defaultdict(list)
        self._indexes: dict[Hashable, Sequence[_Band | _FirstRows]] = {}

    def add(self, entries: list[KeyedRow]) -> None:
        self.entries += entries
        for entry in entries:
            self._buckets[entry[0]].append(entry if self._tests else entry[2])

    def pairs(self, probes: Iterable[KeyedRow]) -> Iterator[Pair]:
        if self._tests:
            return ((row, self._in_range(key, bounds)) for key, bounds, row in probes)
        find = self._buckets.get
        return ((row, find(key, ())) for key, _, row in probes)

    def _in_range(self, key: Hashable, bounds: tuple[Any, ...]) -> Batch:
        bucket = () if None in bounds else self._buckets.get(key, ())
        if len(bucket) <= _FEW:
            tests = [COMPARISONS[test] for test in self._tests]
            return [row for _, other, row in bucket if all(map(operator.call, tests, bounds, other))]
        if key not in self._indexes:
            self._indexes[key] = self._index(bucket)
        found = chain.from_iterable(part.search(bounds) for part in self._indexes[key])
        return list(islice(found, self._most))

    def _index(self, bucket: Sequence[KeyedRow]) -> Sequence[_Band | _FirstRows]:
        if self._most and len(self._tests) == 1:
            return [_FirstRows(bucket, self._tests[0], self._most)]
        return [_Band(entries, self._tests) for entries in batches(bucket, _BAND_ROWS)]


class Lookup(Holder):
    """`add` all the lookup rows, then `match` the driving rows, then `drain` whatever `match` held back.

    Past the memory limit both sides are split into partitions by key. Each is joined on its own, a part of
    its lookup rows at a time, and the results are merged by the number of the driving row.
    """

    def __init__(self, memory: Memory, tests: Sequence[str], most: int | None = None) -> None:
        """With `most`, a search by range may stop after that many matches."""
        super().__init__(memory)
        self._new_table = partial(_Table, tests, most)
        self._table = self._new_table()
        self._waiting: list[KeyedRow] = []
        self._numbers = count()
        self._spilled = False
        self._lookups: list[list[Extent]] = [[] for _ in range(FAN_OUT)]
        self._probes: list[list[Extent]] = [[] for _ in range(FAN_OUT)]

    def add(self, entries: list[KeyedRow]) -> None:
        entries = [entry for entry in entries if None not in entry[0] and None not in entry[1]]
        self._table.add(entries)
        self.hold(_weight(entries))

    def match(self, probes: list[KeyedRow]) -> Iterable[Pair]:
        if not self._spilled:
            return self._table.pairs(probes)
        self._waiting += ((key, bounds, (next(self._numbers), row)) for key, bounds, row in probes)
        self.hold(_weight(probes))
        return ()

    def keys(self) -> Iterator[tuple[Hashable, ...]]:
        """Those of the rows in memory, until `drain`."""
        return (key for key, _, _ in self._table.entries)

    def spill(self) -> None:
        self._partition(self._table.entries, self._lookups)
        self._partition(self._waiting, self._probes)
        # A new table, since pairs may still be drawn from the old one.
        self._table, self._waiting, self._spilled = self._new_table(), [], True
        self.release()

    def drain(self) -> Iterator[Pair]:
        self.can_spill = False
        if self._spilled:
            self.spill()
            runs = Runs(self, lambda pair: pair[0][0])
            for lookups, probes in zip(self._lookups, self._probes, strict=True):
                for table in self._tables(lookups) if probes else ():
                    runs.add(batches(table.pairs(chain.from_iterable(self.load(probes))), BLOCK_ITEMS))
            for _, same in groupby(runs.merged(), lambda pair: pair[0][0]):
                parts = list(same)
                yield parts[0][0][1], [row for _, rows in parts for row in rows]
        self._table = self._new_table()
        self.close()

    def _partition(self, entries: list[KeyedRow], partitions: list[list[Extent]]) -> None:
        shares: list[list[KeyedRow]] = [[] for _ in partitions]
        for entry in entries:
            shares[hash(entry[0]) % FAN_OUT].append(entry)
        for blocks, share in zip(partitions, shares, strict=True):
            blocks += map(self.store, batches(share))

    def _tables(self, blocks: list[Extent]) -> Iterator[_Table]:
        """A partition's lookup rows, as tables that each fit in memory. There is always at least one."""
        table, size = self._new_table(), 0
        for entries in self.load(blocks):
            if size > self.memory.limit / 2:
                yield table
                table, size = self._new_table(), 0
            table.add(entries)
            size += _weight(entries)
        yield table


def _weight(entries: list[KeyedRow]) -> int:
    return weigh(entries) + len(entries) * _ENTRY_BYTES
