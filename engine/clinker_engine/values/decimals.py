"""Decimals as Clinker has them: a 96-bit integer with a scale of 0 to 28 places.

A `Decimal` holds one, with minus the scale as its exponent. Never use Python's operators on them: those
round to 28 digits and give results other scales. An operation that overflows returns None.
"""

import re
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal
from math import frexp, isfinite

from clinker_engine.values.floats import round_to_places

MAX_SCALE = 28
_LIMIT = 2**96
MAX = Decimal(_LIMIT - 1)
ZERO = Decimal(0)

# Wide enough that no sum, product or remainder of two decimals is rounded.
_EXACT = Context(prec=100, rounding=ROUND_HALF_EVEN)
_add, _subtract, _multiply = _EXACT.add, _EXACT.subtract, _EXACT.multiply
_UNITS = [Decimal(1).scaleb(-places) for places in range(MAX_SCALE + 1)]

_SHORT = re.compile(r"[0-9]{1,14}(?:\.[0-9]{0,14})?")
_PLAIN = re.compile(r"([+-]?)(?:([0-9][0-9_]*)(?:\.([0-9_]*))?|\.([0-9][0-9_]*))")
_SCIENTIFIC = re.compile(r"([^eE]*)[eE](-?)\+?0*([0-9]{1,2})")


def parts(number: Decimal) -> tuple[int, int]:
    """The digits, without a sign, and the scale."""
    whole, _, fraction = format(number, "f").lstrip("-").partition(".")
    return int(whole + fraction), len(fraction)


def _build(negative: bool, digits: int, scale: int) -> Decimal:
    return Decimal(-digits if negative else digits).scaleb(-scale, _EXACT)


def _nearest(dividend: int, divisor: int) -> int:
    """The quotient, with a half going to the even neighbour."""
    quotient, rest = divmod(dividend, divisor)
    return quotient + (2 * rest + quotient % 2 > divisor)


def _fit(exact: Decimal) -> Decimal | None:
    """Rounds an exact result to fit 96 bits and 28 places, dropping as few as it can. None on overflow."""
    text = str(exact)
    if len(text) <= MAX_SCALE and "E" not in text:
        return exact
    digits, scale = parts(exact)
    for dropped in range(max(0, scale - MAX_SCALE), scale + 1):
        if (kept := _nearest(digits, 10**dropped)) < _LIMIT:
            return _build(exact.is_signed(), kept, scale - dropped)
    return None


def add(a: Decimal, b: Decimal) -> Decimal | None:
    """`a + b`. If one is zero the result is the other, with its own scale."""
    return _fit(_add(a, b)) if a and b else a or b


def subtract(a: Decimal, b: Decimal) -> Decimal | None:
    return _fit(_subtract(a, b)) if a and b else a or (b and b.copy_negate())


def multiply(a: Decimal, b: Decimal) -> Decimal | None:
    if not a or not b:
        return ZERO
    product = _fit(_multiply(a, b))
    if product is None or product:
        return product
    # Of products too small to hold, those of short operands with very many places lose their scale too.
    (left, left_scale), (right, right_scale) = parts(a), parts(b)
    if max(left, right) < 2**32:
        return ZERO if left_scale + right_scale > MAX_SCALE + 19 else product
    return product.copy_negate() if a.is_signed() != b.is_signed() else product


def divide(a: Decimal, b: Decimal) -> Decimal | None:
    """`a / b`. Clinker adds places nine at a time and keeps some trailing zeros: `10 / 4` is `2.50`."""
    if not a:
        return ZERO
    (dividend, scale), (divisor, divisor_scale) = parts(a), parts(b)
    scale -= divisor_scale
    inexact = False
    while (rest := dividend % divisor) or scale < 0:
        inexact = inexact or rest != 0
        step = min(9, MAX_SCALE - scale if rest else -scale)
        while step and dividend // divisor * 10**step >= _LIMIT:
            step -= 1
        if not step:
            break
        dividend, scale = dividend * 10**step, scale + step
    digits = _nearest(dividend, divisor)
    if digits >= _LIMIT:
        digits, scale = _nearest(dividend, divisor * 10), scale - 1
    if scale < 0:
        return None
    if inexact:
        while digits % 2**32 == 0 and digits % 10**8 == 0 and scale >= 8:
            digits, scale = digits // 10**8, scale - 8
        for zeros in (4, 2, 1):
            if digits % 10**zeros == 0 and scale >= zeros:
                digits, scale = digits // 10**zeros, scale - zeros
    return _build(a.is_signed() != b.is_signed(), digits, scale)


