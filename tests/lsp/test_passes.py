"""When typing pauses, a pass over the whole files replaces the sample."""

import json
import os
import signal

import pytest

from tests.lsp import processes
from tests.lsp.client import CAPABILITIES, Client
from tests.lsp.processes import ONE_WORKER
from tests.support import command, runaway_on, write_files

PIPELINE = """\
pipeline: { name: p }
nodes:
  - type: source
    name: src
    config:
      name: src
      type: csv
      path: in.csv
      schema: [{ name: who, type: string }, { name: qty, type: int }]
  - type: transform
    name: calc
    input: src
    config:
      cxl: emit n = qty + 1
  - type: sink
    name: out
    input: calc
    config: { name: out, type: csv, path: out.csv }
"""
ROWS = 3000
# Each is harmless on every row but the last, which no sample reaches.
LAST_ROW = f"{'a' * 80}!,0"
ENDLESS = PIPELINE.replace("qty + 1", runaway_on("who"))
GREEDY = PIPELINE.replace("qty + 1", f"[{', '.join(['who.repeat(if qty == 0 then 120000 else 1)'] * 40)}]")


@pytest.fixture(autouse=True)
def files(project):
    data = "who,qty\n" + "".join(f"b,{n}\n" for n in range(1, ROWS)) + LAST_ROW + "\n"
    write_files(project, {"p.yaml": PIPELINE, "in.csv": data, "clinker-lsp.toml": "preview.seconds = 600"})


@pytest.fixture
def client(project):
    capabilities = CAPABILITIES | {"window": {"workDoneProgress": True}}
    with Client(project, capabilities=capabilities, options=ONE_WORKER) as client:
        yield client


def after_the_pass(client, uri, **params):
    while True:
        client.notification("clinker/previewChanged", lambda it: it["version"] == client.versions[uri])
        shown = client.ask("clinker/preview", uri, **params)
        if (shown["pass"] or {}).get("state") != "running":
            return shown


def progress(client, kind):
    return client.notification("$/progress", lambda it: it["value"]["kind"] == kind)


def written(shown):
    return shown["nodes"][-1]["ports"][0]


def test_exact_counts_come_unasked_with_progress(client):
    uri = client.open("p.yaml")
    assert after_the_pass(client, uri) == json.loads(
        command("preview", "p.yaml", "--whole", "--format", "json").out
    )
    assert "3,000 rows" in client.hints(uri).values()
    assert progress(client, "begin")["token"] == progress(client, "end")["token"]


def test_a_failure_late_in_the_file_becomes_a_diagnostic(client):
    uri = client.open("p.yaml", PIPELINE.replace("qty + 1", "1 / qty"))
    found = client.diagnostics(uri, until=lambda found: "failed-row" in str(found))
    assert f"line {ROWS + 1}" in str(found).replace(",", "")


def test_an_arm_fades_only_if_no_row_of_the_whole_file_takes_it(client):
    uri = client.open(
        "p.yaml", PIPELINE.replace("qty + 1", "if qty < 0 then 1 else if qty == 0 then 2 else 3")
    )
    [found] = client.diagnostics(uri, until=lambda found: "never-taken" in str(found))
    assert (found["tags"], found["range"]["start"]["character"]) == ([1], 36)


def test_the_sample_answers_during_a_pass_which_newer_text_ends(client):
    uri = client.open("p.yaml", ENDLESS)
    client.hints(uri)
    [warm] = processes.children(client.process.pid)[:1]
    progress(client, "begin")
    [passing] = processes.eventually(lambda: set(processes.children(client.process.pid)) - {warm})
    shown = client.ask("clinker/preview", uri)
    assert (shown["sampled"], shown["pass"]) == (True, {"state": "running", "problem": None})
    assert client.ask("clinker/trace", uri, node="out", row=0)["sources"][0]["line"] == 2
    client.change(uri, PIPELINE)
    assert processes.eventually(lambda: not processes.alive(passing))
    assert written(after_the_pass(client, uri))["row_count"] == ROWS


def test_a_killed_pass_is_tried_again(client):
    uri = client.open("p.yaml")
    [warm] = processes.eventually(lambda: processes.children(client.process.pid))
    [passing] = processes.eventually(lambda: set(processes.children(client.process.pid)) - {warm})
    os.kill(passing, signal.SIGKILL)
    assert written(after_the_pass(client, uri))["row_count"] == ROWS


