"""An aggregate whose groups are too large to trace gives the rows that it gave in a pass."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from clinker_engine.record import Record
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.origins import row_number
from clinker_engine.run.rows import Batch, Row, origin_of, tag_of
from clinker_engine.run.trace.annotations import AggregatedGroup


class Fold(Record):
    """All the rows of an aggregate in a pass, and the group of each."""

    rows: Batch
    groups: Sequence[AggregatedGroup]


class Folded(Operator[Any]):
    """Stands in for an aggregate. A row's parents are those of its first members that the slice holds."""

    def __init__(self, aggregate: Operator[Any], fold: Fold) -> None:
        super().__init__(aggregate.step, aggregate.inputs, aggregate.context)
        self.schemas, self._fold = aggregate.schemas, fold
        self._marks: defaultdict[Hashable, list[int]] = defaultdict(list)

    def push(self, rows: Batch, input: int) -> Flow:
        for row in rows if self.context.tracing else ():
            self._marks[self._identity(row)] += tag_of(row).marks
        return ()

    def finish(self) -> Flow:
        if self.notes and self.notes.tracing:
            self.notes.groups = list(self._fold.groups)
            for at, group in enumerate(self._fold.groups):
                members = dict.fromkeys(map(self._identity, group.members))
                marks = [mark for member in members for mark in self._marks.get(member, ())]
                self.notes.note(None, at, group=at, parents=marks[: group.size])
        return ((None, self._fold.rows),)

    def _identity(self, row: Row) -> Hashable:
        """The same in a pass and in a slice, which number their files differently."""
        return row_number(origin_of(row)), repr(row[: len(self.inputs[0].types)])
