"""A problem in text that nodes share through an alias stops just the nodes that have it."""

from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from tests.support import analyse_file, write_files


def analysed(folder, *nodes):
    text = SAMPLE_PIPELINE + "".join(f"  - {node}\n" for node in nodes)
    write_files(folder, {"p.yaml": text, "orders.csv": SAMPLE_DATA})
    return analyse_file(folder / "p.yaml")


def test_only_the_use_that_fails_is_stopped(tmp_path):
    analysis = analysed(
        tmp_path,
        "{type: transform, name: first, input: orders, config: &shared {cxl: emit twice = qty * 2}}",
        "{type: aggregate, name: totals, input: first, config: {group_by: [id], cxl: emit n = count(*)}}",
        "{type: transform, name: second, input: totals, config: *shared}",
    )
    assert list(analysis.stopped) == ["second"]


def test_a_mistake_in_every_use_is_one_and_stops_them_all(tmp_path):
    analysis = analysed(
        tmp_path,
        "{type: transform, name: first, input: orders, config: &shared {cxl: emit twice = qyt * 2}}",
        "{type: transform, name: second, input: orders, config: *shared}",
    )
    assert list(analysis.stopped) == ["first", "second"]
    (error,) = analysis.blocking_errors
    assert error.fixes


def test_a_run_fails_at_the_node_that_reads_through_the_alias(tmp_path):
    analysis = analysed(
        tmp_path,
        "{type: route, name: &route size, input: orders, config: {conditions: {a: qty > 5}, default: b}}",
        "{type: transform, name: calc, input: *route, config: {cxl: emit a = 1}}",
    )
    assert list(analysis.stopped) == ["calc"]
