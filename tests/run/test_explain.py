"""How a cell got its value, why a row is gone, and what a search finds."""

import csv
import random

import pytest

from clinker_engine.run import following
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.explain.cells import explain
from clinker_engine.run.ordering import SortKey
from clinker_engine.run.preview import run_pass
from clinker_engine.run.search import Query
from clinker_engine.run.trace.model import RowId, Trace
from clinker_engine.run.whole_files import WholeFiles
from clinker_lsp.cli.tables import explanation_lines
from clinker_lsp.preview.hints import summary
from clinker_lsp.preview.row_lineage import line_lineage, row_lineage
from clinker_lsp.preview.searching import page
from tests import shop
from tests.conformance import cases
from tests.run.support import analysed, node, sink, source, transform
from tests.run.test_sample_properties import GENERATED, RECORDED, each_of, ran
from tests.support import analyse_file

NAMES = {"names.csv": "k,a,b\nX,7,\ny,8,\ny,9,\n"}


def join(cxl, more=""):
    config = f'where: "r.k == n.k", propagate_ck: driver, cxl: "{cxl}"{more}'
    return node("combine", "joined", "{r: rows, n: names}", config)


def explained(folder, nodes, column, row=0, files=None):
    """As the command prints it, without the places in the pipeline."""
    lineage = row_lineage(
        WholeFiles(analysed(folder, nodes, files), {}), Trace(), RowId("out", None, row), column
    )
    lines = explanation_lines(lineage, lambda text, style: "" if style == "dim" else text)
    return [line.replace("read from ", "") for line in lines]


def fate(folder, nodes, line, files=None):
    return line_lineage(WholeFiles(analysed(folder, nodes, files), {}), Trace(), "rows", line)["steps"][-1][
        "text"
    ]


@each_of(GENERATED + random.Random(2).sample(RECORDED, 100))
def test_an_explanation_gives_the_real_value_and_ends_in_real_cells(case, tmp_path):
    analysis, dice = analyse_file(cases.materialise(case, tmp_path)), random.Random(case["id"])
    files, whole = WholeFiles(analysis, {}), run_pass(analysis, analysis.workspace, kept=10**6)
    ports = [(one, port) for one in ran(whole) for port in one.ports if port.rows]
    for one, port in dice.sample(ports, min(len(ports), 2)):
        at = dice.randrange(len(port.rows))
        (run, trace), row = following.trace_row(files, whole, RowId(one.name, port.name, at))
        sources = {
            (read.source.path, read.source.line, repr(cell))
            for traced in ran(trace)
            for read in traced.ports[0].rows
            for cell in (read.cells if read.source else ())
        }
        for column, cell in zip(
            trace.nodes[one.name].port(port.name).columns, trace.row(row).cells, strict=True
        ):
            entries = [entry for _, entry in explain(run, row, column.name)]
            assert (entries[0].name, repr(entries[0].value)) == (column.name, repr(cell))
            assert len(entries) < 60
            assert {(e.where.path, e.where.line, repr(e.value)) for e in entries if e.is_read} <= sources


def test_matched_is_a_count_over_what_run_writes(tmp_path):
    shop.write(tmp_path, 2000)
    analysis, dice = analyse_file(tmp_path / "shop.yaml"), random.Random(16)
    run_pipeline(analysis, analysis.workspace)
    written = list(csv.DictReader((tmp_path / "out/eu.csv").read_text().splitlines()))
    files = WholeFiles(analysis, {})
    for _ in range(20):
        like = dice.choice(written)
        total, qty = float(like["total"]), int(like["qty"])
        cheaper = [float(row["total"]) < total and int(row["qty"]) != qty for row in written]
        theirs = [row["customer_id"] == like["customer_id"] for row in written]
        for text, matches in (
            (f"total < {total} and qty != {qty}", cheaper),
            (like["customer_id"].lower(), theirs),
        ):
            found = page(files, Query("eu_orders", None, text, 5, offset=1))
            numbers = [number for number, matched in enumerate(matches, 1) if matched]
            assert (found["matched"], [mark["row"] for mark in found["marks"]]) == (
                len(numbers),
                numbers[1:6],
            )


@pytest.mark.parametrize(
    ("text", "searched", "rows"),
    [
        ("", None, [1, 2, 3]),
        ("a > 1", "condition", [2, 3]),
        ('k == "Müller"', "condition", [1]),
        ("a / b == 3", "condition", [3]),
        ("MÜLL", "text", [1]),
        ("a", "text", [2]),
        ('"a > b"', "text", [2]),
        ("3", "text", [3]),
    ],
)
def test_a_search_is_a_condition_or_text(tmp_path, text, searched, rows):
    analysis = analysed(
        tmp_path, [source(), sink("rows")], {"rows.csv": "k,a,b\nMüller,1,\na > b,2,0\nx,3,1\n"}
    )
    found = page(WholeFiles(analysis, {}), Query("out", None, text, 9))
    assert (found["searched"], [mark["row"] for mark in found["marks"]]) == (searched, rows)


def test_a_sorted_page_has_nulls_last_and_keeps_each_rows_number(tmp_path):
    analysis = analysed(tmp_path, [source(), sink("rows")], {"rows.csv": "k,a,b\nx,1,\ny,2,0\nz,3,1\n"})
    found = page(WholeFiles(analysis, {}), Query("out", None, "", 2, 1, SortKey("b", descending=True)))
    assert (found["matched"], [mark["row"] for mark in found["marks"]]) == (3, [2, 1])


