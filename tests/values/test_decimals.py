"""Decimals keep Clinker's digits and places. Each expected value is what `cxl eval` gave."""

from decimal import Decimal

import pytest

from clinker_engine.values import decimals
from clinker_engine.values.values import float_text, to_text

LARGEST = "79228162514264337593543950335"
SMALLEST = "0.0000000000000000000000000001"
OPERATIONS = {
    "+": decimals.add,
    "-": decimals.subtract,
    "*": decimals.multiply,
    "/": decimals.divide,
    "%": decimals.remainder,
}


def shown(number):
    """As text, because `Decimal` finds 1.0 and 1.00 equal."""
    return None if number is None else to_text(number)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4.500", "4.500"),
        ("+4.5", "4.5"),
        ("-0.00", "0.00"),
        (".5", "0.5"),
        ("5.", "5"),
        ("007", "7"),
        ("1_000.5", "1000.5"),
        ("_1", None),
        ("1,5", None),
        (" 1", None),
        ("", None),
        ("-", None),
        (".", None),
        ("1.2.3", None),
        ("1e3", "1000"),
        ("1.50e1", "15.0"),
        ("25E-3", "0.025"),
        ("1e29", None),
        ("1e-29", None),
        ("NaN", None),
        ("٤", None),
        (LARGEST, LARGEST),
        ("79228162514264337593543950336", None),
        ("79228162514264337593543950335.4", LARGEST),
        ("0.00000000000000000000000000005", SMALLEST),
        ("0.666666666666666666666666666666", "0.6666666666666666666666666667"),
        ("12345678901234567890.1234567895", "12345678901234567890.123456790"),
    ],
)
def test_reading(text, expected):
    assert shown(decimals.parse(text)) == expected


@pytest.mark.parametrize(
    ("left", "operator", "right", "expected"),
    [
        ("1.10", "+", "2.205", "3.305"),
        ("0.000", "+", "3.1", "3.1"),
        ("1.50", "+", "-1.5", "0.00"),
        (LARGEST, "+", "0.4", LARGEST),
        (LARGEST, "+", "1", None),
        ("1000000", "+", SMALLEST, "1000000.0000000000000000000000"),
        ("5.00", "-", "5", "0.00"),
        ("0", "-", "2.50", "-2.50"),
        ("-79228162514264337593543950335", "-", "1", None),
        ("1.50", "*", "2.0", "3.000"),
        ("0.00", "*", "1.5", "0"),
        ("-0.25", "*", "0.4", "-0.100"),
        (SMALLEST, "*", "0.5", "0.0000000000000000000000000000"),
        (SMALLEST, "*", "1.5", "0.0000000000000000000000000002"),
        (LARGEST, "*", "2", None),
        ("1", "/", "3", "0.3333333333333333333333333333"),
        ("2", "/", "3", "0.6666666666666666666666666667"),
        ("200", "/", "3", "66.666666666666666666666666667"),
        ("9", "/", "4", "2.25"),
        ("1", "/", "8", "0.125"),
        ("7.500", "/", "2.5", "3.00"),
        ("100", "/", "0.01", "10000"),
        ("0.00", "/", "7", "0"),
        (SMALLEST, "/", "3", "0"),
        (LARGEST, "/", "0.5", None),
        ("7.5", "%", "2", "1.5"),
        ("-7.5", "%", "2", "-1.5"),
        ("7", "%", "-0.30", "0.10"),
        ("6.00", "%", "3", "0.00"),
        ("1.5", "%", "4.000", "1.5"),
    ],
)
def test_arithmetic(left, operator, right, expected):
    """None stands for an overflow."""
    assert shown(OPERATIONS[operator](Decimal(left), Decimal(right))) == expected


@pytest.mark.parametrize(
    ("number", "places", "expected"),
    [
        ("0.5", 0, "0"),
        ("1.5", 0, "2"),
        ("-2.5", 0, "-2"),
        ("8.345", 2, "8.34"),
        ("8.355", 2, "8.36"),
        ("8.3451", 2, "8.35"),
        ("8.3", 3, "8.3"),
        ("9.995", 2, "10.00"),
        ("-0.004", 2, "0.00"),
    ],
)
def test_rounding(number, places, expected):
    assert shown(decimals.rounded(Decimal(number), places)) == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (0.5, "0.5"),
        (0.3, "0.2999999999999999888977697536"),
        (-19.99, "-19.98999999999999843680598132"),
        (100.0, "100"),
        (1000000000000000.0, "1000000000000000"),
        (123456789.125, "123456789.125"),
        (1e-10, "0.0000000001000000000000000036"),
        (1e-30, "0"),
        (1e28, "9999999999999999583119736832"),
        (1e29, None),
    ],
)
def test_from_a_float(number, expected):
    assert shown(decimals.from_float(number)) == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("19.99", "19.99"),
        ("-0.3", "-0.3"),
        ("1.14", "1.14"),
        ("4.35", "4.35"),
        ("0.3333333333333333333333333333", "0.33333333333333337"),
        (LARGEST, "79228162514264340000000000000"),
        (SMALLEST, "0.00000000000000000000000000010000000000000001"),
        ("9007199254740993", "9007199254740992"),
    ],
)
def test_to_a_float(number, expected):
    assert float_text(decimals.to_float(Decimal(number))) == expected
