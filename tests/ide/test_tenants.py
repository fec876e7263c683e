"""Editing across the manifests, overlays, groups and catalog of the example workspace."""

import shutil

import pytest

from clinker_engine.diagnostics.diagnostic import apply_edits
from clinker_lsp.ide.completion.complete import complete
from clinker_lsp.ide.hover import hover_at
from clinker_lsp.ide.navigation import definitions, references
from clinker_lsp.ide.rename.rename import rename
from clinker_lsp.ide.rename.result import Refusal
from tests.support import ROOT, analyse_file, command

PIPELINE, COMPOSITION = "pipeline/invoices.yaml", "composition/vat.comp.yaml"
ALDER, BIRCH, CEDAR = (f"channel/{name}/invoices.yaml" for name in ("alder", "birch", "cedar"))
GROUP, MANIFEST = "group/wholesale.group.yaml", "channel/birch/channel.cfg.yaml"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(ROOT / "examples/tenants", tmp_path / "tenants")


def at(root, name, marked, typed=None):
    """The cursor is the `|` of `marked`. With `typed`, that text has replaced it."""
    text, old, new = (root / name).read_text(), marked.replace("|", ""), typed or marked
    offset = text.index(old) + new.index("|")
    return analyse_file(root / name, text.replace(old, new.replace("|", ""), 1), root), offset


def rows(root):
    found = {}
    for tenant in ("alder", "birch", "cedar"):
        out = root.parent / "out" / tenant
        shutil.rmtree(out, ignore_errors=True)
        result = command("run", str(root / PIPELINE), "--channel", f"tenant.{tenant}", "--out-dir", str(out))
        assert result.status == 0, result.err
        found[tenant] = [path.read_text() for path in out.iterdir()]
    return found


def renamed(root, name, marked, new):
    """Renames on the disk, and returns the files that changed."""
    renaming = rename(*at(root, name, marked), new)
    for source, edits in renaming.edits.items():
        source.path.write_text(apply_edits(source, edits).text)
    for old, path in renaming.moves.items():
        old.rename(path)
    return {source.path.relative_to(root).as_posix() for source in renaming.edits}


def comments(root):
    lines = (line for path in sorted(root.rglob("*.*ml")) for line in path.read_text().splitlines())
    return [line for line in lines if not line or line.startswith("#")]


@pytest.mark.parametrize(
    ("name", "marked", "layers"),
    [
        (PIPELINE, "name: |priced", {CEDAR, GROUP}),
        (PIPELINE, "name: |billable", {CEDAR}),
        (PIPELINE, "name: |vat", {ALDER, BIRCH}),
        (PIPELINE, "name: |lines", set()),
        (CEDAR, "target: |billable", {PIPELINE}),
        (GROUP, "after: |priced", {PIPELINE, CEDAR}),
        (GROUP, "name: |discounted", set()),
        (COMPOSITION, "name: |table", {BIRCH}),
        (BIRCH, "|percent", {COMPOSITION}),
        (ALDER, "vat.|exempt", {COMPOSITION}),
        (MANIFEST, "|currency", {PIPELINE}),
        (BIRCH, "|swiss_rates", {"clinker.toml"}),
        ("clinker.toml", '"|billing.invoices"', {ALDER, BIRCH, CEDAR, GROUP, MANIFEST}),
    ],
)
def test_a_rename_leaves_every_tenants_rows_as_they_were(root, name, marked, layers):
    before = rows(root), comments(root)
    assert renamed(root, name, marked, "other") >= {name, *layers}
    assert (rows(root), comments(root)) == before
    assert command("check", "--strict", str(root)).status == 0


@pytest.mark.parametrize(("name", "marked"), [(PIPELINE, "emit |net"), (CEDAR, "|qty")])
def test_a_renamed_column_changes_only_in_the_header(root, name, marked):
    old = marked.partition("|")[2]
    before = {
        tenant: [text.replace(old, "other", 1) for text in texts] for tenant, texts in rows(root).items()
    }
    renamed(root, name, marked, "other")
    assert rows(root) == before


