"""Floats are read, rounded and written as Clinker does it. Each expected value is what `cxl eval` gave."""

import pytest

from clinker_engine.values import floats
from clinker_engine.values.values import float_text, parse_float, saturated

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
