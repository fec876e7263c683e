"""The spellings of one file's name.

The disks of Windows and macOS usually take `IN.csv` for `in.csv`. Those of macOS also take `é` for the same
letter whether it is written as one character or as two.
"""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize


def relative_name(path: Path, folder: Path) -> str:
    """`path` as it is written from `folder`, with `/`. On another drive of Windows it stays absolute."""
    with suppress(ValueError):
        path = Path(os.path.relpath(path, folder))
    return path.as_posix()


def folded(name: str) -> str:
    """Equal for all spellings that some disk may take for one."""
    return normalize("NFD", name).casefold()


def comparable(name: str, folder: Path) -> str:
    """Equal for the spellings that the disk of `folder` takes for one, whether or not the file exists."""
    if sys.platform == "darwin":
        name = normalize("NFC", name)
    # Not `casefold`: Windows tells `ß` from `ss`.
    lower = name.lower()
    return lower if lower != name and _ignores_case((folder / name).parent) else name


def as_stored(path: Path) -> Path:
    """An absolute path as its folders list it. On macOS, `realpath` leaves it as it was typed."""
    if path.parent == path:
        return path
    folder, name = as_stored(path.parent), path.name
    with suppress(OSError):
        names = _names_in(folder, os.stat(folder).st_mtime_ns)
        if name not in names and os.path.lexists(folder / name):
            name = next((stored for stored in names if folded(stored) == folded(name)), name)
    return folder / name


@lru_cache(maxsize=1024)
def _names_in(folder: Path, modified: int) -> frozenset[str]:
    return frozenset(os.listdir(folder))


@lru_cache(maxsize=1024)
def _ignores_case(folder: Path) -> bool:
    """Asks for a name in the folder, or above it on the same disk, in the other case. Nothing is written."""
    for up in (folder, *folder.parents):
        with suppress(OSError, ValueError):
            names = os.listdir(up)
            if other := next(
                (one.swapcase() for one in names if one.isascii() and one != one.swapcase()), ""
            ):
                return other not in names and os.path.lexists(up / other)
            if os.path.ismount(up):
                break
    return False
