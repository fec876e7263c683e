"""A transform with an `analytic_window`: each row also sees the others of its partition."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf

from clinker_engine.config.model.transform import AnalyticWindow
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.operators.base import Flow, evaluation_error
from clinker_engine.run.operators.transform import Transform
from clinker_engine.run.operators.window_effects import Effects, without_rows
from clinker_engine.run.operators.window_frames import Framer, number_of
from clinker_engine.run.ordering import BY_FIRST_CELL
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, batches
from clinker_engine.run.slices.links import Link, group_link
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.partitions import Answers, Partitions, Share
from clinker_engine.run.spill.sorter import sorted_rows
from clinker_engine.run.spill.tape import Tape
from clinker_engine.values.types import ANY

# What a row costs in its partition, and what each `$window` call may remember for it.
_FRAME_BYTES = 300
_CALL_BYTES = 100


class Window(Transform):
    """Rows leave in the order that they came.

    A second input fills the partitions: the `source` that it names, or behind a route all that entered that.

    Past the memory limit its CXL runs on one share of the partitions after another, and what each row gave,
    and its `Effects`, are put back in order.
    """

    def prepare(self) -> dict[Port, RowSchema]:
        window = self.node.model.config.analytic_window
        assert window
        self._window: AnalyticWindow = window
        self.driver = 0
        # One compiled expression reads the cells of both inputs.
        own, other = self.inputs[0], self.inputs[-1]
        types = {name: kind if other.types.get(name) == kind else ANY for name, kind in own.types.items()}
        self._schema = own.replace(types=types)
        schemas = super().prepare()

        self._framer = Framer(window, self._schema)
        self._counts = [0] * len(self.inputs)
        self._key_errors: dict[int, RowError] = {}
        memory = Memory(inf) if self._needs_order else self.context.memory
        overhead = _FRAME_BYTES + _CALL_BYTES * len(self.checked.window_calls)
        self._held = Partitions(memory, self._framer.keys, len(self.inputs), overhead)
        return schemas

    def bindings(self) -> cxl.Bindings:
        return self.context.variables.bindings(self.step, self._schema).replace(window=cxl.Cell(-2))

    def push(self, rows: Batch, input: int) -> Flow:
        own, given = self.inputs[0], self.inputs[input]
        if own.columns != given.columns:
            picks = [*map(given.index.get, own.columns), -1]
            rows = [tuple(None if pick is None else row[pick] for pick in picks) for row in rows]
        if input not in self._key_errors and (bad := self._framer.bad_key(rows)):
            row_error = evaluation_error(bad[1], bad[0], Status.INVALID)
            self._key_errors[input] = row_error.replace(at=self._window.at("group_by"))
        first = self._counts[input]
        self._counts[input] += len(rows)
        self._held.add([row[:-1] + (number, row[-1]) for number, row in enumerate(rows, first)], input)  # noqa: RUF005
        return ()

    def finish(self) -> Flow:
        if self._key_errors:
            # Clinker fills the partitions first.
            raise AbortRun(self._key_errors[max(self._key_errors)])
        self._held.can_spill = False
        if self._held.has_spilled:
            yield from ((None, rows) for rows in self._evaluated_by_shares())
        else:
            yield from ((None, self.evaluate(rows)) for rows in batches(self.placed()))
        # A preview may still be asked to explain a row.
        if not self.notes:
            self._held.close()

    def links(self) -> list[Link]:
        schema = self.inputs[0]
        if len(self.inputs) == 1 and not super().links():
            return [group_link(self._window.group_by, schema)]
        return [Link(0, (), other, ()) for other in range(len(self.inputs))]

    def placed(self) -> Iterator[Row]:
        """Each row with its frame, if they are in memory."""
        return self._framer.in_memory(self._held.rows)

    @property
    def _needs_order(self) -> bool:
        """Whether each row must be evaluated in its turn: to be noted, or to read what the last wrote."""
        targets = (write.target for write in self.checked.variables_written)
        written = {target.key for target in targets if target.namespace != "record"}
        # A module's functions may read any variable.
        read = written if self.checked.has_imports else {one.key for one in self.checked.variables_read}
        return self.notes is not None or bool(written & read)

    def _evaluated_by_shares(self) -> Iterator[Batch]:
        effects, bindings = Effects(self.context.memory, len(self._schema.types)), self.bindings()
        run, _ = self._compile(bindings.replace(store=effects.store, is_new=effects.is_new))

        def evaluate(row: Row) -> Batch:
            return self._with_variables(run([row], effects.fail))

        made = self._held.answers(lambda share: map(Answers.of, batches(self._made(share, evaluate))))
        assert bindings.store
        return without_rows(Tape(self._held, effects.replay(bindings.store, self._fail)), made)

    def _made(self, share: Share, evaluate: Callable[[Row], Batch]) -> Iterable[Sequence[Row]]:
        """The rows that each row of a share gives."""
        if share.fits:
            return map(evaluate, self._framer.in_memory([*map(list, share.inputs)]))
        made = ((number_of(row), *evaluate(row)) for row in self._framer.on_disk(share.inputs, self._held))
        return (entry[1:] for entry in sorted_rows(self.context.memory, BY_FIRST_CELL, made))
