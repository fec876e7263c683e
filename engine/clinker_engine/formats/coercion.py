"""From the cells of a file to values of their declared type."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from math import isfinite

from clinker_engine.formats.column_cache import ColumnCache
from clinker_engine.formats.options import Field
from clinker_engine.text.wording import counted, shortened, visible
from clinker_engine.values import decimals
from clinker_engine.values.date_patterns import parse_date, parse_datetime, parse_rfc3339
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.types import Kind
from clinker_engine.values.values import (
    CLASSES,
    INT_MAX,
    INT_MIN,
    WHITESPACE,
    Value,
    parse_float,
    parse_int,
    to_literal,
)

DATE_PATTERNS = ("%Y-%m-%d", "%m/%d/%Y", "%Y/%m/%d", "%m-%d-%Y")
DATE_TIME_PATTERNS = ("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%m/%d/%Y %H:%M:%S", "%m/%d/%Y %H:%M")

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NAMED_TRUTHS = _TRUTHS | {"on": True, "off": False}
_POSITIONAL_TRUTHS = _TRUTHS | {"y": True, "n": False}
_PLAIN_DAY = r"(?a)(\d{4})-(\d\d)-(\d\d)"
_PLAIN_MOMENT = r"(?a)\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d:[0-5]\d"
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_MOST_REMEMBERED = 20_000


class Misfit(ValueError):
    """A cell that is not of its column's type. Its text is a sentence."""


def shown(value: Value) -> str:
    """A cell as a message quotes it."""
    if value == "":
        return "a blank cell"
    return f"`{visible(shortened(value if type(value) is str else to_literal(value), 40))}`"


def convert(cell: Value, field: Field) -> Value:
    """A cell as a value of its field's type. Raises `Misfit`."""
    if field.multiple and cell is not None:
        return [_convert_one(item, field) for item in (cell if type(cell) is list else [cell])]
    return _convert_one(cell, field)


def convert_positional(text: str, field: Field) -> Value:
    """Like `convert`, for fixed-width and multi-record files, whose rules differ. Raises `Misfit`."""
    kind = field.type.kind
    if kind is Kind.BOOL:
        value: Value = _POSITIONAL_TRUTHS.get(text.lower())
    elif kind is Kind.DATE:
        value = parse_date(text, DATE_PATTERNS[0] if field.format is None else field.format)
    elif kind in (Kind.ARRAY, Kind.MAP):
        value = None
    else:
        value = _READERS[kind](text, field) if kind in _READERS else text
    if value is None:
        raise _misfit(text, field)
    return value


def confirm(cell: Value, field: Field) -> Value:
    """Passes on a value that `convert_positional` gave. Raises `Misfit` for a forbidden null."""
    return convert(cell, field) if cell is None or field.type.kind is Kind.NULL else cell


def _convert_one(cell: Value, field: Field) -> Value:
    kind = field.type.kind
    if kind is Kind.ANY or kind is Kind.UNKNOWN:
        return cell
    if cell is None or (cell == "" and field.type.nullable and kind is not Kind.STRING):
        if field.type.may_be_null:
            return None
        raise Misfit(f"there is no value, and the type `{kind}` is not nullable")
    if kind not in _READERS:
        value = cell if type(cell) is CLASSES.get(kind) else None
    else:
        value = None if cell == "" else _READERS[kind](cell, field)
    if value is None:
        raise _misfit(cell, field)
    return value


def _misfit(cell: Value, field: Field) -> Misfit:
    kind = field.type.kind
    if kind is Kind.STRING and type(cell) in (int, float, bool):
        return Misfit(
            f"{shown(cell)} is read as a {'bool' if type(cell) is bool else 'number'}, not a string"
        )
    pattern = (
        f" in the format `{field.format}`" if field.format and kind in (Kind.DATE, Kind.DATE_TIME) else ""
    )
    article = "an" if kind in (Kind.INT, Kind.ARRAY) else "a"
    return Misfit(f"{shown(cell)} is not {article} {kind}{pattern}")


# Each gives None for a cell that it cannot read.


def _int(cell: Value, field: Field) -> Value:
    if type(cell) is str:
        return parse_int(cell)
    if type(cell) is float:
        return int(cell) if cell.is_integer() and INT_MIN <= cell <= INT_MAX else None
    return int(cell) if type(cell) in (int, bool) else None


def _float(cell: Value, field: Field) -> Value:
    if type(cell) in (int, bool):
        return float(cell) if float(cell) == cell else None
    number = parse_float(cell) if type(cell) is str else cell
    return number if type(number) is float and isfinite(number) else None


