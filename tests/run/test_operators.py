"""What the recorded cases do not show. Each expected result is the real Clinker's."""

import gc
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinker_engine.run.errors import Status
from tests.run.support import ROWS, lines, node, run, sink, source, transform

RECORD = "declares: [{name: v, scope: record, type: int, default: 7}]"
COPY = "partition_by: [k], rules: [{name: copy, when: a > 2, synthesize: {copy_from: trigger}}]"


def cull(*tests, by="k"):
    rules = ", ".join(f"{{name: r{n}, drop_group_when: '{test}'}}" for n, test in enumerate(tests))
    config = f"partition_by: [{by}], order_by: [{{field: a}}], removed_to: review, rules: [{rules}]"
    return [source(), node("cull", "flag", "rows", config), sink("flag"), sink("flag.review", "review")]


@given(
    st.lists(st.tuples(st.sampled_from(["", *"abcdef"]), st.integers(-5, 5), st.sampled_from(["", 0, 1]))),
    st.sampled_from(["count(*) > 2", "sum(a) < 0", "max(b) == 1", "true", "false"]),
    st.sampled_from(["k", "b", "k, b", ""]),
)
def test_the_two_ports_of_a_cull_share_out_its_input_by_whole_groups(rows, test, by):
    given = [f"{k},{a},{b}" for k, a, b in rows]
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder), cull(test, by=by), {"rows.csv": "\n".join(["k,a,b", *given])})
        kept, removed = lines(Path(folder, "out.csv")), lines(Path(folder, "review.csv"))
    assert Counter(kept) + Counter(removed) == Counter(given)

    def keys(rows):
        return {
            tuple(cell for name, cell in zip("kab", row.split(","), strict=True) if name in by)
            for row in rows
        }

    assert keys(kept).isdisjoint(keys(removed))


def test_a_null_from_one_cull_rule_keeps_a_group_that_another_removes(tmp_path):
    run(tmp_path, cull("if count(*) > 1 then true", 'k == "y"'))
    assert lines(tmp_path / "out.csv") == ["y,2,0"]


def test_among_several_cull_rules_one_that_is_no_boolean_fails(tmp_path):
    assert run(tmp_path, cull("count(*) > 0", "sum(a)")).status == Status.INVALID


@pytest.mark.parametrize(
    ("between", "seen"),
    [
        (transform("next", "write", "emit b = 1"), "1"),
        (transform("next", "write", "emit added = 1"), ""),
        (node("reshape", "next", "write", COPY), ""),
        (node("merge", "next", "[write]"), ""),
    ],
)
def test_a_row_that_is_built_anew_loses_its_record_variables(tmp_path, between, seen):
    write = transform("write", "rows", "emit $record.v = a", RECORD)
    run(tmp_path, [source(), write, between, transform("read", "next", "emit v = $record.v"), sink("read")])
    assert lines(tmp_path / "out.csv")[0].rpartition(",")[2] == seen


def test_a_later_node_reads_shared_variables_as_they_are_at_the_end(tmp_path):
    declares = "declares: [{name: last, scope: pipeline, type: int, default: 7}]"
    nodes = [
        source(),
        transform("write", "rows", "emit b = $pipeline.last\\nemit $pipeline.last = a", declares),
        transform("read", "write", "emit last = $pipeline.last\\nemit count = $source.count"),
        sink("read"),
    ]
    run(tmp_path, nodes, {"rows.csv": "k,a,b\n" + "".join(f"x,{n},0\n" for n in range(10_000))})
    assert lines(tmp_path / "out.csv")[:2] == ["x,0,7,9999,10000", "x,1,0,9999,10000"]


@pytest.mark.parametrize(
    ("inputs", "config", "keys"),
    [
        ("[rows, more, rows]", "", "xyxxyxpq"),
        ("[copy, more]", "mode: interleave", "xpyqx"),
        ("[rows, more]", "mode: interleave, interleave_seed: 7", "pxqyx"),
    ],
)
def test_the_order_of_a_merge(tmp_path, inputs, config, keys):
    copy = transform("copy", "rows", "emit a = a")
    nodes = [source(), source("more"), copy, node("merge", "all", inputs, config), sink("all")]
    run(tmp_path, nodes, {"more.csv": "k,a,b\np,1,1\nq,1,1\n"})
    assert "".join(line[0] for line in lines(tmp_path / "out.csv")) == keys


def test_a_merge_refuses_rows_that_differ_in_hidden_columns(tmp_path):
    nodes = [
        source(),
        node("reshape", "copy", "rows", COPY),
        node("merge", "all", "[copy, rows]"),
        sink("all"),
    ]
    failure = run(tmp_path, nodes).failure
    assert (failure.status, failure.expression) == (Status.INVALID, "rows")
    assert "hidden columns" in failure.message


