"""Whole groups of rows, in the order of their first appearance."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, repeat

from clinker_engine.run.rows import BATCH_ROWS, Batch, Row, batches
from clinker_engine.run.spill.memory import Holder, Memory, weigh
from clinker_engine.run.spill.partitions import Keys, Partitions, Share

# An entry of a dict, and a short list.
_GROUP_BYTES = 140


class Grouper(Holder):
    """`add` batches, then `drain` the groups once. Only one group need fit in memory."""

    def __init__(self, memory: Memory, keys: Keys) -> None:
        super().__init__(memory)
        self._keys = keys
        self._groups: defaultdict[Hashable, Batch] = defaultdict(list)
        self._rows = 0
        self._overflow = Partitions(memory, keys, overhead=_GROUP_BYTES)

    def add(self, rows: Batch) -> None:
        """Raises whatever reading a key does."""
        if self._overflow.has_spilled:
            deque(self._keys(rows), maxlen=0)
            self._overflow.add(rows)
            return
        before = len(self._groups)
        _add_to(self._groups, self._keys(rows), rows)
        self._rows += len(rows)
        self.hold(weigh(rows) + (len(self._groups) - before) * _GROUP_BYTES)

    def spill(self) -> None:
        self.release()
        self._overflow.spill()
        for rows in batches(chain.from_iterable(self._groups.values())):
            self._overflow.add(rows)
        self._groups.clear()

    def drain(self) -> Iterator[list[Batch]]:
        """Lists of groups, each about a batch of rows in all. The groups are the caller's to change."""
        self.can_spill = False
        if self._overflow.has_spilled:
            yield from _about_a_batch(filter(None, self._overflow.answers(self._at_first_rows)))
        elif self._groups:
            groups = list(self._groups.values())
            self._groups.clear()
            yield from self.hand_over(groups, len(groups) * BATCH_ROWS // self._rows + 1)
        self._overflow.close()
        self.close()

    def _at_first_rows(self, share: Share) -> Iterable[Sequence[Row]]:
        """For the first row of each group, the whole group. For any other row, nothing."""
        rows = list(share.inputs[0])
        keys, groups = list(self._keys(rows)), defaultdict[Hashable, Batch](list)
        _add_to(groups, keys, rows)
        return map(groups.pop, keys, repeat(()))


def _add_to(groups: defaultdict[Hashable, Batch], keys: Iterable[Hashable], rows: Batch) -> None:
    # The same as a loop that appends each row to its group, without leaving C.
    deque(map(list.append, map(groups.__getitem__, keys), rows), maxlen=0)


def _about_a_batch(groups: Iterable[Batch]) -> Iterator[list[Batch]]:
    some, rows = [], 0
    for group in groups:
        some.append(group)
        rows += len(group)
        if rows >= BATCH_ROWS:
            yield some
            some, rows = [], 0
    if some:
        yield some
