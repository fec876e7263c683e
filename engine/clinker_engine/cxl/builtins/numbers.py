"""Methods of ints, floats and decimals."""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import partial

from clinker_engine.cxl.builtins.base import Builtin, Example, Parameter, count, keeps, whole, wrapped
from clinker_engine.values import decimals, floats
from clinker_engine.values.types import ANY, DECIMAL, FLOAT, INT, NULL, NUMERIC, Kind, Type
from clinker_engine.values.values import INT_MIN, Value, compare, saturated

_NUMBER = Parameter("number", NUMERIC, also=(Kind.DECIMAL,), strict=True)
_COMPARED = _NUMBER.replace(strict=False)
_OTHER = _COMPARED.replace(name="other")


def _abs(number: Value) -> Value:
    if type(number) is Decimal:
        return number.copy_abs()
    # The smallest int has no opposite, and wraps round to itself.
    return number if type(number) is int and number == INT_MIN else abs(number)


def _whole(of_float: Callable[[float], int], rounding: str, number: Value) -> Value:
    if type(number) is float:
        return saturated(of_float(number) if math.isfinite(number) else number)
    return number.to_integral_value(rounding) if type(number) is Decimal else number


def _round(number: Value, places: Value = 0) -> Value:
    if type(number) is float:
        return floats.round_to_places(number, wrapped(whole(places) or 0))
    if type(number) is Decimal:
        return decimals.rounded(number, max(whole(places) or 0, 0) % 2**32)
    return number


def _rounder(receiver: Type, places: Value = 0) -> Callable[[Value], Value] | None:
    return floats.rounder(wrapped(whole(places) or 0)) if receiver == FLOAT else None


def _clamp(number: Value, low: Value, high: Value) -> Value:
    return low if compare(number, low) == -1 else high if compare(number, high) == 1 else number


def _whole_type(receiver: Type) -> Type:
    return {INT: INT, FLOAT: INT, DECIMAL: DECIMAL}.get(receiver, ANY)


# fmt: off
NUMBER_METHODS = (
    Builtin(
        "abs", _NUMBER, (), NUMERIC,
        "The number without its sign.",
        Example("(-4.5).abs()", "4.5"), _abs, typing=keeps(DECIMAL), gives=lambda receiver: receiver,
    ),
    Builtin(
        "ceil", _NUMBER, (), INT,
        "The nearest whole number at or above. A decimal stays a decimal.",
        Example("4.1.ceil()", "5"), partial(_whole, math.ceil, ROUND_CEILING),
        typing=keeps(DECIMAL), gives=_whole_type,
    ),
    Builtin(
        "floor", _NUMBER, (), INT,
        "The nearest whole number at or below. A decimal stays a decimal.",
        Example("(-4.1).floor()", "-5"), partial(_whole, math.floor, ROUND_FLOOR),
        typing=keeps(DECIMAL), gives=_whole_type,
    ),
    Builtin(
        "round", _NUMBER, (count("places", optional=True),), FLOAT,
        "The number rounded to `places` after the point, or to a whole. A float's half goes away from zero. "
        "A decimal's half goes to the even digit, and it gains no places. An int is unchanged.",
        Example("7.125.round(2)", "7.13"), _round, typing=keeps(DECIMAL), gives=lambda receiver: receiver,
        specialise=_rounder,
    ),
    Builtin(
        "round_to", _NUMBER, (count("places"),), FLOAT,
        "The same as `round(places)`, except that an int gives null.",
        Example('"7.125".to_decimal().round_to(2)', "7.12"),
        lambda number, places: None if type(number) is int else _round(number, places),
        typing=keeps(DECIMAL), gives=lambda receiver: NULL if receiver == INT else receiver,
        specialise=_rounder,
        null_advice="an int needs no rounding, or convert it with `to_float()` first",
    ),
    Builtin(
        "clamp", _COMPARED, (_OTHER.replace(name="low"), _OTHER.replace(name="high")), NUMERIC,
        "The number, or the bound that it lies beyond. A null bound is ignored.",
        Example("140.clamp(0, 100)", "100"), _clamp,
    ),
    Builtin(
        "min", _COMPARED, (_OTHER,), NUMERIC,
        "The smaller of two numbers. It gives `other` on a tie, and null if `other` is null.",
        Example("12.min(10)", "10"), lambda number, other: number if compare(number, other) == -1 else other,
    ),
    Builtin(
        "max", _COMPARED, (_OTHER,), NUMERIC,
        "The larger of two numbers. It gives `other` on a tie, and null if `other` is null.",
        Example("12.max(10)", "12"), lambda number, other: number if compare(number, other) == 1 else other,
    ),
)
# fmt: on
