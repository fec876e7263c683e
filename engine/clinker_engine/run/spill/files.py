"""The temporary files that rows overflow into."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from clinker_engine.run.errors import AbortRun, RowError, Status

# Where a block lies in a file: offset and length.
Extent = tuple[int, int]
SpillFile = IO[bytes]

# macOS lets a process open 256 files, and sources and sinks need theirs.
MOST_FILES = 16


class SpillFiles:
    """Lends each holder a file of its own, whose room is freed with it. Past `MOST_FILES`, holders share.

    A file is opened once, and the system removes it when it is closed, however the process ends.
    """

    def __init__(self) -> None:
        self._borrowers = Counter[SpillFile]()
        self._failure: RowError | None = None

    def borrow(self) -> SpillFile:
        import tempfile

        if len(self._borrowers) < MOST_FILES:
            with self._using_disk():
                # Unbuffered, so that closing it has nothing left to write to a full disk.
                file: SpillFile = tempfile.TemporaryFile(buffering=0, prefix="clinker-lsp-")  # noqa: SIM115
        else:
            file = min(self._borrowers, key=self._borrowers.__getitem__)
        self._borrowers[file] += 1
        return file

    def give_back(self, file: SpillFile) -> None:
        self._borrowers[file] -= 1
        if not self._borrowers[file]:
            del self._borrowers[file]
            file.close()

    def append(self, file: SpillFile, data: bytes) -> Extent:
        with self._using_disk():
            offset, rest = file.seek(0, os.SEEK_END), memoryview(data)
            while rest:
                rest = rest[file.write(rest) :]
        return offset, len(data)

    def read(self, file: SpillFile, extent: Extent) -> bytes:
        offset, length = extent
        with self._using_disk():
            file.seek(offset)
            return file.read(length)

    @contextmanager
    def _using_disk(self) -> Iterator[None]:
        """After one failure all use fails, since some holder has stored only a part of its rows."""
        if self._failure:
            raise AbortRun(self._failure)
        try:
            yield
        except OSError as error:
            from tempfile import tempdir

            folder = f"`{tempdir}`" if tempdir else "a temporary folder"
            message = (
                f"the rows beyond `memory.limit` cannot be spilled to {folder}: {error.strerror}; "
                "raise the limit, or set `TMPDIR` to a folder with room"
            )
            self._failure = RowError(message, Status.IO)
            raise AbortRun(self._failure) from None