def test_branches_and_lets_are_explained(tmp_path):
    cxl = "let half = a / 2\\nemit c = if a > 2 then half else b ?? 0"
    assert explained(tmp_path, [source(), transform("t", "rows", cxl), sink("t")], "c", row=2) == [
        "c = 1  if a > 2 then half else b ?? 0",
        "  takes `then half`, as `a > 2` is true",
        "  a = 3  rows.csv, line 4, cell 2",
        "  half = 1  a / 2",
        "    a = 3  rows.csv, line 4, cell 2",
    ]


def test_each_call_of_a_modules_function_has_its_own_values(tmp_path):
    nodes = [source(), transform("t", "rows", "use m\\nemit c = m.twice(a) + m.twice(b)"), sink("t")]
    assert explained(tmp_path, nodes, "c", 1, {"rules/m.cxl": "fn twice(x) = x * 2\n"}) == [
        "c = 4  m.twice(a) + m.twice(b)",
        "  m.twice(a) = 4  x * 2",
        "    x = 2  rows.csv, line 3, cell 2",
        "  m.twice(b) = 0  x * 2",
        "    x = 0  rows.csv, line 3, cell 3",
    ]


def test_a_null_from_a_join_names_the_key_that_missed(tmp_path):
    nodes = [source(), source("names"), join("emit c = n.a"), sink("joined")]
    assert explained(tmp_path, nodes, "c", files=NAMES) == [
        "c = null  n.a",
        "  n.a = null",
        "  no row of `n` meets `r.k == n.k`",
        '    r.k = "x"  rows.csv, line 2, cell 1',
    ]


def test_a_rule_is_explained_with_its_condition(tmp_path):
    rule = 'partition_by: [k], rules: [{name: big, when: "a > 2", mutate: {set: {b: "a * 10"}}}]'
    assert explained(tmp_path, [source(), node("reshape", "r", "rows", rule), sink("r")], "b", row=1) == [
        "b = 30  a * 10",
        "  `big` fired: `a > 2`",
        "    a = 3  rows.csv, line 4, cell 2",
        "  a = 3  rows.csv, line 4, cell 2",
    ]


def test_a_large_group_is_folded_and_keeps_its_true_total(tmp_path):
    files = {"rows.csv": "k,a,b\n" + "".join(f"k{a % 2},{a},1\n" for a in range(5000))}
    total = node("aggregate", "g", "rows", 'group_by: [k], cxl: "emit c = sum(b * 2) + 1"')
    nodes = [source(), total, sink("g")]
    assert explained(tmp_path, nodes, "c", 1, files)[:5] == [
        "c = 5001  sum(b * 2) + 1",
        "  sum(b * 2) = 5000",
        "    over 2,500 rows; the first 3 gave",
        "    b * 2 = 2",
        "      b = 1  rows.csv, line 3, cell 3",
    ]
    lineage = row_lineage(WholeFiles(analysed(tmp_path, nodes, files), {}), Trace(), RowId("out", None, 1))
    assert ([one["line"] for one in lineage["sources"]], lineage["folded"]) == ([3, 5, 7], 2497)


def test_a_long_chain_is_folded_to_fit_a_screen(tmp_path):
    chain = [transform(f"t{n}", f"t{n - 1}" if n else "rows", "emit a = a + 1") for n in range(80)]
    lines = explained(tmp_path, [source(), *chain, sink("t79")], "a")
    assert (lines[0], len(lines), "folded" in lines[-1]) == ("a = 81  a + 1", 41, True)


@pytest.mark.parametrize(
    ("nodes", "line", "text"),
    [
        ([transform("joined", "rows", "filter a > 1")], 2, "filtered out: filter a > 1, with a = 1"),
        (
            [transform("joined", "rows", "distinct by k")],
            4,
            'dropped as a repeat: distinct by k, with k = "x"',
        ),
        (
            [source("names"), join("emit c = n.a", ", on_miss: skip")],
            2,
            'dropped, as nothing matches it: r.k == n.k, with r.k = "x"',
        ),
        (
            [source("names"), join("filter n.a < 5\\nemit c = n.a")],
            3,
            "filtered out: filter n.a < 5, with n.a = 9",
        ),
        (
            [
                node(
                    "aggregate",
                    "joined",
                    "rows",
                    'group_by: [k], cxl: "filter k != \\"y\\"\\nemit c = count(*)"',
                )
            ],
            3,
            'filtered out: filter k != "y", with k = "y"',
        ),
    ],
)
def test_a_row_that_is_gone_has_the_values_that_decided(tmp_path, nodes, line, text):
    assert fate(tmp_path, [source(), *nodes, sink("joined")], line, NAMES) == text


def test_a_join_counts_misses_and_several_matches_and_names_the_likely_cause(tmp_path):
    analysis = analysed(tmp_path, [source(), source("names"), join("emit c = n.a"), sink("joined")], NAMES)
    trace = run_pass(analysis, analysis.workspace)
    joined = trace.nodes["joined"]
    assert (
        summary(joined, trace) == '3 → 3 rows, 1 with several matches, 2 unmatched: "x"; the lookup has "X"'
    )
    assert joined.lookups[0].near.by == "case"


def test_a_pass_glances_at_each_column_where_it_is_defined(tmp_path):
    analysis = analysed(tmp_path, [source(), sink("rows")], {"rows.csv": "k,a,b\nx,5,\ny,2,0\nx,3,1\n"})
    k, a, b = (
        column.glance for column in run_pass(analysis, analysis.workspace).nodes["rows"].ports[0].columns
    )
    assert (k.commonest, a.range, b.nulls) == ((("x", 2), ("y", 1)), (2, 5), 1)
