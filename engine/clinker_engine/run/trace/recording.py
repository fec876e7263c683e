"""A run that writes nothing, and records what it does: on whole files, which is a pass, or on a slice."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress, repeat
from operator import is_, itemgetter
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.tree import plain
from clinker_engine.lazy import cached_property
from clinker_engine.run.clock import Clock
from clinker_engine.run.context import Context, Mode, context_for
from clinker_engine.run.coverage.branches import BranchId
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.executor import Loop, PlanNode
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.operators.source import Source
from clinker_engine.run.outcome import Progress
from clinker_engine.run.plan.build import Plan, shares_state
from clinker_engine.run.rows import Batch, Port, RowSchema, tag_of
from clinker_engine.run.slices.links import Link, key_values
from clinker_engine.run.slices.slice import LinkId, Slice
from clinker_engine.run.step import Step
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.first_values import FirstValues
from clinker_engine.run.trace.folding import Fold, Folded
from clinker_engine.run.trace.glances import ColumnCounter
from clinker_engine.run.trace.policy import RecordingPolicy
from clinker_engine.workspace.files import Workspace

# A run on a slice keeps the rows of each node for the next run, until they come to this many cells.
_MOST_CELLS_KEPT = 3_000_000
_LEFT_OUT = RowError("it was left out of this run", Status.INVALID, only_ours=True)

# Is given each batch that leaves a port.
Watcher = Callable[[Batch], None]


class RunRequest(NamedTuple):
    analysis: Analysis
    workspace: Workspace
    fixtures: Mapping[str, Path]
    # How many rows of each port to describe.
    kept: int = 0
    # Whether to keep and mark every row, so that each can be followed. That is for few rows only.
    tracing: bool = False
    # Whether to count the values of each column, at the node that defines it.
    glances: bool = False
    # What `now` and the run's ids are. By default, the real time and new ones.
    clock: Clock | None = None
    # Whether a pass moves rows to disk past `memory.limit`, as `run` does.
    spills: bool = False
    # How many of the rows that take each branch to note.
    witnesses: int = 1
    # The branches that are to give a wrong result.
    altered: frozenset[BranchId] = frozenset()
    # The aggregates, by `Recording.key`, that are not to be run but give the rows of a pass.
    folds: Mapping[str, Fold] = MappingProxyType({})


class Recording(PlanNode):
    """Counts what an operator makes and keeps the first of it; on a slice, all of it."""

    def __init__(self, run: "RecordedRun", step: Step[Any], feeds: Sequence[tuple[PlanNode, Port]]) -> None:
        super().__init__(step, feeds)
        self._run = run
        # Names it in every run of the pipeline, once it has an operator.
        self.key = ""
        self.prepared = False
        self.outputs: defaultdict[Port, Batch] = defaultdict(list)
        self.watchers: defaultdict[Port, list[Watcher]] = defaultdict(list)
        self.links: dict[LinkId, Link] = {}
        # The links that let in only the rows whose key the slice has complete.
        self.gates: list[LinkId] = []
        # How many driving rows those held back.
        self.held_back = 0
        # Whether it lacks rows of the whole run, and whether it may have rows that the whole run lacks.
        self.sampled: bool = any(feed.sampled for feed in self._producers)
        self.approximate: bool = any(feed.approximate for feed in self._producers)
        # The indexes of the columns that it defines, as long as they have only held nulls.
        self.only_nulls: list[int] = []
        self.counters: dict[str, ColumnCounter] = {}
        self.first_values: dict[Port, FirstValues] = {}
        # When tracing, the marks of the rows that each input was given.
        self.marks_given: list[list[int]] = [[] for _ in feeds]
        # All that decides its rows; and an object that stays the same, from run to run, while that does.
        self._given: object = None
        self._version = object()
        self._reused = False
        # Whether `outputs` has every row, or only the first.
        self._keeps_all = run.slice is not None

    @property
    def notes(self) -> TraceNotes:
        assert self.operator.notes
        return self.operator.notes

    @property
    def _producers(self) -> list["Recording"]:
        return [self.feed(input)[0] for input in range(len(self.feeds))]

    def feed(self, input: int) -> tuple["Recording", Port]:
        producer, port = self.feeds[input]
        assert isinstance(producer, Recording)
        return producer, port

    def arrived(self, input: int) -> Batch:
        """The rows that came to an input of a sampled node with `links`, with those that were held back."""
        producer, port = self.feed(input)
        return producer.outputs[port]

    def upstream(self) -> list["Recording"]:
        """Itself and all above it, each after those that feed it."""
        found = {self}
        for node in reversed(self._run.recordings):
            if node in found:
                found.update(node._producers)
        return [node for node in self._run.recordings if node in found]

    def prepare(self, operator: type[Operator[Any]], schemas: Sequence[RowSchema], context: Context) -> None:
        """Where nothing that decides its rows has changed since the earlier run, it takes that run's."""
        run, self.key = self._run, f"{self.step.name}#{operator.__name__}"
        if run.only_sources and operator is not Source:
            raise AbortRun(_LEFT_OUT)
        if fold := run.request.folds.get(self.key):
            super().prepare(operator, schemas, context)
            self.operator, self.prepared = Folded(self.operator, fold), True
            self.sampled = self.approximate = False
            return
        earlier = run.earlier.get(self.key)
        if earlier:
            self._link(earlier.links)
        if earlier and self._given == earlier._given:
            self._version, self._reused = earlier._version, earlier._can_be_reused()
        if earlier and self._reused:
            self.operator, self.outputs = earlier.operator, earlier.outputs
            self.only_nulls, self.held_back = earlier.only_nulls, earlier.held_back
            self.counters, self.first_values = earlier.counters, earlier.first_values
            run.cells_kept += sum(len(rows) * len(rows[0]) for rows in self.outputs.values() if rows)
        else:
            super().prepare(operator, schemas, context)
            links = list(self.operator.links()) if run.slice else []
            links += (
                [Link(0, (), None, ())] if run.slice and self.feeds and shares_state(self.step.node) else []
            )
            self._link(
                {
                    (self.key, at, tuple(map(str, (*link.key, *link.other_key)))): link
                    for at, link in enumerate(links)
                }
            )
            schema, node = next(iter(self.operator.schemas.values())), self.step.node
            self.only_nulls = [schema.index[name] for name in node.definitions if name in schema.index]
            if run.request.glances and FirstValues.are_wanted(schema):
                self.first_values = {
                    port: FirstValues(node, one) for port, one in self.operator.schemas.items()
                }
            if run.request.glances and not self.sampled and node.kind != "sink":
                self.counters = {
                    name: ColumnCounter(schema.index[name], schema.types[name])
                    for name, column in node.outgoing.items()
                    if column.origin == node.name and name in schema.index
                }
            if run.slice and isinstance(self.operator, Source):
                self.operator.excerpts = run.slice.sources[self.step.name].excerpts
        if self.approximate:
            run.policy.approximate.add(self.step)
        self.prepared = True

    def push(self, rows: Batch, input: int) -> Flow:
        if self._reused:
            return ()
        if self._run.request.tracing:
            self.marks_given[input] += (tag_of(row).marks[0] for row in rows)
        if self.gates and not (rows := self._admitted(rows, input)):
            return ()
        return self._recorded(super().push(rows, input))

    def finish(self) -> Flow:
        if self._reused:
            yield from list(self.outputs.items())
            return
        yield from self._recorded(super().finish())
        if self.step in self._run.policy.doomed:
            raise AbortRun(self._run.policy.doomed[self.step])

    def _link(self, links: dict[LinkId, Link]) -> None:
        """Decide which links must hold rows back, and what that makes of its rows."""
        slice, producers = self._run.slice, self._producers
        if slice is None:
            return
        is_cut = not all(rows.whole for rows in slice.sources.values())
        others = {id: None if link.other is None else producers[link.other] for id, link in links.items()}
        unsure = {id for id, other in others.items() if other and other.approximate}
        lacking = any(other.sampled if other else is_cut for other in others.values())
        unsure |= slice.approximate & links.keys() if lacking else set()
        self.links, self.gates = links, [id for id in links if lacking and id not in unsure]
        source = None if self.feeds else slice.sources.get(self.step.name)
        self.sampled = lacking or any(feed.sampled for feed in producers) or bool(source and not source.whole)
        self.approximate = bool(unsure) or any(feed.approximate for feed in producers)
        self._given = (
            self.step.version,
            [(feed._version, port) for feed, (_, port) in zip(producers, self.feeds, strict=True)],
            [slice.complete.get(id) for id in self.gates],
            self.sampled,
            self.approximate,
            source,
            # What depends on the whole pipeline is never the same.
            object() if None in others.values() else None,
        )

    def _can_be_reused(self) -> bool:
        """Errors are not kept, so whatever met one runs again."""
        return (
            self.finished
            and self._keeps_all
            and not self.stopped_by
            and self.step not in self._run.policy.steps_with_errors
        )

    def _is_needed_whole(self) -> bool:
        readers = (reader for readers in self.readers.values() for reader, _ in readers)
        return self._run.request.tracing or any(
            isinstance(one, Recording) and one.links and one.sampled for one in readers
        )

    def _admitted(self, rows: Batch, input: int) -> Batch:
        assert self._run.slice
        count = len(rows)
        for id in self.gates:
            if self.links[id].input == input:
                complete = self._run.slice.complete.get(id, frozenset())
                values = key_values(self.links[id].key, self.operator.inputs[input], rows)
                admitted = list(map(complete.__contains__, values))
                if self._run.request.tracing:
                    for row in (row for row, is_in in zip(rows, admitted, strict=True) if not is_in):
                        self.notes.blame(row, "held back")
                rows = list(compress(rows, admitted))
        if input in self.operator.driving:
            self.held_back += count - len(rows)
        return rows

    def _recorded(self, flow: Flow) -> Flow:
        run, notes = self._run, self.notes
        for port, rows in flow:
            first = notes.sent[port]
            if self._keeps_all and rows and not self._is_needed_whole():
                run.cells_kept += len(rows) * len(rows[0])
                self._keeps_all = run.cells_kept <= _MOST_CELLS_KEPT
            self.outputs[port] += rows if self._keeps_all else rows[: notes.room(port)]
            notes.sent[port] += len(rows)
            if self.only_nulls:
                self.only_nulls = [
                    at for at in self.only_nulls if all(map(is_, map(itemgetter(at), rows), repeat(None)))
                ]
            for counter in self.counters.values():
                counter.add(rows)
            if self.first_values:
                self.first_values[port].add(rows)
            for watch in self.watchers[port]:
                watch(rows)
            if run.request.tracing:
                marks = enumerate(rows, len(run.marked))
                run.marked += [(self, port, at) for at in range(first, first + len(rows))]
                rows = [(*row[:-1], tag_of(row)._replace(marks=(mark,))) for mark, row in marks]
            yield port, rows


