"""What a sample pulls in, when it gives up, and what it keeps from one edit to the next."""

import pytest

from clinker_engine.run import following
from clinker_engine.run.following import trace_line, trace_row
from clinker_engine.run.operators.source import Source
from clinker_engine.run.operators.transform import Transform
from clinker_engine.run.preview import Sampler, run_pass
from clinker_engine.run.trace.model import RowId
from clinker_engine.run.whole_files import WholeFiles
from tests.run.support import CONTINUE, analysed, node, sink, source, transform
from tests.support import analyse_file

COUNT = 2000
# Row `a` has the key `k{a % 1000}`, so each group has one row in the head of the file and one far below.
FILES = {
    "rows.csv": "k,a,b\n" + "".join(f"k{a % 1000},{a},{a % 2}\n" for a in range(COUNT)),
    "names.csv": "k,a,b\n" + "".join(f"K{a},{-a},0\n" for a in reversed(range(COUNT))),
}
COMPOSITION = """
_compose:
  name: pairs
  inputs:
    given: {schema: [{name: k, type: string}, {name: a, type: int}, {name: b, type: {nullable: int}}]}
  outputs: {out: sums}
nodes:
  - {type: aggregate, name: sums, input: given, config: {group_by: [k], cxl: "emit total = sum(a)"}}
"""


def join(where, reads="{r: rows, n: names}", cxl="emit a = r.a\\nemit found = n.a"):
    return node(
        "combine", "joined", reads, f'where: "{where}", on_miss: error, propagate_ck: driver, cxl: "{cxl}"'
    )


def sums(reads, by="k"):
    return node("aggregate", "sums", reads, f"group_by: [{by}], cxl: 'emit total = sum(a)'")


def sample(folder, nodes, files=None, top="", sampler=None, **options):
    """A second call is an edit: it leaves the files as they are."""
    is_edit = (folder / "pipeline.yaml").exists()
    analysis = edited(folder, nodes, top) if is_edit else analysed(folder, nodes, FILES | (files or {}), top)
    return (sampler or Sampler()).sample(analysis, analysis.workspace, rows=2, **options)


def edited(folder, nodes, top):
    text = f"pipeline: {{name: test}}\n{top}\nnodes:\n" + "".join(f"  - {one}\n" for one in nodes)
    return analyse_file(folder / "pipeline.yaml", text)


def cells(trace, name):
    assert not trace.nodes[name].approximate
    return [row.cells for row in trace.nodes[name].ports[0].rows]


def calls(monkeypatch, owner, method):
    """The names of the nodes on which an operator's method is called from now on."""
    names, original = [], getattr(owner, method)

    def counted(self, *arguments):
        names.append(self.node.name)
        return original(self, *arguments)

    monkeypatch.setattr(owner, method, counted)
    return names


@pytest.mark.parametrize("where", ["r.k.upper() == n.k", "r.k == n.k.lower()", "r.a == 0 - n.a"])
def test_a_lookup_holds_the_rows_that_the_sample_probes(tmp_path, where):
    trace = sample(tmp_path, [source(), source("names"), join(where), sink("joined")])
    assert (cells(trace, "out"), trace.findings, trace.stop) == ([(0, 0), (1, -1)], (), None)
    assert trace.nodes["names"].rows_in == 4


def test_groups_are_whole_through_a_computed_key(tmp_path):
    trace = sample(
        tmp_path, [source(), transform("keyed", "rows", "emit k = k.upper()"), sums("keyed"), sink("sums")]
    )
    assert cells(trace, "out") == [("K0", 1000), ("K1", 1002)]


def test_groups_are_whole_by_a_column_of_a_lookup(tmp_path):
    nodes = [source(), source("names"), join("r.k.upper() == n.k"), sums("joined", "found"), sink("sums")]
    assert cells(sample(tmp_path, nodes), "out") == [(0, 1000), (-1, 1002)]


def test_groups_are_whole_inside_a_composition(tmp_path):
    call = "{type: composition, name: call, input: rows, use: ./pairs.comp.yaml, inputs: {given: rows}}"
    trace = sample(tmp_path, [source(), call, sink("call")], {"pairs.comp.yaml": COMPOSITION})
    assert cells(trace, "out") == [("k0", 1000), ("k1", 1002)]


