"""What the worker can be asked to run.

A new kind of job is a function like `_sample`, given to `Job.of` as its `work`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

from clinker_engine.analysis.graph import Analysis
from clinker_engine.record import Record
from clinker_engine.run.outcome import Progress
from clinker_engine.run.preview import Sampler, run_pass
from clinker_engine.run.search import BadCondition, Query
from clinker_engine.run.trace.model import Trace
from clinker_engine.run.whole_files import WholeFiles, search_pass
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import counted
from clinker_engine.workspace.files import SETTINGS_FILE, Workspace
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.report import DEFAULT_ROWS

Result = TypeVar("Result")
OnProgress = Callable[[Progress], object]
# It runs in the worker, so it must pickle: a function of a module, or a `partial` of one.
Work = Callable[[Analysis, "Job[Any]", OnProgress], Result]

# Nobody waits at the keyboard for whole files.
_PATIENCE_FOR_WHOLE_FILES = 10
_numbers = count()


class Job(Record, Generic[Result]):
    """One run of one text. The worker keeps its last result, so further questions about it are quick."""

    number: int
    work: Work[Result]
    source: SourceText
    workspace: Workspace
    fixtures: Mapping[str, Path]
    # Whether it reads whole files, and so has more time.
    whole: bool
    seconds: int
    megabytes: int

    @staticmethod
    def of(
        analysis: Analysis,
        work: Work[Result],
        *,
        whole: bool,
        fixtures: Mapping[str, Path] | None = None,
    ) -> "Job[Result]":
        source, limits = analysis.source, analysis.settings.options.preview
        return Job(
            next(_numbers),
            work,
            SourceText(source.text, source.path),
            analysis.workspace,
            {**analysis.settings.fixtures(source.path), **(fixtures or {})},
            whole,
            limits.seconds * (_PATIENCE_FOR_WHOLE_FILES if whole else 1),
            limits.megabytes,
        )

    @property
    def out_of_time(self) -> str:
        limit = counted(self.seconds, "second")
        return f"{self._subject} was stopped after {limit}; raise `preview.seconds` in `{SETTINGS_FILE}`"

    @property
    def out_of_memory(self) -> str:
        limit = f"{self.megabytes:,} MB"
        return f"{self._subject} needed more than {limit}; raise `preview.megabytes` in `{SETTINGS_FILE}`"

    @property
    def _subject(self) -> str:
        return "reading the whole files" if self.whole else "the preview"


def preview_job(
    analysis: Analysis,
    *,
    whole: bool = False,
    kept: int = DEFAULT_ROWS,
    fixtures: Mapping[str, Path] | None = None,
) -> Job[Preview]:
    """The sample or, with `whole`, the pass. Either keeps the first `kept` rows of each port."""
    return Job.of(analysis, partial(_pass if whole else _sample, kept=kept), whole=whole, fixtures=fixtures)


def finished(job: Job[Any], trace: Trace) -> Job[Preview]:
    """`job` with the trace that it gave, so that any worker can answer for it without running it again."""
    return job.replace(work=partial(_given, trace=trace))


def search_job(
    analysis: Analysis, queries: Sequence[Query], fixtures: Mapping[str, Path]
) -> Job[Preview | BadCondition]:
    """A pass that keeps the matches of some ports."""
    return Job.of(analysis, partial(_search, queries=queries), whole=True, fixtures=fixtures)


def whole_files_job(analysis: Analysis, fixtures: Mapping[str, Path] | None = None) -> Job[WholeFiles]:
    """It reads nothing until it is asked a question."""
    return Job.of(analysis, _whole_files, whole=True, fixtures=fixtures)


def _sample(analysis: Analysis, job: Job[Any], progress: OnProgress, *, kept: int) -> Preview:
    # Half of the time is left for running the slice, however long it takes to find.
    rows, seconds = analysis.settings.options.preview.sample, job.seconds / 2
    sampler = _sampler(analysis.source.path)
    trace = sampler.sample(
        analysis, job.workspace, fixtures=job.fixtures, rows=rows, kept=kept, seconds=seconds
    )
    return Preview(analysis, trace)


@lru_cache(maxsize=4)
def _sampler(pipeline: Path | None) -> Sampler:
    return Sampler()


def _pass(analysis: Analysis, job: Job[Any], progress: OnProgress, *, kept: int) -> Preview:
    trace = run_pass(analysis, job.workspace, fixtures=job.fixtures, kept=kept, progress=progress)
    return Preview(analysis, trace)


def _search(
    analysis: Analysis, job: Job[Any], progress: OnProgress, *, queries: Sequence[Query]
) -> Preview | BadCondition:
    found = search_pass(analysis, job.fixtures, queries, progress)
    return found if isinstance(found, BadCondition) else Preview(analysis, found)


def _whole_files(analysis: Analysis, job: Job[Any], progress: OnProgress) -> WholeFiles:
    return WholeFiles(analysis, job.fixtures)


def _given(analysis: Analysis, job: Job[Any], progress: OnProgress, *, trace: Trace) -> Preview:
    return Preview(analysis, trace)
