"""Calls of compositions, and their files on their own."""

from tests.analysis.support import check_nodes, columns, lines, sink, source, transform
from tests.support import analyse_file, write_files

COLUMNS = "{name: id, type: string}, {name: qty, type: int}"
AROUND = (source("stock", COLUMNS), sink("orders", "all"))
DOUBLE = transform("calc", "rows", "emit twice = qty * $config.factor")


def body(*nodes, port=COLUMNS):
    return lines(
        "_compose:",
        "  name: double",
        f"  inputs: {{rows: {{schema: [{port}]}}}}",
        "  outputs: {out: calc}",
        "  config_schema: {factor: {type: int, default: 2}}",
        "nodes:",
        *(nodes or [DOUBLE]),
    )


def call(*keys, name="step", reads="stock", use="double.comp.yaml"):
    head = (
        "- type: composition",
        f"name: {name}",
        f"input: {reads}",
        f"use: {use}",
        f"inputs: {{rows: {reads}}}",
    )
    return "\n  ".join([*head, *keys])


def test_a_call_gives_its_callers_columns_and_its_own():
    analysis = check_nodes(*AROUND, call(), sink("step.out"), files={"double.comp.yaml": body()})
    assert columns(analysis, "step") == ["id: string", "qty: int", "twice: int"]
    assert [column.origin for column in analysis.by_name["out"].incoming.values()] == [
        "stock",
        "stock",
        "step",
    ]


def test_a_fault_in_the_body_is_relayed_to_the_call():
    text = body(transform("calc", "rows", "emit twice = qtty"))
    step = lines(
        "- type: composition",
        "  name: step",
        "  input: stock",
        "  use: double.comp.yaml",
        "  #    ^^^^^^^^^^^^^^^^ unknown-name: `double.comp.yaml`",
        "  inputs: {rows: stock}",
    )
    analysis = check_nodes(*AROUND, step, sink("step"), files={"double.comp.yaml": text})
    assert analysis.blocking_errors[0].origin.diagnostic.at.of(text) == "qtty"
    assert set(analysis.stopped) == {"step", "out"}


def test_an_ignored_fault_in_the_body_still_stops_the_run():
    text = body(transform("calc", "rows", "emit twice = qtty") + " # clinker-lsp: ignore[unknown-name]")
    assert "step" in check_nodes(*AROUND, call(), sink("step"), files={"double.comp.yaml": text}).stopped


def test_a_composition_is_checked_on_its_own(tmp_path):
    text = body(transform("calc", "rows", "use elsewhere\\nemit a = $config.factor + $config.nope"))
    write_files(tmp_path, {"double.comp.yaml": text})
    analysis = analyse_file(tmp_path / "double.comp.yaml")
    assert [(node.name, node.kind) for node in analysis.nodes] == [("rows", "port"), ("calc", "transform")]
    assert ["nope" in found.at.of(text) for found in analysis.blocking_errors] == [True]


def test_compositions_that_each_call_the_next_twice_are_analysed_once_each():
    files = {"c40.comp.yaml": body(transform("calc", "rows", "filter qty > 0"))}
    for level in range(40):
        use = f"c{level + 1}.comp.yaml"
        files[f"c{level}.comp.yaml"] = body(
            call(name="a", reads="rows", use=use), call(name="calc", reads="a", use=use)
        )
    assert not check_nodes(*AROUND, call(use="c0.comp.yaml"), sink("step"), files=files).blocking_errors
