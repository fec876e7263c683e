"""Whole groups of rows, in the order of their first appearance."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any

from clinker_engine.run.rows import BATCH_ROWS, Batch, add_to_groups, batches
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.encoding import Sealer
from clinker_engine.run.spill.memory import Holder, Memory, weigh
from clinker_engine.run.spill.partitions import Answers, Keys, Partitions, Share, cut
from clinker_engine.run.spill.tape import Tape

# An entry of a dict, and a short list.
_GROUP_BYTES = 140


class Grouper(Holder):
    """`add` batches, then `drain` the groups once. Only one group need fit in memory."""

    def __init__(self, memory: Memory, keys: Keys) -> None:
        super().__init__(memory)
        self._keys = keys
        self._groups: defaultdict[Hashable, Batch] = defaultdict(list)
        self._rows = 0
        self._overflow = Partitions(memory, partial(map, itemgetter(0)), overhead=_GROUP_BYTES)
        self._sealer = Sealer()
        # The groups as they were at the spill. They are in their order already, so they skip the shares.
        self._early, self._early_sizes = RowBuffer(memory), Tape(self)

    def add(self, rows: Batch) -> None:
        """Raises whatever reading a key does."""
        if self._overflow.has_spilled:
            self._overflow.add(list(zip(self._keys(rows), self._sealer.seal(rows), strict=True)))
            return
        before = len(self._groups)
        add_to_groups(self._groups, self._keys(rows), rows)
        self._rows += len(rows)
        self.hold(weigh(rows) + (len(self._groups) - before) * _GROUP_BYTES)

    def spill(self) -> None:
        self.release()
        self._overflow.spill()
        for rows in batches(chain.from_iterable(self._groups.values())):
            self._early.add(rows)
            self._early.spill()
        self._early_sizes.extend(map(len, self._groups.values()))
        keys = list(self._groups)
        self._groups.clear()
        # An empty entry stands for each of them, and is answered with the rows that come later.
        for entries in batches(zip(keys, repeat(b""))):
            self._overflow.add(entries)

    def drain(self) -> Iterator[list[Batch]]:
        """Lists of groups, each about a batch of rows in all. The groups are the caller's to change."""
        self.can_spill = False
        if self._overflow.has_spilled:
            yield from self._spilled_groups()
        elif self._groups:
            groups = list(self._groups.values())
            self._groups.clear()
            yield from self.hand_over(groups, len(groups) * BATCH_ROWS // self._rows + 1)
        self._early.close()
        self._overflow.close()
        self.close()

    def _spilled_groups(self) -> Iterator[list[Batch]]:
        early, sizes = chain.from_iterable(self._early.drain()), iter(self._early_sizes)
        for lengths, sealed in self._overflow.answers(_at_first_rows):
            later, remaining = iter(self._sealer.unseal(sealed)), iter(lengths)
            groups, count = list[Batch](), 0
            for size, length in zip(islice(sizes, len(lengths)), remaining, strict=False):
                groups.append([*islice(early, size), *islice(later, length)])
                if (count := count + size + length) >= BATCH_ROWS:
                    yield groups
                    groups, count = [], 0
            if groups := groups + cut(list(later), filter(None, remaining)):
                yield groups


def _at_first_rows(share: Share) -> Iterator[Answers]:
    """For the first row of each group, the group's sealed rows. For any other row, nothing."""
    keys, groups = list[Hashable](), defaultdict[Hashable, list[Any]](list)
    for key, sealed in share.inputs[0]:
        keys.append(key)
        if sealed:
            groups[key].append(sealed)
    yield Answers.of([*map(groups.pop, keys, repeat(()))])
