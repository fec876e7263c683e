"""Running a pipeline to see what it does: a pass, a sample, or a trace of every row. Nothing is written."""

import sys
from collections.abc import Callable, Mapping
from itertools import compress
from pathlib import Path
from types import MappingProxyType

from clinker_engine.analysis.graph import Analysis
from clinker_engine.collector import without_collector
from clinker_engine.run.context import NO_PIPELINE
from clinker_engine.run.outcome import Progress
from clinker_engine.run.slices.links import row_numbers
from clinker_engine.run.slices.scan import Limit
from clinker_engine.run.slices.slice import Slice
from clinker_engine.run.slices.slicer import Slicer, Wanted
from clinker_engine.run.trace.builder import trace_of
from clinker_engine.run.trace.model import Trace
from clinker_engine.run.trace.recording import RecordedRun, RunRequest
from clinker_engine.workspace.files import Workspace

KEPT_ROWS = 50
_NO_FIXTURES: Mapping[str, Path] = MappingProxyType({})
# A sample takes up to this many times its size from each source, to complete its lookups and groups.
_GROWTH, _LEAST_LIMIT = 10, 500
# Each edit runs on the slice, so one that has grown past this many times the sample starts from fewer rows.
_QUICK_GROWTH, _LEAST_QUICK = 2, 2000


def run_pass(
    analysis: Analysis,
    workspace: Workspace,
    *,
    fixtures: Mapping[str, Path] = _NO_FIXTURES,
    kept: int = KEPT_ROWS,
    progress: Callable[[Progress], object] | None = None,
) -> Trace:
    """Exact counts and findings over whole files, with the first `kept` rows of each port."""
    if not analysis.pipeline:
        return Trace(problem=NO_PIPELINE)
    request = RunRequest(analysis, workspace, dict(fixtures), kept, glances=True)
    return trace_of(RecordedRun(request).finish(progress))


def trace_pipeline(
    analysis: Analysis,
    workspace: Workspace,
    *,
    fixtures: Mapping[str, Path] = _NO_FIXTURES,
    slice: Slice | None = None,
) -> Trace:
    """Every row, with the rows that it came from. It holds them all, so it is for small files or a slice."""
    if not analysis.pipeline:
        return Trace(problem=NO_PIPELINE)
    request = RunRequest(analysis, workspace, dict(fixtures), sys.maxsize, tracing=True)
    return trace_of(RecordedRun(request, slice).finish())


class Sampler:
    """Samples one pipeline as it is edited. It may be interrupted at any point, and used again."""

    def __init__(self) -> None:
        # The last two, as a source that is being typed in comes and goes.
        self._slicers: list[tuple[object, Slicer]] = []
        # How many rows of each source the last slice started from.
        self._head = 0

    @without_collector()
    def sample(
        self,
        analysis: Analysis,
        workspace: Workspace,
        *,
        fixtures: Mapping[str, Path] = _NO_FIXTURES,
        rows: int,
        kept: int = KEPT_ROWS,
        seconds: float = float("inf"),
    ) -> Trace:
        """A run on the slice of each source's first `rows`. What takes over `seconds` is approximate."""
        if not analysis.pipeline:
            return Trace(problem=NO_PIPELINE)
        request, limit = (
            RunRequest(analysis, workspace, dict(fixtures), kept, glances=True),
            Limit(max(rows * _GROWTH, _LEAST_LIMIT), seconds),
        )
        slicer = self._slicer(request, rows)
        if not slicer.resume(request, *_seeds(slicer, min(self._head, rows)), limit):
            size = self._slice(slicer, request, rows, limit)
            quick = max(rows * _QUICK_GROWTH, _LEAST_QUICK)
            # Fewer rows do not help where the size is that of a lookup which every row needs whole.
            if (
                size > quick
                and self._slice(slicer, request, max(rows * quick // size, 1), limit) > 0.9 * size
            ):
                self._slice(slicer, request, rows, limit)
        return trace_of(slicer.run)

    def _slice(self, slicer: Slicer, request: RunRequest, head: int, limit: Limit) -> int:
        """Gives the slice's size."""
        self._head = head
        numbers, wanted = _seeds(slicer, head)
        slicer.start(request, numbers)
        slicer.complete(wanted, limit, approximate=True)
        return slicer.slice.size

    def _slicer(self, request: RunRequest, rows: int) -> Slicer:
        sources = RecordedRun(request, only_sources=True).sources
        reads = [
            (name, source.read_options, [(file, request.workspace.stamp(file.path)) for file in source.files])
            for name, source in sources.items()
        ]
        known = next((slicer for given, slicer in self._slicers if given == (rows, reads)), None)
        slicer = known or Slicer(request, sources)
        others = [entry for entry in self._slicers if entry[1] is not slicer]
        self._slicers = [((rows, reads), slicer), *others[:1]]
        return slicer


def _seeds(slicer: Slicer, head: int) -> tuple[dict[str, range], Wanted]:
    """The first rows of each source, and what picks the rows that are made from them."""
    numbers = {name: scanner.head(head) for name, scanner in slicer.scanners.items()}
    return numbers, lambda rows: list(compress(rows, map(head.__ge__, row_numbers(rows))))


def new_slicer(request: RunRequest) -> Slicer:
    """One whose slice is still empty."""
    slicer = Slicer(request, RecordedRun(request, only_sources=True).sources)
    slicer.start(request, {})
    return slicer
