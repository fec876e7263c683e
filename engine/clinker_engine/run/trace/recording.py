"""The wrapper that a preview puts around each operator, and around the handling of faults."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from clinker_engine.run.dlq.policy import DeadLetter, ErrorPolicy, EventKind
from clinker_engine.run.errors import AbortRun, RowError
from clinker_engine.run.executor import PlanNode
from clinker_engine.run.operators.base import Flow, Operator, Step
from clinker_engine.run.rows import Batch, Port, Row, tag_of
from clinker_engine.run.trace.model import RowId


class Noticed(NamedTuple):
    operator: Operator[Any]
    fault: RowError
    kind: EventKind
    fatal: bool


class RecordingPolicy(ErrorPolicy):
    """Goes on past every bad row."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.noticed: list[Noticed] = []
        self.lost: defaultdict[Operator[Any], list[tuple[Row, DeadLetter]]] = defaultdict(list)
        # The first fault of each operator that cannot give a true result.
        self.doomed: dict[Operator[Any], RowError] = {}

    def notice(self, operator: Operator[Any], fault: RowError, kind: EventKind, *, fatal: bool) -> None:
        self.noticed.append(Noticed(operator, fault, kind, fatal))

    def lose(self, operator: Operator[Any], row: Row, letter: DeadLetter) -> None:
        self.lost[operator].append((row, letter))

    def fail(self, operator: Operator[Any], fault: RowError) -> None:
        self.notice(operator, fault, "evaluation", fatal=True)
        self.doomed.setdefault(operator, fault)


class Recording(PlanNode):
    """Keeps all that goes in and out, and marks each row that leaves, so that its children can name it."""

    def __init__(
        self,
        marked: list[RowId],
        letters: RecordingPolicy,
        step: Step[Any],
        feeds: Sequence[tuple[PlanNode, Port]],
    ) -> None:
        super().__init__(step, feeds)
        self._marked, self._letters = marked, letters
        # What its rows' ids call it. Only the last station of a pipeline's own node has that node's name.
        self.name = f"{step.name}#{id(self)}"
        self.inputs: list[Batch] = [[] for _ in feeds]
        self.outputs: defaultdict[Port, Batch] = defaultdict(list)

    def push(self, rows: Batch, input: int) -> Flow:
        self.inputs[input] += rows
        return self._marking(super().push(rows, input))

    def finish(self) -> Flow:
        yield from self._marking(super().finish())
        if self.operator in self._letters.doomed:
            raise AbortRun(self._letters.doomed[self.operator])

    def _marking(self, flow: Flow) -> Flow:
        for port, rows in flow:
            kept, first = self.outputs[port], len(self._marked)
            self._marked += [
                RowId(self.name, port, index) for index in range(len(kept), len(kept) + len(rows))
            ]
            kept += rows
            yield (
                port,
                [(*row[:-1], tag_of(row)._replace(marks=(mark,))) for mark, row in enumerate(rows, first)],
            )
