"""Running a pipeline to see what it does: a pass, a sample, or the path of one row. Nothing is written."""

import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import compress
from pathlib import Path
from types import MappingProxyType

from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.context import NO_PIPELINE
from clinker_engine.run.executor import without_collector
from clinker_engine.run.origins import MERGED, file_number, row_number
from clinker_engine.run.outcome import Progress
from clinker_engine.run.rows import Batch, origin_of
from clinker_engine.run.slices.links import row_numbers
from clinker_engine.run.slices.scan import Limit
from clinker_engine.run.slices.slice import Slice
from clinker_engine.run.slices.slicer import Slicer, Wanted
from clinker_engine.run.trace.builder import trace_of
from clinker_engine.run.trace.model import RowId, Trace
from clinker_engine.run.trace.recording import RecordedRun, RunRequest
from clinker_engine.workspace.files import Workspace

KEPT_ROWS = 50
_NO_FIXTURES: Mapping[str, Path] = MappingProxyType({})
# A sample takes up to this many times its size from each source, to complete its lookups and groups.
_GROWTH, _LEAST_LIMIT = 10, 500
# Each edit runs on the slice, so one that has grown past this many times the sample starts from fewer rows.
_QUICK_GROWTH, _LEAST_QUICK = 2, 2000
# Up to this many rows on all ports together, tracing them all is as quick as finding a slice.
_TRACED_WHOLE = 60_000
# How many rows of a source a traced row may pull in, to be followed further down.
_ONWARD_ROWS = 10_000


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


@without_collector()
def trace_row(analysis: Analysis, shown: Trace, row: RowId) -> tuple[Trace, RowId] | None:
    """A trace in which a row of a sample or of a pass can be followed, and that row in it."""
    node = shown.nodes.get(row.node)
    port = node.port(row.port) if node else None
    if not (port and 0 <= row.row < port.count):
        return None
    if _is_small(shown) or shown.nodes[row.node].approximate:
        return trace_pipeline(analysis, analysis.workspace, fixtures=shown.fixtures, slice=shown.slice), row
    request = RunRequest(analysis, analysis.workspace, shown.fixtures)
    origins = (
        [one.origin for one in port.rows]
        if row.row < len(port.rows)
        else _origins_up_to(request, shown.slice, row)
    )
    if row.row >= len(origins):
        return None
    origin = origins[row.row]
    trace = _traced(request, _slice_of_row(request, row, origin), row.node)
    # The slice has every row of that origin, in the order of the whole run.
    traced = trace.nodes[row.node].port(row.port)
    alike = [at for at, one in enumerate(traced.rows if traced else ()) if one.origin == origin]
    earlier = origins[: row.row].count(origin)
    return (trace, row._replace(row=alike[earlier])) if earlier < len(alike) else None


def trace_line(analysis: Analysis, shown: Trace, source: str, line: int) -> Trace:
    """A trace in which a line of a source's files can be followed, whether or not `shown` has read it."""
    if _is_small(shown) and not shown.sampled:
        return trace_pipeline(analysis, analysis.workspace, fixtures=shown.fixtures, slice=shown.slice)
    request = RunRequest(analysis, analysis.workspace, shown.fixtures)
    slicer = new_slicer(request)
    numbers = slicer.scanners[source].at_line(line) if source in slicer.scanners else set()
    slicer.start(request, {source: numbers})
    origins, limit = {(source, number) for number in numbers}, Limit(_ONWARD_ROWS)
    askers = slicer.include_askers(_descendants(slicer, origins, made=False), limit)
    files = slicer.run.context.origins
    origins |= {(files.file(origin_of(row)).source, row_number(origin_of(row))) for row in askers}
    return _traced(request, _onwards(slicer, origins), source)


def _is_small(shown: Trace) -> bool:
    return sum(port.count for node in shown.nodes.values() for port in node.ports) <= _TRACED_WHOLE


def new_slicer(request: RunRequest) -> Slicer:
    """One whose slice is still empty."""
    slicer = Slicer(request, RecordedRun(request, only_sources=True).sources)
    slicer.start(request, {})
    return slicer


def _slice_of_row(request: RunRequest, row: RowId, origin: tuple[str, int]) -> Slice:
    slicer = new_slicer(request)
    slicer.include(row.node, row.port, origin[1], Limit())
    return _onwards(slicer, {origin})


def _onwards(slicer: Slicer, origins: Collection[tuple[str, int]]) -> Slice:
    """The slice, with what it takes to follow some source rows down, as far as that is not too much."""
    limit = Limit(slicer.slice.size + _ONWARD_ROWS)
    slicer.complete(_descendants(slicer, origins, made=True), limit, approximate=False)
    return slicer.slice


def _traced(request: RunRequest, slice: Slice, node: str) -> Trace:
    """Of all that decides the rows of `node`, and of the nodes below it."""
    run = RecordedRun(request._replace(kept=sys.maxsize, tracing=True), slice)
    names = {node}
    for below in request.analysis.nodes:
        names |= {below.name for edge in below.inputs if edge.node in names}
    for below in reversed(request.analysis.nodes):
        names |= {edge.node for edge in below.inputs if edge.node and below.name in names}
    needed = [one for one in run.recordings if one.step.outermost.node.name in names]
    needs_all = any(link.other is None for one in needed for link in one.links.values())
    return trace_of(run.finish(only=None if needs_all else needed))


def _descendants(slicer: Slicer, origins: Collection[tuple[str, int]], *, made: bool) -> Wanted:
    """Picks the rows that have one of `origins`; with `made`, also those of no file, such as totals."""
    files = slicer.run.context.origins.files

    def is_wanted(origin: int) -> bool:
        file = files[file_number(origin)]
        return made if file is MERGED else (file.source, row_number(origin)) in origins

    return lambda rows: [row for row in rows if is_wanted(origin_of(row))]


class _Enough(Exception):
    """Ends a pass early."""


def _origins_up_to(request: RunRequest, slice: Slice | None, last: RowId) -> list[tuple[str, int]]:
    """`TracedRow.origin` of a port's rows, for one that was not kept."""
    run, origins = RecordedRun(request, slice), list[int]()

    def watch(rows: Batch) -> None:
        origins.extend(map(origin_of, rows))
        if len(origins) > last.row:
            raise _Enough

    run.exits[last.node].watchers[last.port].append(watch)
    with suppress(_Enough):
        run.finish()
    return [(run.context.origins.file(origin).source, row_number(origin)) for origin in origins]
