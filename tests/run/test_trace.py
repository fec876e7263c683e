import pickle

from clinker_engine.run.errors import Status
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.preview import Sampler, trace_pipeline
from clinker_engine.run.trace.model import RemovedGroup, RowId
from tests.conformance import cases
from tests.run.support import CONTINUE, analysed, node, shown, sink, source, trace, transform
from tests.support import analyse_file, snapshot

DIVIDE = transform("divide", "rows", "emit z = a / b")
FILL = node(
    "reshape",
    "fill",
    "rows",
    """
    partition_by: [k],
    rules: [{name: split, when: a > 2, mutate: {set: {a: '2', b: b}},
             synthesize: {copy_from: trigger, overrides: {b: '9'}}}]
    """,
)
FLAG = node(
    "cull",
    "flag",
    "fill",
    "partition_by: [k], removed_to: review, rules: [{name: many, drop_group_when: count(*) > 2}]",
)


def cells(traced, name, port=None):
    return [row.cells for row in traced.nodes[name].port(port).rows]


def test_traced_row_counts_agree_with_what_run_writes(tmp_path):
    compared = 0
    for number, case in enumerate(cases.load()):
        if case["kind"] != "run" or case["expect"]["exit"] not in (0, 2):
            continue
        analysis = analyse_file(cases.materialise(case, tmp_path / str(number)))
        traced = trace_pipeline(analysis, analysis.workspace)
        outcome = run_pipeline(analysis, analysis.workspace)
        if outcome.failure is None:
            sinks = [one for one in traced.nodes.values() if one.kind == "sink"]
            letters = [one for one in outcome.written if one.path.read_bytes().startswith(b"_cxl_dlq_id")]
            written = [
                one
                for one in outcome.written
                if one not in letters and one.path.suffixes[-2:] != [".meta", ".json"]
            ]
            assert sum(len(one.ports[0].rows) for one in sinks) == sum(one.rows for one in written), case[
                "id"
            ]
            assert traced.stop is None, case["id"]
            compared += 1
    assert compared > 500


def test_a_reshape_and_a_cull_explain_their_rows(tmp_path):
    traced = trace(tmp_path, [source(), FILL, FLAG, sink("flag"), sink("flag.review", "review")])
    traced = pickle.loads(pickle.dumps(traced))
    rows = traced.nodes["fill"].ports[0].rows
    assert [(row.cells, row.rules, row.changed, row.synthesized, row.group) for row in rows] == [
        (("x", 1, 1), (), (), False, 0),
        (("x", 2, 1), ("split",), (1,), False, 0),
        (("x", 3, 9), ("split",), (2,), True, 0),
        (("y", 2, 0), (), (), False, 1),
    ]
    (split,), (many,) = traced.nodes["fill"].rules, traced.nodes["flag"].rules
    ((before, after),) = split.rewrites
    assert (before.cells, [row.cells for row in after]) == (("x", 3, 1), [("x", 2, 1), ("x", 3, 9)])
    assert (many.fired, many.tested, shown(tmp_path, many.span)) == (1, 2, "many")
    assert many.removed == (RemovedGroup(("x",), (("count(*)", 3),), 3, 0),)

    row, path = traced.row(RowId("review", None, 2)), []
    while row.parents:
        path.append(row.parents[0][:2])
        row = traced.row(row.parents[0])
    assert path == [("flag", "review"), ("fill", None), ("rows", None)]
    assert (row.source.path.name, row.source.line) == ("rows.csv", 4)


def test_a_transform_says_why_rows_went_and_what_it_emitted(tmp_path):
    cxl = "filter a != 2\\ndistinct by k\\nemit twice = a * 2"
    traced = trace(tmp_path, [source(), transform("pick", "rows", cxl), sink("pick")]).nodes["pick"]
    assert [(one.row.row, one.reason, one.detail) for one in traced.dropped] == [
        (1, "filtered", "filter a != 2"),
        (2, "duplicate", "distinct by k"),
    ]
    assert [(rule.kind, rule.fired, rule.tested) for rule in traced.rules] == [
        ("filter", 2, 3),
        ("distinct", 1, 2),
    ]
    assert [(shown(tmp_path, emit.span), emit.values) for emit in traced.emits] == [
        ("emit twice = a * 2", (2,))
    ]


