"""Each command on Windows. Most are held to what they give on this system, byte for byte."""

import json
import os
import pty
import shutil
import subprocess
from contextlib import suppress

import pytest

from editors.windows.wine import PATIENCE, on_windows
from tests import shop
from tests.support import EXAMPLES, command, edit, snapshot, write_files

ROWS = "name,qty\nZoë 表,1\nb,2\n"


def pipeline(source="in.csv", *sinks, key="path"):
    nodes = [
        f"{{type: source, name: src, config: {{name: src, type: csv, {key}: '{source}', "
        "schema: [{name: name, type: string}, {name: qty, type: int}]}}",
        *(
            f"{{type: sink, name: o{n}, input: src, config: {{name: o{n}, type: csv, path: '{path}'}}}}"
            for n, path in enumerate(sinks or ["out.csv"])
        ),
    ]
    return "pipeline: {name: p}\nnodes:\n" + "".join(f"  - {node}\n" for node in nodes)


def with_crlf(*paths):
    for path in paths:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


def codes_by_file(result):
    found = {}
    for finding in json.loads(result.out):
        found.setdefault(finding["path"], []).append(finding["code"])
    return found


@pytest.fixture
def same(wine):
    def same(*words):
        result = wine.command(*words)
        assert result == command(*words)
        return result

    return same


@pytest.fixture
def misspelt(project):
    path = project / "sub folder/été.yaml"
    write_files(project, {"sub folder/data/leases.csv": (project / "data/leases.csv").read_bytes()})
    shutil.copy(project / "backfill.yaml", path)
    edit(path, "screen.review", "screen.reviw # 表")
    return path


def test_this_is_windows_with_a_code_page(wine):
    assert wine.script("print(sys.platform, sys.stdout.encoding)").out == "win32 cp1252\r\n"


@pytest.mark.parametrize("format", ["text", "json", "sarif", "github"])
def test_check_reports_in_utf8_with_forward_slashes(same, project, misspelt, format):
    write_files(project, {".gitignore": "/old/drafts/\r\n", "old/drafts/p.yaml": "pipeline: [\nnodes:\n"})
    result = same("check", "--format", format)
    assert (result.status, "unknown-port" in result.out, "drafts" in result.out) == (1, True, False)


def test_check_expands_patterns_and_takes_any_spelling_of_a_path(wine, project, misspelt):
    assert "Checked 3 files" in wine.command("check", "*.yaml").err
    result = wine.command("check", "--format=json", r"sub*\*.yaml", on_windows(misspelt).lower())
    assert codes_by_file(result) == {"sub folder/été.yaml": ["unknown-port"]}


def test_fixes_keep_crlf(wine, same, project):
    path = project / "backfill.yaml"
    with_crlf(path)
    right = path.read_bytes()
    edit(path, "screen.review", "screen.reviw")
    fixing = ["check", "--unsafe-fixes"]
    assert "\n+    input: screen.review\r\n" in same(*fixing, "--diff", "backfill.yaml").out
    piped = wine.command(*fixing, "--fix", "--stdin-filename=backfill.yaml", "-", given=path.read_bytes())
    assert piped.out.encode() == right
    assert wine.command(*fixing, "--fix", "backfill.yaml").status == 0
    assert path.read_bytes() == right


def test_paths_are_read_as_clinker_reads_them_on_windows(wine, project):
    files = {
        "up.yaml": pipeline(r"..\in.csv"),
        "drive.yaml": pipeline("C:in.csv"),
        "rooted.yaml": pipeline("in.csv", r"\out.csv"),
        "input.yaml": pipeline("in.csv", "IN.csv"),
        "twice.yaml": pipeline("in.csv", "data/Out.csv", r"data\out.csv"),
        "from_root.yaml": pipeline("in.csv", r"Jobs\IN.csv"),
        "fine.yaml": pipeline(r"data\**\*.csv", "straße.csv", "strasse.csv", key="glob"),
    }
    write_files(project / "jobs", files | {"in.csv": ROWS, "data/deep/a.csv": ROWS})
    result = wine.command("check", "--format=json", "jobs")
    found = codes_by_file(result)
    assert "overwritten-from-root" in found.pop("jobs/from_root.yaml")
    assert found == {
        "jobs/up.yaml": ["unsafe-path"],
        "jobs/drive.yaml": ["unsafe-path"],
        "jobs/rooted.yaml": ["unsafe-path"],
        "jobs/input.yaml": ["input-overwritten"],
        "jobs/twice.yaml": ["shared-output"],
    }
    assert "refuses a path with `..`" in result.out


def test_check_of_many_files(same, project):
    """So many that a second process is started."""
    files = {
        f"many/é{n}.yaml": pipeline("in.csv").replace("int", "int" if n % 7 else "itn") for n in range(140)
    }
    write_files(project, files | {"many/in.csv": ROWS})
    assert len(codes_by_file(same("check", "--format=json", "many"))) == 20


