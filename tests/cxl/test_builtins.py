"""Every example in the reference of builtins gives the result that it shows."""

import json

import pytest

from clinker_engine.cxl.builtins.table import AGGREGATES, EXAMPLE_ROWS, METHODS, WINDOW_FUNCTIONS
from clinker_engine.values.values import to_literal
from tests.run.support import node, sink, trace
from tests.support import command

SCHEMA = (
    "[{name: id, type: string}, {name: region, type: string}, {name: qty, type: int}, "
    "{name: coupon, type: {nullable: int}}]"
)


def results(folder, kind, config, cxl):
    rows = node("source", "rows", None, f"name: rows, type: json, path: rows.json, schema: {SCHEMA}")
    calc = node(kind, "calc", "rows", f"{config}, cxl: {json.dumps(f'emit result = {cxl}')}")
    traced = trace(folder, [rows, calc, sink("calc")], {"rows.json": json.dumps(EXAMPLE_ROWS)})
    return [row.cells[-1] for row in traced.nodes["calc"].ports[0].rows]


@pytest.mark.parametrize("name", METHODS)
def test_a_method(name):
    cxl, result = METHODS[name].example
    assert f".{name}(" in cxl
    assert command("eval", "--", cxl)[:2] == (0, f"{result}\n")


@pytest.mark.parametrize("name", AGGREGATES)
def test_an_aggregate(name, tmp_path):
    cxl, result = AGGREGATES[name].example
    assert list(map(to_literal, results(tmp_path, "aggregate", "group_by: []", cxl))) == [result]


@pytest.mark.parametrize("name", WINDOW_FUNCTIONS)
def test_a_window_function(name, tmp_path):
    cxl, result = WINDOW_FUNCTIONS[name].example
    window = "analytic_window: {group_by: [], sort_by: [{field: region}]}"
    assert to_literal(results(tmp_path, "transform", window, cxl)) == result
