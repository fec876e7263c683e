"""The solver of conditions, and the warning about operands that contradict each other."""

import pytest

from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.satisfiability import cases_of
from clinker_engine.cxl.scope import CxlContext, RowType, Scope
from clinker_engine.values.types import BOOL, DATE, FLOAT, INT, STRING

ROW = RowType({"n": INT, "f": FLOAT, "s": STRING, "d": DATE, "b": BOOL})


def checked(condition):
    return check(condition, Scope(CxlContext.ROUTE_CONDITION, ROW))


@pytest.mark.parametrize(
    "condition",
    [
        's == "a" and s == "b"',
        's != "a" or s != "b"',
        "n > 5 and f > 0.0 and 3 > n",
        "f >= 1.5 and f < 1.5",
        "d > #2024-03-01# and d < #2024-02-01#",
        "b and not b",
        "n.is_null() and n > 3",
    ],
)
def test_operands_that_settle_a_condition_are_reported(condition):
    assert [found.code.name for found in checked(condition).diagnostics] == ["constant-condition"]


@pytest.mark.parametrize(
    "condition",
    [
        's == "a" or s == "b"',
        's != "a" and s != "b"',
        's != "a" or s != "a"',
        's > "a" and s < "aa"',
        "f > 1 and f < 2",
        "f >= 100000000000000000000.0 and f != 100000000000000000000.0",
        "n < 5 or n >= 5",
        "n > 5 and f < 3",
        "d > #2024-01-31# and d < #2024-02-02#",
    ],
)
def test_a_condition_that_depends_on_the_row_is_left_alone(condition):
    assert checked(condition).diagnostics == ()


def test_one_condition_covers_another():
    wide, narrow, other = cases_of(
        [checked("n > 1"), checked('n > 5 and s == "a"'), checked("n <= 1")]
    ).meeting
    assert narrow & wide == narrow != wide
    assert not wide & other
