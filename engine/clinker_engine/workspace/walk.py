"""The one way to visit the folders below a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from clinker_engine.workspace.files import Listing, Workspace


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
        yield (listing := workspace.listing(folder))
        below = (folder / name for name in listing.folders if follow_links or name not in listing.links)
        queue += [(path, above) for path in below if not (skip and skip(path))]