def test_a_route_counts_each_branch(tmp_path):
    route = node("route", "size", "rows", "conditions: {large: a > 2, some: a > 1}, default: rest")
    rules = trace(tmp_path, [source(), route, sink("size.large")]).nodes["size"].rules
    assert [(rule.name, rule.fired, rule.tested) for rule in rules] == [
        ("large", 1, 3),
        ("some", 1, 2),
        ("rest", 1, 1),
    ]


def test_under_fail_fast_every_fault_is_found_and_the_stop_is_told(tmp_path):
    traced = trace(
        tmp_path, [source(), DIVIDE, sink("divide")], {"rows.csv": "k,a,b\nx,1,0\ny,p,q\nz,4,2\nw,2,0\n"}
    )
    assert [(one.kind, one.failure.line, one.failure.column, one.stops_run) for one in traced.findings] == [
        ("evaluation", 2, "z", True),
        ("cell", 3, "a", True),
        ("cell", 3, "b", True),
        ("evaluation", 5, "z", True),
    ]
    first = traced.findings[0]
    assert (shown(tmp_path, first.failure.span), dict(first.cells)) == ("a / b", {"k": "x", "a": 1, "b": 0})
    assert (traced.stop.status, traced.stop.line) == (Status.EVALUATION, 2)
    assert cells(traced, "out") == [("z", 4, 2, 2)]
    assert [one.row.line for one in traced.nodes["rows"].dropped] == [3]


def test_a_failing_reshape_lists_every_error_and_shows_no_rows(tmp_path):
    fill = node("reshape", "fill", "rows", "partition_by: [k], rules: [{name: r, when: 1 / (a % 2 - 1) > 0}]")
    traced = trace(tmp_path, [source(), fill, sink("fill")])
    assert [one.failure.line for one in traced.findings] == [2, 4]
    assert "line 2" in traced.nodes["fill"].problem
    assert (traced.nodes["fill"].ports, traced.nodes["out"].ports) == ((), ())


def test_a_broken_node_costs_only_what_is_below_it(tmp_path):
    nodes = [
        source(),
        transform("bad", "rows", "emit z = nope"),
        sink("bad"),
        source("gone"),
        sink("rows", "copy"),
    ]
    traced = trace(tmp_path, nodes)
    assert [name for name, one in traced.nodes.items() if one.problem] == ["bad", "out", "gone"]
    assert "nope" in traced.nodes["bad"].problem and "`bad`" in traced.nodes["out"].problem
    assert len(cells(traced, "copy")) == 3


def test_a_conflict_loses_its_group(tmp_path):
    rules = "{name: one, when: a > 2, mutate: {set: {b: '1'}}}, "
    rules += "{name: two, when: 'true', mutate: {set: {b: '2'}}}"
    traced = trace(
        tmp_path,
        [source(), node("reshape", "fill", "rows", f"partition_by: [k], rules: [{rules}]"), sink("fill")],
    )
    assert [(one.row.row, one.reason) for one in traced.nodes["fill"].dropped] == [
        (0, "group conflict"),
        (2, "dead-lettered"),
    ]
    assert [(one.kind, one.stops_run) for one in traced.findings] == [("conflict", False)]


def test_a_sink_says_which_rows_went_with_their_correlation_group(tmp_path):
    nodes = [source(more="correlation_key: k"), DIVIDE, sink("divide")]
    traced = trace(tmp_path, nodes, {"rows.csv": "k,a,b\ny,1,1\nx,2,1\ny,3,0\n"}, CONTINUE)
    assert [row.source.line for row in traced.nodes["rows"].ports[0].rows] == [3, 2, 4]
    assert [one[:2] for one in traced.nodes["out"].dropped] == [(RowId("divide", None, 1), "dead-lettered")]
    assert traced.nodes["out"].ports[0].rows[0].parents == (RowId("divide", None, 0),)


def test_only_what_is_below_a_cut_source_is_sampled_and_nothing_is_written(tmp_path):
    nodes = [source(), source("few"), sink("rows"), sink("few", "other")]
    analysis = analysed(tmp_path, nodes, {"few.csv": "k,a,b,note\nx,1,1,hi\ny,1,1,\n"})
    traced = Sampler().sample(analysis, analysis.workspace, rows=2)
    assert [name for name, one in traced.nodes.items() if one.sampled] == ["rows", "out"]
    assert cells(traced, "other") == [("x", 1, 1, "hi"), ("y", 1, 1, "")]
    assert {path.name for path in snapshot(tmp_path)} == {"pipeline.yaml", "rows.csv", "few.csv"}
