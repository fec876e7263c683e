"""The functions of `$window`, in a transform with an `analytic_window`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from clinker_engine.cxl.builtins.base import ArgumentKind, Builtin, Example, Parameter, count
from clinker_engine.values import decimals
from clinker_engine.values.types import ANY, ARRAY, BOOL, FLOAT, INT, NUMERIC, Kind
from clinker_engine.values.values import Value, compare, identical

# Reads one column of a row.
ColumnReader = Callable[[Any], Value]


class Partition:
    """The rows of one window partition, in order, with a cache of results that hold for all of them."""

    __slots__ = ("known", "listed", "order", "rows")

    def __init__(
        self,
        rows: Sequence[Any],
        order: Sequence[ColumnReader] = (),
        listed: Callable[[Iterable[Any]], Sequence[Any]] = list,
    ) -> None:
        self.rows = rows
        # Keeps a result for each row: on disk, if the rows are.
        self.listed = listed
        # Rows that agree in these columns share a rank.
        self.order = order
        self.known: dict[Hashable, Value] = {}

    def once(self, compute: Callable[..., Value], *arguments: Hashable) -> Value:
        """`compute(self, *arguments)`, remembered."""
        key = (compute, *arguments)
        if key not in self.known:
            self.known[key] = compute(self, *arguments)
        return self.known[key]

    def row(self, position: int) -> Any:
        return self.rows[position] if 0 <= position < len(self.rows) else None

    def values(self, column: ColumnReader) -> list[Value]:
        return [value for value in map(column, self.rows) if value is not None]


class WindowFrame(NamedTuple):
    """A row's place in its partition."""

    partition: Partition
    position: int


def ask_every_row(
    window: WindowFrame,
    combine: Callable[[Iterable[Value]], Value],
    test: Callable[[Any], Value],
    key: Hashable,
) -> Value:
    """Tests every row of the partition and combines the answers. Cached under `key`, unless it is None."""
    known = window.partition.known
    if key is None or key not in known:
        known[key] = combine(map(test, window.partition.rows))
    return known[key]


def _running_sums(partition: Partition, column: ColumnReader) -> Sequence[tuple[int, Value]]:
    """After each row, how many numbers there were and their sum: a float, unless one was a decimal."""
    return partition.listed(_sums_so_far(map(column, partition.rows))) or [(0, None)]


def _sums_so_far(values: Iterable[Value]) -> Iterator[tuple[int, Value]]:
    terms, whole, inexact, exact = 0, 0, 0.0, None
    for value in values:
        if type(value) is Decimal:
            terms, exact = terms + 1, _add_if_it_fits(decimals.ZERO if exact is None else exact, value)
        elif type(value) in (int, float):
            terms, inexact, whole = terms + 1, inexact + value, whole + (value if type(value) is int else 0)
        if exact is None:
            yield terms, inexact if terms else None
        else:
            yield terms, _add_if_it_fits(exact, Decimal(whole)) if whole else exact


def _add_if_it_fits(total: Decimal, more: Decimal) -> Decimal:
    added = decimals.add(total, more)
    return total if added is None else added


def _average(partition: Partition, column: ColumnReader) -> Value:
    terms, total = partition.once(_running_sums, column)[-1]
    if type(total) is Decimal:
        return decimals.divide(total, Decimal(terms))
    return total / terms if terms else None


def _extreme(wanted: int, partition: Partition, column: ColumnReader) -> Value:
    best = None
    for value in map(column, partition.rows):
        if best is None or compare(value, best) == wanted:
            best = value
    return best


def _changes(partition: Partition) -> Iterator[bool]:
    """For each row but the first, whether it ranks below the one before."""
    for before, row in pairwise(partition.rows):
        yield not all(identical(column(before), column(row)) for column in partition.order)


def _ranks(partition: Partition) -> Sequence[int]:
    places = (place * changed for place, changed in enumerate(_changes(partition), 2))
    return partition.listed(accumulate(places, max, initial=1))


def _dense_ranks(partition: Partition) -> Sequence[int]:
    return partition.listed(accumulate(_changes(partition), initial=1))


def _whole(
    compute: Callable[[Partition, ColumnReader], Value],
) -> Callable[[WindowFrame, ColumnReader], Value]:
    return lambda window, column: window.partition.once(compute, column)


def _neighbour(direction: int, window: WindowFrame, rows: Value = 1) -> Any:
    return window.partition.row(window.position + direction * (max(rows, 0) if type(rows) is int else 1))


def _first(window: WindowFrame) -> Any:
    return window.partition.row(0)


def _last(window: WindowFrame) -> Any:
    return window.partition.row(len(window.partition.rows) - 1)


def _some(wanted: bool, answers: Iterable[Value]) -> bool | None:
    """Whether any answer is `wanted`; null if none is, but some is not a boolean."""
    unsure = False
    for answer in answers:
        if answer is wanted:
            return True
        unsure = unsure or type(answer) is not bool
    return None if unsure else False


def _none(wanted: bool, answers: Iterable[Value]) -> bool | None:
    found = _some(wanted, answers)
    return None if found is None else not found


_COLUMN = (Parameter("column", role=ArgumentKind.COLUMN),)
_NUMBERS = (Parameter("column", NUMERIC, also=(Kind.DECIMAL,), role=ArgumentKind.COLUMN),)
_TEST = (Parameter("condition", BOOL, role=ArgumentKind.PREDICATE),)
# The ones that give a row, of which `.column` then reads a value.
POSITIONAL = frozenset({"first", "last", "lag", "lead"})

