"""A `${VARIABLE}` that is not set stops what depends on it, and nothing else."""

import pytest

from clinker_engine.run.errors import Status
from tests.run.support import node, run, shown, sink, source, trace, transform
from tests.support import snapshot

FAR_SOURCE = source(path="glob: '${DIR}/*.csv', exclude: ['${OLD}']")
FAR_SINK = node("sink", "out", "rows", "name: out, type: csv, path: '${DIR}/out.csv'")
FAR_LETTERS = "error_handling: {strategy: continue, dlq: {path: '${DIR}/dead.csv'}}"


def problems(traced):
    return {name: one.problem for name, one in traced.nodes.items() if one.problem}


def test_a_preview_needs_no_path_that_it_does_not_read(tmp_path):
    nodes, files = [FAR_SOURCE, FAR_SINK], {"rows.csv": "k,a,b\nx,1,1\ny,oops,1\n"}
    traced = trace(tmp_path, nodes, files, FAR_LETTERS, fixtures={"rows": tmp_path / "rows.csv"})
    assert (problems(traced), traced.stop) == ({}, None)
    assert [row.cells for row in traced.nodes["out"].ports[0].rows] == [("x", 1, 1)]


def test_a_source_without_a_fixture_asks_for_one(tmp_path):
    traced = trace(tmp_path, [source(path="path: '${DIR}/rows.csv'"), sink("rows")])
    assert "--fixture rows=" in problems(traced)["rows"]


@pytest.mark.parametrize(("last", "top"), [(FAR_SINK, ""), (sink("rows"), FAR_LETTERS)])
def test_a_run_writes_to_no_guessed_path(tmp_path, last, top):
    outcome = run(tmp_path, [source(), last], top=top)
    assert outcome.status == Status.INVALID
    assert "${DIR}" in shown(tmp_path, outcome.failure.span)
    assert {path.name for path in snapshot(tmp_path)} == {"pipeline.yaml", "rows.csv"}


@pytest.mark.parametrize(
    "uses",
    [
        transform("uses", "rows", "emit z = '${WORD}'"),
        transform("uses", "rows", "emit z = 1", "max_expansion: '${MOST}'"),
        transform("uses", "rows", "emit z = $vars.word"),
    ],
)
def test_only_the_node_that_uses_the_value_stops(tmp_path, uses):
    nodes = [source(), uses, transform("other", "rows", "emit z = 1"), sink("other")]
    traced = trace(tmp_path, nodes, header=", vars: {word: {type: string, default: '${WORD}'}}")
    assert problems(traced) == {"uses": "this value depends on a `${VARIABLE}` that is not set"}
