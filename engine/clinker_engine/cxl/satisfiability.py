"""Which rows can meet a condition: enough to tell that one covers another, or that two overlap.

Whatever a condition compares with constants is a *subject*. A few values of each subject stand for all the
others, and each combination of them is one bit of an integer, so `and`, `or` and `not` are bit operations.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations, pairwise
from math import inf, prod
from operator import and_
from typing import Any, NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked, ColumnRef
from clinker_engine.cxl.syntax import COMPARISONS, MIRRORED, constant
from clinker_engine.record import Record
from clinker_engine.values.types import Kind

_MOST_COMBINATIONS = 1 << 16
# Operands are compared in pairs, so the rest of a longer chain is left alone.
_MOST_OPERANDS = 40


class _Subject(NamedTuple):
    text: str
    columns: frozenset[str]
    whole_numbers: bool
    may_be_null: bool


class _Test(NamedTuple):
    subject: _Subject
    operator: str
    constant: Any


# A condition in postfix form: its tests, and the connectives that join them.
_Steps = list[_Test | str]


class Cases(Record):
    """Which rows meet each of some conditions. Each integer is a set of imagined rows, one to a bit."""

    # For each condition, the rows that meet it.
    meeting: tuple[int, ...]
    # The rows with no null in a subject, unless a condition asks about that null.
    likely: int
    # Whether real rows can be found for all of them, as no two subjects read the same column.
    independent: bool
    # The rows with no null where the types rule one out.
    possible: int


def cases_of(conditions: Sequence[Checked]) -> Cases | None:
    """Solves conditions together. None if one is empty, or if there are too many combinations."""
    programs = [_steps(condition.value, condition) for condition in conditions if condition.value]
    return _solve(programs) if len(programs) == len(conditions) else None


def conflicting_operands(chain: syntax.Binary, checked: Checked) -> tuple[syntax.Expr, syntax.Expr] | None:
    """Two tests of one subject that make an `and` always false, or an `or` always true."""
    by_subject: dict[_Subject, dict[syntax.Expr, _Steps]] = defaultdict(dict)
    for operand in syntax.operands(chain, chain.operator.text)[:_MOST_OPERANDS]:
        match chain.operator.text, _steps(operand, checked):
            case "and", [_Test() as test] | [_Test() as test, "not"] as steps:
                by_subject[test.subject][operand] = steps
            # `x < 5 or x >= 5` is a way to test for null, so only two `!=` are surely a mistake.
            case "or", [_Test(operator="!=") as test]:
                by_subject[test.subject][operand] = [test, "not"]
    for tests in by_subject.values():
        if len(tests) > 1 and (cases := _solve(list(tests.values()))):
            for (first, rows), (second, others) in combinations(zip(tests, cases.meeting, strict=True), 2):
                if rows and others and not rows & others:
                    return first, second
    return None


def never_met(conditions: Sequence[syntax.Expr], checked: Checked) -> bool:
    """Whether no row can meet all the conditions, though some row can meet each."""
    cases = _solve([_steps(one, checked) for one in conditions[:_MOST_OPERANDS]])
    return bool(cases and all(cases.meeting) and not reduce(and_, cases.meeting))


def _solve(programs: list[_Steps]) -> Cases | None:
    constants: dict[_Subject, list[Any]] = {}
    for test in (step for steps in programs for step in steps if isinstance(step, _Test)):
        constants.setdefault(test.subject, []).append(test.constant)
    values = {subject: _samples(subject, found) for subject, found in constants.items()}
    size = prod(map(len, values.values()))
    if size > _MOST_COMBINATIONS or not all(values.values()):
        return None

    possible = likely = everything = (1 << size) - 1
    rows: dict[_Subject, list[tuple[Any, int]]] = {}
    stride = 1
    for subject, samples in values.items():
        first = everything // ((1 << stride * len(samples)) - 1) * ((1 << stride) - 1)
        rows[subject] = [(sample, first << stride * index) for index, sample in enumerate(samples)]
        stride *= len(samples)
        if None not in constants[subject]:
            likely &= ~first
        if not subject.may_be_null:
            possible &= ~first
    columns = [column for subject in values for column in subject.columns]
    meeting = tuple(_evaluate(steps, rows, everything) for steps in programs)
    return Cases(meeting, likely, len(columns) == len(set(columns)), possible)


def _steps(whole: syntax.Expr, condition: Checked) -> _Steps:
    steps: _Steps = []
    pending = [whole]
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
            any(condition.types[part].may_be_null for part in parts),
        )

    if isinstance(expr, syntax.MethodCall) and expr.method.text == "is_null":
        return _Test(subject(expr.receiver), "==", None)
    if not (isinstance(expr, syntax.Binary) and expr.operator.text in COMPARISONS):
        return _Test(subject(expr), "==", True)
    left, sign, right = expr.left, expr.operator.text, expr.right
    out_of_order = left.span.of(condition.text) > right.span.of(condition.text)
    if not _is_constant(right) and (_is_constant(left) or out_of_order):
        left, sign, right = right, MIRRORED.get(sign, sign), left
    if not _is_constant(right):
        return _Test(subject(left, right), sign, 0)  # their difference
    if isinstance(right, syntax.DateLiteral):
        return _Test(subject(left), sign, (right.year * 12 + right.month) * 31 + right.day)
    return _Test(subject(left), sign, constant(right))


def _is_constant(expr: syntax.Expr) -> bool:
    return isinstance(expr, syntax.Literal) or constant(expr) is not None


def _samples(subject: _Subject, constants: list[Any]) -> list[Any]:
    """Null, then a value at, between and beyond the constants. Empty if they are of mixed types."""
    known = {value for value in constants if value is not None}
    kinds = {type(value) for value in constants if value is not None}
    if kinds <= {bool}:
        return [None, False, True]
    if kinds == {str}:
        return [None, *{"", *known, *(text + "\0" for text in known)}]
    if not kinds <= {int, float}:
        return []
    if subject.whole_numbers and kinds == {int}:
        return [None, *{number + step for number in known for step in (-1, 0, 1)}]
    between = ((low + high) / 2 for low, high in pairwise(sorted(known)))
    return [None, *known, *between, -inf, inf]


def _evaluate(steps: _Steps, rows: Mapping[_Subject, list[tuple[Any, int]]], everything: int) -> int:
    stack: list[tuple[int, int]] = []  # where each operand is true, and where false; elsewhere it is null
    for step in steps:
        if isinstance(step, _Test):
            true = false = 0
            for value, where in rows[step.subject]:
                if step.operator in ("==", "!=") or None not in (value, step.constant):
                    if COMPARISONS[step.operator](value, step.constant):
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
