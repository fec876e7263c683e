"""A pipeline against `clinker.toml`, by how Clinker is started."""

import json
import shutil
import subprocess
import sys

import pytest

from clinker_engine.diagnostics.code import SAMPLE_DATA, SAMPLE_PIPELINE
from tests.support import ROOT, command, write_files

PIPELINE = f"""{SAMPLE_PIPELINE}\
  - {{type: transform, name: calc, input: orders, config: {{cxl: "use tax\\nemit due = tax.of(qty)"}}}}
  - {{type: sink, name: out, input: calc, config: {{name: out, type: csv, path: out.csv}}}}
"""
MODULE = "fn of(amount) = amount * 2"


@pytest.fixture
def root(tmp_path, monkeypatch):
    files = {
        "jobs/p.yaml": PIPELINE,
        "jobs/orders.csv": SAMPLE_DATA,
        "rules/tax.cxl": MODULE,
        "clinker.toml": "",
    }
    write_files(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def found(*words):
    reported = json.loads(command("check", "--advice", "--format", "json", *words).out)
    return [(one["path"], one["code"]) for one in reported]


def test_a_mistake_above_the_pipeline_counts_only_if_clinker_reads_it(root):
    write_files(root, {"clinker.toml": '[catalog.pipelines]\na = "gone.yaml"'})
    assert found("jobs/p.yaml") == [("jobs/p.yaml", "needs-base-dir")]
    assert command("run", "jobs/p.yaml").status == 0
    assert found("jobs/p.yaml", "--base-dir", ".") == [("clinker.toml", "invalid-catalog")]
    assert command("run", "jobs/p.yaml", "--base-dir", ".").status == 1
    assert found("--base-dir", ".") == [("clinker.toml", "invalid-catalog")]


def test_a_catalog_path_is_looked_for_again_when_its_folder_changes(root):
    write_files(root, {"clinker.toml": '[catalog.schemas]\na = "jobs/a.yaml"'})
    assert found("clinker.toml") == [("clinker.toml", "invalid-catalog")]
    write_files(root, {"jobs/a.yaml": ""})
    assert found("clinker.toml") == []


def test_the_folder_of_modules_must_exist_even_for_a_listed_one(root):
    write_files(root, {"clinker.toml": '[catalog]\nrules_root = "lib"\nrules.tax = "rules/tax.cxl"'})
    assert found("jobs/p.yaml", "--base-dir", ".") == [("jobs/p.yaml", "invalid-catalog")]


def test_the_settings_say_what_the_flags_do_and_a_flag_wins(root):
    write_files(root, {"clinker-lsp.toml": '[clinker]\nrun_from = "."\nbase_dir = "."'})
    assert command("run", "jobs/p.yaml").status == 0
    assert list(root.rglob("out.csv")) == [root / "out.csv"]
    assert command("run", "jobs/p.yaml", "--run-from", "rules", "--base-dir", "..").status == 0
    assert (root / "rules/out.csv").exists()


def test_a_flag_makes_its_folder_readable_and_a_setting_does_not(root):
    write_files(root, {"jobs/clinker-lsp.toml": 'clinker.base_dir = ".."'})
    assert command("check", "jobs/p.yaml").status == 1
    assert found("jobs/p.yaml", "--base-dir", ".") == []


def test_the_preview_is_started_the_same_way(root):
    write_files(root, {"lib/tax.cxl": "fn of(amount) = amount * 1111"})
    assert "2222" in command("preview", "jobs/p.yaml", "--rules-path", "lib").out


def test_a_resource_source_reads_the_bound_file_under_clinkers_name_for_it(root):
    example = shutil.copytree(ROOT / "examples/tenants", root / "tenants")
    body = example / "composition/vat.comp.yaml"
    tag = "  - {type: transform, name: tag, input: table, config: {cxl: emit file = $source.file}}\n"
    text = (
        body.read_text()
        .replace("rate: table", "rate: tag")
        .replace("  - type: combine", tag + "  - type: combine")
    )
    body.write_text(text.replace("rate.percent", "rate.percent\n        emit file = rate.file"))
    assert command("run", "tenants/pipeline/invoices.yaml", "--channel", "tenant.birch").status == 0
    written = (example / "pipeline/invoices-tenant.birch.csv").read_text()
    assert "R-101,books,2,1500,3,clinker-resource:file/swiss_rates," in written


def test_a_check_without_a_workspace_loads_no_toml(root):
    (root / "clinker.toml").unlink()
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "clinker_lsp", "check", "jobs/p.yaml"],
        capture_output=True,
        text=True,
    )
    assert "clinker_engine.analysis.analyse" in result.stderr
    assert [
        name
        for name in ("toml", "model.workspace", "model.layers")
        if name in result.stderr.replace(".toml`", "")
    ] == []
