"""The index of one folder, and how it keeps up with the disk and with unsaved text."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from clinker_engine.workspace.discovery import candidates_in, listings_below
from clinker_engine.workspace.file_kinds import SUFFIXES
from clinker_engine.workspace.files import SETTINGS_FILE, FileStamp, FileVersion, Listing, Workspace
from clinker_engine.workspace.fixture_tests import MANIFEST
from clinker_engine.workspace.gitignore import GitIgnore
from clinker_lsp.ide.index.entries import IndexEntry, entry_for

# It is told what is being done, and how many files are left. It may raise, to give up.
OnStep = Callable[[str, int], object]

ENDINGS = (*SUFFIXES, SETTINGS_FILE, MANIFEST)
_GIT_NAMES = (".git", ".gitignore")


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
        # What the last search rests on: git's rules, its folders, and the names in them that it went by.
        self._git = GitIgnore(top)
        self._searched: dict[Path, FileStamp] | None = None
        self._names: dict[Path, object] = {}
        self._buffers: dict[Path, str] = {}

    @property
    def entries(self) -> list[IndexEntry]:
        return [entry for entry in self._entries.values() if entry]

    def update(self, now: Workspace, step: OnStep, *, trust_disk: bool = False) -> None:
        """With `trust_disk`, only unsaved text is taken to have changed since the last update."""
        self._note_changes(now, trust_disk)
        if self._searched is None:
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
        if self._searched is not None and not trust_disk and self._git.changed():
            self._searched = None
        if self._searched is not None and not trust_disk:
            for path, _ in list(now.outdated(self._searched.items())):
                # Most changes to a folder, such as a save or new data, leave the search as it was.
                stamp = now.stamp(path)
                if not (now.is_folder(path) and self._names.get(path) == _names_in(now.listing(path))):
                    self._searched = None
                    break
                self._searched[path] = stamp

    def _search(self, now: Workspace) -> None:
        self._git, witness = GitIgnore(self.top), now.copy()
        listings = listings_below(self.top, self._git, witness)
        found = {path: self._entries.get(path) for path in candidates_in(listings, self._git, ENDINGS)}
        self._pending |= found.keys() - self._entries.keys()
        self.version += list(found) != list(self._entries)
        self._entries = found
        self._names = {listing.path: _names_in(listing) for listing in listings}
        self._searched = witness.touched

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


def _names_in(listing: Listing) -> object:
    files = [name for name in listing.files if name.endswith(ENDINGS) or name in _GIT_NAMES]
    return files, listing.folders, listing.links
