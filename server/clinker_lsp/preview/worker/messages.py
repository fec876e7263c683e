"""What passes between the two processes: pickles."""

import pickle
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from clinker_engine.analysis.graph import Analysis
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import FileStamp, Workspace
from clinker_lsp.preview.model import Preview

Answer = TypeVar("Answer")

# Whoever asks for whole files expects to wait.
_PATIENCE_FOR_WHOLE_FILES = 10
_numbers = count()


class Job(Record):
    """One run of one text. The worker keeps its last run, so further questions about it are quick."""

    number: int
    source: SourceText
    workspace: Workspace
    fixtures: Mapping[str, Path]
    # How many rows of each source to read; None for all.
    sample: int | None
    seconds: int
    megabytes: int

    @staticmethod
    def of(analysis: Analysis, *, whole: bool = False, fixtures: Mapping[str, Path] | None = None) -> "Job":
        source, limits = analysis.source, analysis.settings.options.preview
        return Job(
            next(_numbers),
            SourceText(source.text, source.path),
            analysis.workspace,
            {**analysis.settings.fixtures(source.path), **(fixtures or {})},
            None if whole else limits.sample,
            limits.seconds * (_PATIENCE_FOR_WHOLE_FILES if whole else 1),
            limits.megabytes,
        )


class Request(Record, Generic[Answer]):
    job: Job
    # A function of a module, or a `partial` of one. Only its answer travels back, never the whole trace.
    question: Callable[[Preview], Answer]


class Cancel(Record):
    """Give up the last request. It still gets a reply."""


class Reply(Record, Generic[Answer]):
    answer: Answer | None = None
    # A sentence on why there is no answer.
    problem: str | None = None
    # The files that the run read.
    touched: Mapping[Path, FileStamp] | None = None


def send(pipe: IO[bytes], message: Record) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    return pickle.load(pipe)
