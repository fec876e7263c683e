"""What differs from one run to the next, unless it is given: the time and the run's ids."""

from typing import NamedTuple

from clinker_engine.values.dates import DateTime


class Clock(NamedTuple):
    """A clock that stands still. Runs that share one give the same rows."""

    # `now`, `$pipeline.start_time` and `$source.ingestion_timestamp`.
    now: DateTime
    execution_id: str
    # Also `$source.batch`.
    batch_id: str


def stopped_clock() -> Clock:
    """This moment, with new ids."""
    return Clock(DateTime.now(), new_id(), new_id())


def new_id() -> str:
    """A random UUID."""
    import uuid

    return str(uuid.uuid4())
