"""Works on more rows than fit in memory, where only the rows of one key need be seen together.

Rows go to shares on disk by the hash of their keys, so that not even the keys stay in memory. Each share is
then worked on alone, which gives an answer for each of its rows. The share of each row was noted as it came,
so taking the next answer from that one puts all back in order, with no sorting.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress, islice, pairwise, repeat
from operator import eq, mod
from typing import Any, NamedTuple

from clinker_engine.run.rows import BATCH_ROWS, Batch, Item, batches
from clinker_engine.run.spill.encoding import encode_few, join_blocks
from clinker_engine.run.spill.memory import FAN_OUT, FEWEST_ROWS, Holder, Memory, weigh
from clinker_engine.run.spill.tape import Tape

# Gives the key of each row of a batch. A copy of a row must give an equal key, which NaN would not.
Keys = Callable[[Batch], Iterable[Hashable]]

# After the first spill rows wait only until they make blocks of a fair size.
_MOST_WAITING = 2 << 20
# What a lot that waits takes, beside its bytes.
_LOT_BYTES = 100


class Answers(NamedTuple):
    """The answers for some rows, each of any number of items."""

    lengths: list[int]
    # Those of all the answers, one after another.
    items: Iterable[Any]

    @staticmethod
    def of(answers: Sequence[Sequence[Any]]) -> "Answers":
        return Answers([*map(len, answers)], chain.from_iterable(answers))


def cut(items: list[Item], lengths: Iterable[int]) -> list[list[Item]]:
    """The items in lists of these lengths."""
    return [items[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]


class Share:
    """All the rows of some keys, from each input in the order that they came."""

    def __init__(self, holder: Holder, inputs: int) -> None:
        self.inputs = [Tape(holder) for _ in range(inputs)]
        # The bytes that it takes to work on them in memory.
        self.weight = 0
        self._memory = holder.memory

    @property
    def fits(self) -> bool:
        """Whether it may be read into memory. One that is given out and does not fit has only one key."""
        return len(self) <= self.rows_that_fit

    @property
    def rows_that_fit(self) -> int:
        return max(int(self._memory.limit / 2 * len(self) / max(self.weight, 1)), FEWEST_ROWS)

    def __len__(self) -> int:
        return sum(map(len, self.inputs))


# Gives the answers for the rows of a share's first input, in order.
Solver = Callable[[Share], Iterable[Answers]]


class _Split:
    """Some shares, and the number of the one that each row of the first input went to."""

    def __init__(self, holder: Holder, inputs: int, count: int) -> None:
        self.shares = [Share(holder, inputs) for _ in range(count)]
        self.numbers = Tape(holder)
        # What is not yet stored: for an input and a share, some encoded lots and the length of each.
        self._waiting = defaultdict[tuple[int, int], list[tuple[bytes, int]]](list)
        self._numbers = bytearray()

    def add(self, rows: Batch, numbers: bytes, input: int, weight: int) -> int:
        """Gives the bytes that they take. They are encoded at once, while the processor's cache has them."""
        lots: list[Batch] = [[] for _ in self.shares]
        # The same as a loop that appends each row to its lot, without leaving C.
        deque(map(list.append, map(lots.__getitem__, numbers), rows), maxlen=0)
        size = 0
        for number, lot in enumerate(lots):
            if lot:
                self._waiting[input, number].append((data := encode_few(lot), len(lot)))
                self.shares[number].weight += weight * len(lot) // len(rows)
                size += len(data) + _LOT_BYTES
        if input == 0:
            self._numbers += numbers
        return size

    def store(self) -> None:
        for (input, number), lots in self._waiting.items():
            # A block is about a batch at most, even in a share that gets nearly every row.
            for some in batches(lots, max(BATCH_ROWS * len(lots) // sum(length for _, length in lots), 1)):
                blocks, lengths = zip(*some, strict=True)
                self.shares[number].inputs[input].append_encoded(join_blocks(list(blocks)), sum(lengths))
        self._waiting.clear()
        self.numbers.append([bytes(self._numbers)] if self._numbers else [])
        self._numbers.clear()


class Partitions(Holder):
    """`add` the batches of each input. Then, if it `has_spilled`, take the `answers`; if not, the `rows`."""

    def __init__(self, memory: Memory, keys: Keys, inputs: int = 1, overhead: int = 0) -> None:
        """`overhead` is the bytes that working on a row takes, beside the row."""
        super().__init__(memory)
        self._keys, self._overhead = keys, overhead
        self.rows: list[Batch] = [[] for _ in range(inputs)]
        self._split: _Split | None = None

    @property
    def has_spilled(self) -> bool:
        return self._split is not None

    def add(self, rows: Batch, input: int = 0) -> None:
        size, overhead = weigh(rows), len(rows) * self._overhead
        if not self._split:
            self.rows[input] += rows
            self.hold(size + overhead)
            return
        numbers = bytes(map(mod, map(hash, self._keys(rows)), repeat(FAN_OUT)))
        self.hold(self._split.add(rows, numbers, input, size + overhead))
        if self.held > _MOST_WAITING:
            self.spill()

    def spill(self) -> None:
        self.release()
        if not self._split:
            self._split = _Split(self, len(self.rows), FAN_OUT)
            for input, rows in enumerate(self.rows):
                for some in batches(rows):
                    self.add(some, input)
                rows.clear()
        self._split.store()
        self.release()

    def answers(self, solve: Solver) -> Iterator[Answers]:
        """Solves all the shares now, and gives about a batch of items at a time. `close` it afterwards."""
        self.can_spill = False
        self.spill()
        assert self._split
        return self._solved(self._split, solve, 1)

    def stored(self, answers: Iterable[Answers]) -> tuple[Iterator[int], Iterator[Any]]:
        """Takes all the answers now, and gives their lengths and items back from the disk."""
        lengths, items = Tape(self), Tape(self)
        for some in answers:
            for block in batches(some.lengths):
                lengths.append(block)
            items.extend(some.items)
        return iter(lengths), iter(items)

    def close(self) -> None:
        self.rows, self._split = [[] for _ in self.rows], None
        super().close()

    def _solved(self, split: _Split, solve: Solver, depth: int) -> Iterator[Answers]:
        stored = []
        for share in split.shares:
            if not share.inputs[0]:
                stored.append(self.stored(()))
            elif share.fits or self._has_one_key(share):
                self.hold(share.weight if share.fits else 0)
                stored.append(self.stored(solve(share)))
                self.release()
            else:
                stored.append(self.stored(self._solved(self._divided(share, depth), solve, depth + 1)))
        return _gathered(split.numbers, *zip(*stored, strict=True))

    def _has_one_key(self, share: Share) -> bool:
        keys = (key for tape in share.inputs for rows in tape.blocks() for key in self._keys(rows))
        return all(map(eq, repeat(next(keys)), keys))

    def _divided(self, whole: Share, depth: int) -> _Split:
        """Splits a share that is too large. Its first key, likely the commonest, is set apart."""
        others = min(2 * len(whole) // whole.rows_that_fit + 1, FAN_OUT - 1)
        split, waiting = _Split(self, len(whole.inputs), others + 1), 0
        (first,) = self._keys([next(iter(whole.inputs[0]))])
        for input, tape in enumerate(whole.inputs):
            for rows in batches(tape):
                numbers = (0 if key == first else 1 + hash((depth, key)) % others for key in self._keys(rows))
                waiting += split.add(rows, bytes(numbers), input, whole.weight * len(rows) // len(whole))
                if waiting > _MOST_WAITING:
                    split.store()
                    waiting = 0
        split.store()
        return split


def _gathered(
    all_numbers: Iterable[bytes], lengths_of: Sequence[Iterator[int]], items_of: Sequence[Iterator[Any]]
) -> Iterator[Answers]:
    for numbers in all_numbers:
        all_lengths = [*map(next, map(lengths_of.__getitem__, numbers))]
        before, start = [*accumulate(all_lengths, initial=0)], 0
        while start < len(numbers):
            end = max(bisect_right(before, before[start] + BATCH_ROWS) - 1, start + 1)
            lengths = all_lengths[start:end]
            sources = map(items_of.__getitem__, compress(numbers[start:end], lengths))
            if max(lengths) == 1:
                yield Answers(lengths, [*map(next, sources)])
            else:
                yield Answers(lengths, [*chain.from_iterable(map(islice, sources, filter(None, lengths)))])
            start = end
