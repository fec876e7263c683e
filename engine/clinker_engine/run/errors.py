"""How an operator says that something is wrong."""

from enum import IntEnum
from pathlib import Path
from typing import Any

from clinker_engine.config.tree import Place
from clinker_engine.record import Record
from clinker_engine.run.rows import Row


class Status(IntEnum):
    """Clinker's exit statuses."""

    CLEAN = 0
    # The pipeline is refused, or asks for what its data does not allow.
    INVALID = 1
    DEAD_LETTERS = 2
    EVALUATION = 3
    IO = 4


class RowError(Record):
    """One thing wrong. Raise it in a `AbortRun` to end the run, or `Operator.reject` it to lose one row."""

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


class AbortRun(Exception):
    """Ends the run. In a preview it ends only this node and those below it."""

    def __init__(self, fault: RowError) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Unsupported(AbortRun):
    """Clinker runs this, but we do not. The message says so, and what to do instead."""

    def __init__(self, message: str, at: Place | None = None) -> None:
        super().__init__(RowError(message, Status.INVALID, at, only_ours=True))
