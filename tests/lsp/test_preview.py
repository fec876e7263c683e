"""The live preview, over standard input and output."""

import json
import os
import signal

import pytest

from tests.lsp import processes
from tests.lsp.client import Client
from tests.lsp.processes import ONE_WORKER
from tests.support import command, edit, runaway_on, snapshot, write_files

HEADER = "flat,tenant,moved_in,idle_days,rent\n"


@pytest.fixture
def client(project):
    with Client(project, options=ONE_WORKER) as client:
        yield client


@pytest.fixture
def text(project):
    return (project / "backfill.yaml").read_text()


@pytest.fixture
def runaway(project, text):
    write_files(project, {"data/leases.csv": f"{HEADER}1A,{'a' * 80}!,2024-01-01,0,1\n"})
    return text.replace("idle_days > 30", runaway_on("tenant"))


def line_of(text, words):
    return text[: text.index(words)].count("\n")


def hover(client, uri, text, words, column):
    return client.ask("textDocument/hover", uri, (line_of(text, words), column))["contents"]["value"]


def test_an_unsaved_edit_changes_the_hints_and_no_file(client, project, text):
    before = snapshot(project)
    uri = client.open("backfill.yaml")
    hints = client.hints(uri)
    assert hints[line_of(text, "name: fill_gaps")] == "8 → 10 rows, 2 changed, 2 synthesized"
    assert hints[line_of(text, "name: long_vacancy")] == "fired on 2 of 8 rows"
    assert hints[line_of(text, "name: high_turnover")] == "removed 1 of 3 groups"
    client.change(uri, text.replace("> 30", "> 5"))
    assert client.hints(uri)[line_of(text, "name: screen")] == "6 kept, 6 → review"
    assert snapshot(project) == before


def test_filters_conditions_and_emits_have_hints_that_can_be_switched_off(client, project):
    uri = client.open("orders.yaml")
    assert {"kept 6 of 7 rows", "took 3 of 5 rows", "= 360.0, 45.5, 300.0, …"} <= set(
        client.hints(uri).values()
    )
    client.notify(
        "workspace/didChangeConfiguration", settings={"clinker": {"hints": {"rows": False, "rules": False}}}
    )
    assert {label[0] for label in client.hints(uri).values()} == {"="}
    write_files(project, {"clinker-lsp.toml": "preview.hints.values = false"})
    assert processes.eventually(lambda: client.hints(uri) == {})


@pytest.mark.parametrize("name", ["backfill.yaml", "orders.yaml", "scd2.yaml"])
def test_the_request_equals_the_command(client, name):
    assert client.ask("clinker/preview", client.open(name)) == json.loads(
        command("preview", name, "--format", "json").out
    )


def test_the_whole_file_on_request(client, project, text):
    write_files(project, {"clinker-lsp.toml": "preview = { sample = 2, exact = false }"})
    uri = client.open("backfill.yaml")
    assert client.ask("clinker/preview", uri)["sampled"]
    assert not client.ask("clinker/preview", uri, whole=True)["sampled"]
    assert "8 rows" in client.hints(uri).values()
    client.change(uri, text + "\n")
    assert not client.ask("clinker/preview", uri)["sampled"]
    assert client.ask("clinker/preview", uri, whole=False)["sampled"]


def test_hovers_show_rows_groups_and_rewrites(client, text):
    uri = client.open("backfill.yaml")
    client.hints(uri)
    assert "| 2B | Byrne | 2025-02-01 | 3 | 1300 |" in hover(client, uri, text, "input: screen.review", 20)
    assert "| + | 1A | **(vacant)** |" in hover(client, uri, text, "name: fill_gaps", 12)
    assert "2B: count(*) = 5" in hover(client, uri, text, "name: high_turnover", 20)
    rewrite = hover(client, uri, text, "name: long_vacancy", 20)
    assert (
        "| before | 1A | Marchetti | 2024-06-01 | 92 | 990 |\n| after | 1A | Marchetti | 2024-06-01 | **0** |"
        in rewrite
    )


def test_cells_stay_text_in_a_hover(client, project, text):
    cells = ["<img src=x>", "[a](command:b)", "a|b", "**`x`**", "\x1b[31m", "http://a.example"]
    write_files(
        project, {"data/leases.csv": HEADER + "".join(f"1A,{cell},2024-01-01,0,1\n" for cell in cells)}
    )
    uri = client.open("backfill.yaml")
    client.hints(uri)
    table = hover(client, uri, text, "name: leases", 12)
    for escaped in (
        r"\<img src=x\>",
        r"\[a\](command:b)",
        r"a\|b",
        r"\*\*\`x\`\*\*",
        r"\\x1b\[31m",
        r"http\://",
    ):
        assert f"| {escaped}" in table


def test_a_row_is_traced_both_ways(client):
    uri = client.open("backfill.yaml")
    back = client.ask("clinker/trace", uri, node="to_review", port=None, row=4)
    assert back["sources"] == [{"node": "leases", "path": "data/leases.csv", "line": 7}]
    forth = client.ask("clinker/trace", uri, node="leases", line=7)
    assert forth["steps"][-1] == {
        "node": "to_review",
        "port": None,
        "text": "written as row 3; written as row 5",
    }
    assert client.ask("clinker/trace", uri, node="to_review", row=99) is None


