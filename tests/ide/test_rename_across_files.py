"""A rename respects the data, and the settings, tests and links that lead to what it renames."""

import tomllib

import pytest

from clinker_engine.diagnostics.code import SAMPLE_DATA
from clinker_lsp.ide.rename.rename import rename
from clinker_lsp.ide.rename.result import Refusal
from tests.ide.support import apply_renaming, pipeline, transform
from tests.support import command

SINK = "- {type: sink, name: out, input: calc, config: {name: out, type: csv, path: out.csv}}\n"
TEXT = pipeline(transform("emit n = qty\nemit origin = $source.name") + SINK)
WITH_REGION = SAMPLE_DATA.replace("\n", ",region\n")


def rename_at(project, text, before, new):
    """Renames the name that ends the first `before` in `text`."""
    apply_renaming(rename(*project.at(text.replace(before, f"{before}$0", 1)), new))


@pytest.mark.parametrize(
    ("text", "before", "new", "reason"),
    [
        (TEXT, "emit n", "region", "has a column `region` already"),
        (TEXT, "= qty", "region", "has a column `region` already"),
        (TEXT.replace("emit n", "emit region"), "emit region", "n", "would reappear"),
        (TEXT.replace("out.csv", "out.csv, exclude: [m]"), "emit n", "m", "`out` names a column `m`"),
        (TEXT.replace("= qty", '= "orders" == $source.name'), "name: orders", "sales", "may compare"),
    ],
)
def test_a_rename_that_would_change_the_data_is_refused(project, text, before, new, reason):
    project.write({"orders.csv": WITH_REGION})
    with pytest.raises(Refusal, match=reason):
        rename_at(project, text, before, new)


def test_a_column_that_the_source_drops_is_no_obstacle(project):
    project.write({"orders.csv": WITH_REGION})
    text = TEXT.replace("path: orders.csv", "path: orders.csv\n      on_unmapped: {mode: drop}")
    rename_at(project, text, "emit n", "region")
    assert "emit region" in (project.folder / "pipeline.yaml").read_text()


@pytest.mark.parametrize(
    "settings",
    [
        '[preview.fixtures]\n# orders = "x"\norders = "few.csv"',
        "[preview]\nfixtures = {'orders' = 'few.csv'}",
        'preview.fixtures.orders = "few.csv"',
        '[preview.fixtures."z.yaml"]\norders = "z.csv"\n'
        '[preview.fixtures."pipeline.yaml"]\n"orders" = "few.csv"',
    ],
)
@pytest.mark.parametrize("shared", [False, True])
def test_the_fixture_of_a_source_follows_and_other_pipelines_keep_theirs(project, settings, shared):
    project.write({"clinker-lsp.toml": settings, "few.csv": SAMPLE_DATA})
    other = project.open(TEXT, "z.yaml").settings.fixtures(project.folder / "z.yaml") if shared else {}
    rename_at(project, TEXT, "name: orders", "all sales")
    after = project.open(TEXT).settings
    assert after.fixtures(project.folder / "pipeline.yaml")["all sales"].name == "few.csv"
    assert after.fixtures(project.folder / "z.yaml").items() >= other.items()
    assert shared or "orders" not in after.fixtures(project.folder / "pipeline.yaml")


@pytest.mark.parametrize("before", ["name: orders", "name: calc", "sink, name: out", "emit n", "= qty"])
@pytest.mark.parametrize("mapping", ["", ", mapping: [{n: qty}, {count: n}]", ", mapping: [qty, 'n']"])
def test_a_fixture_test_still_passes(project, before, mapping):
    text = TEXT.replace("out.csv", f"out.csv{mapping}").replace("= qty", "= qty / (qty - 2)")
    text += "error_handling: {strategy: continue, dlq: {path: bad.csv}}\n"
    path = project.open(text).source.path
    assert command("test", "--update", path, "--fixture", f"orders={project.folder}/orders.csv").status == 0
    rename_at(project, text, before, "other")
    assert command("test", path).status == 0
    manifest = tomllib.loads((project.folder / "pipeline.tests/default/test.toml").read_text())
    assert list(manifest["fixtures"]) == ["other" if before == "name: orders" else "orders"]


def test_a_schema_file_under_two_paths_is_one_file(project):
    inline = TEXT[TEXT.index("      schema:") : TEXT.index("  - type: transform")]
    project.write({"orders.schema.yaml": "- {name: qty, type: int}\n"})
    (project.folder / "link.schema.yaml").symlink_to("orders.schema.yaml")
    project.open(TEXT.replace(inline, "      schema: link.schema.yaml\n"), "second.yaml")
    rename_at(project, TEXT.replace(inline, "      schema: orders.schema.yaml\n"), "= qty", "units")
    assert (
        project.folder / "link.schema.yaml"
    ).read_text() == "- {name: units, source_name: qty, type: int}\n"
    assert "emit n = units" in (project.folder / "second.yaml").read_text()

    project.write({"orders.schema.yaml": "- {name: qty, type: int}\n"})
    result = command("check", "--only-pipelines", project.folder / "orders.schema.yaml")
    assert "second.yaml" in result.out


def test_an_expected_correlation_key_follows_its_column(project):
    text = TEXT.replace("path: orders.csv", "path: orders.csv\n      correlation_key: customer")
    text = text.replace("out.csv", "out.csv, include_correlation_keys: true")
    path = project.open(text).source.path
    command("test", "--update", path)
    rename_at(project, text, "key: customer", "buyer")
    assert '"$ck.buyer"' in (project.folder / "pipeline.tests/default/expected/out.jsonl").read_text()
    assert command("test", path).status == 0
