"""Completion of the names of files, folders and modules."""

from collections.abc import Iterator
from pathlib import Path

from clinker_engine.analysis.graph import Analysis
from clinker_engine.cxl.syntax import is_name
from clinker_engine.workspace.paths import absolute
from clinker_lsp.ide.completion.suggestion import Category, Suggestion


def file_names(
    analysis: Analysis, start: Path | None, typed_folder: str, suffixes: tuple[str, ...]
) -> Iterator[Suggestion]:
    """The folders, and the files whose names end in one of `suffixes`, for a path that begins at `start`."""
    here = analysis.source.path
    if start and "\0" not in typed_folder:
        for path, is_folder in _listing(analysis, absolute(typed_folder, start)):
            if is_folder:
                yield Suggestion(f"{path.name}/", Category.FOLDER)
            elif path != here and path.name.endswith(suffixes):
                yield Suggestion(path.name, Category.FILE)


def module_names(analysis: Analysis, prefix: str) -> Iterator[Suggestion]:
    """What can follow `use a.b.`, where `prefix` is `a.b.`."""
    names = {
        name.removeprefix(prefix).partition(".")[0]
        for name in analysis.catalog.rules
        if name.startswith(prefix)
    }
    if analysis.rules_folder:
        for path, is_folder in _listing(analysis, analysis.rules_folder.joinpath(*prefix.split("."))):
            if is_folder or (path.suffix == ".cxl" and path != analysis.source.path):
                names.add(path.stem)
    return (Suggestion(name, Category.MODULE) for name in sorted(names) if is_name(name))


def _listing(analysis: Analysis, folder: Path) -> Iterator[tuple[Path, bool]]:
    workspace = analysis.workspace.copy()
    return ((path, path.is_dir()) for path in workspace.children(folder) if not path.name.startswith("."))
