"""Turns rows into bytes and back: a block of them at once, or each by itself.

`pickle` is slow on each date, decimal and tag, and `marshal` refuses them. So rows are first taken apart into
columns, and a column that is all of one such class is turned into plain values.
"""

import marshal
import pickle
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache, partial
from io import BytesIO
from itertools import chain, compress, repeat, starmap
from operator import itemgetter, pos
from typing import Any, NamedTuple, cast

from clinker_engine.run.rows import Batch, Tag
from clinker_engine.values.dates import Date, DateTime

# How a value of each class becomes a plain one, and comes back. Dates repeat, so each is made only once.
_CONVERSIONS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    Date: (pos, lru_cache(1 << 14)(Date)),
    DateTime: (pos, DateTime),
    Decimal: (str, Decimal),
}
# The last version of `marshal` that does not look for repeated values, which is quicker on a whole column.
_WITHOUT_REFERENCES = 2
# The first byte of a block says how it is encoded.
_COLUMNS, _PLAIN, _JOINED = b"c", b"p", b"j"


class _Form(NamedTuple):
    """How a column was made plain."""

    # The class of its values. None if they were plain already, and `object` if each was pickled.
    cls: type | None = None
    has_nulls: bool = False
    # Tuples and tags are taken apart into a column for each of their items.
    parts: tuple["_Form", ...] = ()


_AS_IT_IS = _Form()
# There are few forms, and to pickle one takes longer than the rows of a small block do.
_pickled_form, _unpickled_form = lru_cache(256)(pickle.dumps), lru_cache(256)(pickle.loads)


def encode(items: Sequence[Any]) -> bytes:
    columns: list[Sequence[Any]] = []
    form = _take_apart(items, columns)
    return _COLUMNS + pickle.dumps((_pickled_form(form), [*map(_packed, columns)]), pickle.HIGHEST_PROTOCOL)


def encode_few(items: Sequence[Any]) -> bytes:
    """For so few items that taking them apart does not pay, if they are plain."""
    return _PLAIN + data if (data := _marshalled(items)) else encode(items)


def join_blocks(blocks: list[bytes]) -> bytes:
    """One block with the items of all these."""
    return _JOINED + marshal.dumps(blocks, _WITHOUT_REFERENCES)


def decode(data: bytes) -> Iterable[Any]:
    """Each item is made as it is asked for, as far as it can be, so that it is used while in the cache."""
    kind, data = data[:1], data[1:]
    if kind == _PLAIN:
        return cast("Sequence[Any]", marshal.loads(data))
    if kind == _JOINED:
        return chain.from_iterable(map(decode, marshal.loads(data)))
    form, columns = pickle.loads(data)
    return _put_together(_unpickled_form(form), starmap(_unpacked, columns))


class Sealer:
    """Makes each row one `bytes`, which is far cheaper to move from block to block than all its cells."""

    def __init__(self) -> None:
        self._numbers = {_AS_IT_IS: 0}

    def seal(self, rows: Batch) -> list[bytes]:
        with suppress(ValueError):
            return self._sealed(_AS_IT_IS, [rows])
        columns: list[Sequence[Any]] = []
        with suppress(ValueError):
            return self._sealed(_take_apart(rows, columns), columns)
        columns.clear()
        return self._sealed(_take_apart(rows, columns, for_marshal=True), columns)

    def unseal(self, sealed: Iterable[bytes]) -> Batch:
        plain = [*map(marshal.loads, sealed)]
        numbers, forms = [*map(itemgetter(0), plain)], list(self._numbers)

        def rows_of(number: int, some: Iterable[Any]) -> Iterator[Any]:
            _, *columns = zip(*some, strict=True)
            return iter(_put_together(forms[number], iter(columns)))

        if len(used := set(numbers)) == 1:
            return list(rows_of(numbers[0], plain))
        by_form = {number: rows_of(number, compress(plain, map(number.__eq__, numbers))) for number in used}
        return [*map(next, map(by_form.__getitem__, numbers))]

    def _sealed(self, form: _Form, columns: list[Sequence[Any]]) -> list[bytes]:
        number = self._numbers.setdefault(form, len(self._numbers))
        return [*map(marshal.dumps, zip(repeat(number), *columns))]


def _take_apart(column: Sequence[Any], out: list[Sequence[Any]], *, for_marshal: bool = False) -> _Form:
    """Adds the columns that stand for this one to `out`. With `for_marshal`, all are sure to be plain."""
    cls = type(next(filter(None, column), None))
    if cls in (tuple, Tag) and set(map(type, column)) == {cls} and (parts := _transposed(column)):
        return _Form(cls, parts=tuple(_take_apart(part, out, for_marshal=for_marshal) for part in parts))
    if cls in _CONVERSIONS and (classes := set(map(type, column))) <= {cls, type(None)}:
        form = _Form(cls, has_nulls=len(classes) > 1)
        out.append(list(_converted(_CONVERSIONS[cls][0], column, form)))
        return form
    if for_marshal and _marshalled(column) is None:
        # Many rows may share one value, such as their document.
        distinct = dict(zip(map(id, column), column, strict=True))
        pickles = dict(zip(distinct, map(pickle.dumps, distinct.values()), strict=True))
        out.append([*map(pickles.__getitem__, map(id, column))])
        return _Form(object)
    out.append(column)
    return _AS_IT_IS


def _put_together(form: _Form, columns: Iterator[Iterable[Any]]) -> Iterable[Any]:
    if form.parts:
        rows = zip(*[_put_together(part, columns) for part in form.parts], strict=True)
        return map(partial(tuple.__new__, Tag), rows) if form.cls is Tag else rows
    column = next(columns)
    if form.cls is object:
        return map(cache(pickle.loads), column)
    return _converted(_CONVERSIONS[form.cls][1], column, form) if form.cls else column


def _transposed(rows: Sequence[Any]) -> list[Sequence[Any]]:
    """The columns, or none if the rows differ in length."""
    try:
        return list(zip(*rows, strict=True))
    except ValueError:
        return []


def _converted(convert: Callable[[Any], Any], column: Iterable[Any], form: _Form) -> Iterable[Any]:
    if form.has_nulls:
        return [None if value is None else convert(value) for value in column]
    return map(convert, column)


def _packed(column: Sequence[Any]) -> tuple[str, Any]:
    """A column in few values, if it can be: `pickle` would note each string in case it comes again."""
    cls = type(next(filter(None, column), None))
    with suppress(TypeError):
        if cls is str and (text := "\0".join(column)).count("\0") < len(column):
            return "text", text
        if cls is bytes:
            return "bytes", (b"".join(column), array("Q", [*map(len, column)]))
    # Arrays and maps may be shared by many rows, which only `pickle` keeps.
    if cls not in (list, dict) and (data := _marshalled(column)):
        return "marshalled", data
    return "plain", column


def _unpacked(way: str, packed: Any) -> Any:
    match way:
        case "text":
            return packed.split("\0")
        case "bytes":
            return map(BytesIO(packed[0]).read, packed[1])
        case "marshalled":
            return marshal.loads(packed)
    return packed


def _marshalled(column: Any) -> bytes | None:
    try:
        return marshal.dumps(column, _WITHOUT_REFERENCES)
    except ValueError:
        return None
