"""Where an operator notes, as it runs in a preview, what its rows alone do not show."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from clinker_engine.run.rows import Batch, Port, Row, tag_of
from clinker_engine.run.trace.model import Reason
from clinker_engine.values.values import identical

# A group that is too large to trace is shown by this many of its rows.
FIRST_MEMBERS = 3


class AggregatedGroup(NamedTuple):
    """What an aggregate made one row from."""

    # When tracing all its rows, and otherwise the first few.
    members: Batch
    size: int
    # As `Aggregation.finish` takes them.
    state: tuple[Any, ...]
    key: tuple[Any, ...]


class TraceNotes:
    """Only the first rows of each port are described, so notes cost little however many rows there are."""

    def __init__(self, kept: int, *, tracing: bool) -> None:
        self.kept = kept
        # Whether every row carries a mark, by which it can be followed.
        self.tracing = tracing
        # How many rows have left each port.
        self.sent = Counter[Port]()
        # Fields of `TracedRow`, by port and position.
        self.rows: defaultdict[tuple[Port, int], dict[str, Any]] = defaultdict(dict)
        # The group behind each row of an aggregate, unless this is None.
        self.groups: list[AggregatedGroup] | None = [] if tracing else None
        # How many rows were lost for each reason, apart from those that failed.
        self.losses = Counter[Reason]()
        # Other counts for the node's summary, such as `synthesized`.
        self.totals = Counter[str]()
        # When tracing, why each input row went out on no port, by its mark.
        self.reasons: dict[int, tuple[Reason, str]] = {}

    def room(self, port: Port) -> int:
        """How many rows of the port's next batch are described."""
        return max(self.kept - self.sent[port], 0)

    def note(self, port: Port, at: int, **fields: Any) -> None:
        """Set fields of the `TracedRow` for a row of the port's next batch."""
        if at < self.room(port):
            self.rows[port, self.sent[port] + at].update(fields)

    def lose(self, row: Row, reason: Reason, detail: str = "") -> None:
        """Count an input row that goes out on no port."""
        self.losses[reason] += 1
        self.blame(row, reason, detail)

    def blame(self, row: Row, reason: Reason, detail: str = "") -> None:
        """Like `lose`, for a row that is counted in another way."""
        if self.tracing and (marks := tag_of(row).marks):
            self.reasons[marks[0]] = reason, detail


def changed_cells(old: Row, new: Row, columns: Iterable[tuple[int, int | None]]) -> tuple[int, ...]:
    """`columns` pairs the index of each cell that may have changed with its old one, if it had any."""
    return tuple(at for at, was in columns if was is None or not identical(new[at], old[was]))
