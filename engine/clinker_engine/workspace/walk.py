"""The one way to visit the folders below a folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from clinker_engine.workspace.files import FileStamp, Workspace


class Listing(NamedTuple):
    """The names in one folder, sorted."""

    path: Path
    files: list[str]
    folders: list[str]
    # Those of the files and folders that are symbolic links.
    links: set[str]


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


def walk(
    top: Path, workspace: Workspace, *, skip: Callable[[Path], bool] | None = None, follow_links: bool = False
) -> Iterator[Listing]:
    """`top` and the folders below it, the nearest first, except those to `skip` and all that they hold.

    It never leaves the workspace, and never follows a link back to a folder above.
    """
    queue = [(top, frozenset[str]())]
    for folder, above in queue:
        if not workspace.is_folder(folder):
            continue
        if follow_links:
            if (real := os.path.realpath(folder)) in above:
                continue
            above |= {real}
        yield (listing := _listing(folder, workspace.stamp(folder)))
        below = (folder / name for name in listing.folders if follow_links or name not in listing.links)
        queue += [(path, above) for path in below if not (skip and skip(path))]


@lru_cache(maxsize=1024)
def _listing(folder: Path, stamp: FileStamp) -> Listing:
    listing = Listing(folder, [], [], set())
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_symlink():
                listing.links.add(entry.name)
            # `entry.is_dir` raises for a link that leads back to itself.
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            (listing.folders if is_folder else listing.files).append(entry.name)
    return listing
