"""The memory limit of a run, and the files that rows overflow into."""

import os
import pickle
from collections.abc import Iterator, Sequence
from sys import getsizeof
from typing import Any, BinaryIO

from clinker_engine.run.rows import Item, Row

# What is read back at once from each of the runs that are being merged, and how many runs that may be.
BLOCK_ITEMS = 256
FAN_OUT = 64

# Where a block lies in a holder's file: offset and length.
Extent = tuple[int, int]


class Memory:
    """Shares one limit among all that hold rows. Past it, whoever holds the most spills."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.held = 0
        self.spilled_bytes = 0
        self.holders: set[Holder] = set()

    def relieve(self) -> None:
        while self.held > self.limit:
            largest = max(self.holders, key=lambda holder: holder.held * holder.can_spill)
            if not (largest.held and largest.can_spill):
                return
            largest.spill()

    def close(self) -> None:
        for holder in list(self.holders):
            holder.close()


class Holder:
    """Something that holds rows, and can move them to a file of its own.

    The file has no name, so the system reclaims it however the process ends.
    """

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.held = 0
        # False while it is giving its rows back.
        self.can_spill = True
        self._file: BinaryIO | None = None

    def spill(self) -> None:
        """Store everything that is in memory, and `release` it."""
        raise NotImplementedError

    def hold(self, size: int) -> None:
        """Count bytes that are now held. Call it last: it may spill this holder."""
        self.held += size
        self.memory.held += size
        self.memory.holders.add(self)
        self.memory.relieve()

    def release(self, size: int | None = None) -> None:
        """Count bytes that were let go: by default, all."""
        size = self.held if size is None else min(size, self.held)
        self.held -= size
        self.memory.held -= size

    def hand_over(self, items: list[Item], size: int) -> Iterator[list[Item]]:
        """Empty `items`, which are all that is held, in slices from the front."""
        items.reverse()
        while items:
            self.release(self.held * size // len(items))
            some = items[: -size - 1 : -1]
            del items[-size:]
            yield some

    def store(self, items: Sequence[Any]) -> Extent:
        if self._file is None:
            import tempfile

            self._file = tempfile.TemporaryFile(prefix="clinker-lsp-")  # noqa: SIM115
            self.memory.holders.add(self)
        offset = self._file.seek(0, os.SEEK_END)
        pickler = pickle.Pickler(self._file, pickle.HIGHEST_PROTOCOL)
        # Rows have no cycles, so the memo would only cost time.
        pickler.fast = True
        pickler.dump(items)
        length = self._file.tell() - offset
        self.memory.spilled_bytes += length
        return offset, length

    def load(self, blocks: Sequence[Extent]) -> Iterator[list[Any]]:
        for offset, length in blocks:
            assert self._file
            self._file.seek(offset)
            yield pickle.loads(self._file.read(length))

    def close(self) -> None:
        self.release()
        self.memory.holders.discard(self)
        if self._file:
            # Closing the raw file drops what is still buffered, which a full disk would refuse again.
            getattr(self._file, "raw", self._file).close()
            self._file = None


def weigh(rows: Sequence[Row]) -> int:
    """About how many bytes the rows take, judged by a few of them."""
    sample = rows[:: len(rows) // 4 + 1]
    return sum(map(_size, sample)) * len(rows) // max(len(sample), 1)


def _size(value: Any) -> int:
    size, pending = 8, [value]
    while pending:
        item = pending.pop()
        if item is not None:
            size += (getsizeof(item) + 15) & -16
            if isinstance(item, tuple | list):
                pending += item
            elif isinstance(item, dict):
                pending += item.values()
    return size
