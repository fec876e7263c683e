import io
import json
import os
import subprocess
import sys

import pytest

from tests.support import command, edit, snapshot, write_files

KUBERNETES = "apiVersion: v1\nkind: ConfigMap\n---\napiVersion: v1\nkind: Service\n"


def findings(*words):
    return json.loads(command("check", "--format", "json", *words).out)


def codes(*words):
    return [finding["code"] for finding in findings(*words)]


@pytest.fixture
def misspelt(project):
    edit(project / "backfill.yaml", "screen.review", "screen.reviw")
    return project / "backfill.yaml"


@pytest.fixture
def unread(project):
    text = (project / "backfill.yaml").read_text()
    (project / "backfill.yaml").write_text(text[: text.index("  - type: sink\n    name: to_review")])


@pytest.mark.parametrize("spelling", ["sink", "output"])
def test_the_examples_are_clean_in_both_spellings(project, spelling):
    for path in project.glob("*.yaml"):
        path.write_text(path.read_text().replace("type: sink", f"type: {spelling}"))
    (project / "output").mkdir()
    status, out, err = command("check", "--strict")
    assert (status, out) == (0, "")
    if spelling == "sink":
        assert err == "Checked 3 files: no problems.\n"
    else:
        assert "current Clinker refuses `type: output`" in err
        assert err.endswith("Checked 3 files: no errors, 3 things that would stop Clinker here.\n")


def test_json_points_at_the_exact_text(misspelt):
    [finding] = findings()
    line = misspelt.read_text().splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 : finding["end_column"] - 1] == "reviw"
    assert finding.items() >= {"path": "backfill.yaml", "severity": "error", "code": "unknown-port"}.items()
    assert finding["clinker_code"] is None
    assert finding["fixes"][0]["edits"][0]["text"].endswith("review")


def test_two_mistakes_are_reported_at_once(misspelt):
    edit(misspelt, "count(*) > 3", "any(rent == 0)")
    assert len(findings()) == 2


def test_text_underlines_the_mistake(misspelt):
    result = command("check")
    assert result.status == 1
    assert "56 |     input: screen.reviw\n   |                   ^^^^^\n" in result.out
    assert "\x1b" not in result.out


def test_no_color_is_obeyed(misspelt, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in command("check").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in command("check").out


def test_the_other_formats(misspelt):
    assert command("check", "--format", "concise").out.startswith(
        "backfill.yaml:56:19: error[unknown-port]: "
    )
    github = "::error file=backfill.yaml,line=56,endLine=56,col=19,endColumn=24,title=unknown-port::"
    assert command("check", "--format", "github").out.startswith(github)
    [result] = json.loads(command("check", "--format", "sarif").out)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startColumn"] == 19


@pytest.mark.parametrize("style", ["text", "concise", "github"])
def test_a_name_cannot_steer_the_terminal_or_the_workflow(project, style):
    edit(project / "backfill.yaml", "input: leases", r'input: "\e[31m\n::warning::x"')
    out = command("check", "--format", style).out
    assert "\x1b" not in out
    assert "\n::warning" not in out


def test_only_strict_fails_on_a_warning(unread):
    assert (command("check").status, command("check", "--strict").status) == (0, 1)


def test_advice_is_shown_on_request(project):
    (project / "data/leases.csv").unlink()
    assert findings("backfill.yaml") == []
    assert "info" in [finding["severity"] for finding in findings("--advice", "backfill.yaml")]


def test_settings_and_comments_silence_a_code(misspelt, project):
    write_files(project, {"clinker-lsp.toml": 'ignore = ["unknown-port"]'})
    assert codes() == []
    (project / "clinker-lsp.toml").unlink()
    edit(misspelt, "screen.reviw", "screen.reviw  # clinker-lsp: ignore[unknown-port]")
    assert codes() == []


def test_a_fix_keeps_the_mark_the_line_ends_and_the_mode(misspelt):
    def as_windows_saves(text):
        return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")

    broken = misspelt.read_bytes()
    misspelt.write_bytes(as_windows_saves(broken))
    misspelt.chmod(0o640)
    assert command("check", "--fix").status == 1
    assert command("check", "--fix", "--unsafe-fixes").status == 0
    assert misspelt.read_bytes() == as_windows_saves(broken.replace(b"reviw", b"review"))
    assert misspelt.stat().st_mode & 0o777 == 0o640


def test_diff_changes_nothing(misspelt, project):
    before = snapshot(project)
    assert (
        "-    input: screen.reviw\n+    input: screen.review\n"
        in command("check", "--diff", "--unsafe-fixes").out
    )
    assert snapshot(project) == before


def test_standard_input_is_checked_and_fixed(misspelt, monkeypatch):
    def pipe():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(misspelt.read_bytes())))

    pipe()
    assert [(finding["path"], finding["code"]) for finding in findings("-")] == [("-", "unknown-port")]
    pipe()
    assert command("check", "-", "--fix", "--unsafe-fixes").out == misspelt.read_text().replace(
        "reviw", "review"
    )


