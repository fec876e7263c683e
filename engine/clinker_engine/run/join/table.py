"""The lookup rows of a join that are in memory, by key and by range."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from clinker_engine.cxl.syntax import COMPARISONS
from clinker_engine.run.rows import Batch, Row, batches, look_up_all

# A row's side of each range.
Bounds = tuple[Any, ...]
# A driving row, and the lookup rows that meet its equalities and ranges, in the order that they came.
Pair = tuple[Row, Sequence[Row]]
_Ranged = tuple[Bounds, Row]

_FEW = 16
_BAND_ROWS = 512


class KeyedBatch(NamedTuple):
    """Rows of one side of a join, with what each is matched by. No lookup row has a null there."""

    rows: Batch
    # A row's side of the one equality, or else a tuple of its sides.
    keys: Sequence[Hashable]
    # Empty in a join without ranges.
    bounds: Sequence[Bounds] = ()


class _Band:
    """Some lookup rows, ready for range tests.

    For each test it sorts their values, and keeps a bit set of the rows below each. A search is then one
    bisection for each test, and the bits that are left are in the order of the input.
    """

    def __init__(self, entries: Sequence[_Ranged], tests: Sequence[str]) -> None:
        self._rows = [row for _, row in entries]
        self._axes = []
        for axis, test in enumerate(tests):
            ranked = sorted((bounds[axis], 1 << bit) for bit, (bounds, _) in enumerate(entries))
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

    def __init__(self, entries: Sequence[_Ranged], test: str, most: int) -> None:
        self._passes = COMPARISONS[test]
        # For each `n`, the rows at which the `n`th best value improves, with that value.
        self._ranks: list[list[tuple[Any, Row]]] = [[] for _ in range(most)]
        best: list[Any] = []
        for (value,), row in entries:
            best = sorted([*best, value], reverse="<" in test)[:most]
            for rank, reached in zip(self._ranks, best, strict=False):
                if not rank or rank[-1][0] != reached:
                    rank.append((reached, row))

    def search(self, bounds: Sequence[Any]) -> Iterator[Row]:
        for rank in self._ranks:
            at = bisect_left(rank, True, key=lambda step: self._passes(bounds[0], step[0]))
            if at < len(rank):
                yield rank[at][1]


class JoinTable:
    """Lookup rows by key. Each of `tests` compares a driving row's side with a lookup row's."""

    def __init__(self, tests: Sequence[str], most: int | None = None) -> None:
        """With `most`, a search by range may stop after that many matches."""
        self._tests, self._most = tests, most
        # Most keys have one row, which then stands here without a list. With ranges, its bounds come first.
        self._buckets: dict[Hashable, Any] = {}
        self._indexes: dict[Hashable, Sequence[_Band | _FirstRows]] = {}
        # Whether any key has several rows.
        self.repeats = False

    def add(self, keyed: KeyedBatch) -> None:
        buckets = self._buckets
        entries = zip(keyed.bounds, keyed.rows, strict=True) if self._tests else keyed.rows
        for key, entry in zip(keyed.keys, entries, strict=True):
            if key not in buckets:
                buckets[key] = entry
            elif type(bucket := buckets[key]) is list:
                bucket.append(entry)
            else:
                buckets[key], self.repeats = [bucket, entry], True

    def keys(self) -> Iterable[Hashable]:
        return self._buckets

    def contents(self) -> KeyedBatch:
        """All that was added. The rows of a key keep their order."""
        keys, entries = list(self._buckets), list(self._buckets.values())
        if self.repeats:
            buckets = _as_sequences(entries)
            keys = [key for key, bucket in zip(keys, buckets, strict=True) for _ in bucket]
            entries = list(chain.from_iterable(buckets))
        if self._tests:
            return KeyedBatch([row for _, row in entries], keys, [bounds for bounds, _ in entries])
        return KeyedBatch(entries, keys)

    def pairs(self, probes: KeyedBatch, *, lazily: bool = False) -> Iterator[Pair]:
        """With `lazily`, the matches by range are an iterator, for a caller that may need only some."""
        found: Iterable[Any]
        try:
            buckets = look_up_all(self._buckets, probes.keys)
            found = _as_sequences(buckets) if self.repeats else zip(buckets)
        except KeyError:
            found = _as_sequences(list(map(self._buckets.get, probes.keys)))
        if self._tests:
            found = map(self._in_range, probes.keys, probes.bounds, found)
            found = found if lazily else map(list, found)
        return zip(probes.rows, found, strict=True)

    def _in_range(self, key: Hashable, bounds: Bounds, bucket: Sequence[_Ranged]) -> Iterable[Row]:
        if None in bounds:
            return ()
        if len(bucket) <= _FEW:
            tests = [COMPARISONS[test] for test in self._tests]
            return [row for other, row in bucket if all(map(operator.call, tests, bounds, other))]
        if key not in self._indexes:
            self._indexes[key] = self._index(bucket)
        found = chain.from_iterable(part.search(bounds) for part in self._indexes[key])
        return islice(found, self._most)

    def _index(self, bucket: Sequence[_Ranged]) -> Sequence[_Band | _FirstRows]:
        if self._most and len(self._tests) == 1:
            return [_FirstRows(bucket, self._tests[0], self._most)]
        return [_Band(entries, self._tests) for entries in batches(bucket, _BAND_ROWS)]


def _as_sequences(buckets: Sequence[Any]) -> list[Sequence[Any]]:
    return [(one,) if type(one) is tuple else one or () for one in buckets]
