"""`diff`, in real git repositories."""

import json
import shutil

import pytest

from tests.git import commit, git
from tests.support import EXAMPLES, command, edit, snapshot, write_files

PIPELINE = """\
pipeline: {name: sales}
nodes:
  - type: source
    name: orders
    config: {name: orders, type: csv, path: orders.csv, schema: orders.schema.yaml}
  - type: transform
    name: priced
    input: orders
    config:
      cxl: |
        use prices
        filter qty > 0
        emit total = qty * prices.EACH
  - type: aggregate
    name: by_city
    input: priced
    config:
      group_by: [city]
      cxl: emit total = sum(total)
  - type: sink
    name: lines
    input: priced
    config: {name: lines, type: csv, path: lines.csv}
  - type: sink
    name: cities
    input: by_city
    config: {name: cities, type: csv, path: cities.csv}
"""
SCHEMA = "- {name: id, type: string}\n- {name: city, type: string}\n- {name: qty, type: int}\n"
FILES = {
    "sales.yaml": PIPELINE,
    "orders.schema.yaml": SCHEMA,
    "rules/prices.cxl": "let EACH = 10\n",
    "orders.csv": "id,city,qty\na,Oslo,1\nb,Bern,2\nc,Oslo,3\nd,Riga,0\n",
}


