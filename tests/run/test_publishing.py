"""However a run ends, it loses nothing."""

import resource
import signal
import subprocess
import sys

import pytest

from clinker_engine.run.errors import Status
from clinker_engine.workspace.saving import new_draft
from tests.lsp.processes import eventually
from tests.run.support import analysed, node, run, sink, source, transform
from tests.support import snapshot

OLD = {"out.csv": "old\n", "copy.csv": "older\n"}
NODES = [source(), sink("rows", "copy"), transform("calc", "rows", "emit a = a / b"), sink("calc")]


def start(folder, rows, **options):
    analysed(folder, NODES, {**OLD, "rows.csv": "k,a,b\n" + "x,1,1\n" * rows})
    before = snapshot(folder)
    words = [sys.executable, "-m", "clinker_lsp", "run", "pipeline.yaml"]
    return before, subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_ended_half_way_leaves_the_old_outputs_whole(tmp_path, sign):
    before, process = start(
        tmp_path, 5_000_000, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert eventually(lambda: {path for path in tmp_path.iterdir() if path.stat().st_size} - before.keys())
    process.send_signal(sign)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode
    after = snapshot(tmp_path)
    assert after.items() >= before.items()
    # Nothing can clean up after a SIGKILL, so what it leaves must be hidden.
    assert all(sign == signal.SIGKILL and path.name.startswith(".") for path in after.keys() - before.keys())


def test_a_write_that_fails_leaves_the_old_outputs_and_no_stray_file(tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    before, process = start(tmp_path, 50_000, preexec_fn=fill_the_disk)
    assert "cannot be written" in process.communicate()[1]
    assert (process.returncode, snapshot(tmp_path)) == (Status.IO, before)


def test_a_failing_row_keeps_even_a_sink_that_had_finished_as_it_was(tmp_path):
    assert run(tmp_path, NODES, OLD).status == Status.EVALUATION
    assert {name: (tmp_path / name).read_text() for name in OLD} == OLD


@pytest.mark.parametrize("path", ["rows.csv", "./rows.csv", "link.csv", "pipeline.yaml"])
def test_an_input_is_never_overwritten(tmp_path, path):
    (tmp_path / "link.csv").symlink_to("rows.csv")
    nodes = [source(), node("sink", "out", "rows", f"name: out, type: csv, path: {path}")]
    analysed(tmp_path, nodes)
    before = snapshot(tmp_path)
    assert (run(tmp_path, nodes).status, snapshot(tmp_path)) == (Status.INVALID, before)


@pytest.mark.parametrize(("path", "is_input"), [("ROWS.csv", True), ("copy.csv", False)])
def test_an_input_is_known_in_another_case(tmp_path, path, is_input):
    nodes = [source(), node("sink", "out", "rows", f"name: out, type: csv, path: {path}")]
    analysed(tmp_path, nodes)
    # Where case matters, a hard link stands in for a file system that ignores it.
    if not (tmp_path / path).exists():
        (tmp_path / path).hardlink_to(tmp_path / "rows.csv")
    found = [one.code.name for one in analysed(tmp_path, nodes).diagnostics]
    assert ("input-overwritten" in found) == is_input
    assert (run(tmp_path, nodes).status == Status.INVALID) == is_input


def test_a_run_clears_the_drafts_of_a_killed_run_but_not_of_a_running_one(tmp_path):
    before, process = start(tmp_path, 5_000_000)
    assert eventually(lambda: len(list(tmp_path.glob(".*.tmp"))) == 2)
    process.kill()
    process.communicate()
    ours = new_draft(tmp_path / "out.csv")
    assert run(tmp_path, NODES, {"rows.csv": "k,a,b\nx,1,1\n"}).status == 0
    assert snapshot(tmp_path).keys() - before.keys() == {ours}
