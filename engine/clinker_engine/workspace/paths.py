"""What a path leads to, and where it lies. `check` asks this so often that `pathlib` is too slow."""

import os
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from clinker_engine.workspace.spelling import as_stored, comparable, folded

Answer = TypeVar("Answer")

_memory = ContextVar[dict[object, Any] | None]("memory", default=None)
# To make a `Path`, and then its text and its hash, takes longer than most questions to the disk.
_parsed = lru_cache(maxsize=1024)(Path)


@contextmanager
def remembering_paths(memory: dict[object, Any]) -> Iterator[None]:
    """Within it, the disk is asked about each path only once. Use a `memory` only while no file changes."""
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)


def remembered(look_up: Callable[[Path], Answer]) -> Callable[[Path], Answer]:
    @wraps(look_up)
    def recalled(path: Path) -> Answer:
        if (memory := _memory.get()) is None:
            return look_up(path)
        answer: Answer
        try:
            answer = memory[look_up, str(path)]
        except KeyError:
            answer = memory[look_up, str(path)] = look_up(path)
        return answer

    return recalled


@remembered
def stat_of(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def exists(path: Path) -> bool:
    return stat_of(path) is not None


@lru_cache(maxsize=1024)
def as_folder(path: str) -> str:
    """A text that starts with that of each folder above, and of no other."""
    return os.path.normcase(path).rstrip(os.sep) + os.sep


def is_inside(path: Path, folder: Path | str) -> bool:
    """As `is_relative_to`, which is much slower, for absolute paths."""
    return as_folder(str(path)).startswith(as_folder(str(folder)))


def absolute(path: Path | str, folder: Path | str = "") -> Path:
    """`path` as seen from `folder`, without `.` and `..`. Links stay as they are spelt."""
    if isinstance(folder, Path) and folder.is_absolute():
        return _joined(str(folder), str(path))
    return Path(os.path.abspath(os.path.join(folder, path)))


@lru_cache(maxsize=1024)
def _joined(folder: str, path: str) -> Path:
    return _parsed(os.path.abspath(os.path.join(folder, path)))


def folders_above(path: Path) -> tuple[Path, ...]:
    """As `path.parents`, which makes each anew."""
    return folder_and_above(os.path.dirname(path))


def folder_of(path: Path) -> Path:
    """As `path.parent`."""
    return _parsed(os.path.dirname(path))


@lru_cache(maxsize=256)
def folder_and_above(folder: str) -> tuple[Path, ...]:
    return _parsed(folder), *_parsed(folder).parents


@remembered
def real_path(path: Path) -> Path:
    """The one name of a file, whichever links lead to it."""
    try:
        real = _parsed(os.path.realpath(path))
    except OSError:
        # On Windows, for a device such as `con` or a drive that is not ready.
        return absolute(path)
    return as_stored(real) if sys.platform == "darwin" else real


@remembered
def identity_of(path: Path) -> Hashable:
    """Equal for the names of one file, made or not, even where `IN.csv` is `in.csv`, as on macOS and Windows.

    A hard link of another name counts as another file, since to replace it leaves the first as it was.
    """
    real = real_path(path)
    if not (status := stat_of(real)):
        return comparable(str(real), real.parent)
    return status.st_dev, status.st_ino, folded(str(real))


def is_same_file(one: Path, other: Path) -> bool:
    """Whether two paths of a like name are one file. For unlike names it does not ask the disk."""
    return folded(one.name) == folded(other.name) and identity_of(one) == identity_of(other)
