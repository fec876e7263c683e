"""The memory limit of a run, and how all that hold rows share it."""

from collections.abc import Iterable, Iterator, Sequence
from sys import getsizeof
from typing import Any, ClassVar

from clinker_engine.run.rows import BATCH_ROWS, Item
from clinker_engine.run.spill.encoding import decode
from clinker_engine.run.spill.files import Extent, SpillFile, SpillFiles

# The most sorted runs, or shares of keys, that are read side by side. A prime, so that it spreads any hashes.
FAN_OUT = 61
# So few rows are read or worked on together, however small the limit.
FEWEST_ROWS = 32


class Memory:
    """Shares one limit among all that hold rows. Past it, whoever frees the most for the least spills."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.held = 0
        self.spilled_bytes = 0
        self.holders: set[Holder] = set()
        self.files = SpillFiles()

    def block_length(self, like: Sequence[Any]) -> int:
        """How many items `like` these to store as one block, so that `FAN_OUT` blocks take little room."""
        fitting = self.limit / 8 / FAN_OUT * len(like) / weigh(like)
        return int(min(max(fitting, FEWEST_ROWS), BATCH_ROWS))

    def relieve(self, growing: "Holder") -> None:
        while self.held > self.limit:
            largest = max(self.holders, key=lambda holder: holder.held * holder.can_spill / holder.reluctance)
            if not (largest.held and largest.can_spill):
                return
            # Of two lookups the earlier is known to fit, while the growing one may pass the limit alone.
            is_rival = type(growing) is type(largest) and growing.held * growing.reluctance > largest.held
            (growing if is_rival and growing.can_spill else largest).spill()

    def close(self) -> None:
        for holder in list(self.holders):
            holder.close()


class Holder:
    """Something that holds rows, and can move them to disk."""

    # How much dearer it is to spill a byte of this kind of holder.
    reluctance: ClassVar[int] = 1

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.held = 0
        # False while it is giving its rows back.
        self.can_spill = True
        self._file: SpillFile | None = None

    def spill(self) -> None:
        """Store everything that is in memory, and `release` it."""
        raise NotImplementedError

    def hold(self, size: int) -> None:
        """Count bytes that are now held. Call it last: it may spill this holder."""
        self.held += size
        self.memory.held += size
        self.memory.holders.add(self)
        self.memory.relieve(self)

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

    def store(self, data: bytes) -> Extent:
        if self._file is None:
            self._file = self.memory.files.borrow()
            self.memory.holders.add(self)
        self.memory.spilled_bytes += len(data)
        return self.memory.files.append(self._file, data)

    def read(self, block: Extent) -> Iterable[Any]:
        assert self._file
        return decode(self.memory.files.read(self._file, block))

    def close(self) -> None:
        self.release()
        self.memory.holders.discard(self)
        if self._file:
            self.memory.files.give_back(self._file)
            self._file = None


def weigh(rows: Sequence[Any]) -> int:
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
