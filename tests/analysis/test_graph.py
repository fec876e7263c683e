"""Nodes, ports and the order of a run."""

import pytest

from clinker_engine.analysis.analyse import analyse
from clinker_engine.diagnostics.code import SAMPLE_PIPELINE
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace
from tests.analysis.support import CULL, ROUTE, check_nodes, lines, mark, node, sink, transform
from tests.support import check, check_fix


def test_a_misspelt_port_is_the_only_complaint_and_is_fixed():
    review = mark(sink("flag.reviw", "audit"), "reviw", "unknown-port: loses the removed")
    check_fix(lines(CULL, sink("flag"), review), becomes="input: flag.review,")


def test_a_port_on_a_node_without_ports_is_removed():
    check_fix(lines(mark(sink("orders.bad"), "bad", "unknown-port")), becomes="input: orders,")


def test_a_made_up_name_for_the_kept_rows_is_only_advice():
    kept = mark(sink("flag.kept"), "kept", "made-up-port")
    assert not check_nodes(CULL, kept, sink("flag.review", "audit")).blocking_errors


@pytest.mark.parametrize(
    ("nodes", "ports"),
    [
        ((CULL, sink("flag.main", "a"), sink("flag", "review")), [None, "review"]),
        ((ROUTE, sink("size", "large"), sink("size.small", "b")), ["large", "small"]),
    ],
)
def test_a_reader_finds_a_port_by_sharing_its_name(nodes, ports):
    assert [node.inputs[0].port for node in check_nodes(*nodes).nodes[-2:]] == ports


@pytest.mark.parametrize(
    ("written", "blamed", "meant"),
    [("large", "large", "size.large"), ("sise.large", "sise", "size.large"), ("orders.csv", "csv", "orders")],
)
def test_an_unknown_input_is_told_what_it_meant(written, blamed, meant):
    head, config = sink(written).split(", config")
    code = "unknown-port" if blamed == "csv" else "unknown-node"
    reader = mark(head, blamed, code).replace("\n", f", config{config}\n")
    check_fix(
        lines(ROUTE, reader, sink("size.small", "b"), sink("size.large", "c")), becomes=f"input: {meant},"
    )


def test_an_unknown_input_silences_all_that_follows():
    calc = mark(transform("calc", "nope", "emit a = x + y"), "nope", "unknown-node")
    analysis = check_nodes(calc, transform("more", "calc", "emit b = z"), sink("more"))
    assert set(analysis.stopped) == {"calc", "more", "out"}


def test_a_cycle_is_blamed_once():
    second = mark(transform("b", "first", "emit y = x"), "first", "cycle")
    check_nodes(transform("first", "b", "emit x = y"), second, sink("b"))


def test_nodes_run_after_their_inputs_and_otherwise_as_listed():
    analysis = check_nodes(sink("calc"), sink("orders", "all"), transform("calc", "orders", "emit a = 1"))
    assert [node.name for node in analysis.nodes] == ["orders", "calc", "out", "all"]


def test_only_the_first_input_of_a_merge_must_be_listed_above_it():
    merge = "- {type: merge, name: all, inputs: [orders, few]}"
    check_nodes(merge, transform("few", "orders", "filter qty < 3"), sink("all"))


def test_an_unread_port_gets_a_sink_in_the_style_of_the_others():
    old = sink("flag").replace("sink", "output").replace("out.csv", "results/out.csv")
    check_fix(
        lines(mark(CULL, "review", "unread-port"), old),
        becomes="""
  - type: output
    name: flag_review
    input: flag.review
    config: {name: flag_review, type: csv, path: results/flag_review.csv}
  - {type: output""",
    )


def test_an_unread_node_gets_a_sink_in_a_flow_list():
    source = "{type: source, name: s, config: {name: s, type: csv, path: orders.csv, schema: []}}"
    nodes = f"nodes: [{source}, {transform('calc', 's', 'emit a = 1').removeprefix('- ')}]"
    check_fix(
        lines("pipeline: {name: p}", mark(nodes, "calc", "unread-node")),
        becomes="}}, {type: sink, name: calc_out",
    )


def test_a_dotted_name_is_renamed_with_its_readers():
    calc = mark(transform("my.calc", "orders", "emit a = 1"), "my.calc", "dotted-node-name")
    check_fix(lines(calc, sink("my.calc")), becomes="input: my_calc")


def test_a_pinned_dialect_refuses_the_other_spelling():
    check_fix(
        lines(mark(sink("orders"), "sink", "wrong-dialect")),
        files={"clinker-lsp.toml": 'dialect = "output"'},
        becomes="type: output",
    )


@pytest.mark.parametrize(
    ("conditions", "shadowed"),
    [
        (["qty > 5", "qty >= 6"], True),
        (["price > 5", "price >= 5.5"], True),
        (["price >= 6", "price > 5"], False),
        (["qty > 5", "qty >= 5"], False),
        (["5 < qty", "qty > 9 and price < 1"], True),
        (["qty > 5 and price < 1", "qty > 9"], False),
        (["qty > 5", "qty < 3", "not (qty >= 2 and qty <= 7)"], True),
        (["customer != 'ana'", "customer == 'ben'"], True),
        (["price >= qty", "qty < price"], True),
        (["placed > #2025-01-31#", "placed > #2025-02-01#"], True),
        (["id.starts_with('A')", "id.starts_with('B')"], False),
        (["(coupon > 0) ?? false", "(coupon <= 0) ?? false", "qty > 0"], False),
        (["true", "qty > 0"], True),
    ],
)
def test_a_branch_is_shadowed_only_if_no_row_is_left_for_it(conditions, shadowed):
    tests = [f'  b{index}: "{condition}"' for index, condition in enumerate(conditions)]
    route = node("route", "r", "orders", "conditions:", *tests, "default: rest")
    ports = ", ".join(f"r.b{index}" for index in range(len(tests)))
    merge = f"- {{type: merge, name: all, inputs: [{ports}, r.rest]}}"
    check_nodes(
        mark(route, f"b{len(tests) - 1}", "shadowed-branch") if shadowed else route, merge, sink("all")
    )


def test_a_long_chain_works_whichever_way_it_is_listed():
    chain = [transform(f"t{n + 1}", f"t{n}" if n else "orders", f"emit c{n} = qty") for n in range(1500)]
    assert len(check(lines(*chain, sink("t1500"))).by_name["out"].incoming) == 1506
    backwards = SAMPLE_PIPELINE + "".join(f"  {line}\n" for line in reversed(chain))
    assert analyse(SourceText(backwards), Workspace(None)).nodes[-1].name == "t1500"


@pytest.mark.parametrize("written", ["''", ".review"])
def test_an_input_without_a_node_is_an_error(written):
    check_nodes(mark(sink(written), written, "unknown-node: must start with"))
