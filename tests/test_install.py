"""The built distribution works outside the checkout."""

import ast
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.lsp.client import Client
from tests.support import ROOT


def test_the_wheel_holds_all_that_it_needs(project, tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path / "dist",
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    libraries = [folder for folder in sys.path if "lib" in Path(folder).parts]
    path = [str(tmp_path / "site"), *libraries]
    start = f"import sys; sys.path = {path!r}; from clinker_lsp.cli.main import main; sys.exit(main())"
    installed = [sys.executable, "-I", "-c", start]
    subprocess.run([*installed, "run", "orders.yaml"], check=True, capture_output=True)
    assert (
        project / "output/large_by_region.csv"
    ).read_text() == "region,orders,revenue\nnorth,2,660\nsouth,1,250\n"
    with Client(project, command=[*installed, "serve"]) as client:
        assert "8 rows" in client.hints(client.open("backfill.yaml")).values()


def test_the_extensions_server_turns_an_old_python_away():
    start = ROOT / "editors/vscode/server/__main__.py"
    ast.parse(start.read_text(), feature_version=(3, 7))
    script = "import runpy, sys; sys.version_info = (3, 9, 6); runpy.run_path(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", script, start], capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith("clinker-lsp needs Python 3.11 or newer")) == (1, True)
