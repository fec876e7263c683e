"""Where each row came from, in one int: the number of its file above `ROW_BITS`, and `$source.row` below."""

import zlib
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import sub
from pathlib import Path
from typing import NamedTuple

ROW_BITS = 40
_ROW_MASK = (1 << ROW_BITS) - 1


class SourceFile(NamedTuple):
    # `$source.name`
    source: str
    # `$source.file`, as Clinker spells it.
    name: str
    path: Path | None = None


# File 0, which rows that no single file gave belong to: a group's totals, a row made from nothing.
MERGED = SourceFile("<merged>", "<merged>")


def row_number(origin: int) -> int:
    """`$source.row`. As an origin of its own, it is that row of the file `MERGED`."""
    return origin & _ROW_MASK


def file_number(origin: int) -> int:
    return origin >> ROW_BITS


def _packed(lines: Sequence[int]) -> bytes:
    """The steps from line to line are much alike, so compressed they take next to no memory."""
    return zlib.compress(array("i", map(sub, lines, [0, *lines])))


@lru_cache(maxsize=16)
def _unpacked(packed: bytes) -> list[int]:
    return list(accumulate(array("i", zlib.decompress(packed))))


class Origins:
    """The files that a run has opened, and the line on which each of their rows starts."""

    def __init__(self) -> None:
        self.files = [MERGED]
        # By source, bad rows included.
        self.rows_read = Counter[str]()
        # Whether any row so far has had undeclared columns. Until then, no one need look for them.
        self.widened = False
        # How many documents each file has given, by its number: itself, and such as X12's sets and groups.
        self.documents = Counter[int]()
        # The line of each row that is not read but given, as those of a slice are.
        self.known_lines: Mapping[int, int] = {}
        self._starts: list[list[int]] = [[]]
        self._lines: list[list[range | bytes]] = [[]]

    def open(self, file: SourceFile) -> int:
        """Note that a file is being read, and give its number."""
        self.files.append(file)
        self._starts.append([])
        self._lines.append([])
        return len(self.files) - 1

    def draw(self, number: int, lines: Sequence[int]) -> range:
        """The origins of a file's next rows, good and bad, which start on `lines`. Both count from 1."""
        source = self.files[number].source
        first = (number << ROW_BITS) + self.rows_read[source] + 1
        self.rows_read[source] += len(lines)
        self._starts[number].append(first)
        self._lines[number].append(lines if isinstance(lines, range) else _packed(lines))
        return range(first, first + len(lines))

    def file(self, origin: int) -> SourceFile:
        return self.files[file_number(origin)]

    def first(self, number: int) -> int:
        """The origin of a file's first row."""
        return next(iter(self._starts[number]), number << ROW_BITS)

    def line(self, origin: int) -> int | None:
        if origin in self.known_lines:
            return self.known_lines[origin]
        number = file_number(origin)
        starts = self._starts[number]
        batch = bisect_right(starts, origin) - 1
        if batch < 0:
            return None
        lines = self._lines[number][batch]
        return (lines if isinstance(lines, range) else _unpacked(lines))[origin - starts[batch]]
