"""Finds the lookup rows for each driving row, in memory or through the disk, in the same order either way."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, groupby, repeat

from clinker_engine.run.join.table import Bounds, JoinTable, Keyed, Pair
from clinker_engine.run.rows import Row, batches
from clinker_engine.run.spill.memory import BLOCK_ITEMS, FAN_OUT, Extent, Holder, Memory, weigh
from clinker_engine.run.spill.sorter import Runs

# One row of a `Keyed`.
_Entry = tuple[Row, Hashable, Bounds]

_ENTRY_BYTES = 160


class Lookup(Holder):
    """`add` all the lookup rows, then `match` the driving rows, then `drain` whatever `match` held back.

    Past the memory limit both sides are split into partitions by key. Each is joined on its own, a part of
    its lookup rows at a time, and the results are merged by the number of the driving row.
    """

    def __init__(self, memory: Memory, tests: Sequence[str], most: int | None = None) -> None:
        """`tests` and `most` are those of `JoinTable`."""
        super().__init__(memory)
        self._new_table = partial(JoinTable, tests, most)
        self._table = self._new_table()
        self._waiting: list[_Entry] = []
        self._numbers = count()
        self._spilled = False
        self._lookups: list[list[Extent]] = [[] for _ in range(FAN_OUT)]
        self._probes: list[list[Extent]] = [[] for _ in range(FAN_OUT)]

    @property
    def repeats(self) -> bool:
        """Whether a driving row may have several matches."""
        return self._spilled or self._table.repeats

    def add(self, keyed: Keyed) -> None:
        self._table.add(keyed)
        self.hold(_weight(keyed))

    def match(self, probes: Keyed, *, lazily: bool = False) -> Iterable[Pair]:
        if not self._spilled:
            return self._table.pairs(probes, lazily=lazily)
        numbered = [(next(self._numbers), row) for row in probes.rows]
        self._waiting += _entries(probes._replace(rows=numbered))
        self.hold(_weight(probes))
        return ()

    def keys(self) -> Iterable[Hashable]:
        """Those of the rows in memory, until `drain`."""
        return self._table.keys()

    def spill(self) -> None:
        self._partition(_entries(self._table.contents()), self._lookups)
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
                    pairs = chain.from_iterable(map(table.pairs, map(_keyed, self.load(probes))))
                    runs.add(batches(pairs, BLOCK_ITEMS))
            for _, same in groupby(runs.merged(), lambda pair: pair[0][0]):
                parts = list(same)
                yield parts[0][0][1], [row for _, rows in parts for row in rows]
        self._table = self._new_table()
        self.close()

    def _partition(self, entries: Iterable[_Entry], partitions: list[list[Extent]]) -> None:
        shares: list[list[_Entry]] = [[] for _ in partitions]
        for entry in entries:
            shares[hash(entry[1]) % FAN_OUT].append(entry)
        for blocks, share in zip(partitions, shares, strict=True):
            blocks += map(self.store, batches(share))

    def _tables(self, blocks: list[Extent]) -> Iterator[JoinTable]:
        """A partition's lookup rows, as tables that each fit in memory. There is always at least one."""
        table, size = self._new_table(), 0
        for keyed in map(_keyed, self.load(blocks)):
            if size > self.memory.limit / 2:
                yield table
                table, size = self._new_table(), 0
            table.add(keyed)
            size += _weight(keyed)
        yield table


def _entries(keyed: Keyed) -> Iterator[_Entry]:
    return zip(keyed.rows, keyed.keys, keyed.bounds or repeat(()), strict=False)


def _keyed(entries: list[_Entry]) -> Keyed:
    rows, keys, bounds = zip(*entries, strict=True)
    return Keyed(list(rows), keys, bounds)


def _weight(keyed: Keyed) -> int:
    return weigh(keyed.rows) + weigh(keyed.bounds) + len(keyed.rows) * _ENTRY_BYTES
