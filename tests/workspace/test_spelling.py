"""The disks of macOS, imitated. `editors/windows` has a real one that ignores case."""

import os
import sys
from pathlib import Path
from unicodedata import normalize

import pytest

from clinker_engine.run.errors import AbortRun
from clinker_engine.run.publish import Publisher
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.paths import identity_of, real_path
from clinker_engine.workspace.settings import settings_for
from clinker_engine.workspace.spelling import folded
from tests.support import analyse_file, write_files

COMPOSED, DECOMPOSED = (normalize(form, "café.csv") for form in ("NFC", "NFD"))
SPELLINGS = [("out.csv", "OUT.csv"), (COMPOSED, DECOMPOSED), ("new/É.csv", "NEW/é.csv")]


@pytest.fixture
def macos(monkeypatch):
    listdir = os.listdir

    def stored(path):
        if path.parent == path:
            return path
        folder = stored(path.parent)
        names = listdir(folder) if os.access(folder, os.X_OK) else ()
        return folder / next((name for name in names if folded(name) == folded(path.name)), path.name)

    def lenient(call):
        return lambda path, **options: call(stored(Path(os.path.abspath(path))), **options)

    monkeypatch.setattr(sys, "platform", "darwin")
    for name in ("stat", "lstat", "listdir"):
        monkeypatch.setattr(os, name, lenient(getattr(os, name)))


def codes_for(folder, source, *sinks):
    nodes = [
        f"{{type: source, name: s, config: {{name: s, type: csv, path: {source}, "
        "schema: [{name: a, type: int}]}}",
        *(
            f"{{type: sink, name: o{n}, input: s, config: {{name: o{n}, type: csv, path: {path}}}}}"
            for n, path in enumerate(sinks)
        ),
    ]
    text = "pipeline: {name: p}\nnodes:\n" + "".join(f"  - {node}\n" for node in nodes)
    write_files(folder, {"clinker-lsp.toml": "", "jobs/p.yaml": text, f"jobs/{source}": "a\n1\n"})
    found = analyse_file(folder / "jobs/p.yaml", root=folder).diagnostics
    return {one.code.name for one in found} & {"shared-output", "overwritten-from-root"}


@pytest.mark.parametrize("names", SPELLINGS)
def test_two_spellings_of_one_output_clash(macos, tmp_path, names):
    assert codes_for(tmp_path, "in.csv", *names) == {"shared-output"}
    with Publisher(tmp_path) as publisher, pytest.raises(AbortRun) as stop:
        for name in names:
            publisher.open(name)
    assert "two outputs" in str(stop.value.args)


@pytest.mark.parametrize("names", SPELLINGS)
def test_they_are_two_files_on_a_disk_that_tells_them_apart(tmp_path, names):
    assert codes_for(tmp_path, "in.csv", *names, "jobs/IN.csv") == set()
    with Publisher(tmp_path) as publisher:
        for name in names:
            publisher.open(name)
        assert len(publisher.commit()) == 2


def test_an_input_is_known_from_the_root_by_any_spelling(macos, tmp_path):
    assert codes_for(tmp_path, "in.csv", "jobs/IN.csv") == {"overwritten-from-root"}


def test_the_settings_find_a_pipeline_by_any_spelling(macos, tmp_path):
    settings = f'[preview.fixtures."{COMPOSED}.yaml"]\norders = "few.csv"'
    write_files(tmp_path, {"clinker-lsp.toml": settings, f"{DECOMPOSED}.yaml": ""})
    pipeline = tmp_path / f"{DECOMPOSED}.yaml"
    assert settings_for(pipeline, Workspace(tmp_path)).fixtures(pipeline) == {"orders": tmp_path / "few.csv"}


def test_a_real_path_is_spelt_as_on_the_disk(macos, tmp_path):
    write_files(tmp_path, {f"Data/{DECOMPOSED}": "saved"})
    typed, stored = tmp_path / "data" / COMPOSED, tmp_path / "Data" / DECOMPOSED
    assert (real_path(typed), identity_of(typed)) == (stored, identity_of(stored))
    assert real_path(tmp_path / "data/New.csv") == tmp_path / "Data/New.csv"
    assert Workspace(tmp_path / "DATA", buffers={stored: "unsaved"}).read(typed).text == "unsaved"
