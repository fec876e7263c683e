"""The columns that each kind of node gives, and the keys that name them."""

import pytest

from clinker_engine.analysis.columns import NO_COLUMNS, Column
from clinker_engine.values.types import FLOAT, INT
from tests.analysis.support import check_nodes, columns, lines, mark, node, sink, source, transform
from tests.support import analyse_file, check_fix, write_files

ID = "{name: id, type: string}"
SINK = ("name: out", "type: csv", "path: out.csv")


def test_a_column_keeps_its_place_however_many_are_added():
    grown = NO_COLUMNS
    for number in range(100):
        grown = grown.adding(Column(f"c{number}", INT, "a"))
    changed = grown.stamping("$widened").adding(Column("c3", FLOAT, "b"), Column("last", INT, "b"))
    assert changed.layout == [*grown, "$widened", "last"]
    assert (len(changed), changed["c3"].type, grown["c3"].type) == (101, FLOAT, INT)


def test_a_transform_replaces_in_place_and_appends():
    analysis = check_nodes(
        transform("calc", "orders", "emit net = coupon + 1\\nemit qty = price"), sink("calc")
    )
    assert columns(analysis, "out")[2:] == [
        "qty: float",
        "price: float",
        "coupon: int?",
        "placed: date",
        "net: int?",
    ]
    origins = [column.origin for column in analysis.by_name["out"].incoming.values()]
    assert origins == ["orders", "orders", "calc", "orders", "orders", "orders", "calc"]


def test_an_aggregate_gives_its_keys_and_then_its_emits():
    totals = node("aggregate", "totals", "orders", "group_by: [placed, id]", "cxl: emit n = count(*)")
    assert columns(check_nodes(totals, sink("totals")), "out") == ["placed: date", "id: string", "n: int"]


def test_a_misspelt_group_key_is_the_only_complaint():
    totals = node("aggregate", "totals", "orders", "cxl: emit who = customer", "group_by: [custmer]")
    after = transform("calc", "totals", "emit name = customer")
    check_fix(lines(mark(totals, "custmer", "unknown-key-column"), after, sink("calc")), becomes="[customer]")


def test_record_types_share_their_columns():
    schema = """
        discriminator: {field: kind}
        records:
          - {id: a, tag: A, columns: [{name: kind, type: string}, {name: n, type: int}]}
          - {id: b, tag: B, columns: [{name: kind, type: string}, {name: n, type: float}]}
    """
    mixed = "- {type: source, name: m, config: {name: m, type: csv, path: m.csv, schema: m.schema.yaml}}"
    analysis = check_nodes(mixed, sink("m"), sink("orders", "all"), files={"m.schema.yaml": schema})
    assert columns(analysis, "m") == ["record_type: string", "kind: string", "n: float"]


def test_a_fault_in_a_schema_file_is_reported_there_and_at_its_use(tmp_path):
    use = "- {type: source, name: m, config: {name: m, type: csv, path: m.csv, schema: m.schema.yaml}}"
    pipeline = "pipeline: {name: p}\nnodes:\n" + lines(use, transform("t", "m", "emit a = n + 1"), sink("t"))
    write_files(tmp_path, {"p.yaml": pipeline, "m.schema.yaml": "- {name: n, type: integer}\n"})
    (alone,) = analyse_file(tmp_path / "m.schema.yaml").diagnostics
    (relayed,) = analyse_file(tmp_path / "p.yaml").blocking_errors
    assert (relayed.at.of(pipeline), relayed.origin.diagnostic.at) == ("m.schema.yaml", alone.at)


@pytest.mark.parametrize(
    ("branch", "says"),
    [
        (transform("odd", "orders", "emit extra = 1"), "has `extra`, which `orders` lacks"),
        (node("reshape", "odd", "orders", "partition_by: [id]", "rules: []"), "that a reshape adds"),
    ],
)
def test_a_merge_says_how_its_inputs_differ(branch, says):
    merge = mark("- {type: merge, name: all, inputs: [orders, odd]}", "odd", f"merge-mismatch: {says}")
    check_nodes(branch, merge, sink("all"))


def test_a_sink_may_name_a_column_that_only_the_file_has():
    few = source("few", ID)
    check_nodes(few, node("sink", "out", "few", *SINK, "exclude: [price]"), sink("orders", "all"))
    wrong = mark(node("sink", "out", "few", *SINK, "exclude: [salary]"), "salary", "ignored-column")
    check_nodes(few, wrong, sink("orders", "all"))


def test_without_the_file_only_a_near_name_is_a_slip():
    few = source("few", "{name: salary, type: int}").replace("orders.csv", "elsewhere/staff.csv")
    out = node("sink", "out", "few", *SINK, "exclude: [address, salry]")
    check_fix(
        lines(few, mark(out, "salry", "ignored-column"), sink("orders", "all")), becomes="address, salary]"
    )


def test_a_mapping_that_is_the_whole_output_is_checked_by_clinker():
    out = node("sink", "out", "orders", *SINK, "include_unmapped: false", "mapping: [{total: prices}]")
    (found,) = check_nodes(mark(out, "prices", "unknown-key-column")).blocking_errors
    assert found.clinker_code == "E365"
