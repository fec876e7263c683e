"""A workspace as it was at a commit, but with today's data."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType

from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import SUFFIXES
from clinker_engine.workspace.files import SETTINGS_FILE, FileStamp, Listing, Unreadable, Workspace, decode
from clinker_engine.workspace.git import Revision
from clinker_engine.workspace.gitignore import GitIgnore

# The stamp of a folder that only the commit has.
_OLD_FOLDER = (0,)


class OldWorkspace(Workspace):
    """Pipelines, and all that they are made of, come from the commit. Data comes from the disk.

    So does what no commit could hold: a file that git ignores, or one of another repository.
    """

    def __init__(self, today: Workspace, revision: Revision, texts: Iterable[Path] = ()) -> None:
        """`texts` are files that are known to be no data, whatever their names end in."""
        super().__init__(
            today.root, today.allowed, today.buffers, today.environment, today.invocation, today.editor
        )
        self._revision, self._texts = revision, set(texts)
        self._ignore = GitIgnore(revision.top)

    def copy(self, buffers: Mapping[Path, str] = MappingProxyType({})) -> "OldWorkspace":
        return OldWorkspace(super().copy(buffers), self._revision, self._texts)

    def read(self, path: Path) -> SourceText:
        if path.name != SETTINGS_FILE:
            self._texts.add(path)
        return super().read(path)

    def is_folder(self, path: Path) -> bool:
        return super().is_folder(path) or self.stamp(path) == _OLD_FOLDER

    def listing(self, folder: Path) -> Listing:
        today, real = super().listing(folder), self._revision.resolved(folder)
        names = self._revision.folders.get(real, set()) if self.is_folder(folder) else set()
        files = {*today.files, *(name for name in names if name.endswith(SUFFIXES))}
        folders = {*today.folders, *(name for name in names if real / name in self._revision.folders)}
        return Listing(
            folder,
            sorted(name for name in files - folders if name in today.links or self.is_file(folder / name)),
            sorted(folders),
            (today.links - names) | {name for name in names if self._revision.is_link(real / name)},
        )

    def _stamp(self, path: Path) -> FileStamp:
        today = super()._stamp(path)
        is_text = path.name.endswith(SUFFIXES) or path in self._texts
        if (today is not None and not is_text) or "\0" in str(path):
            return today
        real = self._revision.resolved(path)
        if not self._is_readable(real):
            return None
        if real in self._revision.folders:
            return today or _OLD_FOLDER
        if is_text and self._revision.has(real):
            data = self._revision.read(real)
            try:
                return decode(data, path).text
            except Unreadable as reason:
                # One that is not text is as broken as it would be on the disk.
                return f"\0{reason}"
        return None if self._revision.covers(real) and not self._is_ignored(real) else today

    def _is_ignored(self, path: Path) -> bool:
        folders = path.parents[: path.parents.index(self._revision.top)]
        return self._ignore.ignores(path) or any(self._ignore.ignores(up, is_folder=True) for up in folders)
