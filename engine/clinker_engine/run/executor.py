"""One flat loop that pushes batches through the operators."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from clinker_engine.collector import without_collector
from clinker_engine.run.context import Context
from clinker_engine.run.errors import AbortRun, RowError
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.outcome import Progress
from clinker_engine.run.rows import Batch, Port, RowSchema
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.step import Step


class PlanNode:
    """An operator in a plan: who feeds it, who reads it, and how it has fared."""

    def __init__(self, step: Step[Any], feeds: Sequence[tuple["PlanNode", Port]]) -> None:
        self.step, self.feeds = step, feeds
        self.readers: defaultdict[Port, list[tuple[PlanNode, int]]] = defaultdict(list)
        for input, (producer, port) in enumerate(feeds):
            producer.readers[port].append((self, input))
        # Unset if it, or one above it, could not be made.
        self.operator: Operator[Any]
        # Whether it takes no row before its turn, when all that come before it have finished.
        self.waits = False
        self.finished = False
        self.error: RowError | None = None
        # The plan node at or above this one whose error has stopped it.
        self.stopped_by: PlanNode | None = next(filter(None, (feed.stopped_by for feed, _ in feeds)), None)
        # For an input whose rows Clinker cannot take, the error that the first of them gives.
        self.misfits: dict[int, RowError] = {}
        # For an input without which Clinker fails, the error to give if no row comes.
        self.needs_rows: dict[int, RowError] = {}
        # Whether it lacks rows of the whole run.
        self.sampled = False
        self._held: dict[int, RowBuffer] = {}

    def prepare(self, operator: type[Operator[Any]], schemas: Sequence[RowSchema], context: Context) -> None:
        """Make its operator. Raises `AbortRun`."""
        self.operator = operator(self.step, schemas, context)

    def take(self, rows: Batch, input: int) -> Flow:
        """Pass a batch to the operator, or hold it if it comes before its input's turn."""
        if input in self.misfits:
            raise AbortRun(self.misfits[input])
        self.needs_rows.pop(input, None)
        if self.waits or (len(self.feeds) > 1 and not self._is_due(input)):
            if input not in self._held:
                self._held[input] = RowBuffer(self.operator.context.memory)
            self._held[input].add(rows)
            return ()
        return self._catching_up(rows, input) if self._held else self.push(rows, input)

    def conclude(self) -> Flow:
        if self.needs_rows and not self.sampled:
            raise AbortRun(next(iter(self.needs_rows.values())))
        yield from self._release(self.operator.order)
        yield from self.finish()

    def push(self, rows: Batch, input: int) -> Flow:
        return self.operator.push(rows, input)

    def finish(self) -> Flow:
        return self.operator.finish()

    def stop(self, error: RowError) -> None:
        self.error = error
        below = [self]
        while below:
            plan_node = below.pop()
            if not plan_node.stopped_by:
                plan_node.stopped_by = self
                below += (reader for readers in plan_node.readers.values() for reader, _ in readers)

    def _before(self, input: int) -> Sequence[int]:
        return self.operator.order[: self.operator.order.index(input)]

    def _is_due(self, input: int) -> bool:
        return all(self.feeds[earlier][0].finished for earlier in self._before(input))

    def _catching_up(self, rows: Batch, input: int) -> Flow:
        yield from self._release([*self._before(input), input])
        yield from self.push(rows, input)

    def _release(self, inputs: Sequence[int]) -> Flow:
        for input in inputs:
            for rows in self._held.pop(input).drain() if input in self._held else ():
                yield from self.push(rows, input)


class Loop:
    """Finishes each plan node in turn. Each batch that one gives flows down at once, as far as it can."""

    def __init__(
        self, progress: Callable[[Progress], object] | None = None, *, to_the_end: bool = False
    ) -> None:
        """After an error it runs only what Clinker runs before that, unless told to go `to_the_end`."""
        self._progress, self._to_the_end = progress, to_the_end
        # The plan node whose error Clinker would meet first.
        self.failed: PlanNode | None = None

    def run(self, plan_nodes: Sequence[PlanNode]) -> None:
        with without_collector():
            for plan_node in plan_nodes:
                if self._runs(plan_node):
                    self._drive(plan_node)
                    plan_node.finished = True

    def _drive(self, first: PlanNode) -> None:
        # What is still to do, innermost last: a batch for an input of a plan node, or a flow to draw from.
        pending: list[tuple[PlanNode, int, Batch] | tuple[PlanNode, None, Iterator[tuple[Port, Batch]]]]
        pending, rows_given = [(first, None, iter(first.conclude()))], 0
        while pending:
            task = pending.pop()
            plan_node = task[0]
            if not self._runs(plan_node):
                continue
            try:
                if task[1] is not None:
                    flow = plan_node.take(task[2], task[1])
                    if not isinstance(flow, tuple | list):
                        pending.append((plan_node, None, iter(flow)))
                        continue
                elif (drawn := next(task[2], None)) is not None:
                    pending.append(task)
                    flow = (drawn,)
                    if plan_node is first and self._progress:
                        rows_given += len(drawn[1])
                        self._progress(Progress(first.step.name, rows_given))
                else:
                    continue
            except AbortRun as abort:
                self._fail(plan_node, abort.error)
            else:
                for port, rows in reversed(flow):
                    if rows:
                        pending += [
                            (reader, input, rows) for reader, input in reversed(plan_node.readers[port])
                        ]

    def _runs(self, plan_node: PlanNode) -> bool:
        if self.failed and not self._to_the_end and plan_node.step.rank >= self.failed.step.rank:
            return False
        return not plan_node.stopped_by

    def _fail(self, plan_node: PlanNode, error: RowError) -> None:
        plan_node.stop(error)
        # Clinker learns that a file could not be read only after it has run the rows that it did get.
        unreadable = not plan_node.feeds and error.row is None
        if not self.failed or (plan_node.step.rank < self.failed.step.rank and not unreadable):
            self.failed = plan_node
