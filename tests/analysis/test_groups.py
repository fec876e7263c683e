"""Reshapes, aggregates and windows."""

import pytest

from tests.analysis.support import check_nodes, lines, mark, node, sink, source, transform
from tests.support import check_fix

KEYS = "{name: customer, type: string}, {name: qty, type: int}"


def reshape(*rules):
    return node(
        "reshape", "mend", "orders", "partition_by: [customer]", "rules:", *(f"  - {rule}" for rule in rules)
    )


def count(reads, *config):
    return node("aggregate", "totals", reads, "group_by: [customer]", "cxl: emit n = count(*)", *config)


@pytest.mark.parametrize(
    ("first", "second", "conflict"),
    [
        ("qty > 5", "qty > 10", True),
        ("qty > 5", "customer == 'ana'", True),
        ("qty > 5", "qty < 6", False),
        ("customer == 'ana'", "customer == 'ben' and qty > 1", False),
        ("coupon.is_null()", "(coupon > 3) ?? false", False),
        ("coupon.is_null()", "qty > 3", True),
        ("qty > price", "price >= qty", False),
        ("id.starts_with('A')", "id == 'B1'", False),
    ],
)
def test_rules_conflict_only_where_a_row_can_surely_match_both(first, second, conflict):
    mend = reshape(
        *(f'{{name: r, when: "{when}", mutate: {{set: {{price: "0.0"}}}}}}' for when in (first, second))
    )
    check_nodes(mark(mend, "price", "rule-conflict") if conflict else mend, sink("mend"))


def test_a_slip_that_leaves_a_new_row_incomplete_is_one_mistake():
    values = "id: id, customer: customer, qty: qty, price: price, coupon: coupon, plaecd: placed"
    mend = reshape(f"{{name: r, when: qty > 1, synthesize: {{copy_from: none, overrides: {{{values}}}}}}}")
    check_fix(lines(mark(mend, "plaecd", "incomplete-row"), sink("mend")), becomes="placed: placed")


@pytest.mark.parametrize(
    ("cxl", "streams"), [("emit n = qty", True), ("emit customer = 'x'", False), ("distinct", False)]
)
def test_a_transform_keeps_the_order_unless_it_touches_it(cxl, streams):
    totals = count("calc", "strategy: streaming")
    check_nodes(
        source("sorted", KEYS, "sort_order: [customer, qty]"),
        transform("calc", "sorted", cxl),
        totals if streams else mark(totals, "streaming", "cannot-stream: the transform `calc` loses"),
        sink("totals"),
        sink("orders", "all"),
    )


@pytest.mark.parametrize(
    ("between", "apart"),
    [
        (transform("step", "both", "filter qty > 0"), True),
        (node("reshape", "step", "both", "partition_by: [customer]", "rules: []"), False),
        ("- {type: envelope, name: step, body: both, config: {strategy: concat}}", False),
    ],
)
def test_files_stay_apart_until_a_node_joins_them(between, apart):
    check_nodes(
        source("a", KEYS),
        source("b", KEYS),
        "- {type: merge, name: both, inputs: [a, b]}",
        between,
        mark(count("step"), "step", "aggregate-per-file") if apart else count("step"),
        sink("totals"),
        sink("orders", "all"),
    )


def test_a_window_sees_a_merge_through_a_route():
    ranked = node(
        "transform", "ranked", "r.all", "cxl: emit n = $window.count()", "analytic_window: {group_by: [id]}"
    )
    check_nodes(
        "- {type: merge, name: m, inputs: [orders]}",
        node("route", "r", "m", "conditions: {}", "default: all"),
        mark(ranked, "analytic_window", "window-input: the merge `m`"),
        sink("ranked"),
    )
