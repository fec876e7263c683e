"""Finds Clinker's files in a folder."""

from collections.abc import Container, Iterator
from pathlib import Path

from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import SUFFIXES, looks_like_clinker
from clinker_engine.workspace.files import Listing, Workspace
from clinker_engine.workspace.gitignore import GitIgnore
from clinker_engine.workspace.settings import settings_for
from clinker_engine.workspace.walk import is_hidden, walk

_NEVER_WALKED = ("node_modules", "__pycache__", "site-packages")


def is_ours(source: SourceText, workspace: Workspace) -> bool:
    """Whether a file that the user did not name is checked."""
    path = source.path
    return looks_like_clinker(source) and not (path and settings_for(path, workspace).excludes(path))


def is_passed_over(folder: Path) -> bool:
    """Whether a search leaves a folder out for its name."""
    return is_hidden(folder) or folder.name in _NEVER_WALKED


def candidates(folder: Path, endings: tuple[str, ...] = SUFFIXES) -> Iterator[Path]:
    """The files below `folder` that could be Clinker's, by their names."""
    git = GitIgnore(folder)
    return candidates_in(listings_below(folder, git, Workspace(folder)), git, endings)


def listings_below(
    folder: Path, git: GitIgnore, workspace: Workspace, known: Container[Path] = ()
) -> list[Listing]:
    """Hidden folders, those that git ignores, and those that are `known` already are passed over."""

    def is_skipped(below: Path) -> bool:
        return below in known or is_passed_over(below) or git.ignores(below, is_folder=True)

    return sorted(walk(folder, workspace, skip=is_skipped), key=lambda listing: listing.path.parts)


def candidates_in(listings: list[Listing], git: GitIgnore, endings: tuple[str, ...]) -> Iterator[Path]:
    paths = (one.path / name for one in listings for name in one.files if name.endswith(endings))
    return (path for path in paths if not git.ignores(path))
