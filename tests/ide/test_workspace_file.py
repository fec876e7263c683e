"""Editing `clinker.toml`, and paths that begin elsewhere than at the pipeline."""

import pytest

from clinker_lsp.ide.completion.complete import complete
from clinker_lsp.ide.hover import hover_at
from clinker_lsp.ide.navigation import links


def offered(project, text, name="clinker.toml"):
    return {one.label: one.snippet for one in complete(*project.at(text, name)).suggestions}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[storage.$0]", {"spill": None, "staging": None, "publication": None}),
        ("[storage.spill]\n[channel]\n[storage.s$0", {"spill": None, "staging": None, "publication": None}),
        ('[channel]\nroot = "a"\n$0\n', {"shard": 'shard = "$0"'}),
        ("[channel]\nshard = $0", {"none": '"none"', "first-char": '"first-char"', "hash": '"hash"'}),
        ('channel = {shard = "first-$0"}', {"none": None, "first-char": None, "hash": None}),
        ("[storage.staging]\nenabled = t$0", {"true": None, "false": None}),
        ('[catalog.rules]\n"a.b" = "rules/$0"', {"money.cxl": None}),
        ('[catalog.channels]\na = "$0"', {"rules/": None}),
        ("[channel]\n# $0", {}),
    ],
)
def test_completion(project, text, expected):
    assert offered(project, text) == expected


def test_an_empty_file_is_offered_its_tables(project):
    assert offered(project, "$0")["catalog"] == "[catalog$0]"


def test_hover_explains_a_key_of_a_table_that_is_written_in_parts(project):
    text = '[storage.spill]\n[channel]\n[storage.staging]\nver$0ify = "none"'
    assert "default `blake3`" in hover_at(*project.at(text, "clinker.toml")).markdown


def test_catalog_paths_are_links(project):
    project.write({"acme/channel.cfg.yaml": ""})
    analysis = project.open('[catalog]\nrules.m = "rules/money.cxl"\nchannels.a = "acme"', "clinker.toml")
    assert [link.path.name for link in links(analysis)] == ["money.cxl", "channel.cfg.yaml"]


def test_each_path_begins_where_clinker_begins_it(project):
    project.write({"clinker-lsp.toml": 'clinker.run_from = "."', "jobs/own.csv": ""})
    source = "- {type: source, name: a, config: {name: a, type: csv, %s}}"
    sink = "- {type: sink, name: a, input: orders, config: {name: a, type: csv, path: %s}}"
    assert set(offered(project, source % "path: $0", "jobs/p.yaml")) == {"own.csv"}
    assert "orders.csv" in offered(project, source % "path: own.csv, schema: $0", "jobs/p.yaml")
    assert "orders.csv" in offered(project, sink % "$0", "jobs/p.yaml")
    analysis = project.open(sink % "fees.comp.yaml", "jobs/p.yaml")
    assert [link.path for link in links(analysis)] == [project.folder / "fees.comp.yaml"]
