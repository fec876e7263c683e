"""The one way to write a file: under a temporary name, until the whole run has succeeded."""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from types import FrameType
from typing import Self

from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.outcome import Written
from clinker_engine.workspace.files import absolute

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class PendingFile:
    """A file in the making. It holds no descriptor, so a run can have any number of them."""

    def __init__(self, path: Path, draft: Path | None) -> None:
        self.path, self.draft = path, draft
        self.rows = 0

    def write(self, data: bytes, rows: int = 0) -> None:
        self.rows += rows
        if self.draft and data:
            with _reporting(self.path), open(self.draft, "ab") as file:
                file.write(data)


class Publisher:
    """Writes all of a run's files, or none.

    `open` outputs inside a `with`, then `commit`. Leaving it any other way undoes everything.
    Inside, SIGTERM and SIGHUP raise `KeyboardInterrupt`, as Ctrl-C does. Every failure is an `AbortRun`.
    """

    def __init__(self, folder: Path, out_dir: Path | None = None, *, keep: bool = True) -> None:
        """Relative paths start at `out_dir`, or else at `folder`. Without `keep`, nothing is ever written."""
        self._keep = keep
        self._folder, self._out_dir = folder, out_dir and absolute(out_dir)
        self._outputs: dict[Path, PendingFile] = {}
        self._inputs: set[Path] = set()
        self._new_folders: list[Path] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        if self._keep:
            self._exits.enter_context(_handling_signals(signal.default_int_handler))
            self._exits.callback(self._discard)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def protect(self, inputs: Iterable[Path]) -> None:
        """Mark files that the run reads, so that no output may take their place."""
        if self._keep:
            self._inputs.update(_real(path) for path in inputs)
            self._refuse_inputs(self._inputs & self._outputs.keys())

    def open(self, path: str, if_exists: str = "overwrite", suffix_width: int = 0) -> PendingFile:
        """Begin the file at `path`, as a pipeline spells it. It is made even if it stays empty."""
        target = self._placed(path)
        if not self._keep:
            return PendingFile(target, None)
        with _reporting(target):
            if if_exists == "unique_suffix":
                numbered = (target.with_stem(f"{target.stem}-{n:0{suffix_width}}") for n in count(1))
                target = next(name for name in chain([target], numbered) if not self._is_taken(name))
            real = _real(target)
            self._refuse_inputs({real} & self._inputs)
            if real in self._outputs:
                raise _refusal(f"two outputs would be written to `{path}`", target)
            if if_exists == "error" and os.path.lexists(target):
                raise _refusal(f"`{path}` exists, and `if_exists` is `error`", target)
            if real.exists() and not real.is_file():
                raise _refusal(f"`{path}` is not a file, so it cannot be replaced", target)
            with _uninterrupted():
                self._make_folders(real.parent)
                draft = _hidden_beside(real)
                output = self._outputs[real] = PendingFile(target, draft)
                draft.touch(exist_ok=False)
            if real.exists():
                with suppress(OSError):
                    shutil.copymode(real, draft)
        return output

    def commit(self) -> tuple[Written, ...]:
        """Gives every output its name, or none of them."""
        drafts = {real: output.draft for real, output in self._outputs.items() if output.draft}
        for real, draft in drafts.items():
            with _reporting(real), open(draft, "ab") as file:
                os.fsync(file.fileno())
        with _uninterrupted():
            _replace_all(drafts)
            written = tuple(Written(output.path, output.rows) for output in self._outputs.values())
            self._outputs.clear()
            self._new_folders.clear()
        return written

    def _placed(self, path: str) -> Path:
        """Where a file goes. Under `out_dir`, one outside the pipeline's folder keeps only its name."""
        target = absolute(path, self._folder)
        if self._out_dir is None:
            return target
        inside = target.is_relative_to(self._folder)
        return self._out_dir / (target.relative_to(self._folder) if inside else target.name)

    def _is_taken(self, path: Path) -> bool:
        return os.path.lexists(path) or _real(path) in self._outputs

    def _refuse_inputs(self, clashes: set[Path]) -> None:
        if clashes:
            path = min(clashes)
            raise _refusal(f"`{path.name}` is an input of this run, so it will not be overwritten", path)

    def _make_folders(self, folder: Path) -> None:
        for missing in reversed([up for up in (folder, *folder.parents) if not up.exists()]):
            missing.mkdir(exist_ok=True)
            self._new_folders.append(missing)

    def _discard(self) -> None:
        with _uninterrupted():
            _remove(output.draft for output in self._outputs.values())
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    folder.rmdir()


def _replace_all(drafts: dict[Path, Path]) -> None:
    backups = {target: _hidden_beside(target) for target in drafts if target.exists()}
    replaced: list[Path] = []
    try:
        for target, draft in drafts.items():
            with _reporting(target):
                if target in backups:
                    _back_up(target, backups[target])
                os.replace(draft, target)
            replaced.append(target)
    except AbortRun:
        for target in replaced:
            # A backup that cannot be put back is left in place: it is the only copy.
            with suppress(OSError):
                os.replace(backups.pop(target), target) if target in backups else target.unlink()
        raise
    finally:
        _remove(backups.values())


def _back_up(path: Path, backup: Path) -> None:
    try:
        os.link(path, backup)
    except OSError:
        shutil.copy2(path, backup)


def _remove(paths: Iterable[Path | None]) -> None:
    for path in filter(None, paths):
        with suppress(OSError):
            path.unlink()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _hidden_beside(path: Path) -> Path:
    """A temporary name in the folder of `path`, which no glob for files like it matches."""
    return path.with_name(f".clinker-lsp-{os.urandom(6).hex()}.tmp")


def _refusal(message: str, path: Path) -> AbortRun:
    return AbortRun(RowError(message, Status.INVALID, where=(path, None)))


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        message = f"`{path.name}` cannot be written: {getattr(error, 'strerror', None) or error}"
        raise AbortRun(RowError(message, Status.IO, where=(path, None))) from None


@contextmanager
def _handling_signals(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Handle the signals that stop a process. Those that are ignored, as under `nohup`, stay so."""
    with ExitStack() as restore:
        for number in _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if (before := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                restore.callback(signal.signal, number, before)
                signal.signal(number, handler)
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds signals back until the end."""
    held: list[int] = []
    with _handling_signals(lambda number, _: held.append(number)):
        yield
    if held:
        signal.raise_signal(held[0])
