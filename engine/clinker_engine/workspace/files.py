"""The one way to read a file: confined to the workspace, cached, unsaved buffers first."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import BinaryIO, NamedTuple

from clinker_engine.lazy import cached_property
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.invocation import UNSPECIFIED, Invocation
from clinker_engine.workspace.paths import (
    as_folder,
    exists,
    folder_and_above,
    folder_of,
    real_path,
    remembered,
    stat_of,
)

if sys.platform == "win32":
    from clinker_engine.workspace.windows import open_shared as _opener
else:
    _opener = None

SETTINGS_FILE = "clinker-lsp.toml"
ROOT_MARKERS = (SETTINGS_FILE, "clinker.toml", ".git")
MAX_TEXT_BYTES = 32 * 1024 * 1024
_USUAL_BYTES = 32 * 1024
# As an allowed folder, it stands for every drive of Windows too.
EVERYWHERE = Path("/")

# Differs whenever a file's content, or a folder's list of names, does. None where there is nothing.
FileStamp = tuple[int, ...] | str | None
FileVersion = tuple[Path, FileStamp]


class Unreadable(Exception):
    """A file cannot be read. The text completes a sentence that begins with the file's name."""


class Missing(Unreadable):
    def __init__(self, reason: str = "does not exist") -> None:
        super().__init__(reason)


class Outside(Unreadable):
    def __init__(self, workspace: "Workspace") -> None:
        how = "in the editor's setting `clinker.allowRead`" if workspace.editor else "with `--allow-read`"
        super().__init__(f"is outside the workspace; allow its folder {how}")


class Listing(NamedTuple):
    """The names in one folder, sorted."""

    path: Path
    files: list[str]
    folders: list[str]
    # Those of the files and folders that are symbolic links.
    links: set[str]


class Editor(NamedTuple):
    """What an editor adds to a workspace."""

    # The other folders that are open in it.
    folders: tuple[Path, ...] = ()
    # How often it has reported a change of each file, by real path.
    reports: Mapping[Path, int] = {}


class Workspace:
    """What one analysis or run may read. Paths are absolute.

    It remembers what it was asked for, so that `changed` can tell when a result has gone stale.
    """

    def __init__(
        self,
        root: Path | None,
        allowed: Iterable[Path] = (),
        buffers: Mapping[Path, str] = MappingProxyType({}),
        environment: Mapping[str, str] | None = None,
        invocation: Invocation = UNSPECIFIED,
        editor: Editor | None = None,
    ) -> None:
        self.root = root
        self.allowed = tuple(allowed)
        self.editor = editor
        # The user's own folders, in which a rename or a fix may change files.
        self.folders = (*filter(None, [root]), *(editor.folders if editor else ()))
        self.buffers = dict(buffers)
        self.environment = dict(os.environ if environment is None else environment)
        # What the command line or the editor says. `Settings.invocation` adds what the settings say.
        self.invocation = invocation
        self.touched: dict[Path, FileStamp] = {}
        self._readable = tuple(as_folder(str(real_path(one))) for one in (*self.folders, *self.allowed))

    def copy(self, buffers: Mapping[Path, str] = MappingProxyType({})) -> "Workspace":
        """A copy, perhaps with more buffers. What it reads is not a dependency of this one."""
        merged = {**self.buffers, **buffers}
        copy = Workspace(self.root, self.allowed, merged, self.environment, self.invocation, self.editor)
        if not buffers:
            # A rename can have thousands of buffers, and checking each makes a copy.
            copy._real_buffers = self._real_buffers
        return copy

    def holds(self, path: Path) -> bool:
        """Whether `path` may be read, once its links and `..` are followed."""
        return self._resolved(path) is not None

    def owns(self, path: Path) -> bool:
        """Whether `path` may be changed too: a folder that is only allowed may not."""
        return any(real_path(path).is_relative_to(real_path(folder)) for folder in self.folders)

    def stamp(self, path: Path) -> FileStamp:
        """A key for caching whatever is derived from `path`."""
        found = self._stamp(path)
        self.touched.setdefault(path, found)
        return found

    def depend_on(self, touched: Mapping[Path, FileStamp]) -> None:
        """Add what was read elsewhere. The older stamp stays, so that a change between the two is noticed."""
        self.touched = {**touched, **self.touched}

    def changed(self, buffers: Mapping[Path, str]) -> bool:
        """Whether anything that was asked for is different now, given today's unsaved buffers."""
        now = Workspace(self.root, self.allowed, buffers, {}, editor=self.editor)
        return any(now.outdated(self.touched.items()))

    def outdated(self, versions: Iterable[FileVersion]) -> Iterator[FileVersion]:
        """Those of some earlier stamps that are not today's."""
        # Following a path's links takes ten times as long as `stat`, so that is left for the doubtful cases.
        reports = self.editor.reports if self.editor else {}
        unsaved = {status[-1] for status in map(_status, self.buffers) if status}
        for path, stamp in versions:
            if isinstance(stamp, str):
                is_same = self.buffers.get(path) == stamp
            elif status := _status(path):
                is_same = stamp == (*status, reports.get(path, 0)) and status[-1] not in unsaved
            else:
                is_same = stamp is None and path not in self.buffers
            if not is_same and self._stamp(path) != stamp:
                yield path, stamp

    def files_read(self) -> set[Path]:
        """The real paths of all that was asked for, whether or not it exists."""
        return set(filter(None, map(self._resolved, self.touched)))

    def is_file(self, path: Path) -> bool:
        stamp = self.stamp(path)
        return isinstance(stamp, str) or (stamp is not None and stat.S_ISREG(_mode(path)))

    def is_folder(self, path: Path) -> bool:
        return self.stamp(path) is not None and stat.S_ISDIR(_mode(path))

    def children(self, folder: Path) -> list[Path]:
        """What a folder holds, in name order; nothing if it cannot be listed."""
        try:
            return [folder / name for name in sorted(os.listdir(folder))] if self.is_folder(folder) else []
        except OSError:
            return []

    def listing(self, folder: Path) -> Listing:
        """Of a folder that `is_folder`."""
        return _listing(folder, self.stamp(folder))

    def open(self, path: Path) -> BinaryIO:
        """The bytes of a file. Raises `Unreadable`."""
        return open_version(path, self._require(path))

    def read(self, path: Path) -> SourceText:
        """The text of a file: the same object for as long as it is unchanged. Raises `Unreadable`."""
        return _read(path, self._require(path))

    def _require(self, path: Path) -> FileStamp:
        stamp = self.stamp(path)
        if stamp is None:
            raise Missing if self.holds(path) else Outside(self)
        return stamp

    def _stamp(self, path: Path) -> FileStamp:
        if (real := self._resolved(path)) is None:
            return None
        if self.buffers and (text := self.buffers.get(path, self._real_buffers.get(real))) is not None:
            return text
        status = _status(path)
        return status and (*status, self.editor.reports.get(real, 0) if self.editor else 0)

    def _resolved(self, path: Path) -> Path | None:
        """The real path of `path`, if it may be read."""
        try:
            real = real_path(path)
        except ValueError:
            return None
        return real if self._is_readable(real) else None

    def _is_readable(self, real: Path) -> bool:
        return as_folder(str(real)).startswith(self._readable) or EVERYWHERE in self.allowed

    @cached_property
    def _real_buffers(self) -> dict[Path, str]:
        """A file's unsaved text is seen through each link to it."""
        return {real: text for path, text in self.buffers.items() if (real := self._resolved(path))}


