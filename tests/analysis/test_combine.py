"""Combines."""

from clinker_engine.analysis.joins import join_of
from tests.analysis.support import check_nodes, columns, node, sink, source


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