def test_other_peoples_yaml_is_left_alone_unless_named(project):
    others = {
        "deploy.yaml": KUBERNETES,
        "pipeline.yaml": "pipeline:\n  processors: []\n",
        "kind.yaml": "nodes:\n  - role: control-plane\n",
        "chart.yaml": "a: {{ .Values.x }\n  b: [",
        "latin.yaml": b"name: M\xf6ller\n",
    }
    write_files(project, others)
    assert codes() == codes("--only-pipelines", *others) == []
    assert command("check", "deploy.yaml").status == 1


def test_excludes_hold_for_walks_and_the_hook(misspelt, project):
    write_files(project, {"clinker-lsp.toml": 'exclude = ["backfill.yaml"]'})
    assert codes() == codes("--only-pipelines", "backfill.yaml") == []
    assert codes("backfill.yaml") == ["unknown-port"]


def test_the_hook_checks_the_users_of_a_changed_module(project):
    edit(
        project / "scd2.yaml",
        "emit is_current = valid_to.is_null()",
        "use spans\n        emit is_current = spans.open(valid_to)",
    )
    write_files(project, {"rules/spans.cxl": "fn open(end) = end.is_null()\n"})
    assert codes("--only-pipelines", "rules/spans.cxl") == []
    edit(project / "rules/spans.cxl", "fn open", "fn running")
    assert [finding["path"] for finding in findings("--only-pipelines", "rules/spans.cxl")] == ["scd2.yaml"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_file_that_is_not_utf8_gets_one_diagnostic(misspelt, project, encoding):
    (project / "scd2.yaml").write_bytes(("# Möller\n" + (project / "scd2.yaml").read_text()).encode(encoding))
    assert codes() == ["unknown-port", "unreadable-file"]


def test_the_locale_does_not_matter(misspelt):
    edit(misspelt, "screen.reviw", "screen.reviw  # “note”")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-m", "clinker_lsp", "check"], env=ascii_only, capture_output=True)
    assert done.returncode == 1
    assert rb"\u201cnote\u201d" in done.stdout


def test_check_imports_nothing_slow(project):
    script = "import sys; from clinker_lsp.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    words = [sys.executable, "-c", script, "check", "backfill.yaml"]
    loaded = subprocess.run(words, capture_output=True, text=True).stdout.split()
    assert "clinker_engine.analysis.checks.reshape_cull" in loaded
    libraries = (
        "pygls lsprotocol lark pathspec asyncio dataclasses inspect logging subprocess tempfile pickle"
    )
    ours = (
        "run analysis.channels analysis.checks.combine analysis.checks.edi config.decode.key_errors "
        "config.toml config.yaml.recovery cxl.compiler cxl.parser.errors formats.readers.json values.regex"
    )
    slow = {*libraries.split(), *(f"clinker_engine.{name}" for name in ours.split())}
    if sys.version_info < (3, 12):
        # Later versions of `argparse` and `pathlib` import some of these themselves.
        slow |= {"json", "shutil", "signal", "textwrap", "traceback"}
    assert not slow & set(loaded)


@pytest.mark.parametrize("words", [["nowhere.yaml"], ["--format", "xml"], ["--unsafe-fixes"]])
def test_bad_usage_is_status_2(project, words):
    assert command("check", *words).status == 2


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.rstrip("\n"),
    ],
    ids=["crlf", "bom", "trailing spaces", "no final newline"],
)
def test_how_a_file_is_saved_changes_no_diagnostic_and_no_row(project, saved):
    path = project / "orders.yaml"
    edit(path, "emit revenue = sum(total)", "emit revenue = sum(totl)")

    def seen():
        return command("check", "--format", "concise").out, command("preview", path, "--format", "json").out

    before = seen()
    path.write_bytes(saved(path.read_text()).encode())
    assert "totl" in before[0]
    assert seen() == before


def test_a_pattern_that_the_shell_left_is_expanded(project):
    assert command("check", "*.yaml") == command("check", *sorted(project.glob("*.yaml")))
    missing = command("check", "*.yml")
    assert (missing.status, "'*.yml' does not exist" in missing.err) == (2, True)
