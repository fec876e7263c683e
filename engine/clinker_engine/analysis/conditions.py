"""Which rows can meet a condition: enough to tell that one covers another, or that two overlap.

Whatever a condition compares with constants is a *subject*. A few values of each subject stand for all the
others, and each combination of them is one bit of an integer, so `and`, `or` and `not` are bit operations.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from clinker_engine.analysis.node import Expression
from clinker_engine.cxl import syntax
from clinker_engine.cxl.conditions import MIRRORED, TESTS
from clinker_engine.cxl.semantic_model import Checked, ColumnRef
from clinker_engine.record import Record
from clinker_engine.values.types import Kind

_MOST_COMBINATIONS = 1 << 16
_NO_CONSTANT = object()


class _Subject(NamedTuple):
    text: str
    columns: frozenset[str]
    whole_numbers: bool


class _Test(NamedTuple):
    subject: _Subject
    operator: str
    constant: Any


class Cases(Record):
    """Each integer is a set of imagined rows."""

    # For each condition, the rows that meet it.
    meeting: tuple[int, ...]
    # The rows with no null in a subject, unless a condition asks about that null.
    likely: int
    # Whether real rows can be found for all of them, as no two subjects read the same column.
    independent: bool


def cases_of(conditions: Sequence[Expression]) -> Cases | None:
    """None where one is broken, or there are too many combinations."""
    if any(not (condition.sound and condition.checked.value) for condition in conditions):
        return None
    programs = [_steps(condition.checked) for condition in conditions]
    constants: dict[_Subject, list[Any]] = {}
    for test in (step for steps in programs for step in steps if isinstance(step, _Test)):
        constants.setdefault(test.subject, []).append(test.constant)
    values = {subject: _samples(subject, found) for subject, found in constants.items()}
    size = prod(map(len, values.values()))
    if size > _MOST_COMBINATIONS or not all(values.values()):
        return None

    likely = everything = (1 << size) - 1
    rows: dict[_Subject, list[tuple[Any, int]]] = {}
    stride = 1
    for subject, samples in values.items():
        first = everything // ((1 << stride * len(samples)) - 1) * ((1 << stride) - 1)
        rows[subject] = [(sample, first << stride * index) for index, sample in enumerate(samples)]
        stride *= len(samples)
        if None not in constants[subject]:
            likely &= ~first
    columns = [column for subject in values for column in subject.columns]
    meeting = tuple(_evaluate(steps, rows, everything) for steps in programs)
    return Cases(meeting, likely, len(columns) == len(set(columns)))


def _steps(condition: Checked) -> list[_Test | str]:
    """Its tests and connectives, each connective after its operands."""
    steps: list[_Test | str] = []
    pending = [condition.value] if condition.value else []
    while pending:
        match expr := pending.pop():
            case syntax.Binary(operator=word) if word.text in syntax.LOGICAL:
                steps.append(word.text)
                pending += expr.left, expr.right
            case syntax.Binary(operator=syntax.Word(text="??"), right=syntax.Literal(value=False)):
                steps.append("??")
                pending.append(expr.left)
            case syntax.Unary(operator=syntax.Word(text="not")):
                steps.append("not")
                pending.append(expr.operand)
            case syntax.Literal(value=True) | syntax.Wildcard():
                steps.append("true")
            case syntax.Literal(value=False):
                steps += "not", "true"
            case _:
                steps.append(_test(expr, condition))
    return steps[::-1]


def _test(expr: syntax.Expr, condition: Checked) -> _Test:
    def subject(*parts: syntax.Expr) -> _Subject:
        found = (condition.references.get(node) for part in parts for node in syntax.walk(part))
        kinds = (condition.types[part].kind for part in parts)
        return _Subject(
            "\n".join(part.span.of(condition.text) for part in parts),
            frozenset(column.name for column in found if isinstance(column, ColumnRef)),
            all(kind in (Kind.INT, Kind.DATE) for kind in kinds),
        )

    if isinstance(expr, syntax.MethodCall) and expr.method.text == "is_null":
        return _Test(subject(expr.receiver), "==", None)
    if not (isinstance(expr, syntax.Binary) and expr.operator.text in TESTS):
        return _Test(subject(expr), "==", True)
    left, sign, right = expr.left, expr.operator.text, expr.right
    out_of_order = left.span.of(condition.text) > right.span.of(condition.text)
    if _constant(right) is _NO_CONSTANT and (_constant(left) is not _NO_CONSTANT or out_of_order):
        left, sign, right = right, MIRRORED.get(sign, sign), left
    if _constant(right) is _NO_CONSTANT:
        return _Test(subject(left, right), sign, 0)  # their difference
    return _Test(subject(left), sign, _constant(right))


def _constant(expr: syntax.Expr) -> Any:
    match expr:
        case syntax.Literal():
            return expr.value
        case syntax.DateLiteral():
            return (expr.year * 12 + expr.month) * 31 + expr.day
        case syntax.Unary(operator=syntax.Word(text="-"), operand=syntax.Literal(value=int() | float() as n)):
            return -n
    return _NO_CONSTANT


def _samples(subject: _Subject, constants: list[Any]) -> list[Any]:
    """Null, then a value at, between and beyond the constants. None at all if they are of mixed types."""
    known = {constant for constant in constants if constant is not None}
    kinds = {type(constant) for constant in known}
    if kinds <= {bool}:
        return [None, False, True]
    if kinds == {str}:
        return [None, *{"", *known, *(text + "\0" for text in known)}]
    if not kinds <= {int, float}:
        return []
    if subject.whole_numbers and kinds == {int}:
        return [None, *{number + step for number in known for step in (-1, 0, 1)}]
    between = ((low + high) / 2 for low, high in pairwise(sorted(known)))
    return [None, *known, *between, min(known) - 1, max(known) + 1]


def _evaluate(
    steps: list[_Test | str], rows: Mapping[_Subject, list[tuple[Any, int]]], everything: int
) -> int:
    stack: list[tuple[int, int]] = []  # where each operand is true, and where false; elsewhere it is null
    for step in steps:
        if isinstance(step, _Test):
            true = false = 0
            for value, where in rows[step.subject]:
                if step.operator in ("==", "!=") or None not in (value, step.constant):
                    if TESTS[step.operator](value, step.constant):
                        true |= where
                    else:
                        false |= where
        elif step == "true":
            true, false = everything, 0
        elif step == "not":
            false, true = stack.pop()
        elif step == "??":
            true = stack.pop()[0]
            false = everything & ~true
        else:
            (true, false), (also_true, also_false) = stack.pop(), stack.pop()
            if step == "and":
                true, false = true & also_true, false | also_false
            else:
                true, false = true | also_true, false & also_false
        stack.append((true, false))
    return stack[0][0]
