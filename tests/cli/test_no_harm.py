"""What `check` and `test` must leave alone, keep to themselves, and survive."""

import os
import signal
import subprocess
import sys

import pytest

from clinker_engine.diagnostics.code import SAMPLE_DATA
from clinker_lsp.cli import inputs
from tests.ide.support import pipeline, transform
from tests.support import command, edit, snapshot, write_files

SINK = "- {type: sink, name: out, input: calc, config: {name: out, type: csv, path: out.csv}}\n"
GOOD = pipeline(transform("emit n = qty") + SINK)
FIXABLE = GOOD.replace("pipeline: {name: sample}\n", "")
SECRET = "sk-live.4eC39HqLyjWD"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    write_files(folder, {".git/HEAD": "", "orders.csv": SAMPLE_DATA, "p.yaml": GOOD})
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TOKEN", SECRET)
    return folder


def fixed_files(folder, *words):
    before = snapshot(folder)
    command("check", "--fix", "--unsafe-fixes", *words)
    return [
        path.relative_to(folder).as_posix()
        for path, new in sorted(snapshot(folder).items())
        if new != before[path]
    ]


@pytest.mark.parametrize(
    ("searched", "fixed"),
    [
        (".", ["a/keep.old.yaml", "a/p.yaml"]),
        ("a", ["a/keep.old.yaml", "a/p.yaml"]),
        ("build", ["build/p.yaml"]),
    ],
)
def test_a_search_skips_what_git_ignores_unless_it_is_named(folder, searched, fixed):
    names = ["build/p.yaml", "a/build/p.yaml", "a/p.yaml", "a/p.old.yaml", "a/keep.old.yaml", "a/mine.yaml"]
    rules = {
        ".gitignore": "build/\n[z-a]\n*.old.yaml\n",
        "a/.gitignore": "!keep.*",
        ".git/info/exclude": "mine.yaml",
    }
    write_files(folder, dict.fromkeys(names, FIXABLE) | rules)
    assert fixed_files(folder, searched) == fixed


@pytest.mark.parametrize("allowed", [False, True])
def test_a_link_that_leaves_the_workspace_is_never_rewritten(folder, allowed):
    write_files(folder.parent, {"outside.yaml": FIXABLE})
    (folder / "link.yaml").symlink_to("../outside.yaml")
    result = command("check", "--fix", "link.yaml", *["--allow-read", ".."] * allowed)
    assert "outside the workspace" in result.out + result.err
    assert ("nodes:" in result.out) == allowed
    assert (folder.parent / "outside.yaml").read_text() == FIXABLE


@pytest.mark.parametrize(
    "block", ["calculations:\n  - {name: calc, cxl: emit y = x}", "formula: emit y = x", "formula: |\n  x"]
)
def test_a_fix_that_deletes_a_block_is_offered_and_not_applied(folder, block):
    write_files(folder, {"p.yaml": f"{GOOD}{block}\n"})
    result = command("check")
    assert ("manual fix: Remove" in result.out, "--unsafe-fixes" in result.err) == (True, False)
    assert fixed_files(folder) == []


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "iso-8859-15", "latin2"])
def test_no_fix_reads_windows_text_as_latin_1(folder, encoding):
    (folder / "orders.csv").write_bytes(SAMPLE_DATA.replace("ana", "l’€").encode("cp1252"))
    edit(folder / "p.yaml", "path: orders.csv", f"path: orders.csv\n      options: {{encoding: {encoding}}}")
    assert "iconv" in command("check").out
    assert fixed_files(folder) == []


def test_no_fix_in_bulk_writes_an_excluded_column(folder):
    edit(folder / "p.yaml", "path: out.csv", "path: out.csv, exclude: [id], mapping: [id]")
    assert fixed_files(folder) == []


@pytest.mark.parametrize("written", ["'\\t'", "\\t", "tab"])
def test_a_tab_is_written_so_that_it_can_be_seen(folder, written):
    edit(folder / "p.yaml", "path: out.csv", f"path: out.csv, options: {{delimiter: {written}}}")
    assert fixed_files(folder) == ["p.yaml"]
    assert 'delimiter: "\\t"' in (folder / "p.yaml").read_text()


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("input: calc", "input: '${TOKEN}'"),
        ("emit n = qty", "emit n = ${TOKEN}"),
        ("path: orders.csv", "path: ${TOKEN}"),
        ("type: csv", "type: ${TOKEN}"),
        ("name: orders", "name: ${TOKEN}"),
    ],
)
def test_the_value_of_a_variable_is_never_printed(folder, old, new, form):
    edit(folder / "p.yaml", old, new)
    _, out, err = command("check", "--advice", "--format", form)
    assert out
    assert [part for part in ("sk-live", "4eC39") if part in out + err] == []


