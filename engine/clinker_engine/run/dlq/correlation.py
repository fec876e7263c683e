"""Correlation keys: rows that share one reach the sinks together, or not at all."""

from clinker_engine.analysis.columns import CORRELATION, GROUP_INDEX
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.run.dlq.key_groups import GatedSink
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.ordering import Ordering, SortKey, sort_keys
from clinker_engine.run.plan.clinker_order import sorts_by_key
from clinker_engine.run.rows import Batch, Port, RowSchema
from clinker_engine.run.slices.links import CORRELATION_KEY, ROW, Link
from clinker_engine.run.spill.sorter import Sorter


class KeySort(Operator[SourceNode]):
    """Sorts a source's rows by their correlation key, as Clinker does."""

    def prepare(self) -> dict[Port, RowSchema]:
        self._sorter = Sorter(self.context.memory, Ordering(self.inputs[0], _key_order(self.node.model)))
        return super().prepare()

    def push(self, rows: Batch, input: int) -> Flow:
        self._sorter.add(rows)
        return ()

    def finish(self) -> Flow:
        return ((None, rows) for rows in self._sorter.drain())


class KeyGate(Operator[SinkNode]):
    """Holds a sink's rows until it is known which groups have failed. It finishes after all other nodes."""

    loses = "dead-lettered"

    def prepare(self) -> dict[Port, RowSchema]:
        assert self.context.key_groups
        self._groups = self.context.key_groups
        self._sink = GatedSink(self.step, self.inputs[0])
        self._number = self._groups.add_gate(self._sink)
        self.restore_order(RowSchema({}))
        return super().prepare()

    def restore_order(self, written: RowSchema) -> None:
        """Rows that come straight from a sorted source are sorted again, by the keys that are written."""
        stream = self.step.analysis.stream_into(self.node)
        source = stream.in_order_of if stream.order else None
        keys = []
        if source and sorts_by_key(source.model) and not self.node.model.config.sort_order:
            keys = _key_order(source.model)
        ordering = Ordering(self.inputs[0], (key for key in keys if key.column in written.index))
        self._sink.passed = Sorter(self.context.memory, ordering)

    def push(self, rows: Batch, input: int) -> Flow:
        self._groups.add_rows(rows, self._number)
        return ()

    def finish(self) -> Flow:
        self._groups.settle()
        return ((None, rows) for rows in self._sink.passed.drain())

    def links(self) -> list[Link]:
        """A row without a key, or with an aggregate's own, shares the fate only of what is made from it."""
        keys = self.inputs[0].keys
        key = (ROW if not keys or (CORRELATION + keys[0]).startswith(GROUP_INDEX) else CORRELATION_KEY,)
        return [Link(0, key, None, key)]


def _key_order(source: SourceNode) -> list[SortKey]:
    key = source.config.correlation_key
    declared = sort_keys(source.config.sort_order)
    return [*map(SortKey, key), *(one for one in declared if one.column not in key)]
