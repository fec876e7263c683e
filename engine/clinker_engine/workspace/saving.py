"""The one way to change files on the disk: under temporary names first, and then all of them or none."""

import os
import re
import shutil
import signal
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_DRAFT = r"\.clinker-lsp-([0-9a-f]{8})-([0-9]{1,9})-[0-9a-f]+\.tmp"
# Where we cannot ask whether a draft's process lives, one that was untouched for this long is left over.
_ABANDONED_SECONDS = 24 * 60 * 60
_SHARING_VIOLATION = 32


def save_all(files: Mapping[Path, bytes | None]) -> None:
    """Gives each file its content, or removes it for None. After an `OSError`, all are as they were."""
    drafts: dict[Path, Path | None] = dict.fromkeys(files)
    new_folders: list[Path] = []
    with uninterrupted():
        try:
            for folder in {path.parent for path in files}:
                new_folders += make_folders(folder)
                clear_leftovers(folder)
            for path, content in files.items():
                if content is not None:
                    drafts[path] = draft = new_draft(path)
                    with open(draft, "ab") as file:
                        file.write(content)
            replace_all(drafts)
        except OSError:
            discard(drafts.values(), new_folders)
            raise


@contextmanager
def saved_on_trial(files: Mapping[Path, bytes | None]) -> Iterator[None]:
    """Like `save_all`, but all are put back as they were if the block fails."""
    before = {path: path.read_bytes() if path.exists() else None for path in files}
    new_folders = {up for path in files for up in path.parents if not up.exists()}
    save_all(files)
    try:
        yield
    except BaseException:
        save_all(before)
        discard((), new_folders)
        raise


def make_folders(folder: Path) -> Iterator[Path]:
    """Makes a folder and those above it, and yields each one that is new."""
    for missing in reversed([up for up in (folder, *folder.parents) if not up.exists()]):
        missing.mkdir(exist_ok=True)
        yield missing


def new_draft(path: Path) -> Path:
    """Makes an empty file that can take the place of `path`. No glob for files like `path` matches it."""
    draft = _hidden_beside(path, "tmp")
    draft.touch(exist_ok=False)
    with suppress(OSError):
        # A draft must be writable. `replace_all` gives it the exact mode.
        draft.chmod(path.stat().st_mode | 0o200)
    return draft


def replace_all(drafts: Mapping[Path, Path | None]) -> None:
    """Puts each draft in its file's place, or removes the file for None.

    After an `OSError`, whose `filename` is the file that failed, all are as they were.
    """
    backups = {path: _hidden_beside(path, "old") for path in drafts if path.exists()}
    done: list[Path] = []
    try:
        for path, draft in drafts.items():
            if draft:
                with suppress(OSError):
                    shutil.copymode(path, draft)
            if path in backups:
                _back_up(path, backups[path])
            if draft:
                os.replace(draft, path)
            else:
                path.unlink(missing_ok=True)
            done.append(path)
    except OSError as error:
        if path in backups and not path.exists():
            done.append(path)
        for changed in done:
            # A backup that cannot be put back is left in place: it is the only copy.
            with suppress(OSError):
                os.replace(backups.pop(changed), changed) if changed in backups else changed.unlink()
        is_open = getattr(error, "winerror", None) == _SHARING_VIOLATION
        reason = "it is open in another program; close it there" if is_open else error.strerror
        raise OSError(error.errno, reason, str(path)) from None
    finally:
        discard(backups.values())


def discard(files: Iterable[Path | None], new_folders: Iterable[Path] = ()) -> None:
    """Removes temporary files, and then the folders that were made for them."""
    for path in filter(None, files):
        with suppress(OSError):
            if sys.platform == "win32":
                # It refuses to remove a read-only file.
                path.chmod(0o600)
            path.unlink()
    for folder in sorted(new_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def clear_leftovers(folder: Path) -> None:
    """Removes the drafts that a killed process left in a folder. Those of a running one stay."""
    with suppress(OSError):
        drafts = [found for name in os.listdir(folder) if (found := re.fullmatch(_DRAFT, name))]
        discard(folder / one[0] for one in drafts if _is_abandoned(folder / one[0], one[1], int(one[2])))


@contextmanager
def handling_signals(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Handle the signals that stop a process. Those that are ignored, as under `nohup`, stay so."""
    with ExitStack() as restore:
        for number in _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if (before := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                restore.callback(signal.signal, number, before)
                signal.signal(number, handler)
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds signals back until the end."""
    held: list[int] = []
    try:
        with handling_signals(lambda number, _: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


def _hidden_beside(path: Path, ending: str) -> Path:
    return path.with_name(f".clinker-lsp-{_machine()}-{os.getpid()}-{os.urandom(6).hex()}.{ending}")


@cache
def _machine() -> str:
    """Tells apart the machines and containers that share a folder: each numbers its own processes."""
    name = os.uname().nodename if hasattr(os, "uname") else ""
    with suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(os.fsencode(name)):08x}"


def _is_abandoned(draft: Path, machine: str, process: int) -> bool:
    try:
        # On Windows, `kill` cannot ask without also ending the process.
        if machine != _machine() or os.name != "posix":
            return time.time() - draft.lstat().st_mtime > _ABANDONED_SECONDS
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _back_up(path: Path, backup: Path) -> None:
    if sys.platform == "win32":
        # While another program has the file open, a link to it could be made but not removed.
        os.rename(path, backup)
        return
    try:
        os.link(path, backup)
    except OSError:
        shutil.copy2(path, backup)
