"""Which files a source reads, and in what order."""

import errno
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinker_engine.config.model.source import MATCHERS, SourceConfig
from clinker_engine.formats.errors import DataError
from clinker_engine.workspace.files import Missing, Outside, Workspace
from clinker_engine.workspace.globs import BadGlob, expand, glob_matches, glob_regex
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.walk import walk

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}

DANGLING = "is a link to a file that does not exist"


class DataFile(NamedTuple):
    # As Clinker spells it in `$source.file`.
    name: str
    path: Path


def matcher_of(config: SourceConfig) -> str | None:
    """The key that says which files are read."""
    return next((key for key in MATCHERS if getattr(config, key) is not None), None)


def discover(config: SourceConfig, folder: Path, workspace: Workspace) -> list[DataFile]:
    """A source's files, in order. Raises `DataError` for a malformed pattern or a missing named file."""
    listing = config.files
    if listing.take_first is not None and listing.take_last is not None:
        raise DataError("`files` may have `take_first` or `take_last`, but not both")
    try:
        candidates = [
            file for file in _candidates(config, folder, workspace) if not _is_excluded(config, file)
        ]
    except BadGlob as reason:
        raise DataError(f"a glob pattern is malformed: {reason}") from None
    found = [file for file in candidates if workspace.is_file(file.path) and _is_within_limits(config, file)]
    for file in candidates if config.glob is None else ():
        if workspace.stamp(file.path) is None:
            absent = Missing() if workspace.holds(file.path) else Outside(workspace)
            raise DataError(f"`{file.name}` {why_no_file(file.path, workspace) or absent}")
        # Clinker passes over what is no plain file.
        if not found and listing.on_no_match == "error" and (odd := why_no_file(file.path, workspace)):
            raise DataError(f"`{file.name}` {odd}")
    if listing.sort_by != "name":
        found.sort(key=lambda file: _time(file, created=listing.sort_by == "created"))
    elif len(found) > 1:
        found.sort(key=_name_order)
    if listing.sort_order == "desc":
        found.reverse()
    if listing.take_last is not None:
        return found[max(0, len(found) - listing.take_last) :]
    return found[: listing.take_first]


def why_no_file(path: Path, workspace: Workspace) -> str | None:
    """What is at a path in place of a file or a folder, as the rest of a sentence. None if nothing is."""
    if not workspace.holds(path):
        return None
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        if error.errno == errno.ELOOP:
            return "is a link that leads back to itself"
        return DANGLING if os.path.islink(path) else None
    if stat.S_ISREG(mode) or stat.S_ISDIR(mode):
        return None
    return (
        f"is {'a named pipe' if stat.S_ISFIFO(mode) else 'a device or a socket'}, which Clinker does not read"
    )


def would_read(config: SourceConfig, folder: Path, path: Path) -> bool:
    """Whether a source's `glob` or `regex` would match `path` if it existed. A malformed one would not."""
    file = found_at(path, folder)
    try:
        if _is_excluded(config, file):
            return False
        if config.regex is None:
            return glob_matches(config.glob or "", folder, path)
    except BadGlob:
        return False
    from clinker_engine.values.regex.matching import Regex
    from clinker_engine.values.regex.parse import problem

    in_reach = path.parent == folder or (config.files.recursive is not False and path.is_relative_to(folder))
    return in_reach and not problem(config.regex) and Regex(config.regex).matches(file.name)


def _is_excluded(config: SourceConfig, file: DataFile) -> bool:
    """Raises `BadGlob`."""
    patterns = [glob_regex(pattern) for pattern in config.exclude]
    return any(pattern.fullmatch(file.name) or pattern.fullmatch(file.path.name) for pattern in patterns)


def found_at(path: Path, folder: Path) -> DataFile:
    return DataFile((path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix(), path)


def _candidates(config: SourceConfig, folder: Path, workspace: Workspace) -> Iterator[DataFile]:
    if config.glob is not None:
        yield from (found_at(path, folder) for path in expand(config.glob, folder, workspace))
    elif config.regex is not None:
        from clinker_engine.values.regex.matching import Regex
        from clinker_engine.values.regex.parse import problem

        if reason := problem(config.regex):
            raise DataError(f"the `regex` is malformed: {reason}")
        pattern = Regex(config.regex)
        listings = walk(folder, workspace, skip=lambda below: config.files.recursive is False)
        paths = (one.path / name for one in listings for name in one.files if name not in one.links)
        yield from (file for path in paths if pattern.matches((file := found_at(path, folder)).name))
    else:
        names = config.paths or (() if config.path is None else [config.path])
        yield from (DataFile(str(name), absolute(name, folder)) for name in names)


def _name_order(file: DataFile) -> tuple[bool, tuple[str, ...]]:
    """Sorts paths part by part, as Clinker does, with those that start with `./` or `/` first."""
    return not file.name.startswith(("./", "/")), Path(file.name).parts


def _status(file: DataFile) -> os.stat_result:
    try:
        return os.stat(file.path)
    except OSError as error:
        raise DataError(f"`{file.name}` cannot be read: {error.strerror}") from None


def _time(file: DataFile, *, created: bool = False) -> float:
    status = _status(file)
    # Before Python 3.12, Windows gives the time of creation as `st_ctime`.
    otherwise = status.st_ctime if os.name == "nt" else status.st_mtime
    return getattr(status, "st_birthtime", otherwise) if created else status.st_mtime


def _is_within_limits(config: SourceConfig, file: DataFile) -> bool:
    return not (
        (config.min_size is not None and _status(file).st_size < config.min_size)
        or (config.max_size is not None and _status(file).st_size > config.max_size)
        or (config.modified_after is not None and _time(file) < _moment(config.modified_after))
        or (config.modified_before is not None and _time(file) > _moment(config.modified_before))
    )


def _moment(bound: str) -> float:
    """Seconds since 1970, for an age or a time."""
    if bound[-1] in _SECONDS:
        return time.time() - int(bound[:-1]) * _SECONDS[bound[-1]]
    from clinker_engine.values.date_patterns import parse_rfc3339

    if (moment := parse_rfc3339(bound)) is None:
        raise DataError(f"`{bound}` is not a time")
    return moment.epoch_nanos / 1e9