def test_a_group_ties_together_the_nodes_of_all_its_pipelines(root):
    shutil.copy(root / PIPELINE, root / "pipeline/quotes.yaml")
    for name, old, new in (
        ("clinker.toml", "[catalog.pipelines]", '[catalog.pipelines]\nquotes = "pipeline/quotes.yaml"'),
        (GROUP, "[billing.invoices]", "[billing.invoices, quotes]"),
    ):
        (root / name).write_text((root / name).read_text().replace(old, new))
    assert renamed(root, "pipeline/quotes.yaml", "name: |priced", "other") >= {GROUP, PIPELINE, CEDAR}
    assert command("check", "--strict", str(root)).status == 0


def test_a_renamed_channel_keeps_its_manifest_and_its_tests(root):
    assert MANIFEST in renamed(root, "clinker.toml", '"|tenant.birch"', "swiss.birch")
    assert [command(word, str(root)).status for word in ("check", "test")] == [0, 0]


@pytest.mark.parametrize(
    ("name", "marked", "new"),
    [
        (PIPELINE, "name: |billable", "discounted"),
        ("clinker.toml", "resources.|swiss_rates", "standard_rates"),
        ("clinker.toml", '"|billing.vat"', "no id"),
    ],
)
def test_a_rename_that_would_break_a_tenant_is_refused(root, name, marked, new):
    with pytest.raises(Refusal):
        rename(*at(root, name, marked), new)


@pytest.mark.parametrize(
    ("name", "marked", "file", "text"),
    [
        (CEDAR, "target: |billable", PIPELINE, "billable"),
        (CEDAR, "|billing.invoices", "clinker.toml", "billing.invoices"),
        (ALDER, "vat.|exempt", COMPOSITION, "exempt"),
        (BIRCH, "vat.|table", COMPOSITION, "table"),
        (PIPELINE, "|standard_rates", "clinker.toml", "standard_rates"),
    ],
)
def test_definition(root, name, marked, file, text):
    found = definitions(*at(root, name, marked))
    assert [(one.source.path, one.span.of(one.source.text)) for one in found] == [(root / file, text)]


def test_references_cover_the_layers(root):
    found = references(*at(root, PIPELINE, "name: |priced"))
    assert [one.source.path for one in found] == [
        root / name for name in (CEDAR, *[GROUP] * 2, *[PIPELINE] * 2)
    ]


@pytest.mark.parametrize(
    ("name", "old", "typed", "expected"),
    [
        (CEDAR, "target: billable", "target: |", {"lines", "billable", "priced"}),
        (CEDAR, "op: bypass", "op: |", {"add", "set", "patch_schema"}),
        (CEDAR, "cents + 25", "|", {"cents", "percent"}),
        (CEDAR, "target: billing.invoices", "target: billing.|", {"billing.invoices"}),
        (GROUP, "else net", "else |", {"net", "qty"}),
        (ALDER, "  vat.exempt: {value: books}", "  |", {"vat.exempt"}),
        (ALDER, "vat.exempt:", "vat.|:", {"exempt"}),
        (BIRCH, "value: swiss_rates", "value: |", {"swiss_rates", "standard_rates"}),
        (BIRCH, "percent: {source_name: Satz}", "|", {"category", "percent"}),
        (BIRCH, "vat.table:", "|:", {"lines", "vat.table"}),
        (MANIFEST, "currency: {type: string, default: CHF}", "|", {"currency"}),
        (MANIFEST, "labels: {plan: wholesale}", "|", {"labels", "config"}),
    ],
)
def test_completion(root, name, old, typed, expected):
    assert {one.label for one in complete(*at(root, name, old, typed)).suggestions} >= expected


@pytest.mark.parametrize(
    ("name", "marked", "expected"),
    [
        (ALDER, "vat.|exempt", "For `tenant.alder` it is `books`, set by the overlay `invoices.yaml`"),
        (MANIFEST, "|currency", "`CHF`, set by the manifest"),
        (CEDAR, "|cents", "cents: int"),
        (CEDAR, "|billing.invoices", "pipeline/invoices.yaml"),
        (GROUP, "|match", "labels"),
    ],
)
def test_hover(root, name, marked, expected):
    assert expected in hover_at(*at(root, name, marked)).markdown
