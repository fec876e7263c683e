"""Windows' Python under Wine, with the server of the .vsix. `make test-windows` installs all three."""

import os
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from editors.windows.wine import Wine
from tests.support import EXAMPLES


@pytest.fixture(scope="session")
def wine():
    with TemporaryDirectory(prefix="clinker-wine-") as name, pytest.MonkeyPatch.context() as patch:
        folder, python = Path(name), Path(os.environ["WINDOWS_PYTHON"])
        extension = folder / "Zoë's extensions"
        with zipfile.ZipFile(os.environ["VSIX"]) as package:
            package.extractall(extension)
        wine = Wine(folder / "prefix", python, extension / "extension/dist/server")
        for key in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "DISPLAY", "WAYLAND_DISPLAY"):
            patch.delenv(key, raising=False)
        for key, value in wine.environment.items():
            patch.setenv(key, value)
        with wine.running():
            yield wine


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of the examples, as the current folder. No code page has all the letters of its name."""
    folder = tmp_path / "my données 表"
    shutil.copytree(EXAMPLES, folder, ignore=shutil.ignore_patterns("output", "tenants", "edi"))
    (folder / ".git").mkdir()
    monkeypatch.chdir(folder)
    return folder