@pytest.mark.parametrize(
    ("settings", "options"), [("preview.exact = false", {}), ("", {"exactPreview": False})]
)
def test_either_setting_turns_it_off(project, settings, options):
    write_files(project, {"clinker-lsp.toml": settings})
    with Client(project, options=options) as client:
        shown = client.ask("clinker/preview", client.open("p.yaml"))
        assert (shown["sampled"], shown["pass"]) == (True, None)


def test_past_the_memory_limit_the_sample_stays_and_raising_it_helps(client, project):
    write_files(project, {"clinker-lsp.toml": "preview = { megabytes = 200, seconds = 600 }"})
    uri = client.open("p.yaml", GREEDY)
    shown = after_the_pass(client, uri)
    reason = shown["pass"]["problem"]
    assert "more than 200 MB; raise `preview.megabytes` in `clinker-lsp.toml`" in reason
    assert (shown["problem"], len(written(shown)["rows"])) == (None, 50)
    assert reason in client.notification("window/showMessage")["message"]
    asked = client.ask("clinker/preview", uri, whole=True)
    assert (asked["problem"], written(asked)) == (reason, written(shown))
    write_files(project, {"clinker-lsp.toml": "preview = { megabytes = 4000, seconds = 600 }"})
    assert processes.eventually(lambda: not client.ask("clinker/preview", uri)["sampled"])


def test_the_command_too_keeps_the_sample_past_a_limit(project, capfd):
    write_files(
        project, {"p.yaml": GREEDY, "clinker-lsp.toml": "preview = { megabytes = 200, seconds = 600 }"}
    )
    result = command("preview", "p.yaml", "--whole", "--node", "src")
    assert (result.status, "(sample)" in result.out) == (1, True)
    assert "raise `preview.megabytes`" in result.err
    assert "Traceback" not in result.err + capfd.readouterr().err


def test_more_rows_than_the_pass_kept_stay_exact_and_can_be_traced(client):
    uri = client.open("p.yaml")
    after_the_pass(client, uri)
    port = written(client.ask("clinker/preview", uri, rows=2500))
    assert (port["row_count"], len(port["rows"])) == (ROWS, 2500)
    assert client.ask("clinker/trace", uri, node="out", row=2499)["sources"][0]["line"] == 2501


def test_a_rows_number_is_of_the_result_last_returned(client):
    uri = client.open("p.yaml")
    client.ask("clinker/preview", uri)
    client.change(uri, PIPELINE.replace("emit n = qty + 1", "filter qty > 5"))
    client.hints(uri)
    assert client.ask("clinker/trace", uri, node="out", row=0)["sources"][0]["line"] == 2
    client.ask("clinker/preview", uri)
    assert client.ask("clinker/trace", uri, node="out", row=0)["sources"][0]["line"] == 7


def test_a_row_is_found_anywhere_and_its_cell_explained(client):
    uri = client.open("p.yaml")
    found = client.ask(
        "clinker/rows", uri, node="out", search="n > 2997", sort={"column": "n", "descending": True}
    )
    assert (found["matched"], [mark["row"] for mark in found["marks"]]) == (3, [2999, 2998, 2997])
    trace = client.ask("clinker/trace", uri, node="out", row=2998, whole=True, column="n")
    assert [(one["name"], one["value"], one["path"], one["line"]) for one in trace["explanation"]] == [
        ("n", "3000", "p.yaml", 14),
        ("qty", "2999", "in.csv", 3000),
    ]
    assert "did you mean `qty`" in client.ask("clinker/rows", uri, node="out", search="qtyy > 1")["problem"]
    assert client.ask("clinker/rows", uri, node="gone")["problem"] == "there is no node `gone`"
    client.change(uri, PIPELINE.replace("qty + 1", "qty"))
    assert client.ask("clinker/rows", uri, node="out", search="n > 2997")["matched"] == 2


def test_after_the_pass_a_columns_hover_has_its_range(client):
    uri = client.open("p.yaml")
    after_the_pass(client, uri)
    hover = client.ask("textDocument/hover", uri, position={"line": 13, "character": 21})
    assert "no nulls; from 0 to 2999" in hover["contents"]["value"]
