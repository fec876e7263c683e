"""The files of a git commit, read as blobs: no filter, hook or other program of the repository's runs."""

import hashlib
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from clinker_engine.lazy import cached_property
from clinker_engine.workspace.files import MAX_TEXT_BYTES
from clinker_engine.workspace.paths import absolute, real_path
from clinker_engine.workspace.spelling import as_stored

_LINK, _SUBMODULE = b"120000", b"160000"
_MOST_LINKS = 40
_SETTINGS = ("-c", "core.fsmonitor=false")
# A partial clone would otherwise fetch what it lacks, with whatever program its configuration names.
_NO_NETWORK = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}

if sys.platform == "win32":
    # Or else a `git.exe` in the current folder, which may be the repository's, would come before the user's.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


class GitError(Exception):
    """Its text says why there is no old version to read."""


def repository_of(path: Path) -> Path:
    """The real path of the top folder of the repository that holds a file or folder. Raises `GitError`."""
    real = real_path(path if path.is_dir() else path.parent)
    if top := next((up for up in (real, *real.parents) if os.path.exists(up / ".git")), None):
        return top
    raise GitError(f"`{path.name or path}` is not in a git repository, so it has no old version")


class Revision:
    """One commit. Its paths are real and absolute, as if it were checked out at `top`."""

    def __init__(self, top: Path, name: str) -> None:
        """Raises `GitError`, as every method may."""
        self.top, self.name = top, name
        # The name is given as input and not as an argument, so git cannot take it for an option.
        question = os.fsencode(name) + b"\n" if name.isprintable() else b"\n"
        found = self._git("cat-file", "--batch-check=%(objectname) %(objecttype)", given=question).split()
        if len(found) != 2 or found[1] not in (b"commit", b"tag"):
            raise GitError(
                "this git repository has no commit yet, so there is no old version"
                if name == "HEAD"
                else f"git knows no commit `{name}` here; in a shallow clone, fetch it first"
            )
        self._id = found[0].decode()
        self._blobs: dict[bytes, bytes] = {}

    @cached_property
    def _entries(self) -> dict[Path, tuple[bytes, bytes]]:
        """The mode and the id of each file."""
        entries = {}
        for line in self._git("ls-tree", "-r", "-z", "--full-tree", self._id).split(b"\0")[:-1]:
            about, _, name = line.partition(b"\t")
            mode, _, id = about.split()
            path = self.top / os.fsdecode(name)
            # On macOS, git may hold a name in another Unicode form than the disk does.
            entries[as_stored(path) if sys.platform == "darwin" and not name.isascii() else path] = mode, id
        return entries

    @cached_property
    def folders(self) -> dict[Path, set[str]]:
        """The names in each folder."""
        names = defaultdict[Path, set[str]](set)
        for path in self._entries:
            while path != self.top and path.name not in names[path.parent]:
                names[path.parent].add(path.name)
                path = path.parent
        return dict(names)

    def files(self, endings: tuple[str, ...]) -> list[Path]:
        return [path for path in self._entries if path.name.endswith(endings) and self.has(path)]

    def has(self, path: Path) -> bool:
        return path in self._entries and self._entries[path][0] != _SUBMODULE

    def is_link(self, path: Path) -> bool:
        return path in self._entries and self._entries[path][0] == _LINK

    def covers(self, path: Path) -> bool:
        """Whether a file there would be in the commit, and not outside it or in a submodule."""
        above = (up for up in path.parents if up != self.top and up.is_relative_to(self.top))
        return path.is_relative_to(self.top) and not any(os.path.exists(up / ".git") for up in above)

    def resolved(self, path: Path) -> Path:
        """Like `real_path`, but inside the commit it follows the links that the commit has."""
        pending, found, links = list(path.parts[:0:-1]), Path(path.anchor), 0
        while pending and links < _MOST_LINKS:
            found = absolute(pending.pop(), found)
            if self.is_link(found):
                target = found.parent / os.fsdecode(self.read(found))
                pending += target.parts[:0:-1]
                found, links = Path(target.anchor), links + 1
            elif not (found in self._entries or found in self.folders):
                found = real_path(found)
        return found

    def read(self, path: Path) -> bytes:
        id = self._entries[path][1]
        if id not in self._blobs:
            self._blobs[id] = _unchanged(path, id) or self._git("cat-file", "blob", id.decode())
        return self._blobs[id]

    def log(self) -> Path:
        """The file to which git adds a line whenever `HEAD` moves."""
        return self.top / os.fsdecode(self._git("rev-parse", "--git-path", "logs/HEAD").rstrip(b"\n"))

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        # In a hook, git sets these for its own repository, which need not be this one.
        inherited = {
            key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")
        }
        try:
            done = subprocess.run(
                ["git", "-C", self.top, *_SETTINGS, *arguments],
                input=given,
                capture_output=True,
                env=inherited | _NO_NETWORK,
                check=False,
            )
        except OSError as error:
            raise GitError(f"`git` cannot be started ({error.strerror}); is it installed?") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
            raise GitError(f"git cannot read `{self.name}`: {said[0].removeprefix('fatal: ')}")
        return done.stdout


def _unchanged(path: Path, id: bytes) -> bytes | None:
    """The file on the disk, if it is that blob. Most are, and this spares a process for each.

    Git for Windows checks LF out as CRLF, so that is no change.
    """
    with suppress(OSError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= MAX_TEXT_BYTES:
            data = path.read_bytes()
            return data if id in map(_blob_id, {data, data.replace(b"\r\n", b"\n")}) else None
    return None


def _blob_id(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest().encode()