def test_update_warns_when_it_stores_the_value_of_a_variable(folder):
    edit(folder / "p.yaml", "= qty", '= "${TOKEN}"')
    assert "the value of `${TOKEN}` is stored in `out.jsonl`" in command("test", "--update", "p.yaml").err
    edit(folder / "p.yaml", '"${TOKEN}"', '"${TOKEN}!"')
    result = command("test")
    assert (result.status, SECRET in result.out, "${TOKEN}" in result.out) == (1, False, True)


def test_a_failing_test_shows_no_part_of_a_long_secret(folder, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET * 20)
    edit(folder / "p.yaml", "= qty", '= "${TOKEN}"')
    command("test", "--update", "p.yaml")
    edit(folder / "p.yaml", '"${TOKEN}"', '"Bearer ${TOKEN}"')
    result = command("test")
    assert (result.status, "sk-live" in result.out, "Bearer ${TOKEN}" in result.out) == (1, False, True)


def test_what_would_stop_clinker_is_printed_and_other_advice_is_counted(folder):
    edit(folder / "p.yaml", "path: out.csv", "path: reports/out.csv")
    (folder / "orders.csv").write_text(SAMPLE_DATA.replace("coupon", "note"))
    status, _, err = command("check")
    assert (status, "info[missing-folder]" in err) == (0, True)
    assert "1 thing that would stop Clinker here." in err
    assert err.endswith("`--advice` shows 1 hidden finding.\n")


def test_a_crash_costs_one_file(folder, monkeypatch):
    def analyse(source, *others, real=inputs.analyse, **options):
        return {}[SECRET] if source.path.name == "a.yaml" else real(source, *others, **options)

    monkeypatch.setattr(inputs, "analyse", analyse)
    write_files(folder, {"a.yaml": GOOD, "p.yaml": GOOD.replace("= qty", "= nope")})
    status, out, err = command("check")
    assert (status, "`nope`" in out, SECRET in err) == (70, True, False)
    assert err.startswith("a.yaml: ")
    assert "KeyError in cli/inputs.py" in err
    assert "please report it" in err


@pytest.mark.parametrize("line", ["use", "use a.", "use a as", "use a b", "use a.*", "use 1", "use a; use b"])
@pytest.mark.parametrize("name", ["p.yaml", "rules/m.cxl"])
def test_a_broken_use_line_is_a_diagnostic(folder, name, line):
    texts = {
        "p.yaml": GOOD.replace("emit n", f"{line}\n        emit n"),
        "rules/m.cxl": f"{line}\nlet x = 1\n",
    }
    write_files(folder, {"rules/a.cxl": "let y = 1\n", name: texts[name]})
    assert command("check").status == 1


def test_a_full_disk_is_a_message():
    with open("/dev/full", "w") as full:
        words = [sys.executable, "-m", "clinker_lsp", "check", "--format", "json"]
        result = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 74
    assert result.stderr == "clinker-lsp check: the output cannot be written: No space left on device\n"


def test_a_limit_that_the_system_cannot_take_is_a_message(folder):
    write_files(folder, {"clinker-lsp.toml": "[preview]\nseconds = 99999999999999\n"})
    assert "`seconds` must be at most" in command("check").out
    assert command("preview", "p.yaml").status == 0


def test_clinkers_code_for_rows_of_the_wrong_shape_is_explained():
    assert "# merge-mismatch" in command("explain", "E314").out


@pytest.fixture
def outdated(folder):
    """A test whose two expected files both need an update. Returns them."""
    write_files(folder, {"p.yaml": GOOD + "  " + SINK.replace("out", "copy")})
    command("test", "--update", "p.yaml")
    edit(folder / "p.yaml", "= qty", "= 99")
    return sorted(folder.rglob("*.jsonl"))


def test_a_signal_waits_until_every_expected_file_is_stored(folder, outdated, monkeypatch):
    def replace(old, new, real=os.replace):
        real(old, new)
        signal.raise_signal(signal.SIGTERM)

    names = snapshot(folder).keys()
    monkeypatch.setattr(os, "replace", replace)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        assert command("test", "--update").status == 130
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert ["99" in path.read_text() for path in outdated] == [True, True]
    assert snapshot(folder).keys() == names


def test_if_one_expected_file_cannot_be_stored_none_is(folder, outdated, monkeypatch):
    def replace(old, new, real=os.replace):
        if new == outdated[1]:
            raise PermissionError(13, "Permission denied")
        real(old, new)

    before = snapshot(folder)
    monkeypatch.setattr(os, "replace", replace)
    assert (command("test", "--update").status, snapshot(folder)) == (1, before)