def remainder(a: Decimal, b: Decimal) -> Decimal:
    """`a % b`, with the sign of `a`."""
    if not a or a.copy_abs() == b.copy_abs():
        return ZERO
    return a if a.copy_abs() < b.copy_abs() else _unsigned_zero(_EXACT.remainder(a, b))


def rounded(number: Decimal, places: int) -> Decimal:
    """Rounds half to even. It never adds places."""
    if parts(number)[1] <= places:
        return number
    result = number.quantize(_UNITS[places], context=_EXACT)
    return _unsigned_zero(result) if number else result


def _unsigned_zero(number: Decimal) -> Decimal:
    return number or number.copy_abs()


def parse(text: str) -> Decimal | None:
    """Parses digits with an optional sign, point, exponent and `_`. Extra places are rounded half up."""
    if _SHORT.fullmatch(text):
        return Decimal(text)
    if not (found := _SCIENTIFIC.fullmatch(text)):
        return _parse_plain(text)
    number, exponent = _parse_plain(found[1]), int(found[3])
    if number is None or exponent > MAX_SCALE:
        return None
    digits, scale = parts(number)
    scale += exponent if found[2] else -exponent
    if scale >= 0:
        return _build(number.is_signed(), digits, scale) if scale <= MAX_SCALE else None
    return _build(number.is_signed(), whole, 0) if (whole := digits * 10**-scale) < _LIMIT else None


def _parse_plain(text: str) -> Decimal | None:
    if not (found := _PLAIN.fullmatch(text)):
        return None
    whole = (found[2] or "").replace("_", "").lstrip("0")
    if len(whole) > MAX_SCALE + 1 or (digits := int(whole or 0)) >= _LIMIT:
        return None
    scale = 0
    for digit in map(int, (found[3] or found[4] or "").replace("_", "")):
        if scale == MAX_SCALE or digits * 10 + digit >= _LIMIT:
            digits += digit >= 5
            break
        digits, scale = digits * 10 + digit, scale + 1
    if digits >= _LIMIT:
        digits, scale = (digits + 4) // 10, scale - 1
    return _build(found[1] == "-", digits, scale) if scale >= 0 else None


def from_float(number: float) -> Decimal | None:
    """Converts a float with its binary error, to 96 bits: 0.1 is 0.1000000000000000055511151231."""
    if not isfinite(number) or abs(number) >= _LIMIT:
        return None
    if number.is_integer():
        return Decimal(number).to_integral_value(ROUND_DOWN)
    fraction, exponent = frexp(abs(number))
    digits, scale = int(fraction * 2**53), 0
    # Each halving is done exactly, as times 5 with one more place, until the digits run out of room.
    for _ in range(53 - exponent):
        digits, scale = (
            (digits * 5, scale + 1) if digits % 2 and digits * 5 < _LIMIT else (digits // 2, scale)
        )
    while scale > MAX_SCALE:
        digits, last = divmod(digits, 10)
        digits, scale = (digits + (last >= 5), scale - 1) if digits else (0, 0)
    return _build(False, digits, scale).copy_sign(Decimal(number))


def to_float(number: Decimal) -> float:
    """Converts as Clinker does, the whole part and the fraction apart, so not always to the nearest float."""
    digits, scale = parts(number)
    whole, fraction = divmod(digits, 10**scale)
    size = round_to_places(whole + float(fraction) / 10**scale, scale) if fraction else float(whole)
    return -size if number.is_signed() and (digits or scale) else size
