"""How CXL's values are held in Python, and how they print, compare and group.

null is `None`; bool, int (64 bits), float and string are Python's; a decimal is a `Decimal` that keeps its
scale (see `decimals`); dates are in `dates`; an array is a `list` and a map a `dict`, neither ever mutated.
Test a value with `type(value) is ...`: bools and dates are integers to `isinstance`.
"""

import re
from collections.abc import Hashable
from decimal import ROUND_HALF_UP, Decimal
from math import copysign, inf
from typing import Any, TypeAlias

from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import Kind

# Values are told apart at run time, so a union would only buy casts.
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
CLASSES = {kind: held for held, kind in KINDS.items()}
ORDERED = frozenset({int, float, Decimal, str, Date, DateTime})

_INT = re.compile(r"([+-]?)0*([0-9]{1,19})")


def kind_of(value: Value) -> Kind:
    return KINDS[type(value)]


def parse_int(text: str) -> int | None:
    """As Rust reads one: ASCII digits and a sign, no spaces and no `_`."""
    found = _INT.fullmatch(text)
    return number if found and INT_MIN <= (number := int(found[1] + found[2])) <= INT_MAX else None


def parse_float(text: str) -> float | None:
    """As Rust reads one: also `inf` and `nan`, but no spaces and no `_`."""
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
    """The shortest digits, with no exponent and no `.0`."""
    text = repr(number)
    if len(text) > 16 and number % 2**-25 == 0:
        # The float may lie exactly between two shortest spellings. Python takes the even one, Rust the upper.
        exact, even = Decimal(number), Decimal(text)
        if len(exact.as_tuple().digits) == len(even.as_tuple().digits) + 1 and number % 1:
            return format(exact.quantize(even, ROUND_HALF_UP), "f")
    if "e" in text:
        return format(Decimal(text), "f")
    return "NaN" if text == "nan" else text.removesuffix(".0")


def to_text(value: Value) -> str:
    """What `to_string` gives. Null is empty, and a date_time has a space for its `T`."""
    held = type(value)
    if held is float:
        return float_text(value)
    if held is Decimal:
        return format(value, "f")
    if held is bool:
        return "true" if value else "false"
    if held is DateTime:
        return DateTime.text(value, " ")
    if held is list:
        return f"[{', '.join(map(to_text, value))}]"
    if held is dict:
        return f"{{{', '.join(f'{key}: {to_text(item)}' for key, item in value.items())}}}"
    return "" if value is None else str(value)


def to_literal(value: Value) -> str:
    """For people: much as CXL would spell the value, so that `"1"`, `1` and `1.0` differ."""
    held = type(value)
    if held is str:
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'
    if held is float:
        return "NaN" if value != value else repr(value)
    if held is list:
        return f"[{', '.join(map(to_literal, value))}]"
    if held is dict:
        return f"{{{', '.join(f'{to_literal(key)}: {to_literal(item)}' for key, item in value.items())}}}"
    if held in (Date, DateTime):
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
    held = type(a)
    if held is type(b):
        return held is not list and held is not dict and a == b
    return compare(a, b) == 0


def identical(a: Value, b: Value) -> bool:
    """The engine's own equality: no conversion between numbers, `0.0` is not `-0.0`, and NaN is NaN."""
    held = type(a)
    if held is not type(b):
        return False
    if held is float:
        return float_order(a) == float_order(b)
    if held is list:
        return len(a) == len(b) and all(map(identical, a, b))
    if held is dict:
        return a.keys() == b.keys() and all(identical(item, b[key]) for key, item in a.items())
    return bool(a == b)


def float_order(number: float) -> tuple[float, float]:
    """A sort key that is total: -NaN, -inf, -0.0, 0.0, inf, NaN."""
    sign = copysign(1, number)
    return (number, sign) if number == number else (sign * inf, sign * 2)


def group_value(value: Value) -> Value:
    """A key as a group gives it back: an int has become a float, and a decimal has lost trailing zeros."""
    held = type(value)
    if held is int or (held is float and value == value):
        return value + 0.0
    if held is Decimal:
        text = format(value, "f")
        return Decimal(text.rstrip("0").removesuffix(".") if "." in text else text) if value else Decimal(0)
    if held in (float, list, dict):
        what = "NaN" if held is float else "an array" if held is list else "a map"
        raise EvalError(f"{what} cannot be a key")
    return value


def group_key(value: Value) -> Hashable:
    """Equal for values that Clinker puts in one group: 1 and 1.0, but not true, a date or a decimal."""
    held = type(value)
    if held is str or value is None:
        return value  # type: ignore[no-any-return]
    return (KINDS[held], value) if held in (bool, Decimal, Date, DateTime) else group_value(value)
