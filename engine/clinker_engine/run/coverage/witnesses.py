"""A pass that picks, for each branch, the source rows that are most likely to show it in a sink."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from clinker_engine.collector import without_collector
from clinker_engine.run.coverage.branches import BranchId
from clinker_engine.run.coverage.pool import SourceRow
from clinker_engine.run.origins import MERGED, file_number, row_number
from clinker_engine.run.rows import Batch, origin_of
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest

# How many rows are noted for each branch; and how many are picked of those that get far, and of any.
_NOTED, _FAR, _ANY = 100_000, 12, 6
_MOST_JOINS = 4


class Arrival(NamedTuple):
    """That a sink gets rows from a source. A pipeline without branches has only these to show."""

    sink: str
    source: str


Goal = BranchId | Arrival
# A row that meets a goal. If it is a lookup's, then also a row that it matches, and so on.
Witness = Sequence[SourceRow]


class WitnessPass:
    @without_collector()
    def __init__(self, request: RunRequest) -> None:
        self.run = run = RecordedRun(request._replace(witnesses=_NOTED, spills=True))
        # The origins of the rows that each sink gets, by the number of their file.
        self._written: dict[tuple[str, int], list[int]] = {}
        # Those of the rows that go into a total, which is as far as they can be followed.
        self._summed: set[int] = set()
        for sink in sinks(run):
            sink.watchers[None].append(partial(self._note_written, sink.step.name))
        for node in run.nodes.values():
            if node.step.node.kind == "aggregate":
                producer, port = node.feed(0)
                producer.watchers[port].append(self._note_summed)
        run.finish()
        self._in_sinks = set[int]().union(*self._written.values())
        self._sources = [(name, source.node.name) for name, source in run.sources.items()]
        self._askers: dict[int, int] = {}
        for node in run.nodes.values():
            self._askers |= node.operator.branches.askers if node.operator.branches else {}

    def witnesses(self) -> dict[Goal, list[Witness]]:
        """For each goal that real rows meet, the best first."""
        found: dict[Goal, list[Witness]] = {}
        for id, tags in taken(self.run):
            chains = (self._with_askers(origin_of((tag,))) for tag in tags)
            far = (chain for chain in chains if chain[-1] in self._in_sinks or chain[-1] in self._summed)
            spread = (self._with_askers(origin_of((tag,))) for tag in tags[:: len(tags) // _ANY + 1])
            found[id] = list(map(self._source_rows, dict.fromkeys([*islice(far, _FAR), *spread])))
        for (sink, file), origins in self._written.items():
            arrival = Arrival(sink, self.run.context.origins.files[file].source)
            found.setdefault(arrival, [self._source_rows([origin]) for origin in origins[:_ANY]])
        return found

    def _note_written(self, sink: str, rows: Batch) -> None:
        for origin in map(origin_of, rows):
            if len(origins := self._written.setdefault((sink, file_number(origin)), [])) < _NOTED:
                origins.append(origin)

    def _note_summed(self, rows: Batch) -> None:
        if len(self._summed) < _NOTED:
            self._summed.update(map(origin_of, rows))

    def _with_askers(self, origin: int) -> tuple[int, ...]:
        """A total has the number of its first row, so it is looked up under that."""
        chain = [origin]
        while origin not in self._in_sinks and len(chain) <= _MOST_JOINS:
            if not (origin := self._askers.get(origin) or self._askers.get(row_number(origin), 0)):
                break
            chain.append(origin)
        return tuple(chain)

    def _source_rows(self, origins: Sequence[int]) -> Witness:
        """A total does not say which source it is from, so each gives the row of its number."""
        file_of = self.run.context.origins.file
        return [
            (step, row_number(origin))
            for origin in origins
            for step, source in self._sources
            if file_of(origin).source in (source, MERGED.source)
        ]


def sinks(run: RecordedRun) -> list[Recording]:
    return [last for last in run.exits.values() if last.step.node.kind == "sink"]


def taken(run: RecordedRun) -> Iterator[tuple[BranchId, list[object]]]:
    """Each branch that some rows took, with their tags."""
    for node in run.nodes.values():
        assert node.operator.branches
        yield from ((id, one.tags) for id, one in node.operator.branches.witnesses.items() if one.tags)