def test_findings_of_the_run_clear_with_their_cause(client, project, text):
    def failures(found):
        return [diagnostic for diagnostic in found if diagnostic["code"] == "failed-row"]

    uri = client.open("backfill.yaml", text.replace("idle_days > 30", "rent / (idle_days - 9) > 1"))
    [failure] = failures(client.diagnostics(uri, until=failures))
    assert failure["range"]["start"]["line"] == line_of(text, "when:")
    assert failure["relatedInformation"][0]["location"]["range"]["start"]["line"] == 7
    client.forget()
    edit(project / "data/leases.csv", ",9,", ",10,")
    client.diagnostics(uri, until=lambda found: not failures(found))
    client.hints(uri)
    assert failures(client.published[uri]) == []


def test_trace_statements_stay_out_of_the_protocol(client, project):
    noisy = (
        (project / "scd2.yaml")
        .read_text()
        .replace("emit is_current", 'trace error "hi"\n        emit is_current')
    )
    assert "6 rows" in client.hints(client.open("scd2.yaml", noisy)).values()


def test_lenses_are_for_clients_with_a_panel(client, project):
    assert client.ask("textDocument/codeLens", client.open("scd2.yaml")) == []
    with Client(project, options={"previewPanel": True}) as panelled:
        uri = panelled.open("scd2.yaml")
        assert panelled.ask("textDocument/codeLens", uri)[0]["command"]["arguments"] == [uri, "tariffs"]


def test_a_bad_cell_says_where_in_its_line_it_is(client, project):
    (project / "in.csv").write_text("unread;n\nx;1\ny;many\n")
    source = "{name: s, type: csv, path: in.csv, options: {delimiter: ';'}, schema: [{name: n, type: int}]}"
    uri = client.open(
        "p.yaml", f"pipeline: {{name: p}}\nnodes: [{{type: source, name: s, config: {source}}}]"
    )
    [finding] = client.ask("clinker/preview", uri)["findings"]
    assert [(row["line"], row["cell"]) for row in finding["rows"]] == [(3, 2)]


def test_a_killed_worker_is_replaced(client, text):
    uri = client.open("backfill.yaml")
    before = client.hints(uri)
    [worker] = processes.children(client.process.pid)
    os.kill(worker, signal.SIGKILL)
    assert processes.eventually(lambda: not processes.alive(worker))
    client.change(uri, text)
    assert client.hints(uri) == before


def test_a_worker_killed_at_work_gets_one_retry(client, project, runaway):
    write_files(project, {"clinker-lsp.toml": "preview.seconds = 600"})
    asked = client.send("clinker/preview", textDocument={"uri": client.open("backfill.yaml", runaway)})
    killed = set()
    for _ in range(2):
        [worker] = processes.eventually(lambda: set(processes.children(client.process.pid)) - killed)
        os.kill(worker, signal.SIGKILL)
        killed.add(worker)
    assert "ended unexpectedly" in client.answer(asked)["problem"]


def test_a_runaway_is_stopped_by_the_time_limit(client, project, runaway):
    write_files(project, {"clinker-lsp.toml": "preview.seconds = 1"})
    assert (
        "stopped after 1 second"
        in client.ask("clinker/preview", client.open("backfill.yaml", runaway))["problem"]
    )


def test_a_runaway_delays_no_answer_and_newer_text_cancels_it(client, project, text, runaway):
    write_files(project, {"clinker-lsp.toml": "preview.seconds = 600"})
    uri = client.open("backfill.yaml")
    before = client.hints(uri)
    client.change(uri, runaway)
    assert client.diagnostics(uri) is not None
    assert client.ask("textDocument/completion", uri, (line_of(text, "input: leases"), 11))
    client.change(uri, text)
    assert client.hints(uri) == before


def test_a_greedy_preview_is_stopped_by_the_memory_limit(client, project):
    write_files(project, {"clinker-lsp.toml": "preview.megabytes = 200"})
    greedy = "\n        ".join(f"emit big{number} = sku.repeat(1500000)" for number in range(12))
    text = (project / "scd2.yaml").read_text().replace("emit is_current = valid_to.is_null()", greedy)
    assert "more than 200 MB" in client.ask("clinker/preview", client.open("scd2.yaml", text))["problem"]
    assert "8 rows" in client.hints(client.open("backfill.yaml")).values()


def test_no_worker_outlives_the_end_of_input(project, runaway):
    write_files(project, {"clinker-lsp.toml": "preview.seconds = 600"})
    with Client(project, options=ONE_WORKER) as client:
        client.hints(client.open("scd2.yaml"))
        client.diagnostics(client.open("backfill.yaml", runaway))
        [worker] = processes.children(client.process.pid)
        assert processes.eventually(lambda: processes.status(worker, "State") == "R")
    assert not processes.alive(worker)


def test_only_the_editor_can_allow_a_folder_outside(project):
    outside = project.parent / "outside"
    (project / "data").rename(outside)
    (project / "data").symlink_to(outside)
    for options, has_rows in ((None, False), ({"allowRead": [str(outside)]}, True)):
        with Client(project, options=options) as client:
            assert ("8 rows" in client.hints(client.open("backfill.yaml")).values()) is has_rows
