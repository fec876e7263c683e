"""Combines."""

import pytest

from clinker_engine.analysis.joins import join_of
from tests.analysis.support import check_nodes, columns, lines, mark, node, sink, source
from tests.support import check_fix


def combine(where, *config, cxl="emit id = a.id", inputs="a: orders, b: orders"):
    return node(
        "combine",
        "joined",
        f"{{{inputs}}}",
        f'cxl: "{cxl}"',
        "propagate_ck: driver",
        *config,
        f"where: {where}",
    )


def test_where_is_taken_apart_into_keys_ranges_and_the_rest():
    where = "(a.id == b.id and a.qty < b.qty + 1 and a.price > 0 and a.coupon < b.coupon) ?? false"
    join = join_of(check_nodes(combine(where), sink("joined")).by_name["joined"])
    assert [len(tests) for tests in (join.equalities, join.ranges, join.residual)] == [1, 2, 1]


def test_collect_keeps_the_driver_and_adds_an_array():
    joined = combine("o.id == s.id", "match: collect", "drive: s", cxl="", inputs="o: orders, s: ids")
    analysis = check_nodes(
        source("ids", "{name: id, type: string}"), joined, sink("joined").replace("csv", "json")
    )
    assert columns(analysis, "joined") == ["id: string", "o: array"]


@pytest.mark.parametrize(
    ("test", "allowed"),
    [
        ("a.qty < b.price", True),
        ("a.qty.abs() < b.qty.max(1)", True),
        ("a.qty.abs() < b.price", False),
        ("a.qty.max(1.5) < b.qty", False),
        ("a.id < b.id", False),
    ],
)
def test_a_range_needs_a_known_kind_of_number_or_time(test, allowed):
    check_nodes(combine(test) if allowed else mark(combine(test), test, "range-key-type"), sink("joined"))


def test_an_int_key_is_converted_to_meet_a_float():
    joined = mark(combine("b.price == a.qty + 1"), "b.price == a.qty + 1", "join-key-types")
    check_fix(lines(joined, sink("joined")), becomes="b.price == (a.qty + 1).to_float()")


def test_drive_by_a_node_name_is_fixed_to_its_qualifier():
    joined = mark(combine("a.id == b.id", "drive: orders"), "orders", "unknown-driver")
    check_fix(lines(joined, sink("joined")), becomes="drive: a")