# A function with a condition takes its answers for every row; any other takes the frame and its arguments.
# fmt: off
WINDOW_BUILTINS = (
    Builtin(
        "row_number", None, (), INT,
        "The row's place in its partition, counting from 1.",
        Example("$window.row_number()", "[1, 2, 3]"), lambda window: window.position + 1,
    ),
    Builtin(
        "rank", None, (), INT,
        "The row's rank by `sort_by`. Ties share a rank and leave a gap: 1, 1, 3.",
        Example("$window.rank()", "[1, 1, 3]"), lambda window: window.partition.once(_ranks)[window.position],
    ),
    Builtin(
        "dense_rank", None, (), INT,
        "The row's rank by `sort_by`, without gaps after ties: 1, 1, 2.",
        Example("$window.dense_rank()", "[1, 1, 2]"),
        lambda window: window.partition.once(_dense_ranks)[window.position],
    ),
    Builtin(
        "count", None, (), INT,
        "The number of rows in the whole partition.",
        Example("$window.count()", "[3, 3, 3]"), lambda window: len(window.partition.rows),
    ),
    Builtin(
        "sum", None, _NUMBERS, NUMERIC,
        "The total of a column over the whole partition. Ints give a float. "
        "For a running total use `cumulative_sum`.",
        Example("$window.sum(qty)", "[21.0, 21.0, 21.0]"),
        lambda window, column: window.partition.once(_running_sums, column)[-1][1],
    ),
    Builtin(
        "cumulative_sum", None, _NUMBERS, NUMERIC,
        "The total of a column from the partition's first row to this one. Ints give a float.",
        Example("$window.cumulative_sum(qty)", "[2.0, 14.0, 21.0]"),
        lambda window, column: window.partition.once(_running_sums, column)[window.position][1],
    ),
    Builtin(
        "avg", None, _NUMBERS, FLOAT,
        "The mean of a column over the whole partition. Nulls are skipped.",
        Example("$window.avg(coupon)", "[3.0, 3.0, 3.0]"), _whole(_average),
    ),
    Builtin(
        "min", None, _COLUMN, ANY,
        "The smallest value of a column in the whole partition.",
        Example("$window.min(coupon)", "[1, 1, 1]"), _whole(partial(_extreme, -1)),
    ),
    Builtin(
        "max", None, _COLUMN, ANY,
        "The largest value of a column in the whole partition.",
        Example("$window.max(qty)", "[12, 12, 12]"), _whole(partial(_extreme, 1)),
    ),
    Builtin(
        "first_value", None, _COLUMN, ANY,
        "A column's value in the partition's first row.",
        Example("$window.first_value(qty)", "[2, 2, 2]"),
        lambda window, column: _first(window) and column(_first(window)),
    ),
    Builtin(
        "last_value", None, _COLUMN, ANY,
        "A column's value in the last row of the whole partition.",
        Example("$window.last_value(qty)", "[7, 7, 7]"),
        lambda window, column: _last(window) and column(_last(window)),
    ),
    Builtin(
        "first", None, (), ANY,
        "The partition's first row. Follow it with a column: on its own it is null.",
        Example("$window.first().id", '["A1", "A1", "A1"]'), _first,
    ),
    Builtin(
        "last", None, (), ANY,
        "The partition's last row. Follow it with a column: on its own it is null.",
        Example("$window.last().id", '["A3", "A3", "A3"]'), _last,
    ),
    Builtin(
        "lag", None, (count("rows"),), ANY,
        "The row so many places before this one. Follow it with a column, which is null past the edge.",
        Example("$window.lag(1).qty", "[null, 2, 12]"), partial(_neighbour, -1),
    ),
    Builtin(
        "lead", None, (count("rows"),), ANY,
        "The row so many places after this one. Follow it with a column, which is null past the edge.",
        Example("$window.lead(1).qty", "[12, 7, null]"), partial(_neighbour, 1),
    ),
    Builtin(
        "any", None, _TEST, BOOL,
        "Whether the condition is true for some row of the partition. "
        "It is null if none is true and some is null.",
        Example("$window.any(qty > 10)", "[true, true, true]"), partial(_some, True),
    ),
    Builtin(
        "exists", None, _TEST, BOOL,
        "Another name for `any`.",
        Example("$window.exists(qty > 20)", "[false, false, false]"), partial(_some, True),
    ),
    Builtin(
        "every", None, _TEST, BOOL,
        "Whether the condition is true for every row of the partition. "
        "It is null if none is false and some is null.",
        Example("$window.every(coupon > 0)", "[null, null, null]"), partial(_none, False),
    ),
    Builtin(
        "not_exists", None, _TEST, BOOL,
        "Whether the condition is true for no row of the partition: the opposite of `any`.",
        Example("$window.not_exists(qty > 20)", "[true, true, true]"), partial(_none, True),
    ),
    Builtin(
        "collect", None, _COLUMN, ARRAY,
        "A column's values over the whole partition, as an array. Nulls are left out.",
        Example("$window.collect(coupon)", "[[5, 1], [5, 1], [5, 1]]"), _whole(Partition.values),
    ),
)
# fmt: on
