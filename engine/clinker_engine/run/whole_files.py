"""Questions about the whole files of one version of a pipeline, with what makes the next one quick."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.collector import without_collector
from clinker_engine.lazy import cached_property
from clinker_engine.run.context import NO_PIPELINE
from clinker_engine.run.outcome import Progress
from clinker_engine.run.preview import KEPT_ROWS, new_slicer
from clinker_engine.run.rows import Batch, Port
from clinker_engine.run.search import BadCondition, Query, Search
from clinker_engine.run.slices.slicer import Slicer
from clinker_engine.run.trace.builder import FoundRows, trace_of
from clinker_engine.run.trace.folding import Fold
from clinker_engine.run.trace.model import Trace
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest, Watcher

# Up to this many cells of the port last read are kept, and as many of each source.
_MOST_CELLS = 4_000_000
_LARGE_GROUP = 200


class _ReadPort(NamedTuple):
    node: str
    port: Port
    run: RecordedRun
    # None if they were too many to keep.
    batches: list[Batch] | None
    # Those of the aggregates above it that have a large group.
    folds: dict[str, Fold]


def search_pass(
    analysis: Analysis,
    fixtures: Mapping[str, Path],
    queries: Sequence[Query],
    progress: Callable[[Progress], object] | None = None,
) -> Trace | BadCondition:
    """A pass in which each port that is asked about has its matches in place of its first rows."""
    if not analysis.pipeline:
        return Trace(problem=NO_PIPELINE)
    run = RecordedRun(RunRequest(analysis, analysis.workspace, dict(fixtures), KEPT_ROWS))
    searches = [search for query in queries if (search := _search(run, query))]
    if errors := next(filter(None, (search.errors for search in searches)), None):
        return errors
    for search in searches:
        _watch(run, search.query.node, search.query.port, search.add)
    return _with_matches(run.finish(progress), searches)


class WholeFiles:
    """It keeps what it has read, so make a new one when the pipeline or a file changes."""

    def __init__(self, analysis: Analysis, fixtures: Mapping[str, Path]) -> None:
        self.request = RunRequest(analysis, analysis.workspace, dict(fixtures), KEPT_ROWS)
        self._last: _ReadPort | None = None

    @cached_property
    def slicer(self) -> Slicer:
        return new_slicer(self.request)

    @without_collector()
    def search(self, query: Query) -> Trace | BadCondition:
        """Like `search_pass`, but it runs only the nodes that decide the port."""
        if not self.request.analysis.pipeline:
            return Trace(problem=NO_PIPELINE)
        run = self._run_for(query.node, query.port)
        if not (search := _search(run, query)):
            return trace_of(run.finish(only=()))
        if search.errors:
            return search.errors
        self._read(run, query.node, query.port, search.add)
        if search.matched:
            # Whoever has found a row will ask where it came from.
            for scanner in self.slicer.scanners.values():
                scanner.hold(_MOST_CELLS)
        return _with_matches(run, [search])

    def read(self, node: str, port: Port, watch: Watcher) -> RecordedRun:
        """Give `watch` each batch of a port. The run that is returned has run all that decides them."""
        run = self._run_for(node, port)
        self._read(run, node, port, watch)
        return run

    def folds(self, node: str, port: Port) -> dict[str, Fold]:
        """The aggregates at or above a port whose groups are too large to trace."""
        if not (self._last and self._last[:2] == (node, port)):
            if not _foldable(RecordedRun(self.request), node):
                return {}
            self.read(node, port, lambda rows: None)
        return self._last.folds if self._last else {}

    def _run_for(self, node: str, port: Port) -> RecordedRun:
        last = self._last
        is_kept = last and last[:2] == (node, port) and last.batches is not None
        return last.run if last and is_kept else RecordedRun(self.request)

    def _read(self, run: RecordedRun, node: str, port: Port, watch: Watcher) -> None:
        if self._last and self._last.run is run:
            for rows in self._last.batches or ():
                watch(rows)
            return
        self._last, batches, cells = None, list[Batch](), 0

        def keep(rows: Batch) -> None:
            nonlocal cells
            watch(rows)
            cells += len(rows) * len(rows[0]) if rows else 0
            batches.append(rows)
            if cells > _MOST_CELLS:
                batches.clear()

        if node not in run.exits:
            return
        folds = {one.key: _fold(one) for one in _foldable(run, node)}
        _watch(run, node, port, keep)
        run.finish(only=run.deciding({node}))
        large = {
            key: fold for key, fold in folds.items() if any(one.size > _LARGE_GROUP for one in fold.groups)
        }
        self._last = _ReadPort(node, port, run, batches if cells <= _MOST_CELLS else None, large)


def _foldable(run: RecordedRun, node: str) -> list[Recording]:
    above = () if run.is_entangled else run.exits[node].upstream()
    return [one for one in above if one.prepared and one.step.node.kind == "aggregate"]


def _fold(aggregate: Recording) -> Fold:
    """It fills as the run goes."""
    aggregate.notes.groups = []
    fold = Fold([], aggregate.notes.groups)
    aggregate.watchers[None].append(fold.rows.extend)
    return fold


def _search(run: RecordedRun, query: Query) -> Search | None:
    """None where there is no such port, or its node cannot run."""
    last = run.exits.get(query.node)
    return Search(query, last) if last and last.prepared and query.port in last.operator.schemas else None


def _watch(run: RecordedRun, node: str, port: Port, watch: Watcher) -> None:
    last = run.exits[node]
    last.watchers[port].append(watch)
    # What a rule did to a row, and its group, should show wherever in the port the row is.
    if last.prepared and last.step.node.kind in ("reshape", "cull"):
        last.notes.kept = _MOST_CELLS // (len(last.operator.inputs[0].types) + 1)


def _with_matches(run: RecordedRun, searches: Iterable[Search]) -> Trace:
    found = {
        (run.exits[one.query.node], one.query.port): FoundRows(one.page(), one.matched, one.searched)
        for one in searches
    }
    return trace_of(run, found)
