"""`run`, `graph` and `explain`."""

import json

from tests.support import command, edit

HISTORY = """\
flat,tenant,moved_in,idle_days,rent
1A,Okafor,2023-02-01,0,940
1A,Marchetti,2024-06-01,0,990
1A,(vacant),2024-03-01,92,0
3C,Haddad,2022-09-01,0,780
3C,Petrov,2025-01-10,9,820
"""


def test_run_writes_beside_the_pipeline_and_says_how_much(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    out = "5 rows  project/output/history.csv\n5 rows  project/output/to_review.csv\n"
    assert command("run", "project/backfill.yaml") == (0, out, "")
    assert (project / "output/history.csv").read_text() == HISTORY


def test_run_can_write_elsewhere(project):
    assert command("run", "backfill.yaml", "--out-dir", "elsewhere").status == 0
    assert (project / "elsewhere/output/history.csv").read_text() == HISTORY
    assert not (project / "output").exists()


def test_a_read_options_without_its_header_still_runs(project):
    edit(project / "backfill.yaml", "pipeline:\n  name: backfill\n", "")
    result = command("run", "backfill.yaml")
    assert (result.status, result.err.startswith("warning[")) == (0, True)
    assert (project / "output/history.csv").read_text() == HISTORY


def test_an_unknown_port_stops_the_run_even_when_ignored(project):
    edit(project / "backfill.yaml", "screen.review", "screen.reviw  # clinker-lsp: ignore[unknown-port]")
    assert command("run", "backfill.yaml").status == 1
    assert not (project / "output").exists()


def test_a_failure_names_the_node_the_expression_the_line_and_the_value(project):
    edit(project / "orders.yaml", "quantity * unit_price", "quantity * status.to_float()")
    result = command("run", "orders.yaml")
    assert result.status == 3
    for fact in ("node: priced", "status.to_float()", "file: data/orders.csv, line 2", "value: 'paid'"):
        assert fact in result.err


def test_graph_lists_nodes_ports_and_columns(project):
    assert (
        "screen  cull, blocking  ← fill_gaps\n  ports: screen, screen.review\n"
        in command("graph", "backfill.yaml").out
    )
    last = json.loads(command("graph", "backfill.yaml", "--format", "json").out)["nodes"][-1]
    assert (last["inputs"], last["blocking"]) == ([{"node": "screen", "port": "review"}], False)


def test_a_name_stays_text_in_mermaid(project):
    edit(project / "backfill.yaml", "name: to_review", """name: '"]<b>'""")
    drawn = command("graph", "backfill.yaml", "--format", "mermaid").out
    assert '  n4["#34;#93;#60;b#62;<br>sink, streaming"]\n  n2 -->|"review"| n4\n' in drawn


def test_explain_knows_our_codes_and_clinkers():
    assert "Wrong:" in command("explain", "unknown-port").out
    assert "# unknown-name" in command("explain", "e203").out
    assert command("explain", "unknown-prot") == (
        2, "", "clinker-lsp explain: there is no code `unknown-prot`; did you mean `unknown-port`?\n"
    )  # fmt: skip
