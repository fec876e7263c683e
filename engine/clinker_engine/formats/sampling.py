"""The head of a data file: all that checks ever read."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any

from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.reading import Binder, Rows, open_bytes
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.values.values import Value
from clinker_engine.workspace.files import FileStamp, Unreadable, Workspace, open_version

HEAD_BYTES = 128 * 1024
HEAD_ROWS = 1000


class Head(Record):
    """The first bytes of a data file. It is the same object for as long as the file is unchanged."""

    path: Path
    data: bytes
    # Whether that is all of the file.
    whole: bool

    def stream(self) -> io.BufferedReader:
        """The head as a file. Reading past its end raises `EndOfHead`."""
        return io.BufferedReader(_Stream(self))

    @cached_property
    def source(self) -> SourceText:
        """The head as text, so that a diagnostic can point into it."""
        return SourceText(self.data.decode("utf-8-sig", "replace"), self.path)


class Sample(Record):
    """The rows that a head gives under some read options."""

    # None if the header could not be read.
    header: tuple[str, ...] | None
    rows: tuple[Rows, ...]
    # What ended the reading early.
    error: DataError | None
    # Whether these are all the rows of the file. If not, what they lack may come later.
    whole: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every column that was seen, in order."""
        seen = (name for rows in self.rows for name in rows.raw.names())
        return tuple(dict.fromkeys([*(self.header or ()), *seen]))

    @cached_property
    def lines(self) -> list[int]:
        return [line for rows in self.rows for line in rows.raw.lines]

    def cells(self, key: str) -> list[Value]:
        """One column's cells, as the file has them."""
        return [cell for rows in self.rows for cell in rows.raw.column(key)]

    def values(self, index: int) -> list[Value]:
        """The typed values of the declared column at `index`. A bad cell is null."""
        return [value for rows in self.rows for value in rows.columns[index]]


class EndOfHead(DataError):
    """The head has run out before the file. Nothing is wrong."""


def head_of(path: Path, workspace: Workspace) -> Head | None:
    """The start of a data file. None if it cannot be read."""
    stamp = workspace.stamp(path)
    try:
        return None if stamp is None else _head(path, stamp)
    except (Unreadable, OSError):
        return None


@lru_cache(maxsize=32)
def sample_of(head: Head, read_options: ReadOptions) -> Sample:
    header, rows, count = None, [], 0
    try:
        header, chunks, _ = open_bytes(head.stream(), read_options)
        binder = Binder(read_options)
        for chunk in chunks:
            for bound in binder.bind(chunk.head(HEAD_ROWS - count)):
                rows.append(bound)
            if (count := count + len(chunk.lines)) >= HEAD_ROWS:
                break
        else:
            return Sample(header, tuple(rows), None, whole=True)
    except EndOfHead:
        pass
    except DataError as error:
        return Sample(header, tuple(rows), error.with_traceback(None))
    return Sample(header, tuple(rows), None)


@lru_cache(maxsize=128)
def _head(path: Path, stamp: FileStamp) -> Head:
    with open_version(path, stamp) as file:
        data = file.read(HEAD_BYTES + 1)
    return Head(path, data[:HEAD_BYTES], len(data) <= HEAD_BYTES)


class _Stream(io.RawIOBase):
    def __init__(self, head: Head) -> None:
        self._whole, self._bytes = head.whole, io.BytesIO(head.data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._bytes.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if not (count := self._bytes.readinto(buffer)) and not self._whole:
            raise EndOfHead("only the head of the file is read")
        return count
