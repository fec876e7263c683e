"""Compares two lists of rows: which were added, removed or changed. A row that only moved is no change."""

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, repeat
from operator import ne, not_, or_
from types import NoneType
from typing import NamedTuple

from clinker_engine.record import Record
from clinker_engine.run.keys import cells_at
from clinker_engine.run.rows import BATCH_ROWS, Row
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.values import Value, identical, to_literal

# Among values that all have one of these types, Python's `==` is exact.
_PLAIN = {str, int, bool, Date, DateTime}
# The positions of an old row and of the new one that it became.
_Pair = tuple[int, int]


class ComparedTable(NamedTuple):
    columns: Sequence[str]
    # Whatever a row holds after its columns is ignored.
    rows: Sequence[Row]
    # Where each row came from. Rows without it are paired by the cells that they still share.
    origins: Sequence[Hashable] | None = None
    # Gives the texts that a file would hold for values of a column. Values that are written alike are equal.
    written: Callable[[str, Sequence[Value]], Sequence[str]] | None = None


class RowChange(NamedTuple):
    """A row by column, before and after. One that was added has no `old`, and one removed no `new`."""

    old: Mapping[str, Value] | None
    new: Mapping[str, Value] | None
    changed: tuple[str, ...] = ()
    origin: Hashable = None

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


class Changes(Record):
    """True if anything differs. Only the columns that both sides have can make a row `changed`."""

    added: int
    removed: int
    changed: int
    # How many cells changed in each column that has any.
    columns: Mapping[str, int]
    new_columns: tuple[str, ...]
    lost_columns: tuple[str, ...]
    # The first rows of each kind: removed, added, changed.
    rows: tuple[RowChange, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.new_columns or self.lost_columns)


def compare_rows(old: ComparedTable, new: ComparedTable, kept: int = 5) -> Changes:
    """Keeps the first `kept` rows of each kind of change."""
    return _Comparison(old, new).changes(kept)


def combined(parts: Sequence[Changes], kept: int) -> Changes:
    """The changes of a table that was compared in parts."""
    columns = sum((Counter(part.columns) for part in parts), Counter[str]())
    rows = [row for part in parts for row in part.rows]
    by_kind = ([row for row in rows if row.kind == kind][:kept] for kind in ("removed", "added", "changed"))
    return parts[0].replace(
        added=sum(part.added for part in parts),
        removed=sum(part.removed for part in parts),
        changed=sum(part.changed for part in parts),
        columns=dict(columns),
        rows=tuple(row for some in by_kind for row in some),
    )


