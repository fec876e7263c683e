"""Finds the lookup rows for each driving row, in memory or through the disk, in the same order either way."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any

from clinker_engine.run.join.table import JoinTable, KeyedBatch, Pair
from clinker_engine.run.rows import BATCH_ROWS, batches
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.encoding import Sealer
from clinker_engine.run.spill.memory import FEWEST_ROWS, Holder, Memory, weigh
from clinker_engine.run.spill.partitions import Answers, Partitions, Share, cut

# What goes to a share: a row's key, its bounds if the join has ranges, and a lookup row's sealed cells.
_Entry = tuple[Any, ...]

_PROBES, _LOOKUPS = range(2)
# An entry of a dict.
_ENTRY_BYTES = 60


class Lookup(Holder):
    """`add` all the lookup rows, then `match` the driving rows, then `drain` whatever `match` held back.

    Past the memory limit the driving rows wait, while their keys are joined a share at a time.
    """

    # Every driving row goes to disk with it.
    reluctance = 8

    def __init__(self, memory: Memory, tests: Sequence[str], most: int | None = None) -> None:
        """`tests` and `most` are those of `JoinTable`."""
        super().__init__(memory)
        self._has_ranges = bool(tests)
        self._new_table = partial(JoinTable, tests, most)
        self._table = self._new_table()
        self._overflow = Partitions(memory, partial(map, itemgetter(0)), inputs=2, overhead=_ENTRY_BYTES)
        self._sealer = Sealer()
        self._shares_repeat = False
        self._waiting = RowBuffer(memory)

    @property
    def repeats(self) -> bool:
        """Whether a driving row may have several matches."""
        return self._shares_repeat or self._table.repeats

    def add(self, keyed: KeyedBatch) -> None:
        if self._overflow.has_spilled:
            self._overflow.add(self._entries(keyed, self._sealer.seal(keyed.rows)), _LOOKUPS)
        else:
            self._table.add(keyed)
            self.hold(weigh(keyed.rows) + weigh(keyed.bounds) + len(keyed.rows) * _ENTRY_BYTES)

    def match(self, probes: KeyedBatch, *, lazily: bool = False) -> Iterable[Pair]:
        if not self._overflow.has_spilled:
            return self._table.pairs(probes, lazily=lazily)
        self._overflow.add(self._entries(probes), _PROBES)
        self._waiting.add(probes.rows)
        # At once, while the processor's cache has them. It leaves the room to other lookups too.
        self._waiting.spill()
        return ()

    def keys(self) -> Iterable[Hashable]:
        """Those of the rows in memory, until `drain`."""
        return self._table.keys()

    def spill(self) -> None:
        # A new table, since pairs may still be drawn from the old one.
        (rows, keys, bounds), self._table = self._table.contents(), self._new_table()
        self.release()
        self._overflow.spill()
        for start in range(0, len(rows), BATCH_ROWS):
            some = slice(start, start + BATCH_ROWS)
            self.add(KeyedBatch(rows[some], keys[some], bounds[some]))

    def drain(self) -> Iterator[Pair]:
        """It joins the shares at once, so that `repeats` is known before the first pair."""
        self.can_spill = False
        return self._pairs(self._overflow.answers(self._solve) if self._overflow.has_spilled else ())

    def _pairs(self, answers: Iterable[Answers]) -> Iterator[Pair]:
        rows = chain.from_iterable(self._waiting.drain())
        for lengths, sealed in answers:
            found = self._sealer.unseal(sealed)
            matches = zip(found) if lengths.count(1) == len(lengths) else cut(found, lengths)
            yield from zip(islice(rows, len(lengths)), matches, strict=True)
        self._table = self._new_table()
        for holder in (self._waiting, self._overflow, self):
            holder.close()

    def _solve(self, share: Share) -> Iterator[Answers]:
        """The matches of each probe. A key with too many rows is joined a part of them at a time."""
        probes, lookups = share.inputs
        if len(lookups) <= share.rows_that_fit:
            yield from self._matches(probes, lookups)
            return
        self._shares_repeat = True
        parts = [
            self._overflow.stored(self._matches(probes, some))
            for some in batches(lookups, share.rows_that_fit)
        ]
        of_parts = [map(islice, repeat(items), lengths) for lengths, items in parts]
        for found in zip(*of_parts, strict=True):
            yield Answers.of([list(chain.from_iterable(found))])

    def _matches(self, probes: Iterable[_Entry], lookups: Iterable[_Entry]) -> Iterator[Answers]:
        table = self._new_table()
        for entries in batches(lookups):
            table.add(self._keyed(entries))
        self._shares_repeat |= table.repeats
        # Matches by range are new lists, which may be long.
        for entries in batches(probes, FEWEST_ROWS if self._has_ranges else BATCH_ROWS):
            lengths, found = Answers.of([*map(itemgetter(1), table.pairs(self._keyed(entries)))])
            yield Answers(lengths, map(itemgetter(-1), found))

    def _entries(self, keyed: KeyedBatch, *sealed: list[bytes]) -> list[_Entry]:
        return list(zip(keyed.keys, *[keyed.bounds] * self._has_ranges, *sealed, strict=True))

    def _keyed(self, entries: list[_Entry]) -> KeyedBatch:
        """The entries stand for their rows."""
        bounds = [*map(itemgetter(1), entries)] if self._has_ranges else ()
        return KeyedBatch(entries, [*map(itemgetter(0), entries)], bounds)
