import pytest

from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.settings import settings_for


def settings(folder, text):
    (folder / "clinker-lsp.toml").write_text(text)
    return settings_for(folder / "etl/p.yaml", Workspace(folder))


def test_version_1_opens_whole(tmp_path):
    found = settings(
        tmp_path,
        """
        version = 1
        dialect = "sink"
        ignore = ["unknown-port"]
        exclude = ["old"]
        [preview]
        sample = 5
        seconds = 2
        megabytes = 300
        hints = { rows = true, rules = false, values = false }
        [preview.fixtures]
        orders = "all.csv"
        people = "people.csv"
        "etl/p.yaml" = { orders = "own.csv" }
        """,
    )
    options, preview = found.options, found.options.preview
    assert found.diagnostics == ()
    assert (options.dialect, options.ignore, options.exclude) == ("sink", ("unknown-port",), ("old",))
    assert (preview.sample, preview.seconds, preview.megabytes, preview.hints.rules) == (5, 2, 300, False)
    assert found.fixtures(tmp_path / "etl/p.yaml") == {
        "orders": tmp_path / "own.csv",
        "people": tmp_path / "people.csv",
    }
    assert found.fixtures(tmp_path / "q.yaml")["orders"] == tmp_path / "all.csv"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("dialet = 'sink'", "did you mean `dialect`"),
        ("ignore = 'unknown-port'", "must be a list of strings"),
        ("ignore = ['unknown-prot']", "did you mean `unknown-port`"),
        ("preview.sample = 0", "above 0"),
        ("preview.sample = true", "above 0"),
    ],
)
def test_a_bad_setting_is_named_and_the_others_apply(tmp_path, text, says):
    found = settings(tmp_path, f"exclude = ['old']\n{text}")
    assert [says in diagnostic.message for diagnostic in found.diagnostics] == [True]
    assert found.options.exclude == ("old",)


def test_broken_toml_is_one_diagnostic(tmp_path):
    assert ["not valid TOML" in found.message for found in settings(tmp_path, "a = ").diagnostics] == [True]


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [("bad", True), ("bad/", True), ("etl/bad/*.yaml", True), ("**/p.yaml", True), ("*.yaml", True),
     ("bad/p.yaml", False), ("/bad", False), ("etl/*.yaml", False), ("ba", False), ("build", False),
     ("./etl", True), ("./bad", False), ("p.yaml/", True), ("etl/*", True), ("etl/bad/p.yaml/**", True),
     ("[a-c]ad", True), ("[!b]ad", False), ("!other", False), ("bad ", False), ("[z-a]", False),
     ("[^b]ad", True), ("", False)],
)  # fmt: skip
def test_excludes_are_relative_to_the_settings(tmp_path, pattern, excluded):
    (folder := tmp_path / "build").mkdir()
    assert settings(folder, f"exclude = ['{pattern}']").excludes(folder / "etl/bad/p.yaml") is excluded


@pytest.mark.parametrize("name", ["!old", "#old", "old[1", "old ", r"a\b"])
def test_what_gitignore_treats_specially_is_plain_text_in_exclude(tmp_path, name):
    assert settings(tmp_path, f"exclude = ['{name}']").excludes(tmp_path / name / "p.yaml")
