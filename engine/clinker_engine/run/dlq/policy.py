"""What becomes of a row that fails: the end of the run, or a dead letter."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from clinker_engine.analysis.columns import CORRELATION, Columns
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun, EventKind, RowError, Status
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.origins import Origins, file_number, row_number
from clinker_engine.run.rows import Row, RowSchema, origin_of, tag_of
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.run.step import Step
from clinker_engine.values.types import INT
from clinker_engine.values.values import Value

# The rank of dead letters that Clinker writes after every node has run.
LAST_RANK = 1 << 62


class DeadLetter(NamedTuple):
    """A row that was set aside, and why: one line of a dead-letter file."""

    # Dead letters are listed by rank, and then as they came.
    rank: int
    origin: int
    category: str
    stage: str
    message: str
    # The row's column names, and its cells.
    columns: tuple[str, ...]
    cells: tuple[Value, ...]
    column: str | None = None
    value: Value = None
    # False for a row that only shares the fate of another.
    trigger: bool = True
    # False for a row that never left its source: Clinker has not yet stamped its file on it.
    system_columns: bool = True
    # How many of its source's rows had been read, if more than its own number says.
    read: int = 0
    # Whether Clinker no longer knows the row's source.
    merged: bool = False


class ErrorPolicy:
    """Applies `error_handling` to each error, and keeps the dead letters."""

    def __init__(self, pipeline: Pipeline, origins: Origins, memory: Memory) -> None:
        self.handling = pipeline.error_handling
        self.count = 0
        self.warnings: list[tuple[Step[Any], RowError]] = []
        # The dead letters of each file that is rejected whole, until a sink takes them.
        self.failed_files: dict[int, Sorter] = {}
        sources = (node for node in pipeline.nodes if isinstance(node, SourceNode))
        self.whole_file_sources = {node.name for node in sources if node.config.dlq_granularity == "document"}
        self.source_numbers: dict[str, int] = {
            node.name: number for number, node in enumerate(pipeline.nodes)
        }
        self._origins, self._memory = origins, memory
        self._kept = self._by_rank()
        self._columns: dict[tuple[Columns, RowSchema], tuple[str, ...]] = {}
        self._bad_rows = 0
        self._threshold = self.handling.type_error_threshold if self.continues else None

    @property
    def continues(self) -> bool:
        return self.handling.strategy == "continue"

    def notice(self, step: Step[Any], error: RowError, kind: EventKind, *, fatal: bool) -> None:
        """Every error passes here once. A fatal one ends a run, but a preview notes it and goes on."""
        if fatal:
            raise AbortRun(error)

    def lose(self, step: Step[Any], row: Row, dead_letter: DeadLetter) -> None:
        """Every row that is set aside passes here once, for a preview to see."""

    def warn(self, step: Step[Any], error: RowError) -> None:
        self.warnings.append((step, error))
        self.notice(step, error, "warning", fatal=False)

    def fail(self, step: Step[Any], error: RowError) -> None:
        raise AbortRun(error)

    def bad_row(
        self,
        source: Step[Any],
        errors: Sequence[RowError],
        cells: Mapping[str, Value],
        *,
        whole_file: bool = False,
    ) -> None:
        """Reject a row with cells that do not fit. With `whole_file`, all its file counts as read."""
        first = errors[0]
        assert first.row
        unkept = self.continues and self.handling.dlq is None
        for error in errors:
            if unkept:
                message = f"{error.message}; under `continue`, a bad cell needs an `error_handling.dlq`"
                error = error.replace(message=message, status=Status.INVALID)
            self.notice(source, error, "cell", fatal=unkept or not self.continues)
        origin, own = origin_of(first.row), self._origins.rows_read[source.name]
        read = own if whole_file else row_number(origin)
        dead_letter = DeadLetter(
            source.rank, origin, quirks.EVALUATION_CATEGORY, "source", first.message, tuple(cells),
            tuple(cells.values()), first.column, first.value, system_columns=False, read=read,
        )  # fmt: skip
        self.lose(source, first.row, dead_letter)
        self.keep_with_file(dead_letter)
        self._bad_rows += 1
        self._check_threshold(source, first, self._origins.rows_read.total() - own + read)

    def malformed_row(self, source: Step[Any], error: RowError) -> None:
        """A row that cannot be cut into cells ends a run under any strategy. A preview leaves it out."""
        raise AbortRun(error)

    def bad_document(self, source: Step[Any], error: RowError, schema: RowSchema) -> None:
        """Reject a file whose parts do not add up. `error.row` is one of its rows, with or without cells."""
        if source.node.name not in self.whole_file_sources or not error.row:
            raise AbortRun(error)
        self.notice(source, error, "failure", fatal=False)
        cells, stage = error.row[:-1], "structural_validation"
        columns = schema.columns[: len(cells)]
        self.keep_with_file(
            DeadLetter(source.rank, origin_of(error.row), stage, stage, error.message, columns, cells)
        )

    def set_aside(
        self, step: Step[Any], error: RowError, category: str, stage: str, schema: RowSchema, input: int = 0
    ) -> DeadLetter:
        """Turn `error.row`, a row of the step's `input`, into a dead letter for the caller to `keep`."""
        row, given = error.row, step.node.inputs[input].columns
        assert row
        cells = dict(zip(schema.columns, row, strict=False))
        cells.update(zip((CORRELATION + key for key in schema.keys), tag_of(row).keys, strict=False))
        if (given, schema) not in self._columns:
            self._columns[given, schema] = _dlq_columns(given, schema)
        columns = self._columns[given, schema]
        dead_letter = DeadLetter(
            step.rank, origin_of(row), category, stage, error.message, columns,
            tuple(map(cells.get, columns)), error.column, error.value, merged=quirks.forgets_source(given),
        )  # fmt: skip
        self.lose(step, row, dead_letter)
        return dead_letter

    def keep(self, dead_letter: DeadLetter) -> None:
        """Hold it for the dead-letter file."""
        if dead_letter.merged:
            dead_letter = dead_letter._replace(origin=row_number(dead_letter.origin))
        self.count += 1
        self._kept.add([dead_letter])

    def keep_with_file(self, dead_letter: DeadLetter) -> None:
        """Like `keep`, but under `dlq_granularity: document` the row's whole file fails with it."""
        if self._origins.file(dead_letter.origin).source in self.whole_file_sources:
            number = file_number(dead_letter.origin)
            if number not in self.failed_files:
                self.failed_files[number] = self._by_rank()
            self.failed_files[number].add([dead_letter])
        else:
            self.keep(dead_letter)

    def drain(self) -> Iterator[DeadLetter]:
        """All that were kept, in Clinker's order."""
        return dead_letters_in(self._kept)

    def _by_rank(self) -> Sorter:
        return Sorter(self._memory, Ordering(RowSchema({"rank": INT}), [SortKey("rank")]))

    def _check_threshold(self, source: Step[Any], last: RowError, read: int) -> None:
        if (limit := self._threshold) is not None and self._bad_rows / read > limit:
            self._threshold = None
            message = (
                f"{self._bad_rows:,} of the {read:,} rows read so far have a cell that does not fit, "
                f"which is above the `type_error_threshold` of {limit:g}; the last: {last.message}"
            )
            error = last.replace(message=message, status=Status.EVALUATION)
            self.notice(source, error, "failure", fatal=True)


def _dlq_columns(given: Columns, schema: RowSchema) -> tuple[str, ...]:
    """The columns of a dead letter: the row's own, and its correlation key where Clinker keeps it."""
    names = [*schema.columns, *(CORRELATION + key for key in schema.keys)]
    position = {name: index for index, name in enumerate(given.layout)}
    return tuple(map(str, sorted(names, key=lambda name: position.get(name, len(position)))))


def dead_letters_in(sorter: Sorter) -> Iterator[DeadLetter]:
    for batch in sorter.drain():
        yield from map(DeadLetter._make, batch)
