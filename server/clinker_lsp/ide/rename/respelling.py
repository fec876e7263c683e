"""How one path, pattern or module's name must be written, so that it means the same after a move."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clinker_engine.config.model.base import Text
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.cxl.syntax import is_name
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.file_matching import discover, would_read
from clinker_engine.workspace.globs import BadGlob, anchored, has_wildcard
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.spelling import relative_name
from clinker_lsp.ide.index.index import WorkspaceIndex
from clinker_lsp.ide.index.uses import FileUse, UseKind
from clinker_lsp.ide.rename.moved_workspace import MovedWorkspace


class Respeller:
    def __init__(self, then: MovedWorkspace, index: WorkspaceIndex) -> None:
        self._then, self._today, self._index = then, then.today, index

    def spellings(self, use: FileUse, moved: FileUse) -> list[str]:
        """Those that will be right, the best first. `moved` is that use after the move, unedited."""
        if use.kind is UseKind.ID:
            return [use.written]
        if use.config:
            return list(self._of_pattern(use, use.config, moved.start))
        if use.kind is UseKind.MODULE:
            return list(self._of_module(use))
        wanted = self._wanted(use, moved)
        if wanted is None:
            return [use.written]
        if use.kind is UseKind.COMPOSITION:
            return list(self._of_composition(use, moved, wanted))
        if wanted == moved.target:
            return [use.written]
        name = _spelt_like(use.written, wanted, moved.start)
        if use.kind is UseKind.EXCLUSION:
            return list(_of_exclusion(use, wanted, moved.start))
        adds_token = use.kind is UseKind.OUTPUT and name.count("{") != use.written.count("{")
        if adds_token or (use.is_confined and ".." in name.split("/")):
            # An output that nothing reads may as well go to a folder of that name at the new place.
            is_harmless = use.kind is UseKind.OUTPUT and self._then.is_folder(moved.target.parent)
            return [use.written] if is_harmless and not self._index.is_read(use.target) else []
        return [name]

    def _wanted(self, use: FileUse, moved: FileUse) -> Path | None:
        """What the path must lead to. None where it is best left as it is."""
        target, then = use.found(self._today), self._then
        if use.kind is UseKind.OUTPUT:
            if then.destination(target) == moved.target:
                return None
            # Whoever renames an output that nothing reads means to keep it from the next run.
            if self._index.is_read(target):
                return then.destination(target)
        elif self._today.stamp(target) is not None:
            return then.destination(target)
        elif then.is_file(moved.target) or then.is_folder(moved.target):
            return None
        # A file that is not made yet belongs to its folder, if the path names one.
        for folder in target.parents:
            if use.start.is_relative_to(folder):
                break
            if self._today.is_folder(folder):
                return then.destination(folder) / target.relative_to(folder)
        return None

    def _of_composition(self, use: FileUse, moved: FileUse, wanted: Path) -> Iterator[str]:
        found = use.found(self._today)
        if (use.start, use.root, found) == (moved.start, moved.root, wanted):
            yield use.written
        starts = [moved.start, moved.root or moved.start]
        if found != use.target and found == absolute(use.written, use.root or use.start):
            starts.reverse()
        for name in (use.written, *(_spelt_like(use.written, wanted, start) for start in starts)):
            tried = [absolute(name, start) for start in (moved.start, moved.root or moved.start)]
            if next(filter(self._then.is_file, tried), tried[0]) == wanted:
                yield name

    def _of_module(self, use: FileUse) -> Iterator[str]:
        """Its name starts at the folder of modules, wherever that goes."""
        path, depth = use.target, use.written.count(".")
        if not self._today.is_file(path):
            # In a composition the folder is a guess. The index knows those of its callers.
            moving = (old for old in self._then.moves if old.name == path.name)
            loaded = (old for old in moving if any(one.span == use.span for _, one in self._index.users(old)))
            path = next(loaded, path)
        wanted, folder = self._then.destination(path), self._then.destination(path.parents[depth])
        if wanted.suffix == ".cxl" and wanted.is_relative_to(folder):
            parts = wanted.relative_to(folder).with_suffix("").parts
            if ".".join(parts) == use.written or not self._today.is_file(path):
                yield use.written
            elif all(map(is_name, parts)) and use.statement:
                # Under its old name, no call of it has to change.
                alias = use.statement.name.text
                yield ".".join(parts) + ("" if use.statement.alias or parts[-1] == alias else f" as {alias}")

    def _of_pattern(self, use: FileUse, config: SourceConfig, start: Path) -> Iterator[str]:
        """Only the folders before the first wildcard change, and only if that keeps every file."""
        try:
            files = [one.path for one in discover(config, use.start, self._today)]
        except DataError:
            files = []
        kept = [self._then.destination(path) for path in files]
        names = [use.written]
        if config.glob is not None:
            with suppress(BadGlob):
                names = [*self._globs(use, start, bool(files)), *names]
        if (names, start, kept) == ([use.written], use.start, files):
            kept = []
        for name in names:
            written = config if config.glob is None else config.replace(glob=Text(name))
            if all(would_read(written, start, path) for path in kept):
                yield name

    def _globs(self, use: FileUse, start: Path, has_files: bool) -> Iterator[str]:
        base, rest = anchored(use.written, use.start)
        wanted = self._then.destination(base)
        if anchored(use.written, start)[0] == wanted or not (has_files or wanted != base):
            return
        folder = _spelt_like(use.written, wanted, start)
        # An `exclude` is matched against the whole path as it is written, so it could let other files in.
        depends_on_folder = use.config and any("/" in one or one.endswith("*") for one in use.config.exclude)
        if not (has_wildcard(folder) or depends_on_folder):
            yield "/".join([folder.rstrip("/"), *rest] if folder != "." else rest)


def _of_exclusion(use: FileUse, wanted: Path, start: Path) -> Iterator[str]:
    is_anchored, name = "/" in use.written.rstrip("/"), relative_name(wanted, start)
    if not is_anchored and use.written.rstrip("/") in Path(name).parts:
        yield use.written
    elif wanted.is_relative_to(start) and not has_wildcard(name):
        lead = "/" * (use.written.startswith("/") or (is_anchored and "/" not in name))
        yield lead + name + "/" * use.written.endswith("/")


def _spelt_like(written: str, path: Path, start: Path) -> str:
    """`path` from `start`, with the leading `./` and the trailing `/` of the path that it replaces."""
    name = path.as_posix() if os.path.isabs(written) else relative_name(path, start)
    lead = "./" * (written.startswith("./") and name.split("/")[0] not in (".", ".."))
    return lead + name + "/" * written.endswith("/")
