"""A transform with an `analytic_window`: each row also sees the others of its partition."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from operator import is_, itemgetter

from clinker_engine.config.model.transform import AnalyticWindow
from clinker_engine.cxl.builtins import windows
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.run.errors import AbortRun, Status
from clinker_engine.run.keys import cells_at
from clinker_engine.run.operators.base import Flow, evaluation_error
from clinker_engine.run.operators.transform import Transform
from clinker_engine.run.ordering import Ordering, sort_keys
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, batches
from clinker_engine.run.slices.links import Link, group_link
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY
from clinker_engine.values.values import group_key


class Window(Transform):
    """Like Clinker, it holds its whole input in memory. Rows leave in the order that they came.

    A second input fills the partitions: the `source` that it names, or behind a route all that entered that.
    """

    def prepare(self) -> dict[Port, RowSchema]:
        window = self.node.model.config.analytic_window
        assert window
        self._window: AnalyticWindow = window
        self._rows: list[Batch] = [[] for _ in self.inputs]
        self.driver = 0
        return super().prepare()

    def bindings(self) -> cxl.Bindings:
        # One compiled expression reads the cells of both inputs.
        own, other = self.inputs[0], self.inputs[-1]
        types = {name: kind if other.types.get(name) == kind else ANY for name, kind in own.types.items()}
        bindings = self.context.variables.bindings(self.step, own.replace(types=types))
        return bindings.replace(window=cxl.Cell(-2))

    def push(self, rows: Batch, input: int) -> Flow:
        self._rows[input] += rows
        return ()

    def finish(self) -> Flow:
        return ((None, self.evaluate(rows)) for rows in batches(self.placed()))

    def links(self) -> list[Link]:
        schema = self.inputs[0]
        if len(self.inputs) == 1 and not super().links():
            return [group_link(self._window.group_by, schema)]
        return [Link(0, (), other, ()) for other in range(len(self.inputs))]

    def placed(self) -> Iterator[Row]:
        """Each row with its window. Clinker finds that by the row's number, even among other rows."""
        rows, members = self._rows[0], self._members()
        keys = self._keys(members)
        partitions = self._partitions(members, keys)
        positions = {number: at for numbers, _ in partitions.values() for at, number in enumerate(numbers)}
        for number, (row, key) in enumerate(
            zip(rows, keys if rows is members else self._keys(rows), strict=True)
        ):
            at = positions.get(number, 0) if keys[number : number + 1] == [key] else 0
            window = windows.WindowFrame(partitions[key][1], at) if key in partitions else None
            yield (*row[:-1], window, row[-1])

    def _members(self) -> Batch:
        """The rows of the partitions, with the columns of the first input."""
        own, other = self.inputs[0], self.inputs[-1]
        if own.columns == other.columns:
            return self._rows[-1]
        picks = [*map(other.index.get, own.columns), -1]
        return [tuple(None if pick is None else row[pick] for pick in picks) for row in self._rows[-1]]

    def _partitions(
        self, rows: Batch, keys: list[Hashable]
    ) -> dict[Hashable, tuple[list[int], windows.Partition]]:
        """Each partition with the numbers of its rows, in its order."""
        schema = self.inputs[0]
        sort_by = [key for key in self._window.sort_by if key.field in schema.index]
        ordering = Ordering(schema, sort_keys(sort_by))
        columns = [itemgetter(schema.index[key.field]) for key in sort_by]
        required = cells_at([schema.index[key.field] for key in sort_by if key.null_order == "drop"])
        groups: defaultdict[Hashable, Batch] = defaultdict(list)
        for number, (row, key) in enumerate(zip(rows, keys, strict=True)):
            if key is not None:
                groups[key].append((*row, number))
        partitions = {}
        for key, group in groups.items():
            ordered = group.copy()
            ordering.sort(ordered)
            # Clinker drops nulls only from a partition that it has to sort. Their rows stand in first place.
            if not all(map(is_, group, ordered)):
                ordered = [row for row in ordered if None not in required(row)]
            numbers = [row[-1] for row in ordered]
            partitions[key] = numbers, windows.Partition([rows[number] for number in numbers], columns)
        return partitions

    def _keys(self, rows: Batch) -> list[Hashable]:
        """The partition key of each row, or None if it has a null in it."""
        index = self.inputs[0].index
        if not all(column in index for column in self._window.group_by):
            return [None] * len(rows)
        cells = cells_at([index[column] for column in self._window.group_by])
        keys: list[Hashable] = []
        for row in rows:
            try:
                keys.append(None if None in (key := cells(row)) else tuple(map(group_key, key)))
            except EvalError as error:
                row_error = evaluation_error(error, row, Status.INVALID)
                raise AbortRun(row_error.replace(at=self._window.at("group_by"))) from None
        return keys
