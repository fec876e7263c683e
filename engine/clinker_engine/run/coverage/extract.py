"""Finds few source rows on which every branch is taken, and shows in a sink.

A pass notes the rows that take each branch: its witnesses. One is tried with its lookup rows, and then with
its groups, until altering the branch changes what a sink gets. What is not needed for that is taken away.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from clinker_engine.collector import without_collector
from clinker_engine.run.coverage.branches import Branch, BranchId, located
from clinker_engine.run.coverage.pool import Pool, SourceRow
from clinker_engine.run.coverage.witnesses import Arrival, Goal, Witness, WitnessPass, sinks, taken
from clinker_engine.run.rows import origin_of
from clinker_engine.run.trace.recording import RecordedRun, RunRequest

# Rows that are added for one branch may spoil another's, so all are looked at again.
_MOST_ROUNDS = 3
_MOST_SHRINKING_TRIALS = 60
_MOST_FURTHER_PASSES = 2

RowSet = frozenset[SourceRow]


class _Outcome(NamedTuple):
    # All that a test would compare.
    results: str
    fails: bool
    met: frozenset[Goal]


class Extraction(NamedTuple):
    # `$source.row` of the rows to keep, by source.
    numbers: Mapping[str, Collection[int]]
    # The branches that real rows take, but for which none was found that shows in a sink.
    hidden: Collection[Branch]


@without_collector()
def extract_rows(request: RunRequest, whole: WitnessPass) -> Extraction:
    """`whole` is the pass of `request`."""
    witnesses = whole.witnesses()
    branches = [goal for goal in witnesses if isinstance(goal, BranchId)]
    search = _Search(request, witnesses)
    # How far a dropped row would have got is known only from a pass that does not drop it.
    unseen = [id for id in branches if id.kind in ("drops", "miss") and not search.shows(id, search.rows)]
    for id in unseen[:_MOST_FURTHER_PASSES]:
        witnesses[id] = (
            WitnessPass(request._replace(altered=frozenset({id}))).witnesses().get(id, witnesses[id])
        )
    if unseen:
        search = _Search(request, witnesses)
    steps = {one.step.name: one.step for one in whole.run.recordings}
    shown = {located(id, steps[id.step]) for id in branches if search.shows(id, search.rows)}
    return Extraction(
        {name: {number for source, number in search.rows if source == name} for name in whole.run.sources},
        {located(id, steps[id.step]) for id in branches} - shown,
    )


class _Search:
    """Makes `rows`, which show as many of the goals as it can."""

    def __init__(self, request: RunRequest, witnesses: Mapping[Goal, Sequence[Witness]]) -> None:
        stops = [id for id in witnesses if isinstance(id, BranchId) and id.kind in ("drops", "miss", "rule")]
        pool = Pool(request, {row for some in witnesses.values() for one in some for row in one}, stops)
        self._pool, self._witnesses = pool, witnesses
        self._outcome = cache(lambda rows, *altered: _outcome_of(pool.run(rows, altered)))
        self._given_up: set[Goal] = set()
        self.rows = RowSet()
        for _ in range(_MOST_ROUNDS):
            before = self.rows
            # A join's miss shows only once its lookup has some row.
            for goal in sorted(witnesses, key=lambda goal: goal in stops):
                self.rows = self._grown(self.rows, goal)
            if self.rows == before:
                break

    def _grown(self, rows: RowSet, goal: Goal) -> RowSet:
        """`rows` with what it takes to show the goal, or failing that to meet it."""
        if goal not in self._given_up:
            if (found := self._found(rows, goal, partial(self.shows, goal))) is not None:
                return found
            self._given_up.add(goal)
        return self._found(rows, goal, partial(self._meets, goal)) or rows

    def shows(self, goal: Goal, rows: RowSet) -> bool:
        if not self._meets(goal, rows):
            return False
        return isinstance(goal, Arrival) or self._outcome(rows, goal)[:2] != self._outcome(rows)[:2]

    def _meets(self, goal: Goal, rows: RowSet) -> bool:
        outcome = self._outcome(rows)
        return goal in outcome.met and not outcome.fails

    def _found(self, rows: RowSet, goal: Goal, suffices: Callable[[RowSet], bool]) -> RowSet | None:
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

    def _attempts(self, goal: Goal) -> Iterator[list[SourceRow]]:
        """Each of the first two witnesses and then all: alone, and with ever more of their groups."""
        witnesses = self._witnesses[goal]
        for chosen in (witnesses[:1], witnesses[1:2], witnesses):
            some = [row for witness in chosen for row in witness if row in self._pool.rows]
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


def _outcome_of(run: RecordedRun) -> _Outcome:
    rows = {sink.step.name: sink.outputs[None] for sink in sinks(run)}
    letters = {step.name: losses.total() for step, losses in run.policy.losses.items()}
    source_of = run.context.origins.file
    arrivals = {Arrival(sink, source_of(origin_of(row)).source) for sink in rows for row in rows[sink]}
    return _Outcome(
        repr(([sorted(repr(row[:-1]) for row in some) for some in rows.values()], letters)),
        any(one.error for one in run.recordings) or any(one.fatal for one in run.policy.noticed),
        frozenset({*arrivals, *(id for id, _ in taken(run))}),
    )
