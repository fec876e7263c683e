"""A transform with an `analytic_window`: each row also sees the others of its partition."""

from collections import defaultdict
from collections.abc import Hashable
from operator import is_, itemgetter

from clinker_engine.config.model.transform import AnalyticWindow
from clinker_engine.cxl.builtins import windows
from clinker_engine.cxl.compiler import layout as cxl
from clinker_engine.cxl.errors import EvalError
from clinker_engine.cxl.values import group_key
from clinker_engine.run.faults import Status, Stop, Unsupported
from clinker_engine.run.keys import cells_at
from clinker_engine.run.operators.base import Flow, fault_of
from clinker_engine.run.operators.transform import Transform
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.rows import Batch, Layout, Port, batches


class Window(Transform):
    """Like Clinker, it holds its whole input in memory. Rows leave in the order that they came."""

    def prepare(self) -> dict[Port, Layout]:
        window = self.node.model.config.analytic_window
        assert window
        self._window: AnalyticWindow = window
        self._rows: Batch = []
        if window.source and window.source != self.node.inputs[0].node:
            raise Unsupported("only Clinker fills a window from another `source`", window.source.place)
        return super().prepare()

    def cxl_layout(self) -> cxl.Layout:
        return super().cxl_layout().replace(window=cxl.Cell(-2))

    def push(self, rows: Batch, input: int) -> Flow:
        self._rows += rows
        return ()

    def finish(self) -> Flow:
        places = self._places()
        placed = ((*row[:-1], places.get(id(row)), row[-1]) for row in self._rows)
        return ((None, self.evaluate(rows)) for rows in batches(placed))

    def _places(self) -> dict[int, windows.Window]:
        """By the identity of each row. A row with a null key has none."""
        layout = self.inputs[0]
        sort_by = [key for key in self._window.sort_by if key.field in layout.index]
        ordering = Ordering(
            layout, (SortKey(k.field, k.order == "desc", k.null_order == "first") for k in sort_by)
        )
        columns = [itemgetter(layout.index[key.field]) for key in sort_by]
        required = cells_at([layout.index[key.field] for key in sort_by if key.null_order == "drop"])
        places = {}
        for rows in self._partitions():
            ordered = rows.copy()
            ordering.sort(ordered)
            # Clinker drops nulls only from a partition that it has to sort. Their rows stand in first place.
            if not all(map(is_, rows, ordered)):
                ordered = [row for row in ordered if None not in required(row)]
            partition = windows.Partition(ordered, columns)
            if len(ordered) < len(rows):
                places.update(dict.fromkeys(map(id, rows), windows.Window(partition, 0)))
            places.update((id(row), windows.Window(partition, at)) for at, row in enumerate(ordered))
        return places

    def _partitions(self) -> list[Batch]:
        index = self.inputs[0].index
        if not all(column in index for column in self._window.group_by):
            return []
        cells = cells_at([index[column] for column in self._window.group_by])
        partitions: defaultdict[Hashable, Batch] = defaultdict(list)
        for row in self._rows:
            try:
                if None not in (key := cells(row)):
                    partitions[tuple(map(group_key, key))].append(row)
            except EvalError as error:
                fault = fault_of(error, row, Status.INVALID)
                raise Stop(fault.replace(at=self._window.at("group_by"))) from None
        return list(partitions.values())
