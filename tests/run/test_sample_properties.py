"""A sample, a pass and a traced slice, each against the whole run, on generated and recorded pipelines."""

import random
from collections import Counter

import pytest

from clinker_engine.run import following, preview
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.trace.model import RowId
from clinker_engine.run.whole_files import WholeFiles
from tests.conformance import cases
from tests.support import analyse_file

GENERATED = cases.load("generated/")
GROUPS = (
    "aggregate", "combine", "composition", "correlation", "cull", "errors", "merge", "realistic",
    "reshape", "transform", "window", "documents", "envelope",
)  # fmt: skip
RECORDED = [case for group in GROUPS for case in cases.load(f"{group}/") if case["kind"] == "run"]
EVERY_ROW = 10**6


def each_of(chosen):
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["id"])


def rows_of(port):
    """An undeclared column is null where a row lacks it, and a port lists only those that its rows have."""
    names = [column.name for column in port.columns]
    return Counter(
        repr(
            sorted(
                (name, repr(cell)) for name, cell in zip(names, row.cells, strict=True) if cell is not None
            )
        )
        for row in port.rows
    )


def source_lines(trace, row):
    lines, pending = set(), [row]
    while pending:
        found = trace.row(pending.pop())
        lines.add(found.source)
        pending += found.parents
    return lines


def ran(trace):
    return [node for node in trace.nodes.values() if not node.problem]


@each_of(GENERATED + RECORDED)
def test_a_sample_has_only_rows_and_findings_of_the_whole_run(case, tmp_path, monkeypatch):
    dice = random.Random(case["id"])
    analysis = analyse_file(cases.materialise(case, tmp_path))
    whole = preview.run_pass(analysis, analysis.workspace, kept=EVERY_ROW)
    for size, limit in (1, 500), (2, dice.randint(3, 12)):
        monkeypatch.setattr(preview, "_GROWTH", 1)
        monkeypatch.setattr(preview, "_LEAST_LIMIT", limit)
        sample = preview.Sampler().sample(analysis, analysis.workspace, rows=size, kept=EVERY_ROW)
        assert whole.stop or not sample.stop
        places = {(one.failure.node, one.failure.line) for one in whole.findings}
        assert whole.stop or {(one.failure.node, one.failure.line) for one in sample.findings} <= places
        for node in ran(whole):
            sampled = sample.nodes[node.name]
            for port in () if sampled.approximate else node.ports:
                ours, all_rows = rows_of(sampled.port(port.name)), rows_of(port)
                assert ours <= all_rows if sampled.sampled else ours == all_rows, (node.name, size)


@each_of(GENERATED)
def test_a_pass_counts_what_run_writes(case, tmp_path):
    analysis = analyse_file(cases.materialise(case, tmp_path))
    counted = preview.run_pass(analysis, analysis.workspace, kept=1)
    outcome = run_pipeline(analysis, analysis.workspace)
    if outcome.failure:
        assert counted.stop or len(ran(counted)) < len(counted.nodes) or "path" in outcome.failure.message
    else:
        written = [one for one in outcome.written if not one.path.read_bytes().startswith(b"_cxl_dlq_id")]
        sinks = [node for node in counted.nodes.values() if node.kind == "sink"]
        assert not counted.stop
        assert sum(node.ports[0].count for node in sinks) == sum(one.rows for one in written)


@each_of(GENERATED + random.Random(1).sample(RECORDED, 100))
def test_a_rows_slice_gives_that_row_from_the_same_lines(case, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_TRACED_WHOLE", -1)
    analysis = analyse_file(cases.materialise(case, tmp_path))
    counted = preview.run_pass(analysis, analysis.workspace, kept=2)
    whole = preview.trace_pipeline(analysis, analysis.workspace)
    rows = [
        RowId(node.name, port.name, at)
        for node in ran(whole)
        for port in node.ports
        for at in range(port.count)
    ]
    for row in random.Random(case["id"]).sample(rows, min(len(rows), 2)):
        (_, trace), found = following.trace_row(WholeFiles(analysis, {}), counted, row)
        width = len(analysis.by_name[row.node].outgoing)
        assert repr(trace.row(found).cells[:width]) == repr(whole.row(row).cells[:width])
        assert source_lines(trace, found) == source_lines(whole, row), row
