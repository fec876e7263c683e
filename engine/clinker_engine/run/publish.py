"""Writes the files of a run: under temporary names, until the whole run has succeeded."""

import os
import signal
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Self

from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.outcome import Written
from clinker_engine.workspace import saving
from clinker_engine.workspace.paths import absolute, identity_of, real_path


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
        # The `identity_of` each output, and of each input.
        self._taken: set[Hashable] = set()
        self._inputs: set[Hashable] = set()
        self._new_folders: list[Path] = []
        self._cleared: set[Path] = set()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        if self._keep:
            self._exits.enter_context(saving.handling_signals(signal.default_int_handler))
            self._exits.callback(self._discard)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def protect(self, inputs: Iterable[Path]) -> None:
        """Mark files that the run reads, so that no output may take their place."""
        if self._keep:
            self._inputs.update(map(identity_of, inputs))
            self._refuse_inputs(self._outputs)

    def open(self, path: str, if_exists: str = "overwrite", suffix_width: int = 0) -> PendingFile:
        """Begin the file at `path`, as a pipeline spells it. It is made even if it stays empty."""
        target = self._placed(path)
        if not self._keep:
            return PendingFile(target, None)
        with _reporting(target):
            if if_exists == "unique_suffix":
                numbered = (target.with_stem(f"{target.stem}-{n:0{suffix_width}}") for n in count(1))
                target = next(name for name in chain([target], numbered) if not self._is_taken(name))
            real = real_path(target)
            self._refuse_inputs([real])
            if (identity := identity_of(real)) in self._taken:
                raise _refusal(f"two outputs would be written to `{path}`", target)
            if if_exists == "error" and os.path.lexists(target):
                raise _refusal(f"`{path}` exists, and `if_exists` is `error`", target)
            if real.exists() and not real.is_file():
                raise _refusal(f"`{path}` is not a file, so it cannot be replaced", target)
            if real.parent not in self._cleared:
                self._cleared.add(real.parent)
                saving.clear_leftovers(real.parent)
            with saving.uninterrupted():
                self._new_folders += saving.make_folders(real.parent)
                output = self._outputs[real] = PendingFile(target, saving.new_draft(real))
            self._taken.add(identity)
        return output

    def commit(self) -> tuple[Written, ...]:
        """Gives every output its name, or none of them."""
        drafts = {real: output.draft for real, output in self._outputs.items() if output.draft}
        for real, draft in drafts.items():
            with _reporting(real), open(draft, "ab") as file:
                os.fsync(file.fileno())
        with saving.uninterrupted():
            try:
                saving.replace_all(drafts)
            except OSError as error:
                raise _failure(error, Path(error.filename)) from None
            written = tuple(Written(output.path, output.rows) for output in self._outputs.values())
            self._outputs.clear()
            self._taken.clear()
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
        return os.path.lexists(path) or identity_of(path) in self._taken

    def _refuse_inputs(self, outputs: Iterable[Path]) -> None:
        if clashes := [path for path in outputs if identity_of(path) in self._inputs]:
            path = min(clashes)
            raise _refusal(f"`{path.name}` is an input of this run, so it will not be overwritten", path)

    def _discard(self) -> None:
        with saving.uninterrupted():
            saving.discard((output.draft for output in self._outputs.values()), self._new_folders)


def _refusal(message: str, path: Path) -> AbortRun:
    return AbortRun(RowError(message, Status.INVALID, where=(path, None)))


def _failure(error: OSError | ValueError, path: Path) -> AbortRun:
    message = f"`{path.name or path}` cannot be written: {getattr(error, 'strerror', None) or error}"
    return AbortRun(RowError(message, Status.IO, where=(path, None)))


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise _failure(error, path) from None
