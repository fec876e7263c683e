"""What version 0.1.0 made public is all still there, and the files that it stored still open.

`surface.json` and the fixture tests in `project/` were written by that release. Never edit them to make a
test pass. At the next release, once these pass, run `python -m tests.release.surface .` to hold what it adds;
give a new version of a stored format files of its own, beside the old ones.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.lsp.client import Client
from tests.release import surface
from tests.support import ROOT, command, edit

RELEASED = json.loads(surface.read(surface.STORED))
EXPECTED_FILES = sorted(path.relative_to(surface.PROJECT) for path in surface.PROJECT.rglob("*.jsonl"))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of the released project, as the current folder."""
    monkeypatch.chdir(folder := surface.copy_project(tmp_path))
    return folder


@pytest.mark.parametrize("part", RELEASED)
def test_nothing_public_is_gone(part, stored):
    today = surface.PARTS[part](ROOT, stored)
    gone = {
        name: f"released with {values}, now {today.get(name, 'missing')}"
        for name, values in RELEASED[part].items()
        if name not in today or not set(values) <= set(today[name])
    }
    assert gone == {}


def test_every_code_is_explained():
    assert [name for name in RELEASED["codes"] if command("explain", name).status] == []


def test_the_stored_tests_pass(stored):
    result = command("test")
    assert result.status == 0, result.out
    assert all(
        name in result.out for name in ("depots.tests/default", "parcels.tests/default", "parcels.tests/one")
    )


@pytest.mark.parametrize("path", EXPECTED_FILES, ids=str)
def test_each_stored_file_is_compared(path, stored):
    with path.open("a", encoding="utf-8") as file:
        file.write('{"node": "one more row"}\n')
    assert command("test", path.parents[1]).status == 1


@pytest.mark.parametrize(
    ("setting", "silenced"),
    [
        ('"inert-setting"', "inert-setting"),
        ('"mistakes",', "duplicate-node"),
        ('"**/draft_*.yaml"', "draft_routes"),
    ],
)
def test_the_stored_settings_silence_what_they_did(setting, silenced, stored):
    assert command("check", "--strict", "--format", "json")[:2] == (0, "[]\n")
    edit(stored / "clinker-lsp.toml", setting, "")
    assert silenced in command("check", "--format", "json").out


def test_the_stored_dialect_holds(stored):
    edit(stored / "depots.yaml", "type: sink", "type: output")
    assert command("check", "depots.yaml").status == 1


def test_the_stored_preview_settings_hold(stored):
    with Client(stored) as client:
        depots, parcels = client.open("depots.yaml"), client.open("parcels.yaml")
        assert client.ask("clinker/preview", depots)["nodes"][0]["ports"][0]["row_count"] == 2
        # Only the fixture has more rows than the sample.
        assert client.ask("clinker/preview", parcels)["sampled"]
        assert client.hints(parcels) == {}


def test_the_client_settings_hold(project):
    outside = (project / "data").rename(project.parent / "outside")
    (project / "data").symlink_to(outside)
    with Client(project, options={"allowRead": [str(outside)]}) as client:
        uri = client.open("orders.yaml")
        everything = client.hints(uri).items()
        for kind in ("rows", "rules", "values"):
            client.notify("workspace/didChangeConfiguration", settings={"clinker": {"hints": {kind: False}}})
            assert client.hints(uri).items() < everything, kind


def test_a_fixture_in_the_settings_reaches_a_source_inside_a_composition(tmp_path, monkeypatch):
    """The release knew such a source by its own name, without that of the call."""
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/tenants", tmp_path / "tenants"))
    rates = Path("data/standard_rates.csv").read_text(encoding="utf-8")
    Path("rates.csv").write_text(re.sub(r"\d+", "77", rates), encoding="utf-8")
    Path("clinker-lsp.toml").write_text('[preview.fixtures]\ntable = "rates.csv"\n', encoding="utf-8")
    nodes = json.loads(command("preview", "pipeline/invoices.yaml", "--format", "json").out)["nodes"]
    (port,) = next(node["ports"] for node in nodes if node["type"] == "composition")
    percent = [column["name"] for column in port["columns"]].index("percent")
    assert {row[percent] for row in port["rows"]} == {77}
