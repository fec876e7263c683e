"""The errors of a run: as an operator reports them, and as the user is shown them."""

from enum import IntEnum
from pathlib import Path
from typing import Any, Literal

from clinker_engine.config.tree import Place
from clinker_engine.record import Record
from clinker_engine.run.rows import Row
from clinker_engine.text.source import Span

# `cell`: it does not fit its column. `evaluation`: an expression failed on a row. `conflict`: two reshape
# rules set one cell. `failure`: anything else that loses rows or ends the run. `warning`: the run goes on.
EventKind = Literal["cell", "evaluation", "conflict", "failure", "warning"]


class Status(IntEnum):
    """Clinker's exit statuses."""

    CLEAN = 0
    # The pipeline is refused, or asks for what its data does not allow.
    INVALID = 1
    DEAD_LETTERS = 2
    EVALUATION = 3
    IO = 4


class RowError(Record):
    """An error that an operator met. Raise it in an `AbortRun`, or `Operator.reject` its row."""

    # Ours, in the style of a diagnostic. The node, file and line are added to it.
    message: str
    # The exit status, should it end the run.
    status: Status
    # The expression, schema entry or key to blame, in the node's own file. By default, the node's name.
    at: Place | None = None
    # The row to blame, as it came in. Only its tag is needed, so for a source `(origin,)` will do.
    row: Row | None = None
    # A dead letter's `triggering_field` and `triggering_value`.
    column: str | None = None
    value: Any = None
    # The data file and line to blame, where there is no row.
    where: tuple[Path | None, int | None] = (None, None)
    # Whether Clinker itself would go on.
    only_ours: bool = False
    # A bad cell's place in its line of a CSV file, from 1.
    cell: int | None = None


class RunError(Record):
    """A `RowError` as the user is shown it, with its node, expression, file, line and value."""

    message: str
    status: Status
    node: str | None = None
    # In the pipeline's own file: inside a composition, the node that calls it.
    span: Span | None = None
    # The text that is blamed, such as an expression.
    expression: str | None = None
    file: Path | None = None
    line: int | None = None
    column: str | None = None
    # As text.
    value: str | None = None
    cell: int | None = None


class AbortRun(Exception):
    """Ends the run. In a preview it ends only this node and those below it."""

    def __init__(self, error: RowError) -> None:
        super().__init__(error.message)
        self.error = error


class Unsupported(AbortRun):
    """Clinker runs this, but we do not. The message says so, and what to do instead."""

    def __init__(self, message: str, at: Place | None = None) -> None:
        super().__init__(RowError(message, Status.INVALID, at, only_ours=True))
