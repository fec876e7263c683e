"""Finds the lookup rows for each driving row, in memory or through the disk, in the same order either way."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from operator import itemgetter

from clinker_engine.run.join.table import Bounds, JoinTable, Keyed, Pair
from clinker_engine.run.rows import Row, batches
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.memory import Holder, Memory, weigh
from clinker_engine.run.spill.partitions import Partitions, Share

# One row of a `Keyed`. For a driving row, only its key and bounds go to a share.
_Entry = tuple[Hashable, Bounds, Row]

_PROBES, _LOOKUPS = range(2)
# An entry of a dict.
_ENTRY_BYTES = 60


class Lookup(Holder):
    """`add` all the lookup rows, then `match` the driving rows, then `drain` whatever `match` held back.

    Past the memory limit the driving rows wait, while their keys are joined a share at a time.
    """

    def __init__(self, memory: Memory, tests: Sequence[str], most: int | None = None) -> None:
        """`tests` and `most` are those of `JoinTable`."""
        super().__init__(memory)
        self._new_table = partial(JoinTable, tests, most)
        self._table = self._new_table()
        self._overflow = Partitions(memory, partial(map, itemgetter(0)), inputs=2)
        self._waiting = RowBuffer(memory)

    @property
    def repeats(self) -> bool:
        """Whether a driving row may have several matches."""
        return self._overflow.has_spilled or self._table.repeats

    def add(self, keyed: Keyed) -> None:
        if self._overflow.has_spilled:
            self._overflow.add(list(_entries(keyed, keyed.rows)), _LOOKUPS)
        else:
            self._table.add(keyed)
            self.hold(weigh(keyed.rows) + weigh(keyed.bounds) + len(keyed.rows) * _ENTRY_BYTES)

    def match(self, probes: Keyed, *, lazily: bool = False) -> Iterable[Pair]:
        if not self._overflow.has_spilled:
            return self._table.pairs(probes, lazily=lazily)
        self._overflow.add(list(_entries(probes, repeat(()))), _PROBES)
        self._waiting.add(probes.rows)
        return ()

    def keys(self) -> Iterable[Hashable]:
        """Those of the rows in memory, until `drain`."""
        return self._table.keys()

    def spill(self) -> None:
        # A new table, since pairs may still be drawn from the old one.
        keyed, self._table = self._table.contents(), self._new_table()
        self.release()
        self._overflow.spill()
        for entries in batches(_entries(keyed, keyed.rows)):
            self._overflow.add(entries, _LOOKUPS)

    def drain(self) -> Iterator[Pair]:
        self.can_spill = False
        if self._overflow.has_spilled:
            matches = self._overflow.answers(self._matches)
            yield from zip(chain.from_iterable(self._waiting.drain()), matches, strict=True)
        self._table = self._new_table()
        self._overflow.close()
        self.close()

    def _matches(self, share: Share) -> Iterable[Sequence[Row]]:
        """Those of each probe. A key with too many rows is joined a part of them at a time."""
        probes, lookups = share.inputs

        def matches_among(entries: Iterable[_Entry]) -> Iterator[Sequence[Row]]:
            table = self._new_table()
            for some in batches(entries):
                table.add(_keyed(some))
            return map(itemgetter(1), chain.from_iterable(map(table.pairs, map(_keyed, batches(probes)))))

        if share.fits or len(lookups) <= share.rows_that_fit:
            return matches_among(lookups)
        parts = [self._overflow.stored(matches_among(some)) for some in batches(lookups, share.rows_that_fit)]
        return map(list, map(chain.from_iterable, zip(*parts, strict=True)))


def _entries(keyed: Keyed, rows: Iterable[Row]) -> Iterator[_Entry]:
    return zip(keyed.keys, keyed.bounds or repeat(()), rows, strict=False)


def _keyed(entries: list[_Entry]) -> Keyed:
    keys, bounds, rows = zip(*entries, strict=True)
    return Keyed(list(rows), keys, bounds)
