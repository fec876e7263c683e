import json
import signal
import subprocess
import sys

import pytest

from clinker_lsp.cli.terminal import width
from tests import shop
from tests.support import command, edit, snapshot, write_files

HEADER = "flat,tenant,moved_in,idle_days,rent\n"


def report(*words, pipeline="backfill.yaml", status=0):
    result = command("preview", pipeline, "--format", "json", *words)
    assert result.status == status, result
    return json.loads(result.out)


def summaries(shown):
    return {node["name"]: node["summary"] for node in shown["nodes"]}


def test_each_node_says_what_became_of_its_rows_and_nothing_is_written(project):
    before = snapshot(project)
    assert summaries(report()) == {
        "leases": "8 rows",
        "fill_gaps": "8 → 10 rows, 2 changed, 2 synthesized",
        "screen": "5 kept, 5 → review",
        "history": "5 rows",
        "to_review": "5 rows",
    }
    assert summaries(report(pipeline="orders.yaml")).items() >= {
        "priced": "7 → 6 rows, 1 filtered out",
        "located": '6 → 5 rows, 1 unmatched: "C9"',
        "by_size": "3 → large, 2 → small",
    }.items()  # fmt: skip
    assert snapshot(project) == before


def test_one_port_as_json(project):
    [node] = report("--node", "screen.review", "--rows", "1")["nodes"]
    [port] = node["ports"]
    assert (node["rules"][0]["name"], node["rules"][0]["fired"]) == ("high_turnover", 1)
    assert (port["name"], port["row_count"], port["rows"]) == (
        "review",
        5,
        [["2B", "Lindqvist", "2023-01-15", 0, 1210]],
    )
    assert port["columns"][2] == {"name": "moved_in", "type": "date"}


def test_a_table_marks_changed_and_synthesized_rows(project):
    assert command("preview", "backfill.yaml", "--node", "fill_gaps", "--rows", "3").out.splitlines() == [
        "fill_gaps (reshape)  8 → 10 rows, 2 changed, 2 synthesized",
        "  long_vacancy: fired on 2 of 8 rows",
        "    flat    tenant     moved_in    idle_days  rent",
        "    string  string     date              int   int",
        "    ──────  ─────────  ──────────  ─────────  ────",
        "    1A      Okafor     2023-02-01          0   940",
        "  ~ 1A      Marchetti  2024-06-01          0   990",
        "  + 1A      (vacant)   2024-03-01         92     0",
        "    … 7 more rows",
        "",
    ]