def _decimal(cell: Value, field: Field) -> Value:
    if type(cell) is float:
        number = decimals.from_float(cell)
    else:
        number = decimals.parse(cell) if type(cell) is str else Decimal(cell) if type(cell) is int else None
    if number is None or (field.scale is None and field.precision is None):
        return number
    whole, _, fraction = format(number, "f").partition(".")
    if field.scale is not None and len(fraction) != field.scale:
        if len(fraction.rstrip("0")) > field.scale:
            raise Misfit(f"{shown(cell)} has more than {counted(field.scale, 'decimal place')}, its `scale`")
        number = decimals.parse(f"{whole}.{fraction[: field.scale]:0<{field.scale}}")
    if number is not None and field.precision is not None and len(number.as_tuple().digits) > field.precision:
        raise Misfit(f"{shown(cell)} has more than {counted(field.precision, 'digit')}, its `precision`")
    return number


def _bool(cell: Value, field: Field) -> Value:
    if type(cell) is str:
        return _NAMED_TRUTHS.get(cell.lower())
    return bool(cell) if type(cell) in (int, bool) else None


def _date(cell: Value, field: Field) -> Value:
    if field.format is None and type(cell) is str and (plain := re.fullmatch(_PLAIN_DAY, cell)):
        return Date.of(*map(int, plain.groups()))
    return _first_fit(parse_date, cell, DATE_PATTERNS if field.format is None else (field.format,))


def _date_time(cell: Value, field: Field) -> Value:
    if field.format is not None:
        return _first_fit(parse_datetime, cell, (field.format,))
    if type(cell) is not str or cell != cell.strip(WHITESPACE):
        return None
    if re.fullmatch(_PLAIN_MOMENT, cell):
        try:
            return DateTime.at((datetime.fromisoformat(cell) - _EPOCH) // _SECOND)
        except ValueError:
            pass
    moment = parse_rfc3339(cell)
    return _first_fit(parse_datetime, cell, DATE_TIME_PATTERNS) if moment is None else moment


def _first_fit(parse: Callable[[str, str], Value], cell: Value, patterns: Sequence[str]) -> Value:
    for pattern in patterns if type(cell) is str else ():
        if (moment := parse(cell, pattern)) is not None:
            return moment
    return None


_READERS: dict[Kind, Callable[[Value, Field], Value]] = {
    Kind.INT: _int,
    Kind.FLOAT: _float,
    Kind.DECIMAL: _decimal,
    Kind.BOOL: _bool,
    Kind.DATE: _date,
    Kind.DATE_TIME: _date_time,
}


class Converter(dict[str, Value]):
    """Converts one field a whole column at a time. As a dict, it remembers the texts that it has read."""

    def __init__(self, field: Field, one: Callable[[Value, Field], Value] = convert) -> None:
        self.field, self.one = field, one
        self._texts = ColumnCache(self._read)
        # The classes of the cells that are values of the field already.
        self._kept_classes: set[type] = {type(None)} if field.type.may_be_null else set()
        if field.type.kind in (Kind.INT, Kind.STRING):
            self._kept_classes.add(CLASSES[field.type.kind])

    def __missing__(self, text: str) -> Value:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        value = self[text] = self.one(text, self.field)
        return value

    def column(self, cells: Sequence[Value]) -> Sequence[Value]:
        """The values of all the cells. Raises `Misfit` if any does not fit."""
        try:
            "".join(cells)
        except TypeError:
            if not self.field.multiple and set(map(type, cells)) <= self._kept_classes:
                return cells
            return [self.one(cell, self.field) for cell in cells]
        return self._texts(cells)

    def _read(self, texts: Sequence[str]) -> Sequence[Value]:
        field = self.field
        if not field.multiple:
            if field.type.kind in (Kind.STRING, Kind.ANY):
                return texts
            if field.type.kind in (Kind.INT, Kind.FLOAT) and (numbers := _numbers(texts, field)):
                return numbers
        return list(map(self.__getitem__, texts))


def fits(cells: Sequence[Value], field: Field) -> bool:
    try:
        Converter(field).column(cells)
    except Misfit:
        return False
    return True


def _numbers(cells: Sequence[str], field: Field) -> list[Value] | None:
    """The cells as numbers, by Python's quick conversion. None where Clinker's might differ."""
    joined = "".join(cells)
    # Python also takes spaces, `_` and other scripts' digits.
    if not joined.isascii() or joined.encode().translate(None, b"0123456789+-.eE"):
        return None
    read = int if field.type.kind is Kind.INT else float
    numbers: list[Value]
    try:
        if field.type.nullable:
            numbers = [read(cell) if cell else None for cell in cells]
        else:
            numbers = list(map(read, cells))
    except ValueError:
        return None
    given = list(filter(None, numbers)) if field.type.nullable else numbers
    if read is float:
        return numbers if isfinite(sum(given)) else None
    # Without a minus sign, the sum bounds every term.
    size = sum(map(abs, given)) if "-" in joined else sum(given)
    return numbers if size <= INT_MAX else None