class RecordedRun:
    """Make one, add `watchers` to the `exits` whose rows are of interest, and `finish` it.

    Without a slice it is a pass: it reads whole files, and holds no more than `run` does.
    """

    def __init__(
        self,
        request: RunRequest,
        slice: Slice | None = None,
        earlier: "RecordedRun | None" = None,
        *,
        only_sources: bool = False,
    ) -> None:
        """It runs again only what differs from the `earlier` run, which must have been on a slice too."""
        self.request, self.slice, self.only_sources = request, slice, only_sources
        context = context_for(
            request.analysis,
            request.workspace,
            Mode.PREVIEW,
            request.fixtures,
            RecordingPolicy,
            clock=request.clock,
            spills=request.spills,
        )
        self.context = context.replace(
            kept_rows=request.kept,
            tracing=request.tracing,
            witnesses=request.witnesses,
            altered=request.altered,
        )
        assert isinstance(context.error_policy, RecordingPolicy)
        self.policy = context.error_policy
        self.policy.tracing = request.tracing
        if slice:
            slice.restore(context.origins)
            if not all(rows.whole for rows in slice.sources.values()):
                self.policy.ignore_threshold()
        # When tracing, the row that each mark stands for: its plan node, port and position.
        self.marked: list[tuple[Recording, Port, int]] = []
        self._setting = _setting(request) if slice else None
        alike = earlier if earlier and earlier._setting == self._setting else None
        self.earlier: Mapping[str, Recording] = alike.nodes if alike else {}
        self.cells_kept = 0
        # In Clinker's order.
        self.recordings: list[Recording] = []
        self.plan = Plan(self.context, self._recording)
        self.earlier = {}
        # Those that have an operator, by key.
        self.nodes: dict[str, Recording] = {node.key: node for node in self.recordings if node.prepared}
        # For each node of the pipeline, the one that its rows leave from.
        self.exits = {name: node for name, node in self.plan.exits.items() if isinstance(node, Recording)}

    @property
    def sources(self) -> dict[str, Source]:
        """Those that can be read, by the name of their step."""
        operators = (node.operator for node in self.nodes.values())
        return {source.step.name: source for source in operators if isinstance(source, Source)}

    @cached_property
    def steps(self) -> dict[str, Recording]:
        """Like `exits`, but with the nodes inside compositions too, by the name of their step."""
        return {one.step.name: one for one in self.recordings if one.step.node.kind != "port"}

    @property
    def is_entangled(self) -> bool:
        """Whether a node's rows may depend on nodes that are not above it, by a failure or a variable."""
        waits = any(one.waits for one in self.recordings)
        return bool(waits or self.context.key_groups or self.policy.whole_file_sources)

    def deciding(self, names: Collection[str]) -> list[Recording]:
        """The plan nodes that must run for some of the pipeline's nodes to give their true rows."""
        if self.is_entangled:
            return self.recordings
        above = set(names)
        for one in reversed(self.recordings):
            if one.step.outermost.node.name in above:
                above |= {producer.step.outermost.node.name for producer, _ in one.feeds}
        return [one for one in self.recordings if one.step.outermost.node.name in above]

    def parents(self, recording: Recording, port: Port, position: int) -> Sequence[int]:
        """When tracing, the marks of the rows that a row was made from."""
        if not self.request.tracing:
            return ()
        noted: Sequence[int] | None = recording.notes.rows.get((port, position), {}).get("parents")
        return tag_of(recording.outputs[port][position]).marks if noted is None else noted

    def finish(
        self,
        progress: Callable[[Progress], object] | None = None,
        *,
        only: Collection[Recording] | None = None,
    ) -> "RecordedRun":
        """Run all that can run, or `only` some plan nodes. A watcher or `progress` may raise."""
        order = self.plan.run_order()
        if only is not None:
            for node in set(self.recordings).difference(only):
                node.stop(_LEFT_OUT)
        Loop(progress, to_the_end=True).run(order)
        return self

    def _recording(self, step: Step[Any], feeds: Sequence[tuple[PlanNode, Port]]) -> Recording:
        self.recordings.append(Recording(self, step, feeds))
        return self.recordings[-1]


def _setting(request: RunRequest) -> object:
    """All but a node's own text and input that its operator looks at."""
    analysis = request.analysis
    assert analysis.pipeline
    shape, graphs = list[object](), [analysis]
    for graph in graphs:
        for node in graph.nodes:
            config = getattr(node.model, "config", None)
            declares = (
                plain(config.yaml.get("declares")) if config and getattr(config, "declares", None) else None
            )
            has_distinct = any("distinct" in expression.text for expression in node.expressions)
            model = node.model if node.kind == "source" else None
            edges = [(edge.node, edge.port) for edge in node.inputs]
            shape.append((node.name, node.kind, edges, model, declares, has_distinct))
            graphs += [node.body] if node.body else []
    header = [
        plain(yaml) for key in ("pipeline", "error_handling") if (yaml := analysis.pipeline.yaml.get(key))
    ]
    asked = request.kept, request.tracing, request.folds, request.altered
    return shape, header, asked, request.workspace.environment
