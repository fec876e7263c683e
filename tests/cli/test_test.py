from tests.support import command, edit, snapshot, write_files


def test_the_stored_examples_pass(project):
    result = command("test")
    assert (result.status, result.out.splitlines()[-1]) == (0, "3 passed, 0 failed")


def test_a_change_fails_with_a_diff_of_rows_until_it_is_accepted(project):
    edit(project / "backfill.yaml", 'rent: "0"', 'rent: "1"')
    result = command("test", "backfill.yaml")
    assert result.status == 1
    assert '  history.jsonl: 1 changed (rent)\n  ~ flat = "1A": rent 0 → 1\n' in result.out
    assert command("test", "--update", "backfill.yaml").status == command("test").status == 0


def test_a_new_test_has_its_own_fixture(project):
    write_files(project, {"one.csv": "flat,tenant,moved_in,idle_days,rent\n9Z,Eve,2024-01-01,0,1\n"})
    assert (
        command("test", "--update", "backfill.yaml", "--name", "one", "--fixture", "leases=one.csv").status
        == 0
    )
    stored = project / "backfill.tests/one"
    manifest = 'version = 1\npipeline = "../../backfill.yaml"\n\n[fixtures]\n"leases" = "../../one.csv"\n'
    assert (stored / "test.toml").read_text() == manifest
    assert (stored / "expected/history.jsonl").read_text().count("\n") == 1
    assert command("test", "backfill.yaml").out.endswith("2 passed, 0 failed\n")
    assert not (project / "output").exists()


def test_version_1_opens_whole(project):
    edit(project / "backfill.yaml", "count(*) > 3", "count(*) > ${MOST}")
    edit(
        project / "backfill.yaml",
        "nodes:",
        "error_handling: {strategy: continue, dlq: {path: d.csv}}\nnodes:",
    )
    write_files(
        project / "backfill.tests/v1",
        {
            "test.toml": 'version = 1\npipeline = "../../backfill.yaml"\n'
            'fixtures.leases = "in.csv"\nenvironment.MOST = "0"',
            "in.csv": "flat,tenant,moved_in,idle_days,rent\n9Z,Zoë,2024-01-01,0,1\n9Z,Eve,never,0,1\n",
            "expected/history.jsonl": "",
            "expected/to_review.jsonl": '{"flat": "9Z", "tenant": "Zoë", '
            '"moved_in": "2024-01-01", "idle_days": 0, "rent": 1}\r\n',
            "expected/run.dead-letters.jsonl": '{"node": "leases", "line": 3}\n',
        },
    )
    assert command("test", "backfill.tests/v1").out.endswith("1 passed, 0 failed\n")


def test_a_broken_pipeline_or_a_newer_test_loses_nothing(project):
    edit(project / "backfill.yaml", "idle_days > 30", "idle > 30")
    edit(project / "scd2.tests/default/test.toml", "version = 1", "version = 2")
    before = snapshot(project)
    result = command("test", "--update")
    assert result.out.endswith("1 passed, 2 failed\n")
    assert "needs a newer clinker-lsp" in result.out
    assert snapshot(project) == before


def test_no_tests_is_no_failure_unless_a_pipeline_was_named(project):
    (project / "new.yaml").write_bytes((project / "backfill.yaml").read_bytes())
    assert (command("test", "data").status, command("test", "new.yaml").status) == (0, 2)