class _Comparison:
    def __init__(self, old: ComparedTable, new: ComparedTable) -> None:
        self._old, self._new = old, new
        self._shared = [name for name in new.columns if name in old.columns]

    def changes(self, kept: int) -> Changes:
        old, new = self._old, self._new
        changed, removed, added = self._by_origin()
        if removed and added:
            # Such as a row that a `distinct` now takes from another line, or one of a file that has moved.
            removed, added = self._without_equals(removed, added)
        if changed and len(removed) == len(added) and self._only_swapped(changed, removed, added):
            changed, removed, added = {}, [], []
        cells = Counter(name for names in changed.values() for name in names)
        first = sorted(changed, key=lambda pair: pair[1])[:kept]
        return Changes(
            len(added),
            len(removed),
            len(changed),
            {name: cells[name] for name in self._shared if name in cells},
            tuple(name for name in new.columns if name not in old.columns),
            tuple(name for name in old.columns if name not in new.columns),
            (
                *(RowChange(_named(old, at), None, (), _origin(old, at)) for at in removed[:kept]),
                *(RowChange(None, _named(new, at), (), _origin(new, at)) for at in added[:kept]),
                *(
                    RowChange(_named(old, was), _named(new, at), tuple(changed[was, at]), _origin(new, at))
                    for was, at in first
                ),
            ),
        )

    def _by_origin(self) -> tuple[dict[_Pair, list[str]], list[int], list[int]]:
        """The changed columns of each pair that has any; then the old and the new rows without a partner."""
        before, after = self._old.origins, self._new.origins
        if before is None or after is None:
            changed, removed, added = {}, list(range(len(self._old.rows))), list(range(len(self._new.rows)))
        else:
            olds, news, removed, added = _aligned(before, after)
            changed = self._differing(olds, news)
            if not (shared := _repeated(before) | _repeated(after) if changed or removed or added else set()):
                return changed, removed, added
            # Where several rows have one origin, as after a join, their order does not say which is which.
            for was, at in [pair for pair in changed if after[pair[1]] in shared]:
                del changed[was, at]
                removed.append(was)
                added.append(at)
        pairs, removed, added = self._most_alike(sorted(removed), sorted(added))
        return changed | self._differing([was for was, _ in pairs], [at for _, at in pairs]), removed, added

    def _most_alike(self, removed: list[int], added: list[int]) -> tuple[list[_Pair], list[int], list[int]]:
        """Pairs rows of one origin: the equal ones, then ignoring ever more of the least stable columns."""
        if not (removed and added):
            return [], removed, added
        old, new = self._keyed(self._old, removed), self._keyed(self._new, added)

        def agreement(column: int) -> int:
            ours, theirs = (Counter(map(cells_at([0, column]), side.values())) for side in (old, new))
            return (ours & theirs).total()

        pairs = _take_pairs(old, new, lambda cells: cells)
        columns = sorted(range(1, len(self._shared) + 1), key=agreement, reverse=True)
        # With no origin to go by, a row that has lost most of its cells is another row.
        fewest = 0 if self._old.origins is not None else max(len(columns) // 2, 1)
        for count in range(len(columns) - 1, fewest - 1, -1):
            pairs += _take_pairs(old, new, cells_at([0, *columns[:count]]))
        return pairs, list(old), list(new)

    def _without_equals(self, removed: list[int], added: list[int]) -> tuple[list[int], list[int]]:
        old, new = self._keyed(self._old, removed), self._keyed(self._new, added)
        if self._shared:
            _take_pairs(old, new, lambda cells: cells[1:])
        return list(old), list(new)

    def _only_swapped(self, changed: Iterable[_Pair], removed: list[int], added: list[int]) -> bool:
        """Whether the rows are the same after all, though each now comes from another place."""
        olds, news = [*removed, *(was for was, _ in changed)], [*added, *(at for _, at in changed)]
        some = next(iter(self._differing(olds[-1:], news[-1:]).values()))[0]
        ours, theirs = self._exact(self._old, some, olds), self._exact(self._new, some, news)
        return Counter(ours) == Counter(theirs) and not self._without_equals(olds, news)[0]

    def _keyed(self, table: ComparedTable, places: list[int]) -> dict[int, Row]:
        """By position: the origin of each row, then its shared cells in a form that can be a key."""
        origins = [_origin(table, at) for at in places]
        columns = (self._exact(table, name, places) for name in self._shared)
        return dict(zip(places, zip(origins, *columns, strict=True), strict=True))

    def _exact(self, table: ComparedTable, name: str, places: list[int]) -> Sequence[str]:
        index = table.columns.index(name)
        values = [table.rows[at][index] for at in places]
        return table.written(name, values) if table.written else list(map(to_literal, values))

    def _differing(self, olds: Sequence[int], news: Sequence[int]) -> dict[_Pair, list[str]]:
        """Compares a column of a batch at a time, which is far quicker than a cell at a time."""
        old, new, found = self._old, self._new, defaultdict[_Pair, list[str]](list)
        columns = [(name, old.columns.index(name), new.columns.index(name)) for name in self._shared]
        for start in range(0, len(olds), BATCH_ROWS):
            was, now = olds[start : start + BATCH_ROWS], news[start : start + BATCH_ROWS]
            before = list(zip(*map(old.rows.__getitem__, was), strict=False))
            after = list(zip(*map(new.rows.__getitem__, now), strict=False))
            for name, old_index, new_index in columns:
                ours, theirs = before[old_index], after[new_index]
                places = _unequal(ours, theirs)
                if places and old.written and new.written:
                    old_texts = old.written(name, [ours[at] for at in places])
                    new_texts = new.written(name, [theirs[at] for at in places])
                    places = list(compress(places, map(ne, old_texts, new_texts)))
                for at in places:
                    found[was[at], now[at]].append(name)
        return dict(found)


def _aligned(
    before: Sequence[Hashable], after: Sequence[Hashable]
) -> tuple[Sequence[int], Sequence[int], list[int], list[int]]:
    """The positions of the old and of the new rows that share an origin; then those of the others."""
    if before == after:
        return range(len(before)), range(len(after)), [], []
    places = dict(zip(before, range(len(before)), strict=True))
    if len(places) < len(before):
        places = dict(zip(_numbered(before), range(len(before)), strict=True))
        after = list(_numbered(after))
    partners: list[int] = list(map(places.pop, after, repeat(-1)))
    news = [at for at, partner in enumerate(partners) if partner >= 0]
    added = [at for at, partner in enumerate(partners) if partner < 0]
    return list(map(partners.__getitem__, news)), news, list(places.values()), added


def _numbered(origins: Sequence[Hashable]) -> Iterator[Hashable]:
    seen = Counter[Hashable]()
    for origin in origins:
        seen[origin] += 1
        yield origin, seen[origin]


def _repeated(origins: Sequence[Hashable]) -> set[Hashable]:
    counts = Counter(origins)
    return {origin for origin, count in counts.items() if count > 1} if len(counts) < len(origins) else set()


def _take_pairs(old: dict[int, Row], new: dict[int, Row], key: Callable[[Row], Row]) -> list[_Pair]:
    """Removes from both the rows that have a partner with the same key, first with first."""
    waiting = defaultdict[Row, deque[int]](deque)
    for was, cells in old.items() if new else ():
        waiting[key(cells)].append(was)
    pairs = [(queue.popleft(), at) for at, cells in new.items() if (queue := waiting.get(key(cells)))]
    for was, at in pairs:
        del old[was], new[at]
    return pairs


def _unequal(old: Sequence[Value], new: Sequence[Value]) -> list[int]:
    """Where two columns are not `identical`."""
    kinds, places = {*map(type, old), *map(type, new)}, range(len(old))
    if kinds == {float}:
        bits = [array("q", array("d", column).tobytes()) for column in (old, new)]
        return [] if bits[0] == bits[1] else list(compress(places, map(ne, *bits)))
    kinds.discard(NoneType)
    if len(kinds) <= 1 and kinds <= _PLAIN:
        return [] if old == new else list(compress(places, map(ne, old, new)))
    # `==` is wrong about floats only for NaN, and for the sign of a zero.
    doubtful = compress(places, map(or_, map(ne, old, new), map(not_, old))) if kinds == {float} else places
    return [at for at in doubtful if old[at] is not new[at] and not _same(old[at], new[at])]


def _same(old: Value, new: Value) -> bool:
    """Decimals that are equal may still be written with more or fewer digits."""
    return identical(old, new) and (type(old) is float or to_literal(old) == to_literal(new))


def _named(table: ComparedTable, at: int) -> dict[str, Value]:
    return dict(zip(table.columns, table.rows[at], strict=False))


def _origin(table: ComparedTable, at: int) -> Hashable:
    return None if table.origins is None else table.origins[at]
