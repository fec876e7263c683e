"""Float arithmetic that never raises, with the rounding of Rust's."""

from collections.abc import Callable
from math import copysign, fmod, inf, isfinite, isinf, nan


def divide(a: float, b: float) -> float:
    if b:
        return a / b
    return copysign(inf, a) * copysign(1, b) if a and a == a else nan


def remainder(a: float, b: float) -> float:
    return nan if not b or isinf(a) else fmod(a, b)


def round_to_places(number: float, places: int) -> float:
    """Scales, rounds half away from zero, and scales back, all in floats: 2.675 gives 2.68."""
    factor = _power_of_ten(places)
    scaled = number * factor
    if isfinite(scaled):
        whole, fraction = divmod(abs(scaled), 1)
        scaled = copysign(whole + (fraction >= 0.5), scaled)
    return divide(scaled, factor)


def rounder(places: int) -> Callable[[float], float]:
    """`round_to_places` for many numbers."""
    factor = _power_of_ten(places)

    def rounded(number: float) -> float:
        scaled = number * factor
        size = scaled if scaled > 0.0 else -scaled
        # From 2**52 on, floats are whole numbers, so this rounds; but a half to even, and with no -0.0.
        whole = size + 2.0**52 - 2.0**52
        if whole > 0.0 and -0.5 < whole - size < 0.5:
            return (whole if scaled > 0.0 else -whole) / factor
        return round_to_places(number, places)

    return rounded


def _power_of_ten(exponent: int) -> float:
    """`10 ** exponent` by repeated squaring, as Rust does. Past 1e22 it rounds unlike `**`."""
    if 0 <= exponent <= 22:
        return 10.0**exponent
    power, square = 1.0, 10.0
    for bit in reversed(f"{abs(exponent):b}"):
        power, square = power * square if bit == "1" else power, square * square
    return power if exponent > 0 else 1 / power