@pytest.mark.parametrize(
    ("words", "shows"),
    [
        (["preview", "backfill.yaml"], "(vacant)"),
        (["preview", "orders.yaml", "--whole", "--format", "json"], '"sampled": false'),
        (["graph", "orders.yaml"], "totals"),
        (["eval", "name.upper()", "--row", '{"name": "zoë表"}'], "ZOË表"),
        (["eval", "#0987-03-04#.format_date('%-d %e %b %Y')"], "4  4 Mar 0987"),
        (["explain", "unknown-port"], "port"),
    ],
)
def test_commands_that_only_print(same, project, words, shows):
    result = same(*words)
    assert (result.status, shows in result.out) == (0, True)


def test_fixture_tests_pass_in_a_checkout_with_crlf(same, project):
    for name in ("tenants", "edi"):
        shutil.copytree(EXAMPLES / name, project / name)
    with_crlf(*(path for path in snapshot(project) if path.suffix != ".x12"))
    assert same("test").status == 0


def test_a_new_fixture_test_can_be_committed_from_windows(wine, project):
    before = snapshot(project)
    shutil.rmtree(project / "orders.tests")
    assert wine.command("test", "--update", "orders.yaml").status == 0
    assert snapshot(project) == before


def test_init_writes_a_pipeline_that_runs(wine, project):
    write_files(project, {"data/new rows.csv": ROWS})
    assert 'preview "new rows.yaml"' in wine.command("init", r"data\new rows.csv").out
    written = (project / "new rows.yaml").read_bytes()
    assert (b"data/new rows.csv" in written, b"\r" in written) == (True, False)
    assert "Zoë 表" in command("preview", "new rows.yaml").out


def test_a_run_that_spills_gives_the_same_bytes_and_leaves_nothing(wine, project):
    edit(shop.write(project / "shop", 3000), "limit: 2G", "limit: 64K, backpressure: spill")
    expected = command("run", "shop/shop.yaml")
    before = snapshot(project)
    for path in (project / "shop/out").iterdir():
        path.write_bytes(b"old")
    spills = project / "spills"
    spills.mkdir()
    os.utime(spills, (0, 0))
    script = "import os; os.environ['TMPDIR'] = 'spills'; sys.exit(subprocess.call(COMMAND + sys.argv[1:]))"
    assert (wine.script(script, "run", r"shop\shop.yaml"), expected.status) == (expected, 0)
    assert snapshot(project) == before
    assert spills.stat().st_mtime > 0


def test_an_output_that_is_open_elsewhere_loses_nothing(wine, project):
    files = {"p.yaml": pipeline("in.csv", "a.csv", "b.csv", "c.csv"), "in.csv": ROWS}
    write_files(project, files | {"a.csv": "old a", "c.csv": "old c"})
    before = snapshot(project)
    result = wine.script("with open('c.csv'): sys.exit(subprocess.call([*COMMAND, 'run', 'p.yaml']))")
    assert result.status != 0
    assert "`c.csv` cannot be written: it is open in another program" in result.err
    assert snapshot(project) == before


def test_a_run_names_its_files_by_windows_rules(wine, project):
    text = pipeline(r"data\in.csv", r"data\{source_name}-copy.csv")
    write_files(project, {"p.yaml": text, "data/in.csv": ROWS})
    assert wine.command("run", "p.yaml").status == 0
    assert (project / "data/in-copy.csv").read_bytes() == ROWS.encode()


@pytest.mark.parametrize("name", ["what?.csv", "con"])
def test_a_name_that_windows_forbids_is_a_clear_error(wine, project, name):
    write_files(project, {"p.yaml": pipeline("in.csv", "a.csv", name), "in.csv": ROWS})
    before = snapshot(project)
    result = wine.command("run", "p.yaml")
    assert (f"{name}`" in result.err, "Nothing was written" in result.err) == (True, True)
    assert snapshot(project) == before


def test_data_on_another_drive(wine, project, monkeypatch):
    wine.add_drive("d", project.parent / "drive")
    write_files(project, {"p.yaml": pipeline(r"D:\in.csv"), "../drive/in.csv": ROWS})
    monkeypatch.setenv("CLINKER_ALLOW_ABSOLUTE_PATHS", "1")
    assert wine.command("run", "p.yaml").status == 0
    assert (project / "out.csv").read_bytes() == ROWS.encode()
    traced = wine.command("preview", "p.yaml", "--allow-read=D:/", "--trace=o0:1")
    assert "D:/in.csv" in traced.out


def test_a_reader_that_stops_early_is_no_error(wine, project):
    result = wine.script(
        "child = subprocess.Popen([*COMMAND, 'graph', 'orders.yaml'], stdout=subprocess.PIPE)\n"
        "child.stdout.close()\nsys.exit(child.wait())"
    )
    assert (result.status, result.err) == (141, "")


def test_a_console_gets_colour(wine, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    status = subprocess.call([*wine.clinker_lsp, "eval", "nope"], timeout=PATIENCE, **streams)
    os.close(terminal)
    shown = b""
    # Linux ends a terminal's output with an error.
    with open(screen, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    assert (status, b"\x1b[1;31m" in shown) == (1, True)


def test_diff_says_that_it_needs_git(wine, project):
    """conda-forge has no git for Windows."""
    result = wine.command("diff")
    assert (result.status, "`git` cannot be started" in result.err) == (2, True)