@pytest.fixture
def sales(tmp_path, monkeypatch):
    write_files(tmp_path, FILES)
    commit(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return tmp_path / "sales.yaml"


@pytest.fixture
def tenants(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES / "tenants", tmp_path, dirs_exist_ok=True)
    commit(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def entries(*words):
    return json.loads(command("diff", "--format", "json", *words).out)


def counts(*words):
    """Added, removed and changed, for each sink of the one pipeline."""
    [entry] = entries(*words)
    return {sink["name"]: (sink["added"], sink["removed"], sink["changed"]) for sink in entry["sinks"]}


def test_it_counts_each_sinks_rows_and_shows_the_cells_that_changed(sales):
    edit(sales, "qty > 0", "qty > 1")
    before = snapshot(sales.parent)
    assert command("diff") == (
        1,
        """\
sales.yaml
  lines: 1 removed
  cities: 1 changed (total)
  rows first differ at `priced`

  lines
    - id = "a", city = "Oslo", qty = 1, total = 10  orders.csv:2

  cities
    ~ city = "Oslo": total 40 → 30

Output rows differ from HEAD.
""",
        "",
    )
    assert snapshot(sales.parent) == before
    assert entries() == [
        {
            "pipeline": "sales.yaml",
            "channel": None,
            "first_differs": ["priced"],
            "sinks": [
                {"name": "lines", "added": 0, "removed": 1, "changed": 0, "columns": {}},
                {"name": "cities", "added": 0, "removed": 0, "changed": 1, "columns": {"total": 1}},
            ],
        }
    ]


def test_both_versions_read_todays_data(sales):
    edit(sales.parent / "orders.csv", "a,Oslo,1", "a,Oslo,7\ne,Oslo,1")
    assert command("diff") == (0, "No pipeline has changed since HEAD.\n", "")
    edit(sales.parent / "rules/prices.cxl", "10", "11")
    assert (
        counts() == counts("rules/prices.cxl") == counts("rules") == {"lines": (0, 0, 4), "cities": (0, 0, 2)}
    )
    assert entries("orders.schema.yaml") == []


@pytest.mark.parametrize(
    "edits",
    [
        [("path: lines.csv", "path: lines.csv, sort_order: [{field: qty, order: desc}]")],
        [("qty * prices.EACH", "qty * prices.EACH * 1.0")],
        [
            ("name: orders\n", "name: read\n"),
            ("name: orders,", "name: read,"),
            ("input: orders", "input: read"),
        ],
        [("name: lines\n", "name: rows\n"), ("name: lines,", "name: rows,")],
    ],
    ids=["rows move", "a CSV file holds 10.0 as 10", "a source is renamed", "a sink is renamed"],
)
def test_an_edit_that_changes_no_row(sales, edits):
    for old, new in edits:
        edit(sales, old, new)
    status, out, _ = command("diff")
    assert (status, out.splitlines()[-1]) == (0, "No output row differs from HEAD.")


def test_the_time_and_the_ids_are_the_same_on_both_sides(sales):
    emits = "emit at = now\n        emit run = $pipeline.execution_id + $source.batch\n        "
    edit(sales, "emit total", emits + "emit start = $pipeline.start_time\n        emit total")
    commit(sales.parent)
    edit(sales, "nodes:", "nodes: # all of them")
    assert counts() == {"lines": (0, 0, 0), "cities": (0, 0, 0)}


def test_a_node_that_is_put_in_is_the_first_to_differ_only_if_it_changes_rows(sales):
    edit(sales, "input: orders", "input: checked")
    node = "  - {type: transform, name: checked, input: orders, config: {cxl: filter qty < 9}}\n"
    edit(sales, "  - type: transform", node + "  - type: transform")
    assert entries()[0]["first_differs"] == []
    edit(sales, "qty < 9", "qty < 3")
    assert entries()[0]["first_differs"] == ["checked"]


def test_columns_that_come_and_go(sales):
    edit(sales, "path: lines.csv", "path: lines.csv, exclude: [city]")
    edit(sales, "emit total = qty", "emit vat = 0\n        emit total = qty")
    status, out, _ = command("diff")
    assert (status, out.splitlines()[1]) == (1, "  lines: new column vat; lost column city")


def test_undeclared_columns_are_compared_too(sales):
    edit(sales.parent / "orders.schema.yaml", "- {name: id, type: string}\n", "")
    assert command("diff").status == 0
    edit(sales, "emit total = qty", 'emit id = "x"\n        emit total = qty')
    assert entries()[0]["sinks"][0]["columns"] == {"id": 3}


def test_the_old_version_has_its_own_files_though_they_are_gone(sales):
    shutil.rmtree(sales.parent / "rules")
    edit(sales, "use prices\n        ", "")
    edit(sales, "prices.EACH", "10")
    (sales.parent / "orders.schema.yaml").rename(sales.parent / "columns.json")
    edit(sales, "orders.schema.yaml", "columns.json")
    assert command("diff").status == 0
    commit(sales.parent)
    edit(sales.parent / "columns.json", "id, type: string", "code, source_name: id, type: string")
    assert "new column code; lost column id" in command("diff").out


def test_a_link_leads_where_it_led_in_the_commit(sales):
    (sales.parent / "rules").rename(sales.parent / "v1")
    write_files(sales.parent, {"v2/prices.cxl": "let EACH = 20\n"})
    (sales.parent / "rules").symlink_to("v1")
    commit(sales.parent)
    (sales.parent / "rules").unlink()
    (sales.parent / "rules").symlink_to("v2")
    assert counts()["lines"] == (0, 0, 3)


def test_a_file_that_git_ignores_is_todays_on_both_sides(sales):
    write_files(sales.parent, {".gitignore": "rules/\n"})
    git(sales.parent, "rm", "-r", "--cached", "rules")
    commit(sales.parent)
    edit(sales, "qty > 0", "qty > 1")
    assert counts()["lines"] == (0, 1, 0)


def test_a_pipeline_that_is_new_moved_or_gone(sales):
    moved = sales.rename(sales.with_name("moved.yaml"))
    assert command("diff").status == 0
    edit(moved, "name: sales", "name: other")
    status, out, _ = command("diff", "--rows", "0")
    assert status == 1
    assert "moved.yaml\n  this pipeline is new since HEAD, so every row counts as added\n" in out
    assert "sales.yaml\n  this pipeline is gone since HEAD, so every row counts as removed\n" in out
    assert counts("moved.yaml") == {"lines": (3, 0, 0), "cities": (2, 0, 0)}


def test_a_side_that_cannot_run_is_named(sales):
    edit(sales, "qty > 0", "qyt > 0")
    status, out, _ = command("diff")
    assert (status, "this version cannot run (line 12)" in out) == (2, True)
    commit(sales.parent)
    edit(sales, "qyt > 0", "qty > 0")
    assert command("diff").status == 2
    assert entries()[0]["problem"].startswith("the version at HEAD cannot run (line 12)")
    assert command("diff", "--against", "HEAD~").status == 0


def test_a_row_that_stops_the_run_is_named(sales):
    edit(sales, "filter qty > 0", "filter 6 / qty > 0")
    status, out, _ = command("diff")
    assert (status, "(orders.csv, line 5)" in out) == (2, True)


def test_more_dead_letters_are_a_difference(sales):
    edit(sales, "nodes:", "error_handling: {strategy: continue, dlq: {path: dead.csv}}\nnodes:")
    edit(sales, "filter qty > 0", "filter 6 / qty > 0")
    status, out, _ = command("diff")
    assert (status, "dead letters: 0 → 1" in out) == (1, True)


@pytest.mark.parametrize("name", ["nowhere", "--output=written", "HEAD\nHEAD", "HEAD:sales.yaml", ""])
def test_a_name_that_is_no_commit(sales, name):
    status, _, err = command("diff", f"--against={name}")
    assert (status, "git knows no commit" in err) == (2, True)
    assert not (sales.parent / "written").exists()


def test_without_a_repository_or_a_commit(tmp_path, monkeypatch):
    write_files(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    status, _, err = command("diff", "sales.yaml")
    assert (status, "is not in a git repository" in err) == (2, True)
    git(tmp_path, "init")
    status, _, err = command("diff")
    assert (status, "has no commit yet" in err) == (2, True)


def test_no_program_of_the_repository_runs(sales):
    write_files(sales.parent, {".gitattributes": "*.yaml filter=mark diff=mark\n"})
    for key in ("filter.mark.clean", "filter.mark.smudge", "diff.mark.textconv", "core.fsmonitor"):
        git(sales.parent, "config", key, "touch ran; cat")
    edit(sales, "qty > 0", "qty > 1")
    assert command("diff").status == 1
    assert not (sales.parent / "ran").exists()


def test_users_text_stays_text_in_a_comment(sales):
    write_files(sales.parent, {"orders.csv": 'id,city,qty\n"```\n@all <img>",Oslo,1\n'})
    edit(sales, "name: lines\n", "name: <b>|@all\n")
    edit(sales, "name: lines,", 'name: "<b>|@all",')
    edit(sales, "qty > 0", "qty > 1")
    out = command("diff", "--format", "markdown").out
    assert "| \\<b\\>\\|\\@all | 1 removed |" in out
    assert '````diff\n- id = "```\\n@all <img>", city' in out


def test_it_finds_just_the_tenants_that_a_change_reaches(tenants):
    def reached(*words):
        return [entry["channel"] for entry in entries(*words)]

    edit(tenants / "group/wholesale.group.yaml", "9 / 10", "8 / 10")
    assert reached() == reached("group") == ["tenant.birch", "tenant.cedar"]
    assert entries()[0]["first_differs"] == ["discounted"]
    edit(tenants / "composition/vat.comp.yaml", "then 0", "then 1")
    assert reached() == [None, "tenant.alder", "tenant.birch", "tenant.cedar"]
    assert reached("pipeline/invoices.yaml", "--channel", "tenant.alder", "--base-dir", ".") == [
        "tenant.alder"
    ]
    assert command("diff", "--channel", "tenant.elm").status == 2


def test_a_layer_or_a_tenant_that_comes_or_goes(tenants):
    shutil.rmtree(tenants / "group")
    shutil.rmtree(tenants / "channel/cedar")
    edit(tenants / "clinker.toml", '"tenant.cedar" = "channel/cedar"\n', "")
    birch, cedar = entries()
    assert (birch["channel"], birch["sinks"][0]["changed"] > 0) == ("tenant.birch", True)
    assert (cedar["channel"], cedar["deleted"], cedar["sinks"][0]["removed"] > 0) == (
        "tenant.cedar",
        True,
        True,
    )
    commit(tenants)
    shutil.copytree(EXAMPLES / "tenants", tenants, dirs_exist_ok=True)
    birch, cedar = entries()
    assert (birch["sinks"][0]["changed"] > 0, cedar["new"]) == (True, True)


def test_a_checkout_with_crlf_is_no_change(sales):
    unchanged = command("diff")
    for name in ("sales.yaml", "orders.schema.yaml", "rules/prices.cxl"):
        write_files(sales.parent, {name: FILES[name].replace("\n", "\r\n")})
    assert command("diff") == unchanged
