"""Whole groups of rows, in the order of their first appearance."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

from clinker_engine.run.rows import BATCH_ROWS, Batch, add_to_groups, batches
from clinker_engine.run.spill.encoding import Sealer
from clinker_engine.run.spill.memory import Holder, Memory, weigh
from clinker_engine.run.spill.partitions import Answers, Keys, Partitions, Share, cut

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

    def add(self, rows: Batch) -> None:
        """Raises whatever reading a key does."""
        if self._overflow.has_spilled:
            self._add_to_overflow(rows)
            return
        before = len(self._groups)
        add_to_groups(self._groups, self._keys(rows), rows)
        self._rows += len(rows)
        self.hold(weigh(rows) + (len(self._groups) - before) * _GROUP_BYTES)

    def spill(self) -> None:
        self.release()
        self._overflow.spill()
        for rows in batches(chain.from_iterable(self._groups.values())):
            self._add_to_overflow(rows)
        self._groups.clear()

    def drain(self) -> Iterator[list[Batch]]:
        """Lists of groups, each about a batch of rows in all. The groups are the caller's to change."""
        self.can_spill = False
        if self._overflow.has_spilled:
            for lengths, sealed in self._overflow.answers(_at_first_rows):
                if any(lengths):
                    yield cut(self._sealer.unseal(sealed), filter(None, lengths))
        elif self._groups:
            groups = list(self._groups.values())
            self._groups.clear()
            yield from self.hand_over(groups, len(groups) * BATCH_ROWS // self._rows + 1)
        self._overflow.close()
        self.close()

    def _add_to_overflow(self, rows: Batch) -> None:
        self._overflow.add(list(zip(self._keys(rows), self._sealer.seal(rows), strict=True)))


def _at_first_rows(share: Share) -> Iterator[Answers]:
    """For the first row of each group, the whole group. For any other row, nothing."""
    keys, groups = list[Hashable](), defaultdict[Hashable, list[Any]](list)
    for key, sealed in share.inputs[0]:
        keys.append(key)
        groups[key].append(sealed)
    yield Answers.of([*map(groups.pop, keys, repeat(()))])
