"""The operators outside aggregate calls, where Clinker follows other rules than in a row.

`==` converts no numbers, ints and decimals saturate, division by zero is null (or infinite, for floats),
`and` and `or` are null if either side is, and operands that do not go together end the run.
"""

from decimal import Decimal
from typing import NoReturn

from clinker_engine.cxl.compiler.operations import ARITHMETIC, negate
from clinker_engine.values import decimals
from clinker_engine.values.errors import FatalError
from clinker_engine.values.values import INT_MAX, INT_MIN, Value, identical, kind_of


def binary(a: Value, symbol: str, b: Value) -> Value:
    if symbol in ("==", "!="):
        return identical(a, b) == (symbol == "==")
    if a is None or b is None:
        return None
    if symbol in ARITHMETIC:
        return _arithmetic(a, symbol, b)
    if type(a) is not bool or type(b) is not bool:
        _refuse(symbol, a, b)
    return a and b if symbol == "and" else a or b


def _arithmetic(a: Value, symbol: str, b: Value) -> Value:
    operate, inexact = ARITHMETIC[symbol].on(a, b), float in (type(a), type(b))
    if operate is None or (inexact and symbol == "%"):
        _refuse(symbol, a, b)
    if symbol in "/%" and not b and not inexact:
        return None
    result = operate(a, b)
    if type(result) is int:
        if symbol in "/%" and result > INT_MAX:
            raise FatalError(f"Clinker crashes on `{a} {symbol} {b}`")
        return max(INT_MIN, min(INT_MAX, result))
    if result is None and symbol != "/":
        negative = (a < 0) != (b < 0) if symbol == "*" else a < 0
        return decimals.MAX.copy_negate() if negative else decimals.MAX
    return result


def unary(symbol: str, value: Value) -> Value:
    if value is None:
        return None
    if symbol == "not" and type(value) is bool:
        return not value
    if symbol == "not" or type(value) not in (int, float, Decimal):
        _refuse(symbol, value)
    return INT_MAX if type(value) is int and value == INT_MIN else negate(value)


def _refuse(symbol: str, *operands: Value) -> NoReturn:
    kinds = " and ".join(map(kind_of, operands))
    raise FatalError(f"Clinker cannot apply `{symbol}` to {kinds} outside an aggregate call")
