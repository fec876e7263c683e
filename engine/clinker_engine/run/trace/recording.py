"""The wrapper that a preview puts around each operator, and around the handling of errors."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from clinker_engine.run.dlq.policy import DeadLetter, ErrorPolicy
from clinker_engine.run.errors import AbortRun, EventKind, RowError
from clinker_engine.run.executor import PlanNode
from clinker_engine.run.operators.base import Flow
from clinker_engine.run.rows import Batch, Port, Row, tag_of
from clinker_engine.run.step import Step
from clinker_engine.run.trace.model import RowId


class Noticed(NamedTuple):
    step: Step[Any]
    error: RowError
    kind: EventKind
    fatal: bool


class RecordingPolicy(ErrorPolicy):
    """Goes on past every bad row."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.noticed: list[Noticed] = []
        self.lost: defaultdict[Step[Any], list[tuple[Row, DeadLetter]]] = defaultdict(list)
        # The first error of each step that cannot give a true result.
        self.doomed: dict[Step[Any], RowError] = {}

    def notice(self, step: Step[Any], error: RowError, kind: EventKind, *, fatal: bool) -> None:
        self.noticed.append(Noticed(step, error, kind, fatal))

    def lose(self, step: Step[Any], row: Row, dead_letter: DeadLetter) -> None:
        self.lost[step].append((row, dead_letter))

    def fail(self, step: Step[Any], error: RowError) -> None:
        self.notice(step, error, "evaluation", fatal=True)
        self.doomed.setdefault(step, error)


class Recording(PlanNode):
    """Keeps all that goes in and out, and marks each row that leaves, so that its children can name it."""

    def __init__(
        self,
        marked: list[RowId],
        policy: RecordingPolicy,
        step: Step[Any],
        feeds: Sequence[tuple[PlanNode, Port]],
    ) -> None:
        super().__init__(step, feeds)
        self._marked, self._policy = marked, policy
        # What its rows' ids call it. Only the last plan node of a pipeline's own node has that node's name.
        self.name = f"{step.name}#{id(self)}"
        self.inputs: list[Batch] = [[] for _ in feeds]
        self.outputs: defaultdict[Port, Batch] = defaultdict(list)

    def push(self, rows: Batch, input: int) -> Flow:
        self.inputs[input] += rows
        return self._marking(super().push(rows, input))

    def finish(self) -> Flow:
        yield from self._marking(super().finish())
        if self.step in self._policy.doomed:
            raise AbortRun(self._policy.doomed[self.step])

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
