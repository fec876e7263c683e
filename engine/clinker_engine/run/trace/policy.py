"""The error policy of a preview, which notes each error and goes on."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from clinker_engine.run.dlq.policy import DeadLetter, ErrorPolicy
from clinker_engine.run.errors import EventKind, RowError
from clinker_engine.run.rows import Row, origin_of
from clinker_engine.run.step import Step
from clinker_engine.run.trace.model import Reason

# Of the errors at one place in the pipeline, the rest are only counted.
_MOST_ALIKE = 1000


class Noticed(NamedTuple):
    step: Step[Any]
    error: RowError
    kind: EventKind
    fatal: bool

    @property
    def place(self) -> object:
        """Equal for errors that are reported together."""
        return self.step, self.kind, self.error.at, self.error.column


class RecordingPolicy(ErrorPolicy):
    """Keeps the first errors at each place, and counts the rows that each step loses to them."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.noticed: list[Noticed] = []
        # By `Noticed.place`, those that were not kept too.
        self.counts = Counter[object]()
        self.losses: defaultdict[Step[Any], Counter[Reason]] = defaultdict(Counter)
        # When tracing, the rows behind `losses`.
        self.lost: defaultdict[Step[Any], list[tuple[Row, Reason, str]]] = defaultdict(list)
        # The first error of each step that cannot give a true result.
        self.doomed: dict[Step[Any], RowError] = {}
        # The steps whose errors prove nothing, as the whole run may not give them the same rows.
        self.approximate: set[Step[Any]] = set()
        self.steps_with_errors: set[Step[Any]] = set()
        self.tracing = False
        self._last: Noticed | None = None

    def notice(self, step: Step[Any], error: RowError, kind: EventKind, *, fatal: bool) -> None:
        self._last = noticed = Noticed(step, error, kind, fatal)
        self.steps_with_errors.add(step)
        if step not in self.approximate:
            self.counts[noticed.place] += 1
            if self.counts[noticed.place] <= _MOST_ALIKE:
                self.noticed.append(noticed)

    def lose(self, step: Step[Any], row: Row, dead_letter: DeadLetter) -> None:
        last = self._last
        ends_run = last and last.fatal and last.error.row and origin_of(last.error.row) == origin_of(row)
        self._leave_out(step, row, "failed" if ends_run else "dead-lettered", dead_letter.message)

    def malformed_row(self, source: Step[Any], error: RowError) -> None:
        assert error.row
        self.notice(source, error, "failure", fatal=True)
        self._leave_out(source, error.row, "failed", error.message)

    def fail(self, step: Step[Any], error: RowError) -> None:
        self.notice(step, error, "evaluation", fatal=True)
        if step not in self.approximate:
            self.doomed.setdefault(step, error)

    def ignore_threshold(self) -> None:
        """The share of bad rows in a slice says nothing of the whole."""
        self._threshold = None

    def _leave_out(self, step: Step[Any], row: Row, reason: Reason, message: str) -> None:
        self.steps_with_errors.add(step)
        self.losses[step][reason] += 1
        if self.tracing:
            self.lost[step].append((row, reason, message))
