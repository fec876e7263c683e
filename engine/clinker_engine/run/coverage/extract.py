"""Finds few source rows on which every branch is taken, and shows in a sink.

A pass notes the rows that take each branch: its witnesses. One is tried with its lookup rows, and then with
its groups, until altering the branch changes what a sink gets. What is not needed for that is taken away.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from clinker_engine.run.coverage.branches import Branch, BranchId, located
from clinker_engine.run.coverage.pool import Pool, SourceRow
from clinker_engine.run.executor import without_collector
from clinker_engine.run.origins import MERGED, file_number, row_number
from clinker_engine.run.rows import Batch, origin_of
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest

# How many witnesses the pass notes for each branch, and how many of those are tried.
_NOTED, _TRIED = 100_000, 12
# Rows that are added for one branch may spoil another's, so all are looked at again.
_MOST_ROUNDS = 3
_MOST_SHRINKING_TRIALS = 60

Rows = frozenset[SourceRow]


class _Arrival(NamedTuple):
    """That a sink gets rows from a source. A pipeline without branches has only these to show."""

    sink: str
    source: str


_Goal = BranchId | _Arrival


class _Outcome(NamedTuple):
    # All that a test would compare.
    results: str
    fails: bool
    met: frozenset[_Goal]


class Extraction(NamedTuple):
    # `$source.row` of the rows to keep, by source.
    numbers: Mapping[str, Collection[int]]
    # The branches that real rows take, but for which none was found that shows in a sink.
    hidden: Collection[Branch]


class Extractor:
    """Make one, see that its `whole` run went well, and `extract`."""

    @without_collector()
    def __init__(self, request: RunRequest) -> None:
        self._request = request
        self.whole = RecordedRun(request._replace(witnesses=_NOTED, spills=True))
        # The origins of the rows that each sink gets, by the number of their file.
        self._arrived: dict[tuple[str, int], list[int]] = {}
        for sink in _sinks(self.whole):
            sink.watchers[None].append(partial(self._arrive, sink.step.name))
        self.whole.finish()

    @without_collector()
    def extract(self) -> Extraction:
        witnesses = self._witnesses()
        branches = [goal for goal in witnesses if isinstance(goal, BranchId)]
        stops = [id for id in branches if id.kind in ("drops", "miss", "rule")]
        pool = Pool(self._request, {row for rows in witnesses.values() for row in rows}, stops)
        search, rows = _Search(pool, witnesses), Rows()
        for _ in range(_MOST_ROUNDS):
            before = rows
            # A join's miss shows only once its lookup has some row.
            for goal in sorted(witnesses, key=lambda goal: goal in stops):
                rows = search.grown(rows, goal)
            if rows == before:
                break
        steps = {one.step.name: one.step for one in self.whole.recordings}
        shown = {located(id, steps[id.step]) for id in branches if search.shows(id, rows)}
        return Extraction(
            {name: {number for source, number in rows if source == name} for name in self.whole.sources},
            {located(id, steps[id.step]) for id in branches} - shown,
        )

    def _arrive(self, sink: str, rows: Batch) -> None:
        for origin in map(origin_of, rows):
            if len(origins := self._arrived.setdefault((sink, file_number(origin)), [])) < _NOTED:
                origins.append(origin)

    def _witnesses(self) -> dict[_Goal, list[SourceRow]]:
        """For each goal that real rows meet, those to try. The ones that reach a sink come first."""
        files, arrived = self.whole.context.origins.files, set[int]().union(*self._arrived.values())
        origins: dict[_Goal, Iterable[int]] = {}
        for id, tags in _taken(self.whole):
            noted = [origin_of((tag,)) for tag in tags]
            spread = noted[:: len(noted) * 2 // _TRIED + 1]
            origins[id] = dict.fromkeys([*islice(filter(arrived.__contains__, noted), _TRIED), *spread])
        for (sink, file), noted in self._arrived.items():
            origins.setdefault(_Arrival(sink, files[file].source), noted[:_TRIED])
        sources = self.whole.sources
        return {
            goal: [
                (name, row_number(origin))
                for origin in some
                for name, source in sources.items()
                if files[file_number(origin)].source in (source.node.name, MERGED.source)
            ]
            for goal, some in origins.items()
        }


class _Search:
    def __init__(self, pool: Pool, witnesses: Mapping[_Goal, Sequence[SourceRow]]) -> None:
        self._pool, self._witnesses = pool, witnesses
        self._outcome = cache(lambda rows, *altered: _outcome_of(pool.run(rows, altered)))
        self._given_up: set[_Goal] = set()

    def grown(self, rows: Rows, goal: _Goal) -> Rows:
        """`rows` with what it takes to show the goal, or failing that to meet it."""
        if goal not in self._given_up:
            if (found := self._found(rows, goal, partial(self.shows, goal))) is not None:
                return found
            self._given_up.add(goal)
        return self._found(rows, goal, partial(self._meets, goal)) or rows

    def shows(self, goal: _Goal, rows: Rows) -> bool:
        if not self._meets(goal, rows):
            return False
        return isinstance(goal, _Arrival) or self._outcome(rows, goal)[:2] != self._outcome(rows)[:2]

    def _meets(self, goal: _Goal, rows: Rows) -> bool:
        outcome = self._outcome(rows)
        return goal in outcome.met and not outcome.fails

    def _found(self, rows: Rows, goal: _Goal, suffices: Callable[[Rows], bool]) -> Rows | None:
        if suffices(rows):
            return rows
        pool = self._pool

        def suffices_with(more: Collection[SourceRow]) -> bool:
            return suffices(rows | pool.with_matches(more))

        if (more := next(filter(suffices_with, self._attempts(goal)), None)) is None:
            return None
        found = rows | pool.with_matches(more := _shrunk(more, suffices_with))
        spare = pool.among_many(found) - rows - set(more)
        met = self._outcome(found).met

        def suffices_alike(kept: Collection[SourceRow]) -> bool:
            """A lookup row stays if a row would miss without it."""
            fewer = found - spare | set(kept)
            return suffices(fewer) and self._outcome(fewer).met == met

        return found - spare | set(_shrunk(sorted(spare), suffices_alike))

    def _attempts(self, goal: _Goal) -> Iterator[list[SourceRow]]:
        """Each of the first two witnesses and then all: alone, and with ever more of their groups."""
        witnesses = [row for row in self._witnesses[goal] if row in self._pool.rows]
        for some in (witnesses[:1], witnesses[1:2], witnesses):
            groups, rows = [self._pool.groups_of(row) for row in some], dict.fromkeys(some)
            yield list(rows)
            for level in range(max(map(len, groups), default=0)):
                rows |= dict.fromkeys(
                    row for own in groups for group in own[level:][:1] for row in sorted(group)
                )
                yield list(rows)


def _shrunk(rows: list[SourceRow], suffices: Callable[[list[SourceRow]], bool]) -> list[SourceRow]:
    """Leaves out ever shorter stretches of the rows, the last first, where the rest still suffices."""
    size, trials = len(rows), 0
    while size > 1:
        size = (min(size, len(rows)) + 1) // 2
        for start in reversed(range(0, len(rows), size)):
            if (trials := trials + 1) > _MOST_SHRINKING_TRIALS:
                return rows
            if (rest := rows[:start] + rows[start + size :]) and suffices(rest):
                rows = rest
    return rows


def _sinks(run: RecordedRun) -> list[Recording]:
    return [last for last in run.exits.values() if last.step.node.kind == "sink"]


def _taken(run: RecordedRun) -> Iterator[tuple[BranchId, list[object]]]:
    for node in run.nodes.values():
        assert node.operator.branches
        yield from ((id, one.tags) for id, one in node.operator.branches.witnesses.items() if one.tags)


def _outcome_of(run: RecordedRun) -> _Outcome:
    rows = {sink.step.name: sink.outputs[None] for sink in _sinks(run)}
    letters = {step.name: losses.total() for step, losses in run.policy.losses.items()}
    source_of = run.context.origins.file
    arrivals = {_Arrival(sink, source_of(origin_of(row)).source) for sink in rows for row in rows[sink]}
    return _Outcome(
        repr(([sorted(repr(row[:-1]) for row in some) for some in rows.values()], letters)),
        any(one.error for one in run.recordings) or any(one.fatal for one in run.policy.noticed),
        frozenset({*arrivals, *(id for id, _ in _taken(run))}),
    )
