"""The commands on a workspace with tenants."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clinker_engine.analysis.analyse import analyse
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.invocation import Invocation
from tests.support import EXAMPLES, command

PIPELINE = "pipeline/invoices.yaml"
CEDAR = "channel/cedar/invoices.yaml"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "tenants", tmp_path / "tenants"))
    return Path.cwd()


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def found(*words):
    return json.loads(command("check", "--format", "json", *words)[1])


def as_tenant(root, channel):
    workspace = Workspace(root, invocation=Invocation(channel=channel))
    return analyse(workspace.read(root / PIPELINE), workspace)


def test_the_example_is_clean_and_its_tests_pass():
    assert found() == []
    assert command("test")[1].endswith("3 passed, 0 failed\n")


def test_a_run_writes_the_tenants_own_rows_to_its_own_file(root):
    assert command("run", PIPELINE, "--channel", "tenant.birch", "--run-from", ".", "--base-dir", ".")[0] == 0
    assert "R-102,tools,12,450,8,4860,5248,CHF" in (root / "invoices-tenant.birch.csv").read_text()


def test_a_typo_in_an_overlay_is_reported_once_on_its_text_and_fixed():
    edit(CEDAR, "qty * cents", "qty * cnets")
    [finding] = found()
    assert (finding["path"], finding["code"]) == (CEDAR, "unknown-name")
    assert "tenant.cedar" in finding["message"]
    command("check", "--fix", "--unsafe-fixes", CEDAR)
    assert found() == []


def test_the_hook_tells_of_the_tenant_that_a_change_to_the_pipeline_breaks():
    edit(PIPELINE, "billable", "kept")
    assert found(PIPELINE) == []
    [finding] = found("--only-pipelines", PIPELINE)
    assert finding["path"] == PIPELINE
    assert "tenant.cedar" in finding["message"]
    assert [place["path"] for place in finding["related"]] == [CEDAR]


def test_what_breaks_several_overlays_alike_is_reported_once_on_the_pipeline():
    edit("channel/cedar/invoices.yaml", "overrides:", "config:\n  vat.exempt: {value: food}\noverrides:")
    edit("composition/vat.comp.yaml", "exempt", "untaxed")
    [finding] = found()
    assert finding["path"] == PIPELINE
    assert "`tenant.alder` and `tenant.cedar`" in finding["message"]


def test_an_op_is_blamed_for_the_column_that_the_pipeline_then_lacks():
    edit(CEDAR, "emit net =", "emit fee =")
    edit("channel/cedar/channel.cfg.yaml", "wholesale", "retail")
    assert {one["path"] for one in found(PIPELINE, "--channel", "tenant.cedar")} == {CEDAR}
    assert {one["path"] for one in found()} == {PIPELINE}


def test_a_broken_op_stops_the_preview_only_from_there_down(root):
    edit("group/wholesale.group.yaml", "qty >= 10", "qyt >= 10")
    assert set(as_tenant(root, "tenant.birch").stopped) == {"priced", "discounted", "totalled", "out"}


def test_a_tenant_remembers_the_layer_of_each_value_and_op(root):
    tenant = as_tenant(root, "tenant.birch").tenant
    assert tenant.settings["vars.currency"][-1].layer.kind == "manifest"
    assert [(one.op, one.layer.kind) for one in tenant.changes["discounted"]] == [("add", "group")]


def test_a_search_as_a_tenant_leaves_other_pipelines_alone():
    shutil.copy(PIPELINE, "pipeline/other.yaml")
    assert found("--channel", "tenant.alder") == []
    assert [one["code"] for one in found("pipeline/other.yaml", "--channel", "tenant.alder")] == [
        "invalid-channel"
    ]


def test_a_check_without_layers_does_not_load_the_code_for_channels():
    script = (
        "import sys; from tests.support import command; command('check', sys.argv[1]);"
        "print([name for name in sys.modules if '.analysis.channels' in name])"
    )
    words = [sys.executable, "-c", script, str(Path(PIPELINE).absolute())]
    assert subprocess.run(words, cwd=EXAMPLES.parent, capture_output=True, text=True).stdout == "[]\n"


def test_naming_an_overlay_previews_its_tenant():
    assert command("preview", CEDAR) == command("preview", PIPELINE, "--channel", "tenant.cedar")
    assert "discounted" in command("graph", CEDAR)[1]


def test_a_typo_that_one_layer_repeats_stays_in_that_layer():
    edit(CEDAR, "qty * cents", "cnets * cnets")
    assert [one["path"] for one in found()] == [CEDAR, CEDAR]


def test_a_folder_that_the_catalog_lacks_is_reported_once():
    shutil.copytree("channel/cedar", "channel/daisy")
    found = json.loads(command("check", "--format", "json").out)
    assert [(one["path"], one["code"]) for one in found] == [
        ("channel/daisy/channel.cfg.yaml", "unused-layer")
    ]
