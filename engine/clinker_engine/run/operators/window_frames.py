"""Finds each row's place in its window's partition.

A row comes with its number in its input before its tag, and leaves with its frame between the two. The last
input has the members of the partitions. Clinker gives a row the place of the member with the same number,
even in another input; or the first place, if that one is not in the row's partition.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, count, repeat
from math import inf
from operator import is_, itemgetter, ne
from typing import Any

from clinker_engine.config.model.transform import AnalyticWindow
from clinker_engine.cxl.builtins import windows
from clinker_engine.run.keys import cells_at, group_keys
from clinker_engine.run.ordering import BY_FIRST_CELL, Ordering, sort_keys
from clinker_engine.run.rows import Batch, Row, RowSchema
from clinker_engine.run.spill.memory import Holder
from clinker_engine.run.spill.sorter import sorted_rows
from clinker_engine.run.spill.tape import Tape
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import group_key

# The number of a row before it has its frame, and after.
_number, number_of = itemgetter(-2), itemgetter(-3)


class Framer:
    def __init__(self, window: AnalyticWindow, schema: RowSchema) -> None:
        self._has_columns = all(column in schema.index for column in window.group_by)
        group_by = window.group_by if self._has_columns else ()
        self._has_one_column = len(group_by) == 1
        self._key_cells = cells_at([schema.index[column] for column in group_by])
        self._read_keys = group_keys(schema, group_by, group_key)
        sort_by = [key for key in window.sort_by if key.field in schema.index]
        self._ordering = Ordering(schema, sort_keys(sort_by))
        self._sort_cells = [itemgetter(schema.index[key.field]) for key in sort_by]
        self._required = [schema.index[key.field] for key in sort_by if key.null_order == "drop"]

    def keys(self, rows: Batch) -> list[Hashable]:
        """The partition key of each row. None if it has a null in it, or is a `bad_key`."""
        if not self._has_columns:
            return [None] * len(rows)
        try:
            keys: list[Any] = list(self._read_keys(rows))
        except EvalError:
            return [key for row in rows for key in self.keys([row])] if len(rows) > 1 else [None]
        return keys if self._has_one_column else [None if None in key else key for key in keys]

    def bad_key(self, rows: Batch) -> tuple[Row, EvalError] | None:
        """The first row whose values, none of them null, cannot be a key."""
        for row in compress(rows, map(is_, self.keys(rows), repeat(None))):
            try:
                if None not in self._key_cells(row):
                    list(self._read_keys([row]))
            except EvalError as error:
                return row, error
        return None

    def in_memory(self, inputs: Sequence[Batch]) -> Iterator[Row]:
        """The rows of the first input with their frames, in order."""
        rows, members = inputs[0], inputs[-1]
        keys = self.keys(members)
        groups: defaultdict[Hashable, Batch] = defaultdict(list)
        for key, member in zip(keys, members, strict=True):
            groups[key].append(member)
        groups.pop(None, None)
        ordered = [*map(list.copy, groups.values())] if self._required else list(groups.values())
        self._ordering.sort_each(ordered)
        if self._required:
            ordered = [list(self._kept(*both)) for both in zip(groups.values(), ordered, strict=True)]
        partitions = dict(zip(groups, map(windows.Partition, ordered, repeat(self._sort_cells)), strict=True))
        positions = {member[-2]: at for group in ordered for at, member in enumerate(group)}
        for row, key in zip(rows, keys if rows is members else self.keys(rows), strict=True):
            frame = None
            if partition := partitions.get(key):
                at = positions.get(row[-2], 0)
                if at and rows is not members and not _is_at(partition, at, row):
                    at = 0
                frame = windows.WindowFrame(partition, at)
            yield row[:-1] + (frame, row[-1])  # noqa: RUF005

    def on_disk(self, inputs: Sequence[Tape], holder: Holder) -> Iterator[Row]:
        """The same for the rows of one key, however many. They come by place, so each reads near the last."""
        rows, members, memory = inputs[0], inputs[-1], holder.memory
        if not members or self.keys([members[0]]) == [None]:
            return ((*row[:-1], None, row[-1]) for row in rows)
        ordered = Tape(holder, sorted_rows(memory, self._ordering, members)) if self._ordering else members
        if self._required:
            ordered = Tape(holder, self._kept(members, ordered))
        placed: Iterable[Row] = enumerate(ordered)
        if rows is not members or len(ordered) < len(members):
            positions = sorted_rows(memory, BY_FIRST_CELL, zip(map(_number, ordered), count()))
            placed = sorted_rows(memory, BY_FIRST_CELL, _with_positions(rows, positions))
        partition = windows.Partition(ordered, self._sort_cells, partial(Tape, holder))
        return ((*row[:-1], windows.WindowFrame(partition, at), row[-1]) for at, row in placed)

    def _kept(self, given: Sequence[Row], ordered: Sequence[Row]) -> Iterable[Row]:
        """Clinker drops nulls only from a partition that it has to sort. Their rows stand in first place."""
        if not any(map(ne, map(_number, given), map(_number, ordered))):
            return ordered
        return (row for row in ordered if all(row[index] is not None for index in self._required))


def _is_at(partition: windows.Partition, position: int, row: Row) -> bool:
    member = partition.row(position)
    return member is not None and _number(member) == _number(row)


def _with_positions(rows: Iterable[Row], positions: Iterator[Row]) -> Iterator[tuple[int, Row]]:
    """Each row after its position. `positions` pairs members' numbers with theirs. Both go by number."""
    number, position = -1, 0
    for row in rows:
        while number < _number(row):
            number, position = next(positions, (inf, 0))
        yield position if number == _number(row) else 0, row
    # To the end, so that their sorter lets go of its room.
    deque(positions, maxlen=0)
