"""Following one row, or one line of a file: a traced run on the few rows that decide it."""

import sys
from collections.abc import Collection, Iterator
from typing import NamedTuple

from clinker_engine.collector import without_collector
from clinker_engine.run.origins import MERGED, file_number, row_number
from clinker_engine.run.rows import Batch, origin_of
from clinker_engine.run.slices.scan import Limit, TooMany
from clinker_engine.run.slices.slice import Slice
from clinker_engine.run.slices.slicer import Slicer, Wanted
from clinker_engine.run.trace.annotations import FIRST_MEMBERS
from clinker_engine.run.trace.builder import trace_of
from clinker_engine.run.trace.folding import Folded
from clinker_engine.run.trace.model import RowId, Trace
from clinker_engine.run.trace.recording import RecordedRun, RunRequest
from clinker_engine.run.whole_files import WholeFiles

# Up to this many rows on all ports together, tracing them all is as quick as finding a slice.
_TRACED_WHOLE = 60_000
# Where more rows of a source than this decide a row, the large groups above it are folded.
_UNFOLDED_ROWS = 2000
# How many rows of a source a traced row may pull in, to be followed further down.
_ONWARD_ROWS = 10_000

# `TracedRow.origin`
Origin = tuple[str, int]


class Followed(NamedTuple):
    run: RecordedRun
    # It has the nodes inside compositions too, as `call.inner`.
    trace: Trace


@without_collector()
def trace_row(files: WholeFiles, shown: Trace, row: RowId) -> tuple[Followed, RowId] | None:
    """A row of a sample or of a pass, and its place in the trace. With no `shown` nodes, of the whole run."""
    node = shown.nodes.get(row.node)
    port = node.port(row.port) if node else None
    if (
        not files.request.analysis.pipeline
        or row.row < 0
        or (shown.nodes and not (port and row.row < port.count))
    ):
        return None
    if node and (_is_small(shown) or node.approximate):
        return _followed(RecordedRun(_tracing(files.request), shown.slice).finish()), row
    if port and row.row < len(port.rows):
        origins = [one.origin for one in port.rows[: row.row + 1]]
        found: tuple[Origin, int] | None = origins[-1], origins.count(origins[-1]) - 1
    else:
        found = _origin_of(files, shown.slice, row)
    if not found:
        return None
    origin, earlier = found
    request, slicer = _including(files, row, origin), files.slicer
    while True:
        followed = _traced(request, _onwards(slicer, {origin}, row.node), row.node)
        # The slice has every row of that origin, in the order of the whole run.
        traced = followed.trace.nodes[row.node].port(row.port)
        alike = [at for at, one in enumerate(traced.rows if traced else ()) if one.origin == origin]
        if earlier >= len(alike):
            return None
        place, before = row._replace(row=alike[earlier]), slicer.slice
        for key, numbers in _first_members(followed, place):
            slicer.include_inputs(key, numbers)
        if slicer.slice == before:
            return followed, place


@without_collector()
def trace_line(files: WholeFiles, shown: Trace, source: str, line: int) -> Followed:
    """A line of a source's files, whether or not `shown` has read it."""
    if shown.nodes and _is_small(shown) and not shown.sampled:
        return _followed(RecordedRun(_tracing(files.request), shown.slice).finish())
    slicer = files.slicer
    numbers = slicer.scanners[source].at_line(line) if source in slicer.scanners else set()
    slicer.start(files.request, {source: numbers})
    origins, limit = {(source, number) for number in numbers}, Limit(_ONWARD_ROWS)
    askers = slicer.include_askers(_descendants(slicer, origins, made=False), limit)
    known = slicer.run.context.origins
    origins |= {(known.file(origin_of(row)).source, row_number(origin_of(row))) for row in askers}
    return _traced(files.request, _onwards(slicer, origins, source), source)


def ancestors(trace: Trace, rows: Collection[RowId]) -> set[RowId]:
    """The rows, and all that they were made from."""
    found, waiting = set(rows), list(rows)
    while waiting:
        parents = set(trace.row(waiting.pop()).parents) - found
        found |= parents
        waiting += parents
    return found


def _is_small(shown: Trace) -> bool:
    return sum(port.count for node in shown.nodes.values() for port in node.ports) <= _TRACED_WHOLE


def _tracing(request: RunRequest) -> RunRequest:
    return request._replace(kept=sys.maxsize, tracing=True)


def _followed(run: RecordedRun) -> Followed:
    return Followed(run, trace_of(run, opened=True))


def _origin_of(files: WholeFiles, slice: Slice | None, row: RowId) -> tuple[Origin, int] | None:
    """That of a row which was not kept, and how many rows before it in its port have the same."""
    origins = list[int]()

    def watch(rows: Batch) -> None:
        origins.extend(map(origin_of, rows[: row.row + 1 - len(origins)]))

    if slice:
        run = RecordedRun(files.request, slice)
        run.exits[row.node].watchers[row.port].append(watch)
        run.finish()
    else:
        run = files.read(row.node, row.port, watch)
    if row.row >= len(origins):
        return None
    origin = origins[-1]
    return (run.context.origins.file(origin).source, row_number(origin)), origins.count(origin) - 1


def _including(files: WholeFiles, row: RowId, origin: Origin) -> RunRequest:
    """Start the slice of a row. Gives the request that it is to be run with."""
    request, slicer = files.request, files.slicer
    slicer.start(request, {})
    try:
        slicer.include(row.node, row.port, origin[1], Limit(_UNFOLDED_ROWS))
    except TooMany:
        request = request._replace(folds=files.folds(row.node, row.port))
        slicer.start(request, {})
        slicer.include(row.node, row.port, origin[1], Limit())
    return request


def _first_members(followed: Followed, row: RowId) -> Iterator[tuple[str, set[int]]]:
    """For each folded aggregate above a row, `$source.row` of the first rows in the groups that it needs."""
    above = (
        sorted(ancestors(followed.trace, [row]), key=lambda one: one.row)
        if followed.run.request.folds
        else []
    )
    for name, recording in followed.run.steps.items():
        is_folded = recording.prepared and isinstance(recording.operator, Folded)
        if is_folded and (groups := recording.notes.groups):
            needed = [groups[one.row] for one in above if one.node == name][:FIRST_MEMBERS]
            yield recording.key, {row_number(origin_of(one)) for group in needed for one in group.members}


def _onwards(slicer: Slicer, origins: Collection[Origin], node: str) -> Slice:
    """The slice, with what it takes to follow some source rows below a node, if that is not too much."""
    limit, analysis = Limit(slicer.slice.size + _ONWARD_ROWS), slicer.run.request.analysis
    below = analysis.downstream(analysis.by_name[node])
    slicer.complete(_descendants(slicer, origins, made=True), limit, approximate=False, nodes=below)
    return slicer.slice


def _traced(request: RunRequest, slice: Slice, node: str) -> Followed:
    """Of all that decides the rows of `node`, and of the nodes below it."""
    run, analysis = RecordedRun(_tracing(request), slice), request.analysis
    return _followed(run.finish(only=run.deciding(analysis.downstream(analysis.by_name[node]))))


def _descendants(slicer: Slicer, origins: Collection[Origin], *, made: bool) -> Wanted:
    """Picks the rows that have one of `origins`; with `made`, also those of no file, such as totals."""
    files = slicer.run.context.origins.files

    def is_wanted(origin: int) -> bool:
        file = files[file_number(origin)]
        return made if file is MERGED else (file.source, row_number(origin)) in origins

    return lambda rows: [row for row in rows if is_wanted(origin_of(row))]
