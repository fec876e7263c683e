"""A list that is on disk."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from clinker_engine.run.spill.encoding import encode
from clinker_engine.run.spill.files import Extent
from clinker_engine.run.spill.memory import FEWEST_ROWS, Holder

_CACHED_BLOCKS = 16


class Tape(Sequence[Any]):
    """Items in a holder's file, in blocks. Read them in order, or by index if each is near a recent one."""

    def __init__(self, holder: Holder, items: Iterable[Any] = ()) -> None:
        self._holder = holder
        self.block_length = FEWEST_ROWS
        self._extents: list[Extent] = []
        # The index of each block's first item, and then the number of items.
        self._starts = [0]
        self._cached: dict[int, list[Any]] = {}
        self.extend(items)

    def append(self, block: Sequence[Any]) -> None:
        """Add some items as one block."""
        if block:
            self.append_encoded(encode(block), len(block))

    def append_encoded(self, data: bytes, length: int) -> None:
        self._extents.append(self._holder.store(data))
        self._starts.append(len(self) + length)

    def extend(self, items: Iterable[Any]) -> None:
        remaining = iter(items)
        while block := list(islice(remaining, self.block_length)):
            self.append(block)
            if len(block) == self.block_length:
                self.block_length = self._holder.memory.block_length(block)

    def blocks(self) -> Iterator[list[Any]]:
        return map(list, map(self._holder.read, self._extents))

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self._holder.read, self._extents))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: Any) -> Any:
        if index < 0:
            index += len(self)
        number = bisect_right(self._starts, index) - 1
        if number not in self._cached:
            if len(self._cached) == _CACHED_BLOCKS:
                del self._cached[next(iter(self._cached))]
            self._cached[number] = list(self._holder.read(self._extents[number]))
        return self._cached[number][index - self._starts[number]]
