"""The keys that put rows in groups, read a batch at a time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from operator import itemgetter

from clinker_engine.run.rows import Batch, Row, RowSchema
from clinker_engine.run.spill.partitions import Keys
from clinker_engine.values.types import BOOL, DATE, DATE_TIME, DECIMAL, INT, STRING, Type
from clinker_engine.values.values import Value

# Among values that all have one of these types, Python's equality is already that of Clinker's keys.
_OWN_KEYS = (STRING, DECIMAL, BOOL, DATE, DATE_TIME)


def is_always_a_key(type: Type) -> bool:
    """Whether every value of the type can be a key, as NaN, an array and a map cannot."""
    return type.not_null() in (*_OWN_KEYS, INT)


def group_keys(schema: RowSchema, columns: Sequence[str], key_of: Callable[[Value], Hashable]) -> Keys:
    """A reader of each row's group key. It calls `key_of` only on values that may not be their own key."""
    readers = [_reader(schema, column, key_of) for column in columns if column in schema.index]
    if len(readers) == 1:
        return readers[0]
    return lambda rows: (
        zip(*(read(rows) for read in readers), strict=True) if readers else repeat((), len(rows))
    )


def cells_at(indexes: Sequence[int]) -> Callable[[Row], Row]:
    """A reader of these cells of a row. Unlike `itemgetter`, it gives a tuple however few they are."""
    if len(indexes) > 1:
        return itemgetter(*indexes)
    return itemgetter(slice(indexes[0], indexes[0] + 1) if indexes else slice(0))


def _reader(schema: RowSchema, column: str, key_of: Callable[[Value], Hashable]) -> Keys:
    cell, kind = itemgetter(schema.index[column]), schema.types[column]

    def read(rows: Batch) -> Iterable[Hashable]:
        cells = map(cell, rows)
        return cells if kind in _OWN_KEYS else map(float if kind == INT else key_of, cells)

    return read
