"""What becomes of a row that fails: the end of the run, or a dead letter."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from clinker_engine.analysis.columns import CORRELATION, Columns
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.origins import Origins, file_number, row_number
from clinker_engine.run.rows import Row, RowSchema, origin_of, tag_of
from clinker_engine.run.spill.memory import Memory
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.values.types import INT
from clinker_engine.values.values import Value

if TYPE_CHECKING:
    from clinker_engine.run.dlq.correlation import KeyGroups
    from clinker_engine.run.operators.base import Operator, Step

EventKind = Literal["cell", "evaluation", "conflict", "failure", "warning"]
# Of letters that Clinker writes after every node has run.
LAST_RANK = 1 << 62


class DeadLetter(NamedTuple):
    # Letters are listed by rank, and then as they came.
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
    """Applies `error_handling` to each fault, and keeps the dead letters."""

    def __init__(self, pipeline: Pipeline, origins: Origins, memory: Memory) -> None:
        self.handling = pipeline.error_handling
        self.count = 0
        self.warnings: list[tuple[Step[Any], RowError]] = []
        # Where failed rows wait for the rest of their groups, if any source has a correlation key.
        self.groups: KeyGroups | None = None
        # The letters of each file that is rejected whole, until a sink takes them.
        self.failed_files: dict[int, Sorter] = {}
        sources = (node for node in pipeline.nodes if isinstance(node, SourceNode))
        self.whole_file_sources = {node.name for node in sources if node.config.dlq_granularity == "document"}
        self.source_numbers: dict[str, int] = {
            node.name: number for number, node in enumerate(pipeline.nodes)
        }
        self._origins, self._memory = origins, memory
        self._kept = self._by_rank()
        self._shapes: dict[tuple[Operator[Any], RowSchema], tuple[str, ...]] = {}
        self._bad_rows = 0
        self._threshold = self.handling.type_error_threshold if self.continues else None

    @property
    def continues(self) -> bool:
        return self.handling.strategy == "continue"

    def notice(self, operator: "Operator[Any]", fault: RowError, kind: EventKind, *, fatal: bool) -> None:
        """Every fault passes here once. A preview goes on where this raises."""
        if fatal:
            raise AbortRun(fault)

    def lose(self, operator: "Operator[Any]", row: Row, letter: DeadLetter) -> None:
        """Every row that is set aside passes here once, for a preview to see."""

    def warn(self, operator: "Operator[Any]", fault: RowError) -> None:
        self.warnings.append((operator.step, fault))
        self.notice(operator, fault, "warning", fatal=False)

    def fail(self, operator: "Operator[Any]", fault: RowError) -> None:
        raise AbortRun(fault)

    def reject(
        self, operator: "Operator[Any]", fault: RowError, category: str, stage: str, layout: RowSchema
    ) -> None:
        self.notice(operator, fault, "evaluation", fatal=not self.continues)
        assert fault.row
        letter = self.letter(operator, fault, category, stage, layout)
        if self.groups:
            self.groups.add_failure(fault.row, letter._replace(column=None, value=None))
        else:
            self._keep_with_file(letter, governed=not layout.loose)

    def post(
        self,
        operator: "Operator[Any]",
        fault: RowError,
        category: str,
        stage: str,
        layout: RowSchema,
        *,
        trigger: bool,
    ) -> None:
        if trigger:
            self.notice(
                operator, fault, "conflict" if category == "mutation_conflict" else "failure", fatal=False
            )
        self.keep(self.letter(operator, fault, category, stage, layout)._replace(trigger=trigger))

    def bad_row(
        self,
        source: "Operator[Any]",
        faults: Sequence[RowError],
        cells: Mapping[str, Value],
        *,
        whole_file: bool = False,
    ) -> None:
        """A row with cells that do not fit. `whole_file` says that all its file's rows have been counted."""
        first = faults[0]
        assert first.row
        unkept = self.continues and self.handling.dlq is None
        for fault in faults:
            if unkept:
                message = f"{fault.message}; under `continue`, a bad cell needs an `error_handling.dlq`"
                fault = fault.replace(message=message, status=Status.INVALID)
            self.notice(source, fault, "cell", fatal=unkept or not self.continues)
        origin, own = origin_of(first.row), self._origins.rows_read[source.step.name]
        read = own if whole_file else row_number(origin)
        letter = DeadLetter(
            source.step.rank, origin, quirks.EVALUATION_CATEGORY, "source", first.message, tuple(cells),
            tuple(cells.values()), first.column, first.value, system_columns=False, read=read,
        )  # fmt: skip
        self.lose(source, first.row, letter)
        self._keep_with_file(letter, governed=True)
        self._bad_rows += 1
        self._check_threshold(source, first, self._origins.rows_read.total() - own + read)

    def bad_document(self, source: "Operator[Any]", fault: RowError) -> None:
        """A file whose parts do not add up. `fault.row` is one of its rows, with or without cells."""
        if source.node.name not in self.whole_file_sources or not fault.row:
            raise AbortRun(fault)
        self.notice(source, fault, "failure", fatal=False)
        cells, stage = fault.row[:-1], "structural_validation"
        columns = source.layouts[None].columns[: len(cells)]
        letter = DeadLetter(
            source.step.rank, origin_of(fault.row), stage, stage, fault.message, columns, cells
        )
        self._keep_with_file(letter, governed=True)

    def letter(
        self, operator: "Operator[Any]", fault: RowError, category: str, stage: str, layout: RowSchema
    ) -> DeadLetter:
        """For `fault.row`, which is from now on set aside."""
        row = fault.row
        assert row
        keys = tag_of(row).keys
        named = dict(zip(layout.columns, row, strict=False))
        named.update(zip((CORRELATION + key for key in layout.keys), keys, strict=False))
        columns = self._shape(operator, layout)
        cells = tuple(map(named.get, columns))
        letter = DeadLetter(
            operator.step.rank,
            origin_of(row),
            category,
            stage,
            fault.message,
            columns,
            cells,
            fault.column,
            fault.value,
            merged=any(map(quirks.forgets_source, _static(operator, layout))),
        )
        self.lose(operator, row, letter)
        return letter

    def keep(self, letter: DeadLetter) -> None:
        self.count += 1
        self._kept.add([letter._replace(origin=row_number(letter.origin)) if letter.merged else letter])

    def drain(self) -> Iterator[DeadLetter]:
        """In Clinker's order."""
        return letters_in(self._kept)

    def _keep_with_file(self, letter: DeadLetter, *, governed: bool) -> None:
        if governed and self._origins.file(letter.origin).source in self.whole_file_sources:
            number = file_number(letter.origin)
            if number not in self.failed_files:
                self.failed_files[number] = self._by_rank()
            self.failed_files[number].add([letter])
        else:
            self.keep(letter)

    def _by_rank(self) -> Sorter:
        return Sorter(self._memory, Ordering(RowSchema({"rank": INT}), [SortKey("rank")]))

    def _shape(self, operator: "Operator[Any]", layout: RowSchema) -> tuple[str, ...]:
        """A letter shows the correlation key too, where Clinker keeps it among the columns."""
        if (operator, layout) not in self._shapes:
            names = [*layout.columns, *(CORRELATION + key for key in layout.keys)]
            known = next(map(quirks.with_hidden_columns, _static(operator, layout)), [])
            place = {name: index for index, name in enumerate(known)}
            self._shapes[operator, layout] = tuple(
                map(str, sorted(names, key=lambda n: place.get(n, len(place))))
            )
        return self._shapes[operator, layout]

    def _check_threshold(self, source: "Operator[Any]", last: RowError, read: int) -> None:
        if (limit := self._threshold) is not None and self._bad_rows / read > limit:
            self._threshold = None
            message = (
                f"{self._bad_rows:,} of the {read:,} rows read so far have a cell that does not fit, "
                f"which is above the `type_error_threshold` of {limit:g}; the last: {last.message}"
            )
            self.notice(
                source, last.replace(message=message, status=Status.EVALUATION), "failure", fatal=True
            )


def _static(operator: "Operator[Any]", layout: RowSchema) -> Iterator[Columns]:
    """What analysis knows of the input that has this layout."""
    edges = zip(operator.node.inputs, operator.inputs, strict=False)
    return (edge.columns for edge, fed in edges if fed is layout)


def letters_in(sorter: Sorter) -> Iterator[DeadLetter]:
    for letters in sorter.drain():
        yield from map(DeadLetter._make, letters)