def _mode(path: Path) -> int:
    return found.st_mode if (found := stat_of(path)) else 0


def _status(path: Path) -> tuple[int, ...] | None:
    # Tools that copy a file can keep its size and `mtime`. They cannot keep `ctime`, except on Windows.
    found = stat_of(path)
    return found and (found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino)


def root_of(path: Path) -> Path:
    """The nearest folder above a file that marks a project, or else its own."""
    return _root_from(folder_of(path))


@remembered
def _root_from(folder: Path) -> Path:
    ups = folder_and_above(str(folder))
    return next((up for up in ups if any(exists(up / marker) for marker in ROOT_MARKERS)), folder)


def read_bounded(file: BinaryIO) -> bytes:
    """All of a text file, or enough of it for `decode` to refuse."""
    # A read sets aside as much memory as it asks for, which takes longer than reading most files.
    data = file.read(_USUAL_BYTES)
    return data + file.read(MAX_TEXT_BYTES) if len(data) == _USUAL_BYTES else data


def decode(data: bytes, path: Path | None) -> SourceText:
    """Raises `Unreadable`."""
    if len(data) > MAX_TEXT_BYTES:
        raise Unreadable(f"is larger than {MAX_TEXT_BYTES >> 20} MiB, the most that Clinker reads")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Unreadable("is UTF-16; save it as UTF-8")
    try:
        return SourceText(data.decode().removeprefix("\ufeff"), path)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(
            f"is not UTF-8 (byte {data[error.start]:02X} on line {line}); save it as UTF-8"
        ) from None


def open_version(path: Path, stamp: FileStamp) -> BinaryIO:
    """The bytes of a file that a workspace has stamped: its unsaved text, if it has any."""
    if isinstance(stamp, str):
        return io.BytesIO(stamp.encode(errors="replace"))
    try:
        # Opening a pipe or a device could block for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Unreadable("is not a file")
        return open(path, "rb", opener=_opener)
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None


@lru_cache(maxsize=256)
def _read(path: Path, stamp: FileStamp) -> SourceText:
    if isinstance(stamp, str):
        return SourceText(stamp.removeprefix("\ufeff"), path)
    with open_version(path, stamp) as file:
        return decode(read_bounded(file), path)


@lru_cache(maxsize=1024)
def _listing(folder: Path, stamp: FileStamp) -> Listing:
    listing = Listing(folder, [], [], set())
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if is_link := _is_link(entry):
                listing.links.add(entry.name)
            # `entry.is_dir` raises for a link that leads back to itself.
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            (listing.folders if is_folder else listing.files).append(entry.name)
    return listing


def _is_link(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        # A junction links to a folder, and `is_symlink` denies it.
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        return tag == stat.IO_REPARSE_TAG_MOUNT_POINT or entry.is_symlink()
    return entry.is_symlink()
