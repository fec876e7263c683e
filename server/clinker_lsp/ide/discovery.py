"""Tell Clinker's files from other people's."""

import os
from collections.abc import Iterator
from pathlib import Path

from clinker_engine.config.document import looks_like_clinker
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.settings import settings_for

SUFFIXES = (".yaml", ".yml", ".cxl")
_NEVER_WALKED = ("node_modules", "__pycache__", "site-packages")


def is_ours(source: SourceText, workspace: Workspace) -> bool:
    """Whether a file that the user did not name is checked."""
    path = source.path
    claimed = (path is not None and path.suffix == ".cxl") or looks_like_clinker(source)
    return claimed and not (path and settings_for(path, workspace).excludes(path))


def candidates(folder: Path, endings: tuple[str, ...] = SUFFIXES) -> Iterator[Path]:
    """The files below `folder` that could be Clinker's, by their names. Hidden folders are passed over."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NEVER_WALKED)
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(endings))


def sources_in(folder: Path, workspace: Workspace) -> Iterator[SourceText]:
    """Clinker's readable files below `folder`."""
    for path in candidates(folder):
        try:
            source = workspace.read(path)
        except Unreadable:
            continue
        if is_ours(source, workspace):
            yield source
