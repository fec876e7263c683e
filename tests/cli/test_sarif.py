"""What code scanning and annotations need of `check`."""

import json

import pytest

from tests.support import command, edit


@pytest.fixture
def pipeline(project):
    edit(project / "backfill.yaml", "input: leases", "input: '{0}[a](1)'")
    return project / "backfill.yaml"


def results(*paths):
    return json.loads(command("check", "--format", "sarif", *paths).out)["runs"][0]["results"]


def test_the_log_names_its_schema_and_describes_its_rules(pipeline):
    log = json.loads(command("check", "--format", "sarif").out)
    assert log["$schema"].endswith("sarif-schema-2.1.0.json")
    assert log["runs"][0]["tool"]["driver"]["rules"][0]["fullDescription"]["text"]


def test_a_name_is_no_placeholder_or_link(pipeline):
    assert any(r"{{0}}\[a\](1)" in result["message"]["text"] for result in results())


def test_a_fingerprint_outlasts_a_move_of_its_line(pipeline):
    before = [result["partialFingerprints"] for result in results()]
    pipeline.write_text("# A new first line.\n" + pipeline.read_text())
    assert before and before == [result["partialFingerprints"] for result in results()]


def test_paths_start_at_the_top_of_the_repository(pipeline, monkeypatch):
    monkeypatch.chdir(pipeline.parent / "data")
    [location] = results(pipeline)[0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "backfill.yaml"
    assert " file=backfill.yaml," in command("check", "--format", "github", pipeline).out
