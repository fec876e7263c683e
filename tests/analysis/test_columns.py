"""The columns that each kind of node gives, and the keys that name them."""

from clinker_engine.analysis.columns import NO_COLUMNS, Column
from clinker_engine.values.types import FLOAT, INT
from tests.analysis.support import check_nodes, columns, lines, node, sink, transform
from tests.support import analyse_file, write_files

SINK = ("name: out", "type: csv", "path: out.csv")


def test_a_column_keeps_its_place_however_many_are_added():
    grown = NO_COLUMNS
    for number in range(100):
        grown = grown.adding(Column(f"c{number}", INT, "a"))
    changed = grown.with_system("$widened").adding(Column("c3", FLOAT, "b"), Column("last", INT, "b"))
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


def test_a_mapping_that_is_the_whole_output_is_checked_by_clinker():
    (found,) = check_nodes(
        node("sink", "out", "orders", *SINK, "include_unmapped: false"),
        "    mapping: [{total: prices}]",
        "    #                 ^^^^^^ unknown-key-column",
    ).blocking_errors
    assert found.clinker_code == "E365"
