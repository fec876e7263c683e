"""Works on more rows than fit in memory, where only the rows of one key need be seen together.

Rows go to shares on disk by the hash of their keys, so that not even the keys stay in memory. Each
share is then worked on alone, which gives an answer for each of its rows. The share of each row was
noted as it came, so taking the next answer from that one puts all back in order, with no sorting.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import mod

from clinker_engine.run.rows import BATCH_ROWS, Batch, Row, batches
from clinker_engine.run.spill.memory import FAN_OUT, FEWEST_ROWS, Holder, Memory, weigh
from clinker_engine.run.spill.tape import Tape

# Gives the key of each row of a batch. A copy of a row must give an equal key, which NaN would not.
Keys = Callable[[Batch], Iterable[Hashable]]

# After the first spill there is no gain in waiting, so rows are stored while the processor's cache has them.
_LOT_BYTES = 6 << 20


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


# Gives some rows, or none, for each row of a share's first input.
Answer = Callable[[Share], Iterable[Sequence[Row]]]


class _Split:
    """Some shares, and the number of the one that each row of the first input went to."""

    def __init__(self, holder: Holder, inputs: int, count: int) -> None:
        self.shares = [Share(holder, inputs) for _ in range(count)]
        self.numbers = Tape(holder)

    def add(self, rows: Batch, numbers: bytes, input: int, weight: int) -> None:
        lots: list[Batch] = [[] for _ in self.shares]
        # The same as a loop that appends each row to its lot, without leaving C.
        deque(map(list.append, map(lots.__getitem__, numbers), rows), maxlen=0)
        for share, lot in zip(self.shares, lots, strict=True):
            share.inputs[input].append(lot)
            share.weight += weight * len(lot) // len(rows)
        if input == 0:
            self.numbers.append([numbers])


class Partitions(Holder):
    """`add` the batches of each input. Then, if it `has_spilled`, take the `answers`; if not, the `rows`."""

    def __init__(self, memory: Memory, keys: Keys, inputs: int = 1, overhead: int = 0) -> None:
        """`overhead` is the bytes that working on a row takes, beside the row."""
        super().__init__(memory)
        self._keys, self._overhead = keys, overhead
        self.rows: list[Batch] = [[] for _ in range(inputs)]
        self._weights = [0] * inputs
        self._split: _Split | None = None

    @property
    def has_spilled(self) -> bool:
        return self._split is not None

    def add(self, rows: Batch, input: int = 0) -> None:
        self.rows[input] += rows
        size, overhead = weigh(rows), len(rows) * self._overhead
        self._weights[input] += size + overhead
        self.hold(size if self._split else size + overhead)
        if self._split and self.held > _LOT_BYTES:
            self.spill()

    def spill(self) -> None:
        self._split = self._split or _Split(self, len(self.rows), FAN_OUT)
        for input, rows in enumerate(self.rows):
            if rows:
                numbers = bytes(map(mod, map(hash, self._keys(rows)), repeat(FAN_OUT)))
                self._split.add(rows, numbers, input, self._weights[input])
                self.rows[input], self._weights[input] = [], 0
        self.release()

    def answers(self, answer: Answer) -> Iterator[Batch]:
        """The answer for each row of the first input, in order. `close` it afterwards."""
        self.can_spill = False
        self.spill()
        assert self._split
        return self._gathered(self._split, answer, 1)

    def stored(self, answers: Iterable[Sequence[Row]]) -> Iterator[Batch]:
        """Takes all the answers now, and gives them back from the disk."""
        lengths, latest = Tape(self), list[int]()

        def measured() -> Iterator[Sequence[Row]]:
            for answer in answers:
                latest.append(len(answer))
                if len(latest) == BATCH_ROWS:
                    lengths.append(latest)
                    latest.clear()
                yield answer
            lengths.append(latest)

        rows = iter(Tape(self, chain.from_iterable(measured())))
        return map(list, map(islice, repeat(rows), lengths))

    def close(self) -> None:
        self.rows, self._split = [[] for _ in self.rows], None
        super().close()

    def _gathered(self, split: _Split, answer: Answer, depth: int) -> Iterator[Batch]:
        stored = []
        for number, share in enumerate(split.shares):
            has_one_key = depth > 1 and number == 0
            if not share.inputs[0]:
                stored.append(self.stored(()))
            elif share.fits or has_one_key:
                self.hold(share.weight if share.fits else 0)
                stored.append(self.stored(answer(share)))
                self.release()
            else:
                stored.append(self.stored(self._gathered(self._divided(share, depth), answer, depth + 1)))
        return map(next, map(stored.__getitem__, chain.from_iterable(split.numbers)))

    def _divided(self, whole: Share, depth: int) -> _Split:
        """Splits a share that is too large. Its first key, likely the commonest, is set apart."""
        others = int(min(whole.weight * 4 / max(self.memory.limit, 1) + 1, FAN_OUT - 1))
        split = _Split(self, len(whole.inputs), others + 1)
        sample = next(whole.inputs[0].blocks())
        first, lot = next(iter(self._keys(sample))), self.memory.block_length(sample) * others
        for input, tape in enumerate(whole.inputs):
            for rows in batches(tape, lot):
                numbers = (0 if key == first else 1 + hash((depth, key)) % others for key in self._keys(rows))
                split.add(rows, bytes(numbers), input, whole.weight * len(rows) // len(whole))
        return split
