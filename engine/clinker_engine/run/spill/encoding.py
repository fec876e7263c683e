"""Turns a block of rows into bytes and back.

`pickle` is slow on each date, decimal and tag, and remembers each string and tuple that it has seen. So rows
are first turned into columns, and a column that is all of one such class into plain values.
"""

import pickle
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from operator import pos
from typing import Any, cast

from clinker_engine.run.rows import Tag
from clinker_engine.values.dates import Date, DateTime

# The class of a column's values, and what stands for them. With no class, they stand for themselves.
_Packed = tuple[type | None, Any]

# How a value of each class becomes a plain one, and comes back.
_CONVERSIONS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    Date: (pos, Date),
    DateTime: (pos, DateTime),
    Decimal: (str, Decimal),
}


def encode(items: Sequence[Any]) -> bytes:
    return pickle.dumps(_packed(items), pickle.HIGHEST_PROTOCOL)


def decode(data: bytes) -> list[Any]:
    return list(_unpacked(*pickle.loads(data)))


def _packed(column: Sequence[Any]) -> _Packed:
    cls = type(next(filter(None, column), None))
    if cls is str:
        with suppress(TypeError):
            if (text := "\0".join(column)).count("\0") < len(column):
                return str, text
    elif cls in (tuple, Tag):
        if set(map(type, column)) == {cls}:
            with suppress(ValueError):
                return cls, [*map(_packed, zip(*column, strict=True))]
    elif cls in _CONVERSIONS and (classes := set(map(type, column))) <= {cls, type(None)}:
        plain = _CONVERSIONS[cls][0]
        return cls, [*map(plain, column)] if len(classes) == 1 else _but_nulls(plain, column)
    return None, column


def _unpacked(cls: type | None, packed: Any) -> Iterable[Any]:
    if cls is None:
        return cast("Sequence[Any]", packed)
    if cls is str:
        return str.split(packed, "\0")
    if cls in _CONVERSIONS:
        restore = _CONVERSIONS[cls][1]
        return _but_nulls(restore, packed) if None in packed else map(restore, packed)
    rows = zip(*(_unpacked(*column) for column in packed), strict=True)
    return rows if cls is tuple else map(partial(tuple.__new__, cls), rows)


def _but_nulls(convert: Callable[[Any], Any], column: Sequence[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in column]
