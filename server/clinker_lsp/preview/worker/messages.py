"""What passes between the two processes: pickles."""

import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from clinker_engine.record import Record
from clinker_engine.run.outcome import Progress
from clinker_engine.workspace.files import FileStamp
from clinker_lsp.preview.worker.jobs import Job

Answer = TypeVar("Answer")

# The worker's exit status past its limit of memory, where it cannot count on being able to reply.
OUT_OF_MEMORY = 12


class Request(Record):
    job: Job[Any]
    # It is given the job's result, and must pickle as the job's work does. Only its answer travels back.
    question: Callable[[Any], Any]


class Cancel(Record):
    """Give up the last request. It still gets a reply."""


class Reply(Record, Generic[Answer]):
    """The last message about a request. Any number of `Progress` messages may come before it."""

    answer: Answer | None = None
    # A sentence on why there is no answer.
    problem: str | None = None
    # The files that the run read.
    touched: Mapping[Path, FileStamp] | None = None


def send(pipe: IO[bytes], message: Record | Progress) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    return pickle.load(pipe)
