"""How a run went."""

from pathlib import Path
from typing import NamedTuple

from clinker_engine.record import Record
from clinker_engine.run.errors import RunError, Status


class Written(NamedTuple):
    path: Path
    rows: int


class Outcome(Record):
    status: Status
    # Sinks, then dead letters. Nothing after a failure.
    written: tuple[Written, ...] = ()
    dead_letters: int = 0
    failure: RunError | None = None
    # What the user should know although the run went on, such as an unsorted source.
    warnings: tuple[RunError, ...] = ()
    rows_read: int = 0
    spilled_bytes: int = 0


class Progress(NamedTuple):
    """Given to `run_pipeline`'s `progress` after each batch that leaves a source or a blocking node."""

    node: str
    # How many have left it so far.
    rows: int
