"""Failures and dead letters. Each expected status and order is the real Clinker's."""

import csv

import pytest

from clinker_engine.run.errors import Status
from tests.run.support import CONTINUE, SCHEMA, analysed, lines, run, shown, sink, source, transform

DIVIDE = transform("divide", "rows", "emit z = a / b")
LATE_BAD_CELL = {"rows.csv": "k,a,b\nx,1,0\nx,oops,1\n"}


def letters(folder, *fields):
    with open(folder / "dead.csv", newline="") as file:
        return [tuple(row[f"_cxl_dlq_{field}"] for field in fields) for row in csv.DictReader(file)]


def test_a_failure_names_the_node_expression_file_line_and_value(tmp_path):
    nodes = [source(), transform("parse", "rows", "emit n = 1 + k.to_int()"), sink("parse")]
    failure = run(tmp_path, nodes, {"rows.csv": 'k,a,b\n\n1,1,1\n"2",1,1\nsix,1,1\n'}).failure
    assert (failure.status, failure.node, failure.expression) == (Status.EVALUATION, "parse", "k.to_int()")
    assert (failure.file.name, failure.line, failure.column, failure.value) == ("rows.csv", 5, "n", "six")
    assert shown(tmp_path, failure.span) == "k.to_int()"


def test_of_two_failures_the_one_that_clinker_meets_first_counts(tmp_path):
    assert run(tmp_path, [source(), DIVIDE, sink("divide")], LATE_BAD_CELL).status == Status.EVALUATION
    # With a second reader, Clinker reads the whole source before it runs either.
    nodes = [source(), DIVIDE, sink("divide"), sink("rows", "copy")]
    assert run(tmp_path, nodes, LATE_BAD_CELL).status == Status.IO


def test_a_bad_cell_under_continue_needs_a_queue(tmp_path):
    outcome = run(tmp_path, [source(), sink("rows")], LATE_BAD_CELL, "error_handling: {strategy: continue}")
    assert outcome.status == Status.INVALID and "dlq" in outcome.failure.message


def test_letters_come_node_by_node_and_later_branches_first(tmp_path):
    nodes = [
        source(),
        DIVIDE,
        transform("other", "rows", "emit z = a / b"),
        transform("after", "divide", "emit y = 1 / (a - 1)"),
        sink("after"),
        sink("other", "second"),
    ]
    assert run(tmp_path, nodes, top=CONTINUE).dead_letters == 3
    assert letters(tmp_path, "stage") == [("transform:other",), ("transform:divide",), ("transform:after",)]


def test_a_group_above_max_group_buffer_is_set_aside_whole(tmp_path):
    top = "error_handling: {strategy: continue, max_group_buffer: 1, dlq: {path: dead.csv}}"
    run(tmp_path, [source(more="correlation_key: k"), sink("rows")], top=top)
    assert lines(tmp_path / "out.csv") == ["y,2,0"]
    assert letters(tmp_path, "error_category", "trigger") == [
        ("group_size_exceeded", "true"),
        ("correlated", "false"),
    ]


def test_a_failed_file_that_meets_no_sink_is_still_reported(tmp_path):
    nodes = [source(more="dlq_granularity: document"), DIVIDE, source("more"), sink("more")]
    assert run(tmp_path, nodes, {"more.csv": "k,a,b\n"}, CONTINUE).status == Status.DEAD_LETTERS
    assert letters(tmp_path, "source_row", "stage") == [("2", "transform:divide")]


@pytest.mark.parametrize(
    ("second_reader", "status"), [(False, Status.EVALUATION), (True, Status.DEAD_LETTERS)]
)
def test_max_rate_is_tested_on_the_rows_that_clinker_has_read(tmp_path, second_reader, status):
    top = "error_handling: {strategy: continue, dlq: {path: dead.csv, max_rate: 0.5, min_records: 1}}"
    nodes = [source(), DIVIDE, sink("divide"), *[sink("rows", "copy")] * second_reader]
    assert run(tmp_path, nodes, top=top).status == status


def test_a_failure_in_a_composition_is_shown_at_its_call(tmp_path):
    ports = f"inputs: {{rows: {{schema: {SCHEMA}}}}}, outputs: {{out: divide}}"
    body = f"_compose: {{name: body, {ports}}}\nnodes: [{DIVIDE}]"
    call = "{type: composition, name: call, input: rows, use: ./body.comp.yaml, inputs: {rows: rows}}"
    failure = run(tmp_path, [source(), call, sink("call")], {"body.comp.yaml": body}).failure
    assert (failure.status, failure.node, failure.line) == (Status.INVALID, "call.divide", 3)
    assert (failure.expression, shown(tmp_path, failure.span)) == ("a / b", "call")


def test_a_pipeline_without_a_sink_is_refused(tmp_path):
    assert "no sink" in run(tmp_path, [source()]).failure.message


def test_a_failure_that_a_check_foresees_ends_the_run_though_its_warning_is_ignored(tmp_path):
    misnamed = source().replace("config: {name: rows", "config: {name: other")
    nodes = [f"{misnamed}  # clinker-lsp: ignore[name-mismatch]", sink("rows")]
    assert not analysed(tmp_path, nodes).diagnostics
    failure = run(tmp_path, nodes).failure
    assert (failure.status, failure.node, shown(tmp_path, failure.span)) == (Status.INVALID, "rows", "other")


def test_a_config_shared_by_an_alias_fails_the_source_that_borrows_it(tmp_path):
    lender, borrower = (
        source().replace("config:", "config: &shared"),
        "{type: source, name: more, config: *shared}",
    )
    nodes = [lender, borrower, sink("rows"), sink("more", "copy")]
    assert run(tmp_path, nodes).failure.node == "more"
    assert not any(found.fixes for found in analysed(tmp_path, nodes).diagnostics)
