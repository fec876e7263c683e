"""Which files the server reads and changes, whichever folders the editor has open."""

import os

import pytest

from clinker_engine.diagnostics.code import SAMPLE_DATA
from tests.ide.support import pipeline, transform
from tests.lsp.client import CAPABILITIES, Client, Refused
from tests.support import command, edit, write_files

SINK = "- {type: sink, name: out, input: calc, config: {name: out, type: csv, path: out.csv}}\n"
INLINE = pipeline(transform("emit n = qty") + SINK)
SCHEMA = INLINE[INLINE.index("      schema:") : INLINE.index("  - type: transform")]


@pytest.fixture
def folder(tmp_path):
    text = INLINE.replace(SCHEMA, "      schema: ../b/s.schema.yaml\n")
    files = {"a/p.yaml": text, "a/orders.csv": SAMPLE_DATA, "b/s.schema.yaml": "- {name: qty, type: int}\n"}
    write_files(tmp_path, files)
    return tmp_path


def test_every_open_folder_is_readable(folder):
    with Client(folder / "a") as client:
        uri = client.open("p.yaml")
        assert "the editor's setting `clinker.allowRead`" in client.diagnostics(uri)[0]["message"]
        added = [{"uri": (folder / "b").as_uri(), "name": "b"}]
        client.notify("workspace/didChangeWorkspaceFolders", event={"added": added, "removed": []})
        assert client.diagnostics(uri, lambda found: not found) == []


def test_settings_above_the_open_folder_apply(folder):
    write_files(folder, {"clinker-lsp.toml": 'dialect = "output"'})
    with Client(folder / "a") as client:
        assert [one["code"] for one in client.diagnostics(client.open("p.yaml"))] == ["wrong-dialect"]


def test_a_reported_change_counts_though_size_and_time_are_the_same(folder):
    schema = folder / "b/s.schema.yaml"
    with Client(folder) as client:
        uri = client.open("a/p.yaml")
        assert client.diagnostics(uri) == []
        before = schema.stat()
        edit(schema, "qty", "qtx")
        os.utime(schema, ns=(before.st_atime_ns, before.st_mtime_ns))
        client.notify("workspace/didChangeWatchedFiles", changes=[{"uri": schema.as_uri(), "type": 2}])
        assert "unknown-name" in [one["code"] for one in client.diagnostics(uri, bool)]


def test_a_sinks_expected_file_is_renamed_with_it_or_else_neither_is(folder):
    write_files(folder, {"a/p.yaml": INLINE})
    command("test", "--update", folder / "a/p.yaml")
    at = INLINE.count("\n") - 1, len("  - {type: sink, name: o")
    can_move = {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["rename"]}}
    with Client(folder, capabilities=CAPABILITIES | {"workspace": can_move}) as client:
        move = client.ask("textDocument/rename", client.open("a/p.yaml"), at, newName="report")
        assert move["documentChanges"][-1]["kind"] == "rename"
        assert move["documentChanges"][-1]["newUri"].endswith("/expected/report.jsonl")
    with Client(folder) as client, pytest.raises(Refused, match="cannot rename files"):
        client.ask("textDocument/rename", client.open("a/p.yaml"), at, newName="report")
