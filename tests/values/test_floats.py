"""Floats are read, rounded and written as Clinker does it. Each expected value is what `cxl eval` gave."""

import math
import struct
from random import Random

import pytest

from clinker_engine.values import floats
from clinker_engine.values.values import float_text, float_texts, parse_float, saturated

OPERATIONS = {"/": floats.divide, "%": floats.remainder}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.0", "2"),
        ("-0.0", "-0"),
        ("+.5", "0.5"),
        ("5.", "5"),
        ("1E3", "1000"),
        ("1e21", "1000000000000000000000"),
        ("1.5e-7", "0.00000015"),
        ("0.30000000000000004", "0.30000000000000004"),
        ("9007199254740993", "9007199254740992"),
        ("1e400", "inf"),
        ("1e-400", "0"),
        ("inf", "inf"),
        ("-Infinity", "-inf"),
        ("nan", "NaN"),
        ("1e", None),
        (".", None),
        ("1_0", None),
        (" 1", None),
        ("0x10", None),
        ("1,5", None),
        ("٤", None),
        ("", None),
    ],
)
def test_reading_and_writing(text, expected):
    number = parse_float(text)
    assert (None if number is None else float_text(number)) == expected


@pytest.mark.parametrize(
    ("number", "places", "expected"),
    [
        (0.5, 0, "1"),
        (2.5, 0, "3"),
        (-2.5, 0, "-3"),
        (0.49999999999999994, 0, "0"),
        (-0.4, 0, "-0"),
        (1.005, 2, "1"),
        (8.345, 2, "8.35"),
        (0.285, 2, "0.28"),
        (1250.0, -2, "1300"),
        (1234.5, -5, "0"),
        (0.1, 25, "0.1"),
        (1e300, 10, "inf"),
        (1.5, 400, "NaN"),
        (1.5, -400, "NaN"),
    ],
)
def test_rounding(number, places, expected):
    assert float_text(floats.round_to_places(number, places)) == expected


@pytest.mark.parametrize(
    ("left", "operator", "right", "expected"),
    [
        ("1", "/", "3", "0.3333333333333333"),
        ("1e308", "/", "0.1", "inf"),
        ("-1", "/", "inf", "-0"),
        ("inf", "/", "inf", "NaN"),
        ("7.5", "%", "2", "1.5"),
        ("-7.5", "%", "2", "-1.5"),
        ("7.5", "%", "-2", "1.5"),
        ("0.3", "%", "0.1", "0.09999999999999998"),
        ("-4", "%", "2", "-0"),
        ("inf", "%", "2", "NaN"),
        ("2", "%", "inf", "2"),
        ("1", "%", "0", "NaN"),
    ],
)
def test_arithmetic(left, operator, right, expected):
    assert float_text(OPERATIONS[operator](float(left), float(right))) == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("2.9", 2),
        ("-2.9", -2),
        ("1e19", 9223372036854775807),
        ("-inf", -9223372036854775808),
        ("nan", 0),
    ],
)
def test_to_an_int(number, expected):
    assert saturated(float(number)) == expected


def awkward_floats(chance):
    """Halves and their neighbours at every size, sums of money, and any bits at all."""
    halves = [chance.randrange(2**bits) + 0.5 for bits in range(55) for _ in range(5)]
    edges = [*halves, *(2.0**bits for bits in range(-30, 70)), *(half / 100 for half in halves)]
    numbers = [math.nextafter(edge, way) for edge in edges for way in (0, edge, math.inf)]
    numbers += [chance.randrange(10**5) / 100 * chance.randrange(9) for _ in range(500)]
    numbers += [chance.randrange(10**digits) / 100 for digits in range(1, 19) for _ in range(30)]
    numbers += [*struct.unpack("200d", chance.randbytes(1600)), math.inf, math.nan]
    return numbers + [-number for number in numbers]


@pytest.mark.parametrize("places", [0, 1, 2, 7, 23, -1, -3, 400, -400])
def test_a_rounder_rounds_alike(places):
    numbers = awkward_floats(Random(places))
    expected = [repr(floats.round_to_places(number, places)) for number in numbers]
    assert list(map(repr, map(floats.rounder(places), numbers))) == expected


def test_many_floats_print_as_each_does():
    numbers = awkward_floats(Random(0))
    for start in range(0, len(numbers), 3):
        some = numbers[start : start + 3]
        assert float_texts(some) == list(map(float_text, some))
