"""The functions of aggregate nodes and cull predicates.

Each has an `Accumulator`: a group's values may come in several lists, and the result is the same as from one.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import NamedTuple

from clinker_engine.cxl.builtins.base import Accumulator, Builtin, Example, Parameter, keeps
from clinker_engine.values import decimals
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, ARRAY, DECIMAL, FLOAT, INT, NUMERIC, Kind, Type
from clinker_engine.values.values import INT_MAX, INT_MIN, ORDERED, Value, float_order


class SumOverflowError(EvalError):
    """A sum is too large for its type."""


class _Total(NamedTuple):
    """A running sum. Ints are exact; from its first float or decimal on, it is also kept as one."""

    terms: int = 0
    whole: int = 0
    inexact: float | None = None
    # What rounding has lost from `inexact`, as in Kahan's summation.
    lost: float = 0.0
    exact: Decimal | None = None
    overflowed: bool = False


def _total(so_far: _Total, values: list[Value]) -> _Total:
    terms, whole, inexact, lost, exact, overflowed = so_far
    if inexact is None and exact is None and {*map(type, values)} == {int}:
        return _Total(terms + len(values), whole + sum(values))
    for value in values:
        cls = type(value)
        if cls is int:
            whole += value
        elif cls is float:
            inexact = float(whole) if inexact is None else inexact
        elif cls is Decimal:
            exact = Decimal(whole) if exact is None else exact
        else:
            continue
        terms += 1
        if inexact is not None and cls is not Decimal:
            term = value - lost
            grown = inexact + term
            inexact, lost = grown, (grown - inexact) - term
        if exact is not None and cls is not float:
            if (added := decimals.add(exact, Decimal(value))) is None:
                overflowed = True
            else:
                exact = added
    return _Total(terms, whole, inexact, lost, exact, overflowed)


def _sum(total: _Total) -> Value:
    if total.exact is not None:
        if total.overflowed:
            raise SumOverflowError("the sum is too large for a decimal")
        return total.exact
    if total.inexact is not None:
        return total.inexact
    if not INT_MIN <= total.whole <= INT_MAX:
        raise SumOverflowError("the sum is too large for a 64-bit int")
    return total.whole if total.terms else None


def _ratio(top: _Total, bottom: _Total) -> Value:
    if top.exact is None and bottom.exact is None:
        a, b = (float(part.whole) if part.inexact is None else part.inexact for part in (top, bottom))
        return a / b if b else None
    if any(part.overflowed or part.inexact is not None for part in (top, bottom)):
        return None
    dividend, divisor = (Decimal(part.whole) if part.exact is None else part.exact for part in (top, bottom))
    return decimals.divide(dividend, divisor) if divisor else None


def _weigh(totals: tuple[_Total, _Total], pairs: list[tuple[Value, Value]]) -> tuple[_Total, _Total]:
    products, weights, overflowed = [], [], False
    for value, weight in pairs:
        cls = {type(value), type(weight)}
        if cls <= {int, float}:
            products.append(value * weight)
            weights.append(float(weight) if float in cls else weight)
        elif cls <= {int, float, Decimal}:
            product = None if float in cls else decimals.multiply(Decimal(value), Decimal(weight))
            overflowed = overflowed or product is None
            products.append(decimals.ZERO if product is None else product)
            weights.append(Decimal(weight))
    top = _total(totals[0], products)
    return top._replace(overflowed=True) if overflowed else top, _total(totals[1], weights)


def _extreme(pick: Callable[..., Value], best: Value, values: list[Value]) -> Value:
    """The minimum or maximum. The first non-null value sets the type, and other types are skipped."""
    if best is None:
        best = next((value for value in values if value is not None), None)
    cls = type(best)
    if cls not in ORDERED and cls is not bool:
        return best
    candidates = [best, *[value for value in values if type(value) is cls]]
    return pick(candidates, key=float_order) if cls is float else pick(candidates)


def _collected(linked: Value) -> list[Value]:
    """The result of `collect`. Its state is a linked list of batches, so that no step copies it."""
    parts = []
    while linked:
        linked, values = linked
        parts.append(values)
    return list(chain.from_iterable(reversed(parts)))


def _same(value: Value) -> Value:
    return value


def _sum_type(given: Sequence[Type]) -> Type | None:
    return next((known for known in (INT, FLOAT, DECIMAL) if given and given[0].kind is known.kind), None)


def _first_type(given: Sequence[Type]) -> Type | None:
    return given[0] if given else None


_NUMBER = Parameter("value", NUMERIC, also=(Kind.DECIMAL,))
_VALUE = (Parameter("value"),)

# fmt: off
AGGREGATE_FUNCTIONS = (
    Builtin(
        "count", None, (Parameter("value", optional=True),), INT,
        "The number of rows, as `count(*)`, or of those where `value` is not null. A condition that is false "
        "is not null, so to count matches write `sum(if condition then 1 else 0)`.",
        Example("count(coupon)", "2"), None,
        fold=Accumulator(0, lambda so_far, values: so_far + len(values) - values.count(None), _same),
    ),
    Builtin(
        "sum", None, (_NUMBER,), NUMERIC,
        "The total of the values that are not null, or null if there is none.",
        Example("sum(qty)", "21"), None, fold=Accumulator(_Total(), _total, _sum), typing=_sum_type,
    ),
    Builtin(
        "avg", None, (_NUMBER,), FLOAT,
        "The mean of the values that are not null, or null if there is none. Decimals give a decimal.",
        Example("avg(coupon)", "3.0"), None,
        fold=Accumulator(_Total(), _total, lambda total: _ratio(total, _Total(whole=total.terms))),
        typing=keeps(DECIMAL),
    ),
    Builtin(
        "weighted_avg", None, (_NUMBER, _NUMBER.replace(name="weight")), FLOAT,
        "The sum of `value * weight` over the sum of `weight`. Rows where either is null are skipped, "
        "and weights that add up to zero give null.",
        Example("weighted_avg(coupon, qty)", "1.8888888888888888"), None,
        fold=Accumulator((_Total(), _Total()), _weigh, lambda totals: _ratio(*totals)),
        typing=lambda given: DECIMAL if any(one.kind is Kind.DECIMAL for one in given) else None,
    ),
    Builtin(
        "min", None, _VALUE, ANY,
        "The smallest value that is not null, or null if there is none.",
        Example("min(qty)", "2"), None, fold=Accumulator(None, partial(_extreme, min), _same),
        typing=_first_type,
    ),
    Builtin(
        "max", None, _VALUE, ANY,
        "The largest value that is not null, or null if there is none.",
        Example("max(id)", '"A3"'), None, fold=Accumulator(None, partial(_extreme, max), _same),
        typing=_first_type,
    ),
    Builtin(
        "collect", None, _VALUE, ARRAY,
        "Every value as one array, in the order of the rows. Nulls are kept.",
        Example("collect(coupon)", "[5, null, 1]"), None,
        fold=Accumulator(None, lambda earlier, values: (earlier, values), _collected),
    ),
)
# fmt: on
