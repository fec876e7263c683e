"""The index of one folder, and how it keeps up with the disk and with unsaved text."""

import os
from collections import defaultdict
from collections.abc import Callable, Container
from pathlib import Path
from typing import NamedTuple

from clinker_engine.workspace.discovery import candidates_in, listings_below
from clinker_engine.workspace.file_kinds import SUFFIXES
from clinker_engine.workspace.files import SETTINGS_FILE, FileStamp, FileVersion, Workspace
from clinker_engine.workspace.fixture_tests import MANIFEST
from clinker_engine.workspace.gitignore import GitIgnore
from clinker_lsp.ide.index.entries import IndexEntry, entry_for

# It is told what is being done, and how many files are left. It may raise, to give up.
OnStep = Callable[[str, int], object]

ENDINGS = (*SUFFIXES, SETTINGS_FILE, MANIFEST)
_GIT_NAMES = (".git", ".gitignore")


class _Searched(NamedTuple):
    stamp: FileStamp
    files: list[Path]
    folders: frozenset[str]
    git_names: list[str]


class FolderIndex:
    """An update may be interrupted anywhere: work is noted as pending before its cause is forgotten."""

    def __init__(self, top: Path) -> None:
        self.top = top
        # In the order of a search, None for other people's files.
        self._entries: dict[Path, IndexEntry | None] = {}
        self._pending: set[Path] = set()
        # It grows whenever an entry may have changed.
        self.version = 0
        # The files whose entries rest on each version of a file.
        self._readers: dict[FileVersion, set[Path]] = defaultdict(set)
        # The folders that were searched, and the rules of git that the search went by.
        self._searched: dict[Path, _Searched] = {}
        self._git = GitIgnore(top)
        self._buffers: dict[Path, str] = {}

    @property
    def entries(self) -> list[IndexEntry]:
        return [entry for entry in self._entries.values() if entry]

    def update(self, now: Workspace, step: OnStep, *, trust_disk: bool = False) -> None:
        """With `trust_disk`, only unsaved text is taken to have changed since the last update."""
        self._note_changes(now, trust_disk)
        if not (trust_disk and self._searched):
            self._search(now)
        for path in sorted(self._pending):
            step("to index", len(self._pending))
            if path in self._entries:
                self._index(path, now)
            self._pending.remove(path)

    def _note_changes(self, now: Workspace, trust_disk: bool) -> None:
        versions = list(self._readers)
        if trust_disk:
            edited = {path for path, _ in self._buffers.items() ^ now.buffers.items()}
            versions = [one for one in versions if one[0] in edited] if edited else []
        for version in list(now.outdated(versions)):
            self._pending |= self._readers[version]
            del self._readers[version]
        self._buffers = now.buffers

    def _search(self, now: Workspace) -> None:
        """Lists the folders that have changed, and those that are new."""
        if self._git.changed():
            self._searched, self._git = {}, GitIgnore(self.top)
        old = self._searched
        changed = [path for path, _ in now.outdated((path, one.stamp) for path, one in old.items())]
        if old and not changed:
            return
        searched = dict(old)
        for path in changed:
            del searched[path]
        for path in sorted(changed or [self.top]):
            if path not in searched and (path == self.top or _is_reached(path, searched)):
                searched |= self._listed(path, now, searched)
        if old and _git_files(searched) != _git_files(old):
            self._searched, self._git = {}, GitIgnore(self.top)
            self._search(now)
            return
        reached: dict[Path, _Searched] = {}
        for path in sorted(searched, key=lambda path: path.parts):
            if path == self.top or _is_reached(path, reached):
                reached[path] = searched[path]
        found = {path: self._entries.get(path) for folder in reached.values() for path in folder.files}
        self._pending |= found.keys() - self._entries.keys()
        self.version += list(found) != list(self._entries)
        self._entries, self._searched = found, reached

    def _listed(self, top: Path, now: Workspace, known: Container[Path]) -> dict[Path, _Searched]:
        now.touched = {}
        return {
            one.path: _Searched(
                now.touched[one.path],
                list(candidates_in([one], self._git, ENDINGS)),
                frozenset(one.folders) - one.links,
                [name for name in _GIT_NAMES if name in one.files or name in one.folders],
            )
            for one in listings_below(top, self._git, now, known)
        }

    def _index(self, path: Path, now: Workspace) -> None:
        now.touched = {}
        entry = entry_for(path, now)
        self.version += 1
        self._entries[path] = entry
        for version in now.touched.items():
            self._readers[version].add(path)


def may_change_index(path: Path) -> bool:
    """Whether a change at `path` may matter. What is no file may be a folder, or may have been one."""
    if ".git" in path.parts[:-1] or "node_modules" in path.parts:
        return False
    return path.name.endswith((*ENDINGS, *_GIT_NAMES)) or not os.path.isfile(path)


def _git_files(searched: dict[Path, _Searched]) -> set[Path]:
    return {path / name for path, folder in searched.items() for name in folder.git_names}


def _is_reached(folder: Path, searched: dict[Path, _Searched]) -> bool:
    return folder.parent in searched and folder.name in searched[folder.parent].folders
