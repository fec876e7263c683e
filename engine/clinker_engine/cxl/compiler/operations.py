"""What CXL's operators do to values of any type. Compiled code calls these where it knows no better."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple, NoReturn

from clinker_engine.values import decimals, floats
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import INT_MAX, INT_MIN, ORDERED, Value, compare, kind_of, to_literal

Operation = Callable[[Value, Value], Value]


def _quotient(a: int, b: int) -> int:
    """Integer division, rounded toward zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    """The remainder, with the sign of `a`. It overflows where the quotient does."""
    return INT_MAX + 1 if a == INT_MIN and b == -1 else a - b * _quotient(a, b)


class Arithmetic(NamedTuple):
    of_ints: Callable[[int, int], int]
    of_floats: Callable[[float, float], float]
    of_decimals: Callable[[Decimal, Decimal], Decimal | None]

    def on(self, a: Value, b: Value) -> Callable[[Value, Value], Value] | None:
        """The operation for two values, if they are numbers that go together."""
        held = {type(a), type(b)}
        if held == {int}:
            return self.of_ints
        if held <= {int, float}:
            return self.of_floats
        return (lambda a, b: self.of_decimals(Decimal(a), Decimal(b))) if held <= {int, Decimal} else None


ARITHMETIC = {
    "+": Arithmetic(operator.add, operator.add, decimals.add),
    "-": Arithmetic(operator.sub, operator.sub, decimals.subtract),
    "*": Arithmetic(operator.mul, operator.mul, decimals.multiply),
    "/": Arithmetic(_quotient, floats.divide, decimals.divide),
    "%": Arithmetic(_remainder, floats.remainder, decimals.remainder),
}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def overflow(a: Value, symbol: str, b: Value) -> NoReturn:
    holder = "a decimal" if Decimal in (type(a), type(b)) else "a 64-bit int"
    raise EvalError(f"`{to_literal(a)} {symbol} {to_literal(b)}` is too large for {holder}")


def _arithmetic(symbol: str) -> Operation:
    arithmetic = of_ints, of_floats, of_decimals = ARITHMETIC[symbol]
    zero_fails = {"/": (int, float, Decimal), "%": (int, Decimal)}.get(symbol, ())

    def apply(a: Value, b: Value) -> Value:
        if a is None or b is None:
            return None
        left, right = type(a), type(b)
        if right in zero_fails and not b:
            raise EvalError(f"division by zero: `{to_literal(a)} {symbol} {to_literal(b)}`")
        if left is not right:
            if (operate := arithmetic.on(a, b)) is None:
                return None
            result = operate(a, b)
        elif left is int:
            return result if INT_MIN <= (result := of_ints(a, b)) <= INT_MAX else overflow(a, symbol, b)
        elif left is Decimal:
            result = of_decimals(a, b)
        else:
            return of_floats(a, b) if left is float else a + b if left is str and symbol == "+" else None
        return overflow(a, symbol, b) if result is None else result

    return apply


def _order(symbol: str) -> Operation:
    holds = ORDERS[symbol]

    def apply(a: Value, b: Value) -> Value:
        if type(a) is type(b) and type(a) in ORDERED:
            return holds(a, b)
        if a is None or b is None:
            return None
        order = compare(a, b)
        return order is not None and holds(order, 0)

    return apply


BINARY = {symbol: _arithmetic(symbol) for symbol in ARITHMETIC} | {
    symbol: _order(symbol) for symbol in ORDERS
}


def negate(value: Value) -> Value:
    if type(value) is Decimal:
        return value.copy_negate()
    if type(value) is int and value == INT_MIN:
        overflow(0, "-", value)
    return -value if type(value) in (int, float) else None


def index(holder: Value, key: Value) -> Value:
    if type(holder) is list and type(key) is int:
        return holder[key] if 0 <= key < len(holder) else None
    return holder.get(key) if type(holder) is dict and type(key) is str else None


def comprehend(items: Value, test: Callable[[Value], Value], make: Callable[[Value], Value]) -> list[Value]:
    made = []
    for item in elements(items, "a comprehension"):
        if (passed := test(item)) is True:
            made.append(make(item))
        elif passed is not False:
            raise EvalError(f"the `if` of a comprehension must be true or false, not {_described(passed)}")
    return made


def elements(items: Value, user: str) -> list[Value]:
    if type(items) is not list:
        raise EvalError(f"{user} needs an array, not {_described(items)}")
    return items


def make_map(*pairs: Value) -> dict[str, Value]:
    """A map of keys and values in turn. A backslash keeps XML from reading `@x` or `#text` as markup."""
    entries, meanings = {}, set()
    for key, value in zip(pairs[::2], pairs[1::2], strict=True):
        if type(key) is not str:
            raise EvalError(f"a map key must be a string, not {_described(key)}")
        meaning = key.removeprefix("\\")
        if meaning != key and meaning != "#text" and not meaning.startswith(("@", "\\")):
            raise EvalError(f"the map key {to_literal(key)} starts with a backslash that escapes nothing")
        if meaning in meanings:
            raise EvalError(f"the map has the key {to_literal(meaning)} twice")
        meanings.add(meaning)
        entries[key] = value
    return entries


def _described(value: Value) -> str:
    return "null" if value is None else f"the {kind_of(value)} {to_literal(value)}"
