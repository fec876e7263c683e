"""Runs Windows programs, in a Wine prefix of their own."""

import subprocess
from contextlib import contextmanager
from pathlib import Path, PosixPath
from urllib.parse import quote

from tests.support import Result

# Where Debian has them.
WINE, WINE_SERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver64"
PATIENCE = 600
# Should the tests be killed, Wine ends by itself this long after its last program.
_LINGER_SECONDS = 120
_QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class EditorPath(PosixPath):
    """A path whose URI is spelt as VS Code does on Windows."""

    def as_uri(self):
        return f"file:///z%3A{quote(str(self))}"


class Wine:
    def __init__(self, prefix: Path, python: Path, server: Path):
        self.prefix = prefix
        self.python = [WINE, str(python / "python.exe"), "-I"]
        # As the extension starts it.
        self.clinker_lsp = [*self.python, on_windows(server)]
        self.environment = {
            "WINEPREFIX": str(prefix),
            "WINEPATH": f"{on_windows(python)};{on_windows(python / 'Library/bin')}",
            "WINEDEBUG": "-all",
            # Nothing to download, no menu entries in the user's home, and no debugger to wait for.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
            "LC_ALL": "C.UTF-8",
        }

    @contextmanager
    def running(self):
        """Starts Wine's services first, or they would inherit the pipes of a test and never close them."""
        self.prefix.mkdir()
        subprocess.run([WINE_SERVER, f"--persistent={_LINGER_SECONDS}"], check=True, **_QUIET)
        try:
            for words in (["wineboot", "--init"], ["winecfg", "-v", "win10"]):
                subprocess.run([WINE, *words], check=True, timeout=PATIENCE, **_QUIET)
            yield
        finally:
            for flag in ("--kill", "--wait"):
                subprocess.run([WINE_SERVER, flag], timeout=PATIENCE)

    def command(self, *words, given=b""):
        """Runs `clinker-lsp`. Its output must be UTF-8, and keeps its line ends."""
        return _run([*self.clinker_lsp, *words], given)

    def script(self, text, *arguments):
        """Runs Python. In `text`, `COMMAND` starts `clinker-lsp`."""
        start = f"import subprocess, sys\nCOMMAND = [sys.executable, *{self.clinker_lsp[2:]!r}]\n"
        return _run([*self.python, "-c", start + text, *arguments], b"")

    def add_drive(self, letter, folder):
        folder.mkdir()
        (self.prefix / "dosdevices" / f"{letter}:").symlink_to(folder)


def _run(words, given):
    done = subprocess.run(words, input=given, capture_output=True, timeout=PATIENCE)
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())
