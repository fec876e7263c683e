"""The order of rows by some of their cells."""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from clinker_engine.config.model import common
from clinker_engine.run.rows import Batch, Row, RowSchema
from clinker_engine.values.types import BOOL, DATE, DATE_TIME, DECIMAL, INT, STRING

# Python orders any two values of one of these types as Clinker does.
_PLAIN = (BOOL, INT, DECIMAL, STRING, DATE, DATE_TIME)


class SortKey(NamedTuple):
    column: str
    descending: bool = False
    # In the result, whatever the direction.
    nulls_first: bool = False


def sort_keys(written: Iterable[common.SortKeyConfig] | None) -> list[SortKey]:
    return [SortKey(key.field, key.order == "desc", key.null_order == "first") for key in written or ()]


class Ordering:
    """A stable order of rows. A key whose column the rows lack is ignored."""

    def __init__(self, schema: RowSchema, keys: Iterable[SortKey]) -> None:
        self._passes = [(_reader(schema, key), key.descending) for key in keys if key.column in schema.index]

    def __bool__(self) -> bool:
        return bool(self._passes)

    def sort(self, rows: Batch) -> None:
        self.sort_each([rows])

    def sort_each(self, groups: list[Batch]) -> None:
        for read, descending in reversed(self._passes):
            for rows in groups:
                if len(rows) > 1:
                    rows.sort(key=read, reverse=descending)

    def key(self, row: Row) -> list[Any]:
        """Rows compare by this as `sort` orders them."""
        return [_Reversed(read(row)) if descending else read(row) for read, descending in self._passes]


def _reader(schema: RowSchema, key: SortKey) -> Callable[[Row], Any]:
    index, kind = schema.index[key.column], schema.types[key.column]
    if kind in _PLAIN:
        return itemgetter(index)
    null = (-1 if key.nulls_first != key.descending else 9,)
    if kind.not_null() in _PLAIN:
        return lambda row: null if row[index] is None else (0, row[index])
    return lambda row: null if row[index] is None else _ranked(row[index])


def _ranked(value: Any) -> tuple[Any, ...]:
    """A sort key for any value. It keeps each kind together, where Clinker calls unlike values equal."""
    kind = type(value).__name__
    if kind in ("int", "float", "Decimal"):
        return (0, value) if value == value else (1,)
    return (3,) if kind in ("list", "dict") else (2, kind, value)


class _Reversed(NamedTuple):
    value: Any

    def __lt__(self, other: Any) -> Any:
        return other.value < self.value


# For entries that start with a number, such as that of their turn.
BY_FIRST_CELL = Ordering(RowSchema({"first": INT}), [SortKey("first")])
