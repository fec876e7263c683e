"""One flat loop that pushes batches through the operators."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from clinker_engine.run.errors import Fault, Status, Stop
from clinker_engine.run.operators.base import Flow, Operator, Step
from clinker_engine.run.outcome import Progress
from clinker_engine.run.rows import Batch, Port
from clinker_engine.run.spill.buffer import RowBuffer


class Station:
    """An operator in a plan: who feeds it, who reads it, and how it has fared."""

    def __init__(self, step: Step[Any], feeds: Sequence[tuple["Station", Port]]) -> None:
        self.step, self.feeds = step, feeds
        self.readers: defaultdict[Port, list[tuple[Station, int]]] = defaultdict(list)
        for input, (producer, port) in enumerate(feeds):
            producer.readers[port].append((self, input))
        # Unset if it, or one above it, could not be made.
        self.operator: Operator[Any]
        # Whether it takes no row before its turn, when all that come before it have finished.
        self.waits = False
        self.finished = False
        self.fault: Fault | None = None
        # The station at or above this one whose fault has stopped it.
        self.stopped_by: Station | None = next(filter(None, (feed.stopped_by for feed, _ in feeds)), None)
        self._held: dict[int, RowBuffer] = {}

    def take(self, rows: Batch, input: int) -> Flow:
        """Rows that come before their input's turn are held."""
        if self.waits or (len(self.feeds) > 1 and not self._is_due(input)):
            if input not in self._held:
                self._held[input] = RowBuffer(self.operator.context.memory)
            self._held[input].add(rows)
            return ()
        return self._catching_up(rows, input) if self._held else self.push(rows, input)

    def conclude(self) -> Flow:
        yield from self._release(self.operator.order)
        yield from self.finish()

    def push(self, rows: Batch, input: int) -> Flow:
        return self.operator.push(rows, input)

    def finish(self) -> Flow:
        return self.operator.finish()

    def stop(self, fault: Fault) -> None:
        self.fault = fault
        below = [self]
        while below:
            station = below.pop()
            if not station.stopped_by:
                station.stopped_by = self
                below += (reader for readers in station.readers.values() for reader, _ in readers)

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
    """Finishes each station in turn. Whatever one lets go runs on down at once, as far as it can."""

    def __init__(
        self, progress: Callable[[Progress], None] | None = None, *, to_the_end: bool = False
    ) -> None:
        """After a fault it runs only what Clinker runs before that, unless told to go `to_the_end`."""
        self._progress, self._to_the_end = progress, to_the_end
        # The station whose fault Clinker would meet first.
        self.failed: Station | None = None

    def run(self, stations: Sequence[Station]) -> None:
        with _without_collector():
            for station in stations:
                if self._runs(station):
                    self._drive(station)
                    station.finished = True

    def _drive(self, first: Station) -> None:
        # What is still to do, innermost last: a batch for an input of a station, or a flow to draw from.
        pending: list[tuple[Station, int, Batch] | tuple[Station, None, Iterator[tuple[Port, Batch]]]]
        pending, let_go = [(first, None, iter(first.conclude()))], 0
        while pending:
            task = pending.pop()
            station = task[0]
            if not self._runs(station):
                continue
            try:
                if task[1] is not None:
                    flow = station.take(task[2], task[1])
                    if not isinstance(flow, tuple | list):
                        pending.append((station, None, iter(flow)))
                        continue
                elif (drawn := next(task[2], None)) is not None:
                    pending.append(task)
                    flow = (drawn,)
                    if station is first and self._progress:
                        let_go += len(drawn[1])
                        self._progress(Progress(first.step.name, let_go))
                else:
                    continue
            except Stop as stop:
                self._fail(station, stop.fault)
            except OSError as error:
                self._fail(station, Fault(f"rows cannot be spilled to disk: {error.strerror}", Status.IO))
            else:
                for port, rows in reversed(flow):
                    if rows:
                        pending += [
                            (reader, input, rows) for reader, input in reversed(station.readers[port])
                        ]

    def _runs(self, station: Station) -> bool:
        if self.failed and not self._to_the_end and station.step.rank >= self.failed.step.rank:
            return False
        return not station.stopped_by

    def _fail(self, station: Station, fault: Fault) -> None:
        station.stop(fault)
        # Clinker learns that a file could not be read only after it has run the rows that it did get.
        unreadable = not station.feeds and fault.row is None
        if not self.failed or (station.step.rank < self.failed.step.rank and not unreadable):
            self.failed = station


@contextmanager
def _without_collector() -> Iterator[None]:
    """Rows make no cycles, and each collection would walk all that are held."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