def test_a_failure_far_below_the_head_costs_its_correlation_group(tmp_path):
    nodes = [
        source(more="correlation_key: k"),
        transform("share", "rows", "emit b = 1 / (a - 1000)"),
        sink("share"),
    ]
    assert [row[:2] for row in cells(sample(tmp_path, nodes, top=CONTINUE), "out")] == [
        ("k1", 1),
        ("k1", 1001),
    ]


@pytest.mark.parametrize("by", ["", "b"])
def test_a_total_of_very_many_rows_is_approximate_and_so_is_what_follows(tmp_path, by):
    nodes = [
        source(),
        sums("rows", by),
        transform("share", "sums", "emit z = 1 / (total - 1)"),
        sink("share"),
    ]
    trace = sample(tmp_path, nodes)
    assert [name for name, one in trace.nodes.items() if one.approximate] == ["sums", "share", "out"]
    assert (trace.findings, trace.stop) == ((), None)


def test_a_lookup_that_takes_too_long_is_approximate_and_no_miss(tmp_path):
    trace = sample(tmp_path, [source(), source("names"), join("r.a == 0 - n.a"), sink("joined")], seconds=-1)
    assert (trace.nodes["joined"].approximate, trace.findings, trace.stop) == (True, (), None)


def test_an_edit_reads_no_file_and_runs_only_the_nodes_below_it(tmp_path, monkeypatch):
    def nodes(factor):
        keyed = transform("keyed", "first", f"emit k = k.upper()\\nemit a = a * {factor}")
        return [source(), transform("first", "rows", "emit b = 0"), keyed, sums("keyed"), sink("sums")]

    sampler = Sampler()
    sample(tmp_path, nodes(1), sampler=sampler)
    read, ran = calls(monkeypatch, Source, "stretches"), calls(monkeypatch, Transform, "push")
    assert cells(sample(tmp_path, nodes(3), sampler=sampler), "out") == [("K0", 3000), ("K1", 3006)]
    assert (read, set(ran)) == ([], {"keyed"})


@pytest.mark.parametrize(
    ("before", "after", "totals"),
    [
        ("emit k = k.upper()", "emit k = (a % 500).to_string()", [3000, 3004]),
        ("filter a < 1000\\nemit k = k.upper()", "emit k = k.upper()", [1000, 1002]),
        ("emit k = k.upper()\\nemit b = 1 / (a - 1000)", "emit k = k.upper()\\nemit b = 1", [1000, 1002]),
    ],
)
def test_an_edit_to_what_feeds_a_key_gives_whole_groups_again(tmp_path, before, after, totals):
    sampler = Sampler()
    for cxl in before, after:
        nodes = [source(), transform("keyed", "rows", cxl), sums("keyed"), sink("sums")]
        trace = sample(tmp_path, nodes, top=CONTINUE, sampler=sampler)
    assert [total for _, total in cells(trace, "out")] == totals


def test_a_changed_file_is_read_again(tmp_path):
    sampler, nodes = Sampler(), [source(), sums("rows"), sink("sums")]
    sample(tmp_path, nodes, sampler=sampler)
    (tmp_path / "rows.csv").write_text(FILES["rows.csv"] + "k0,5,0\n")
    assert cells(sample(tmp_path, nodes, sampler=sampler), "out") == [("k0", 1005), ("k1", 1002)]


def test_a_pass_keeps_the_first_rows_and_counts_every_error(tmp_path):
    analysis = analysed(
        tmp_path, [source(), transform("bad", "rows", "emit z = 1 / (a / 1500)"), sink("bad")], FILES
    )
    trace = run_pass(analysis, analysis.workspace, kept=3)
    assert [(len(one.ports[0].rows), one.ports[0].count) for one in trace.nodes.values()] == [
        (3, 2000),
        (3, 500),
        (3, 500),
    ]
    assert sum(1 + one.more for one in trace.findings) == trace.nodes["bad"].losses["failed"] == 1500


def test_any_row_or_line_of_a_pass_is_traced_through_a_small_slice(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_TRACED_WHOLE", 0)
    analysis = analysed(
        tmp_path, [source(), source("names"), join("r.k.upper() == n.k"), sink("joined")], FILES
    )
    shown = run_pass(analysis, analysis.workspace, kept=3)
    files = WholeFiles(analysis, {})
    (_, trace), row = trace_row(files, shown, RowId("joined", None, 1500))
    assert [trace.row(parent).source.line for parent in trace.row(row).parents] == [1502, 1501]
    assert trace.nodes["rows"].rows_in == 1
    assert cells(trace_line(files, shown, "names", 1501).trace, "out") == [(500, -500), (1500, -500)]
