"""The questions that the index answers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from clinker_engine.formats.file_matching import would_read
from clinker_engine.lazy import cached_property
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.fixture_tests import is_manifest
from clinker_engine.workspace.paths import real_path, remembering_paths
from clinker_lsp.ide.index.entries import IndexedSymbol, IndexEntry, User
from clinker_lsp.ide.index.folder import FolderIndex, OnStep
from clinker_lsp.ide.index.uses import FileUse, UseKind

# The kinds of use by which one file becomes a part of another.
_PARTS = (UseKind.FILE, UseKind.COMPOSITION, UseKind.MODULE, UseKind.ID)


def quietly(doing: str, left: int) -> None:
    pass


class WorkspaceIndex:
    """The files in a workspace's folders, or in `only` some, as they are now. Only changes are read again."""

    def __init__(
        self,
        workspace: Workspace,
        only: Sequence[Path] | None = None,
        *,
        step: OnStep = quietly,
        trust_disk: bool = False,
    ) -> None:
        self._reader = workspace.copy()
        tops = dict.fromkeys(workspace.folders if only is None else only)
        folders = [_updated(top, workspace, step, trust_disk) for top in tops]
        # Equal for two indexes of the same workspace only if no file has changed between them.
        self.version = [folder.version for folder in folders]
        self.entries = [entry for folder in folders for entry in folder.entries]
        if len(folders) > 1:
            self.entries = list({entry.path: entry for entry in self.entries}.values())

    def tests(self) -> list[Path]:
        """The folder of each fixture test."""
        return [entry.path.parent for entry in self.entries if entry.kind is None and is_manifest(entry.path)]

    def symbols(self, query: str, most: int) -> list[tuple[IndexEntry, IndexedSymbol]]:
        """Those whose names hold the query's letters in order. The closest matches come first."""
        return list(islice(_matches(self.entries, query.casefold().replace("\n", " ")), most))

    def users(self, path: Path) -> list[User]:
        """The places that name the file at `path`, or have a pattern that it matches."""
        real = real_path(path)
        return [
            User(entry, use)
            for entry in self.entries
            for use in entry.uses
            if (
                would_read(use.config, use.start, path)
                if use.config
                else use.kind is not UseKind.EXCLUSION and real in self._leads_to(entry, use, real.name)
            )
        ]

    def dependents(self, paths: Iterable[Path]) -> list[IndexEntry]:
        """The files that one of `paths` may be a part of, through any number of compositions and modules."""
        pending, found = list(map(real_path, paths)), set[IndexEntry]()
        seen = set(pending)
        for path in pending:
            for entry in (*self._by_target.get(path, ()), *self._by_target.get(path.name, ())):
                found.add(entry)
                if (real := self._real(entry.path)) not in seen:
                    seen.add(real)
                    pending.append(real)
        return [entry for entry in self.entries if entry in found]

    def is_read(self, path: Path) -> bool:
        """Whether some file names `path` as one to read."""
        return self._real(path) in self._read

    @cached_property
    def _read(self) -> set[Path]:
        return {
            self._real(use.target) for one in self.entries for use in one.uses if use.kind is UseKind.FILE
        }

    @cached_property
    def _by_target(self) -> dict[Path | str, list[IndexEntry]]:
        """By real path; and by the file's name where only the calling pipeline knows the folder."""
        found: dict[Path | str, list[IndexEntry]] = defaultdict(list)
        for entry in self.entries:
            for use in entry.uses if entry.kind not in (None, "workspace") else ():
                if use.kind in _PARTS:
                    found[self._real(use.target)].append(entry)
                    if self._is_guess(entry, use):
                        found[use.target.name].append(entry)
        return found

    def _leads_to(self, entry: IndexEntry, use: FileUse, name: str) -> list[Path]:
        """Where a use leads, as far as that may be a file of this name."""
        if use.target.name != name or not self._is_guess(entry, use):
            return [self._real(use.target)]
        if use.kind is UseKind.COMPOSITION:
            return [self._real(use.found(self._reader))]
        if self._reader.is_file(use.target):
            return [self._real(use.target)]
        # A pipeline that calls it has its modules elsewhere.
        callers = self.dependents([entry.path])
        folders = {one.start for caller in callers for one in caller.uses if one.kind is UseKind.MODULE}
        folders |= {one.target for caller in callers for one in caller.uses if one.kind is UseKind.FOLDER}
        return [self._real(folder / use.target.relative_to(use.start)) for folder in folders]

    def _is_guess(self, entry: IndexEntry, use: FileUse) -> bool:
        if use.kind is UseKind.COMPOSITION:
            return not self._reader.is_file(use.target)
        return use.kind is UseKind.MODULE and entry.kind != "pipeline"

    @cached_property
    def _real(self) -> Callable[[Path], Path]:
        return lru_cache(maxsize=None)(real_path)


def _updated(top: Path, workspace: Workspace, step: OnStep, trust_disk: bool) -> FolderIndex:
    # The settings and the catalog may be above `top`.
    root = min(filter(top.is_relative_to, workspace.folders), key=lambda folder: len(folder.parts))
    now = Workspace(
        root, workspace.allowed, workspace.buffers, workspace.environment, editor=workspace.editor
    )
    index = _index_of(top, root, now.allowed, frozenset(now.environment.items()))
    with remembering_paths({}):
        index.update(now, step, trust_disk=trust_disk)
    return index


@lru_cache(maxsize=64)
def _index_of(top: Path, root: Path, allowed: object, environment: object) -> FolderIndex:
    return FolderIndex(top)


def _matches(entries: Sequence[IndexEntry], query: str) -> Iterator[tuple[IndexEntry, IndexedSymbol]]:
    if not query:
        yield from ((entry, symbol) for entry in entries for symbol in entry.symbols)
        return
    first, *rest = map(re.escape, query)
    in_order = re.compile(first + "".join(f"[^\n{letter}]*+{letter}" for letter in rest))
    entries = [entry for entry in entries if in_order.search(entry.names)]
    for entry in entries:
        if f"\n{query}\n" in entry.names:
            yield from ((entry, symbol) for name, symbol in _named(entry) if name == query)
    for entry in entries:
        if query in entry.names:
            yield from ((entry, symbol) for name, symbol in _named(entry) if query in name and name != query)
    for entry in entries:
        yield from (
            (entry, one) for name, one in _named(entry) if query not in name and in_order.search(name)
        )


def _named(entry: IndexEntry) -> Iterator[tuple[str, IndexedSymbol]]:
    return zip(entry.names[1:].split("\n"), entry.symbols, strict=False)