def test_wide_long_and_hostile_cells_stay_in_their_columns(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    tenants = ["山田太郎", "x" * 500, '"\x1b[2J\nhi"', "e\u0301"]
    write_files(
        project, {"data/leases.csv": HEADER + "".join(f"1A,{name},2024-01-01,0,1\n" for name in tenants)}
    )
    out = command("preview", "backfill.yaml", "--node", "leases").out
    assert "\x1b" not in out
    assert {width(line) for line in out.splitlines()[1:-1]} == {70}


def test_each_cell_comes_with_its_text(project):
    tenants = ['"a\nb\u202e"', '" x"', "null"]
    write_files(project, {"data/leases.csv": HEADER + "".join(f"1A,{x},2024-01-01,0,1\n" for x in tenants)})
    texts = report()["nodes"][0]["ports"][0]["texts"]
    assert texts[0] == ["1A", "a\\nb\\u202e", "2024-01-01", "0", "1"]
    assert [row[1] for row in texts[1:]] == ['" x"', '"null"']


def test_a_fixture_stands_in_for_a_source(project):
    write_files(project, {"one.csv": HEADER + "9Z,Eve,2024-01-01,0,1\n", "none.csv": HEADER})
    write_files(project, {"clinker-lsp.toml": '[preview.fixtures]\nleases = "one.csv"'})
    edit(project / "backfill.yaml", "data/leases.csv", "${NOT_SET_ANYWHERE}/leases.csv")
    assert summaries(report())["leases"] == "1 row"
    assert summaries(report("--fixture", "leases=none.csv"))["leases"] == "0 rows"


def test_a_large_file_is_sampled_and_not_read_to_its_end(project):
    rows = "".join(f"{number // 3},Eve,2024-01-01,0,1\n" for number in range(300_000))
    write_files(project, {"data/leases.csv": (HEADER + rows).encode() + b"\xff ends any run that reads it\n"})
    shown = report()
    assert (shown["sampled"], shown["run_stops"]) == (True, False)
    assert all(summary.endswith("(sample)") for summary in summaries(shown).values())


def test_the_whole_file_on_request(project):
    write_files(project, {"clinker-lsp.toml": "preview.sample = 2"})
    assert (report()["sampled"], summaries(report())["screen"]) == (True, "3 kept, 5 → review (sample)")
    assert (report("--whole")["sampled"], summaries(report("--whole"))["screen"]) == (
        False,
        "5 kept, 5 → review",
    )


def test_a_broken_node_costs_only_what_is_below_it(project):
    edit(project / "orders.yaml", "sum(total)", "sum(totl)")
    shown = report(pipeline="orders.yaml", status=1)
    assert [node["name"] for node in shown["nodes"] if node["problem"]] == ["by_region", "totals"]


def test_every_bad_cell_is_named_with_its_line(project):
    edit(project / "data/leases.csv", "940", "lots")
    edit(project / "data/leases.csv", "820", "8.2")
    shown = report(status=1)
    [finding] = [finding for finding in shown["findings"] if finding["code"] == "bad-cell"]
    assert [row["line"] for row in finding["rows"]] == [2, 8]
    assert "stops the run" in summaries(shown)["history"]


def test_a_failing_expression_is_blamed_with_its_row(project):
    edit(project / "orders.yaml", "quantity * unit_price", "unit_price / (quantity - 4)")
    [finding, *_] = report(pipeline="orders.yaml", status=1)["findings"]
    assert finding["code"] == "failed-row"
    assert "line 7 of `data/orders.csv`" in finding["message"]
    assert "quantity = 4" in finding["message"]


def test_what_never_happens_gets_a_hint(project):
    edit(project / "backfill.yaml", "count(*) > 3", "count(*) > 30")
    edit(project / "scd2.yaml", "valid_to.is_null()", "sku.try_int()")
    edit(project / "orders.yaml", '!= "cancelled"', '== "lost"')
    found = {name: report(pipeline=f"{name}.yaml")["findings"] for name in ("backfill", "scd2", "orders")}
    assert {name: [finding["code"] for finding in found[name]] for name in found} == {
        "backfill": ["never-fires"],
        "scd2": ["only-nulls"],
        "orders": ["no-rows"],
    }


def test_an_output_row_is_traced_to_its_source_line(project):
    assert command("preview", "backfill.yaml", "--trace", "history:3").out.splitlines() == [
        "From data/leases.csv, line 4",
        "  leases     read from line 4 of data/leases.csv",
        "  fill_gaps  synthesized by `long_vacancy`",
        "  screen     kept with its group",
        "  history    written as row 3",
    ]


def test_a_source_line_is_followed_to_where_it_was_dropped(project):
    steps = report("--trace-line", "orders:6", pipeline="orders.yaml")["steps"]
    assert (steps[-1]["node"], steps[-1]["text"]) == (
        "located",
        'dropped, as nothing matches it: o.customer_id == c.customer_id, with o.customer_id = "C9"',
    )


def test_a_link_out_of_the_workspace_is_refused_unless_allowed(project):
    write_files(project.parent, {"private/leases.csv": HEADER + "9Z,SECRET,2024-01-01,0,1\n"})
    (project / "data/leases.csv").unlink()
    (project / "data/leases.csv").symlink_to(project.parent / "private/leases.csv")
    refused = command("preview", "backfill.yaml")
    assert refused.status == 1
    assert "outside the workspace" in refused.out
    assert "SECRET" not in refused.out + refused.err
    assert "SECRET" in command("preview", "backfill.yaml", "--allow-read", "../private").out


@pytest.mark.parametrize(
    "words", ["--node scren", "--node screen.x", "--rows 0", "--fixture x=scd2.yaml", "--trace history:99"]
)
def test_bad_usage_is_status_2(project, words):
    assert command("preview", "backfill.yaml", *words.split()).status == 2


def test_watch_follows_saves_of_the_pipeline_and_of_its_data(project):
    words = [sys.executable, "-m", "clinker_lsp", "preview", "backfill.yaml", "--watch", "--format", "json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watching:

        def wait_for(summary):
            assert any(summary in summaries(json.loads(line)).values() for line in watching.stdout)

        try:
            wait_for("5 kept, 5 → review")
            edit(project / "backfill.yaml", "count(*) > 3", "count(*) > 2")
            wait_for("2 kept, 8 → review")
            write_files(project, {"data/leases.csv": HEADER})
            wait_for("0 kept, 0 → review")
        finally:
            watching.send_signal(signal.SIGTERM)


def test_a_short_row_is_named_and_left_out(project):
    rows = ["1A,Ann,2023-01-01,0,900", "1B,Bo", "1C,Cy,2023-01-01,0,lots", "1D,Di,2023-01-01,0,800"]
    write_files(project, {"data/leases.csv": HEADER + "\n".join(rows)})
    shown = report(status=1)
    assert summaries(shown)["leases"] == "4 → 2 rows, 2 failed"
    found = [(finding["code"], row["line"]) for finding in shown["findings"] for row in finding["rows"]]
    assert found == [("run-problem", 3), ("bad-cell", 4)]


def test_each_bad_cell_is_reported_once(project):
    rows = (f"1A,Ann,2023-01-01,0,{900 if number % 100 else 'lots'}\n" for number in range(1500))
    write_files(project, {"data/leases.csv": HEADER + "".join(rows)})
    result = command("preview", "backfill.yaml", "--whole")
    assert "1,500 → 1,485 rows, 15 failed" in result.out
    assert "line 2 of `data/leases.csv`" not in result.err and "(and 9 more rows)" in result.err
    assert "line 1002 of `data/leases.csv`" in result.err and "so do 4 more rows" in result.err


def test_a_source_names_its_fixture(project):
    write_files(project, {"one.csv": HEADER + "1A,Ann,2023-01-01,0,900\n"})
    assert report()["nodes"][0]["fixture"] is None
    assert report("--fixture", "leases=one.csv")["nodes"][0]["fixture"] == "one.csv"
    assert (
        "1 row, from the fixture one.csv"
        in command("preview", "backfill.yaml", "--fixture", "leases=one.csv").out
    )


def test_a_sample_of_the_shop_has_no_miss_and_only_its_total_is_approximate(project):
    shop.write(project, rows=3000)
    write_files(project, {"clinker-lsp.toml": "preview.sample = 20"})
    shown = report(pipeline="shop.yaml")
    assert [node["name"] for node in shown["nodes"] if node["approximate"]] == ["by_country", "totals"]
    assert (shown["findings"], "unmatched" in str(summaries(shown))) == ([], False)
    assert not summaries(shown)["eu_orders"].startswith("0 ")


def test_where_finds_rows_in_each_named_node(project):
    nodes = report("--node", "leases", "--node", "screen.review", "--where", 'flat == "2B"', "--rows", "1")[
        "nodes"
    ]
    ports = [port for node in nodes for port in node["ports"]]
    assert [(port["name"], port["matched"], len(port["rows"])) for port in ports] == [
        (None, 4, 1),
        ("review", 5, 1),
    ]
    result = command("preview", "backfill.yaml", "--node", "leases", "--where", "rnet > 1")
    assert (result.status, "did you mean `rent`?" in result.err) == (2, True)


def test_a_trace_says_whether_its_row_is_of_the_sample(tmp_path, monkeypatch):
    shop.write(tmp_path, 5000)
    (tmp_path / "clinker-lsp.toml").write_text("[preview]\nseconds = 600\n")
    monkeypatch.chdir(tmp_path)
    assert "row 3 of the sample" in command("preview", "shop.yaml", "--trace", "eu_orders:3").out
    assert "add `--whole`" in command("preview", "shop.yaml", "--trace", "eu_orders:5000").err


def test_a_culled_row_has_the_values_that_removed_it(project):
    result = command("preview", "backfill.yaml", "--trace", "to_review:1")
    assert "removed by `high_turnover`: count(*) = 5" in result.out