WINDOW = "analytic_window: {group_by: [k]}"
JOIN = (
    "{type: combine, name: join, input: {l: %s, r: more}, "
    "config: {where: '%s', match: first, on_miss: skip, propagate_ck: driver, cxl: 'emit a = l.a'}}"
)


def test_a_window_behind_a_route_holds_every_branch(tmp_path):
    route = node("route", "split", "rows", "conditions: {late: a > 1}, default: early")
    window = transform("sums", "split.late", "emit b = $window.count()", WINDOW)
    run(tmp_path, [source(), route, window, sink("sums"), sink("split.early", "early")])
    assert lines(tmp_path / "out.csv") == ["y,2,1", "x,3,2"]


def test_a_window_right_on_a_reshape_fails(tmp_path):
    window = transform("sums", "fill", "emit b = $window.count()", WINDOW)
    outcome = run(tmp_path, [source(), node("reshape", "fill", "rows", COPY), window, sink("sums")])
    assert (outcome.status, outcome.failure.node) == (Status.INVALID, "sums")


@pytest.mark.parametrize(("where", "order"), [("l.k == r.k", "1332"), ("l.a <= r.a", "1233")])
def test_only_a_join_on_a_range_goes_back_to_the_order_of_the_file(tmp_path, where, order):
    nodes = [source(), source("more"), node("reshape", "fill", "rows", COPY), JOIN % ("fill", where)]
    run(tmp_path, [*nodes, sink("join")], {"more.csv": ROWS})
    assert "".join(lines(tmp_path / "out.csv")) == order


def test_a_joined_row_forgets_its_source(tmp_path):
    named = transform("named", "join", "emit a = $source.name")
    run(
        tmp_path,
        [source(), source("more"), JOIN % ("rows", "l.k == r.k"), named, sink("named")],
        {"more.csv": ROWS},
    )
    assert set(lines(tmp_path / "out.csv")) == {"<merged>"}


@pytest.mark.parametrize(("reads", "status"), [("rows", Status.CLEAN), ("calc", Status.INVALID)])
def test_a_sink_with_two_names_gets_no_rows(tmp_path, reads, status):
    did_you_mean = node("sink", "out", reads, "name: other, type: csv, path: out.csv")
    nodes = [source(), *[transform("calc", "rows", "emit a = 1")] * (reads == "calc"), did_you_mean]
    assert run(tmp_path, nodes, {"out.csv": "old"}).status == status
    assert (tmp_path / "out.csv").read_text() == ("old" if status else "")


def test_a_chain_of_1500_nodes_runs(tmp_path):
    chain = [transform(f"t{n + 1}", f"t{n}", f"emit a = a + 1\\nemit c{n} = a") for n in range(1_500)]
    assert run(tmp_path, [source("t0", path="path: rows.csv"), *chain, sink("t1500")]).status == Status.CLEAN
    assert lines(tmp_path / "out.csv")[0] == ",".join(map(str, ["x", 1_501, 1, *range(1, 1_501)]))


def test_two_readers_and_a_merge_of_sources_hold_no_rows(tmp_path):
    # A CSV sink would wait for undeclared columns that a later source might add to its header.
    nodes = [
        *(source(name, "on_unmapped: {mode: drop}") for name in ("rows", "more")),
        node("merge", "all", "[rows, more]"),
        sink("all"),
        sink("all", "again"),
    ]
    data = "k,a,b\n" + "x,1,1\n" * 5_000
    outcome = run(
        tmp_path,
        nodes,
        {"rows.csv": data, "more.csv": data},
        header=", memory: {limit: 16K, backpressure: spill}",
    )
    assert ([one.rows for one in outcome.written], outcome.spilled_bytes) == ([10_000, 10_000], 0)


def test_progress_is_reported_with_the_collector_off(tmp_path):
    seen = []
    data = {"rows.csv": "k,a,b\n" + "x,1,1\n" * 20_000}
    run(tmp_path, [source(), sink("rows")], data, progress=lambda now: seen.append((now, gc.isenabled())))
    assert len(seen) > 1 and seen[-1] == (("rows", 20_000), False)
    assert gc.isenabled()


def test_a_merge_without_inputs_writes_an_empty_file(tmp_path):
    assert run(tmp_path, [source(), node("merge", "m", "[]"), sink("m")]).status == Status.CLEAN
    assert (tmp_path / "out.csv").read_text() == ""
