"""How CXL's values are held in Python, and how they print, compare and group.

null is `None`; bool, int (64 bits), float and string are Python's; a decimal is a `Decimal` that keeps its
scale (see `decimals`); dates are in `dates`; an array is a `list` and a map a `dict`, neither ever mutated.
Test a value with `type(value) is ...`: bools and dates are integers to `isinstance`.
"""

import re
from collections.abc import Hashable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import copysign, floor, inf
from typing import Any, TypeAlias

from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import Kind

# Values are told apart at run time, so a union type would only add casts.
Value: TypeAlias = Any

INT_MIN, INT_MAX = -(2**63), 2**63 - 1
# Rust's idea of white space: Python's, less U+001C to U+001F.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)

KINDS: dict[type, Kind] = {
    type(None): Kind.NULL,
    bool: Kind.BOOL,
    int: Kind.INT,
    float: Kind.FLOAT,
    Decimal: Kind.DECIMAL,
    str: Kind.STRING,
    Date: Kind.DATE,
    DateTime: Kind.DATE_TIME,
    list: Kind.ARRAY,
    dict: Kind.MAP,
}
CLASSES = {kind: cls for cls, kind in KINDS.items()}
ORDERED = frozenset({int, float, Decimal, str, Date, DateTime})

_HUNDREDTHS = [f".{cents:02}".rstrip("0").rstrip(".") for cents in range(100)]
_INT = re.compile(r"([+-]?)0*([0-9]{1,19})")


def kind_of(value: Value) -> Kind:
    return KINDS[type(value)]


def parse_int(text: str) -> int | None:
    """Parses an int as Rust does: ASCII digits and a sign, no spaces and no `_`."""
    found = _INT.fullmatch(text)
    return number if found and INT_MIN <= (number := int(found[1] + found[2])) <= INT_MAX else None


def parse_float(text: str) -> float | None:
    """Parses a float as Rust does: `inf` and `nan` too, but no spaces and no `_`."""
    if not text.isascii() or "_" in text or text != text.strip():
        return None
    try:
        return float(text)
    except ValueError:
        return None


def saturated(number: float) -> int:
    """The nearest 64-bit integer toward zero. NaN gives 0."""
    return 0 if number != number else int(max(INT_MIN, min(INT_MAX, number)))


def float_text(number: float) -> str:
    """Prints a float as Rust does: the shortest digits, with no exponent and no `.0`."""
    text = repr(number)
    if len(text) > 16 and number % 2**-25 == 0:
        # The float may lie exactly between two shortest spellings. Python takes the even one, Rust the upper.
        exact, even = Decimal(number), Decimal(text)
        if len(exact.as_tuple().digits) == len(even.as_tuple().digits) + 1 and number % 1:
            return format(exact.quantize(even, ROUND_HALF_UP), "f")
    if "e" in text:
        return format(Decimal(text), "f")
    return "NaN" if text == "nan" else text.removesuffix(".0")


def float_texts(numbers: Sequence[float]) -> list[str]:
    """`float_text` of each. Whole cents, of at most 14 digits, need no search for their shortest spelling."""
    return [
        f"{cents // 100}{_HUNDREDTHS[cents % 100]}"
        if 0.0 < number < 1e12 and (cents := floor(number * 100.0 + 0.5)) / 100 == number
        else float_text(number)
        for number in numbers
    ]


def to_text(value: Value) -> str:
    """What `to_string` gives. Null is empty, and a date_time has a space for its `T`."""
    cls = type(value)
    if cls is float:
        return float_text(value)
    if cls is Decimal:
        return format(value, "f")
    if cls is bool:
        return "true" if value else "false"
    if cls is DateTime:
        return DateTime.text(value, " ")
    if cls is list:
        return f"[{', '.join(map(to_text, value))}]"
    if cls is dict:
        return f"{{{', '.join(f'{key}: {to_text(item)}' for key, item in value.items())}}}"
    return "" if value is None else str(value)


def to_literal(value: Value) -> str:
    """Prints a value for people, much as CXL would write it, so that `"1"`, `1` and `1.0` differ."""
    cls = type(value)
    if cls is str:
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'
    if cls is float:
        return "NaN" if value != value else repr(value)
    if cls is list:
        return f"[{', '.join(map(to_literal, value))}]"
    if cls is dict:
        return f"{{{', '.join(f'{to_literal(key)}: {to_literal(item)}' for key, item in value.items())}}}"
    if cls in (Date, DateTime):
        return repr(value)
    return "null" if value is None else to_text(value)


def compare(a: Value, b: Value) -> int | None:
    """-1, 0 or 1 as CXL's `<` sees it. None for NaN, null, booleans, arrays, maps and unlike types."""
    left, right = type(a), type(b)
    if left is not right:
        if {left, right} == {int, float}:
            a, b = float(a), float(b)
        elif {left, right} != {int, Decimal}:
            return None
    elif left not in ORDERED:
        return None
    return -1 if a < b else 1 if a > b else 0 if a == b else None


def equal(a: Value, b: Value) -> bool:
    """CXL's `==`. Arrays and maps equal nothing, not even themselves."""
    cls = type(a)
    if cls is type(b):
        return cls is not list and cls is not dict and a == b
    return compare(a, b) == 0


def identical(a: Value, b: Value) -> bool:
    """The engine's own equality: no conversion between numbers, `0.0` is not `-0.0`, and NaN is NaN."""
    cls = type(a)
    if cls is not type(b):
        return False
    if cls is float:
        return float_order(a) == float_order(b)
    if cls is list:
        return len(a) == len(b) and all(map(identical, a, b))
    if cls is dict:
        return a.keys() == b.keys() and all(identical(item, b[key]) for key, item in a.items())
    return bool(a == b)


def float_order(number: float) -> tuple[float, float]:
    """A sort key that is total: -NaN, -inf, -0.0, 0.0, inf, NaN."""
    sign = copysign(1, number)
    return (number, sign) if number == number else (sign * inf, sign * 2)


def group_value(value: Value) -> Value:
    """A group key as it is output: an int becomes a float, and a decimal loses its trailing zeros."""
    cls = type(value)
    if cls is int or (cls is float and value == value):
        return value + 0.0
    if cls is Decimal:
        text = format(value, "f")
        return Decimal(text.rstrip("0").removesuffix(".") if "." in text else text) if value else Decimal(0)
    if cls in (float, list, dict):
        what = "NaN" if cls is float else "an array" if cls is list else "a map"
        raise EvalError(f"{what} cannot be a key")
    return value


def group_key(value: Value) -> Hashable:
    """A hash key for grouping as Clinker does: 1 and 1.0 share one, but true, a date or a decimal do not."""
    cls = type(value)
    if cls is str or value is None:
        return value  # type: ignore[no-any-return]
    return (KINDS[cls], value) if cls in (bool, Decimal, Date, DateTime) else group_value(value)
