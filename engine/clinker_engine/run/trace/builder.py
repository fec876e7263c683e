"""From a recorded run to its `Trace`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from clinker_engine.analysis.node import Node
from clinker_engine.collector import without_collector
from clinker_engine.run.context import refusal_of
from clinker_engine.run.coverage.branches import Branch, located
from clinker_engine.run.dlq.writer import write_dlq
from clinker_engine.run.errors import AbortRun, RowError, RunError
from clinker_engine.run.origins import row_number
from clinker_engine.run.rows import Port, Row, origin_of, tag_of
from clinker_engine.run.step import Step
from clinker_engine.run.trace.causes import by_cause
from clinker_engine.run.trace.model import (
    Dropped,
    Reason,
    RowId,
    RunEvent,
    SourceLine,
    Trace,
    TracedColumn,
    TracedNode,
    TracedPort,
    TracedRow,
)
from clinker_engine.run.trace.policy import Noticed
from clinker_engine.run.trace.recording import RecordedRun, Recording
from clinker_engine.values.types import ANY, Type


class FoundRows(NamedTuple):
    """What a search gives a port in place of its first rows."""

    # By their place in the port.
    rows: Mapping[int, Row]
    matched: int
    searched: Literal["condition", "text"] | None


@without_collector()
def trace_of(
    run: RecordedRun, found: Mapping[tuple[Recording, Port], FoundRows] | None = None, *, opened: bool = False
) -> Trace:
    """Of a run that has finished. If `opened`, the nodes inside a composition come before it."""
    return _TraceBuilder(run, found or {}, opened).trace()


def column_types(recording: Recording, port: Port) -> dict[str, Type]:
    """The declared columns of a port, with their static types where analysis knows them."""
    static, declared = recording.step.node.outgoing, recording.operator.schemas[port].types
    return {str(name): static[name].type if name in static else kind for name, kind in declared.items()}


class _TraceBuilder:
    """A node may have several plan nodes. Their rows are followed back until they are some node's own."""

    def __init__(
        self, run: RecordedRun, found: Mapping[tuple[Recording, Port], FoundRows], opened: bool
    ) -> None:
        self._run, self._context, self._policy, self._found = run, run.context, run.policy, found
        self._names = {recording: name for name, recording in (run.steps if opened else run.exits).items()}
        self._of_node: defaultdict[str, list[Recording]] = defaultdict(list)
        self._rows: dict[tuple[Recording, Port], list[TracedRow]] = {}
        for recording in run.recordings:
            step = recording.step
            self._of_node[step.name if opened else step.outermost.node.name].append(recording)
            for port in () if recording.stopped_by else recording.operator.schemas:
                rows = self._shown(recording, port).items()
                self._rows[recording, port] = [self._row(recording, port, *row) for row in rows]

    def trace(self) -> Trace:
        run, analysis = self._run, self._context.analysis
        own = {node.name: at for at, node in enumerate(analysis.nodes) if analysis.by_name[node.name] is node}
        lasts = sorted(self._names, key=lambda last: own[last.step.outermost.node.name])
        nodes = {last.step.name: self._node(last) for last in lasts}
        noticed = list(self._policy.noticed)
        stops = [(one.step, one.error) for one in noticed if one.fatal]
        for recording in run.recordings:
            if (error := recording.error) and not (
                error.only_ours or (recording.approximate and recording.prepared)
            ):
                stops.append((recording.step, error))
                # What has no row or line to blame is the node's problem, not a finding about the data.
                if (error.row or error.where[1]) and recording.step not in self._policy.doomed:
                    noticed.append(Noticed(recording.step, error, "failure", fatal=True))
        read_options = {name: source.read_options for name, source in run.sources.items()}
        findings, causes = by_cause(self._findings(noticed), read_options, analysis)
        stop = refusal_of(analysis)
        if stops and not stop:
            step, error = min(stops, key=lambda one: one[0].rank)
            stop = self._context.run_error(error, step)
        if not stop and not any(node.sampled or node.problem for node in nodes.values()):
            stop = self._too_many_dead_letters()
            findings += (RunEvent("failure", stop, stops_run=True),) if stop else ()
        problem = None if nodes or not stop else stop.message
        return Trace(nodes, problem, findings, stop, causes, run.request.fixtures, run.slice)

    def _too_many_dead_letters(self) -> RunError | None:
        try:
            write_dlq(self._context, self._run.plan.source_ranks)
        except AbortRun as excess:
            return self._context.run_error(excess.error)
        return None

    def _node(self, last: Recording) -> TracedNode:
        node, name = last.step.node, last.step.name
        recordings = self._of_node[name]
        inputs = tuple((edge.node, edge.port) for edge in node.inputs if edge.node)
        traced = TracedNode(
            name,
            node.kind,
            inputs,
            fixture=self._context.fixture_of(name),
            totals={},
            losses={},
            branches={},
        )
        if cause := next(filter(None, (recording.stopped_by for recording in recordings)), None):
            # Only the whole run can tell whether it fails there.
            unsure = isinstance(cause, Recording) and cause.approximate and cause.prepared
            problem = self._problem(node, cause.step, cause.error)
            return traced.replace(problem=problem, sampled=unsure, approximate=unsure)
        operator = last.operator
        ports = tuple(
            self._port(last, port) for port in sorted(operator.schemas, key=lambda p: p is not None)
        )
        reached = {parent for port in ports for row in port.rows for parent in row.parents}
        dropped = (
            (loss for one in recordings for loss in self._dropped(one)) if self._run.request.tracing else ()
        )
        columns = next(iter(operator.schemas.values())).columns
        return traced.replace(
            sampled=last.sampled,
            approximate=last.approximate,
            rows_in=self._rows_in(node, last) - sum(recording.held_back for recording in recordings),
            ports=ports,
            totals=dict(last.notes.totals),
            losses=self._losses(recordings),
            dropped=tuple({loss.row: loss for loss in dropped if loss.row not in reached}.values()),
            rules=tuple(operator.rules(last.step.span)),
            emits=tuple(operator.emits(last.step.span)),
            lookups=tuple(operator.lookups()),
            only_nulls=tuple(str(columns[index]) for index in last.only_nulls),
            branches=_branches(recordings),
        )

    def _findings(self, noticed: list[Noticed]) -> Iterator[RunEvent]:
        """The last at each place counts those that were not kept."""
        unkept = self._policy.counts - Counter(one.place for one in noticed)
        last = {one.place: one for one in noticed}
        producers = {recording.step: recording for recording in reversed(self._run.recordings)}
        for one in noticed:
            step, error, kind, fatal = one
            more = unkept[one.place] if last[one.place] is one else 0
            finding = RunEvent(kind, self._context.run_error(error, step), (), fatal, more)
            yield finding.replace(cells=_cells(producers[step], error.row)) if error.row else finding

    def _shown(self, recording: Recording, port: Port) -> Mapping[int, Row]:
        found = self._found.get((recording, port))
        return found.rows if found else dict(enumerate(recording.outputs[port][: self._run.request.kept]))

    def _row(self, recording: Recording, port: Port, position: int, row: Row) -> TracedRow:
        origin, step = origin_of(row), recording.step
        fields = {
            **recording.notes.rows.get((port, position), {}),
            "origin": (str(self._context.origins.file(origin).source), row_number(origin)),
            "parents": self._own_rows(self._run.parents(recording, port, position)),
            "source": self._line(row) if step.node.kind == "source" and not step.callers else None,
        }
        return TracedRow(row[:-1], **fields)

    def _own_rows(self, marks: Iterable[int]) -> tuple[RowId, ...]:
        """In place of a row that is inside a node, the rows that it came from."""
        found: list[RowId] = []
        for recording, port, position in map(self._run.marked.__getitem__, marks):
            if recording in self._names:
                found.append(RowId(self._names[recording], port, position))
            else:
                found += self._rows[recording, port][position].parents
        return tuple(dict.fromkeys(found))

    def _line(self, row: Row) -> SourceLine:
        origins, origin = self._context.origins, origin_of(row)
        return SourceLine(
            str(origins.file(origin).source), origins.file(origin).path, origins.line(origin) or 0
        )

    def _port(self, recording: Recording, port: Port) -> TracedPort:
        declared, rows = column_types(recording, port), self._rows[recording, port]
        glances = {name: counter.glance() for name, counter in recording.counters.items()}
        first = recording.first_values.get(port)
        elements = {name: _frozen(values) for name, values in first.elements.items()} if first else {}
        columns = [
            TracedColumn(name, kind, glances.get(name), elements.get(name, ()))
            for name, kind in declared.items()
        ]
        extras = [tag_of(row).extras or {} for row in self._shown(recording, port).values()]
        if names := [
            name for name in dict.fromkeys(name for some in extras for name in some) if name not in declared
        ]:
            columns += [TracedColumn(name, ANY) for name in names]
            rows = [
                row._replace(cells=(*row.cells, *map(some.get, names)))
                for row, some in zip(rows, extras, strict=True)
            ]
        traced = TracedPort(port and str(port), tuple(columns), tuple(rows), recording.notes.sent[port])
        if first and recording.operator.schemas[port].tagged_documents:
            traced = traced.replace(doc_fields=_frozen(first.doc_fields))
        if found := self._found.get((recording, port)):
            return traced.replace(matched=found.matched, places=tuple(found.rows), searched=found.searched)
        return traced

    def _rows_in(self, node: Node[Any], last: Recording) -> int:
        if node.kind == "source":
            return self._context.origins.rows_read[node.name]
        if last.step.callers:
            return sum(len(last.marks_given[input]) for input in last.operator.driving)
        driver = last.operator.driver
        edges = node.inputs if driver is None else [node.inputs[driver]]
        return sum(self._run.exits[edge.node].notes.sent[edge.port] for edge in edges if edge.node)

    def _losses(self, recordings: list[Recording]) -> dict[Reason, int]:
        losses = Counter[Reason]()
        for step in dict.fromkeys(recording.step for recording in recordings):
            losses += self._policy.losses.get(step, Counter())
        for recording in recordings:
            losses += recording.operator.losses()
            if recording.operator.loses == "dead-lettered":
                # A row that goes to two sinks has one dead letter, but both lose it.
                producer, port = recording.feed(0)
                lost = producer.notes.sent[port] - recording.held_back - recording.notes.sent.total()
                losses["dead-lettered"] = max(losses["dead-lettered"], lost)
        return dict(+losses)

    def _dropped(self, recording: Recording) -> Iterator[Dropped]:
        reasons = {}
        for row, reason, message in self._policy.lost[recording.step]:
            if not recording.feeds:
                yield Dropped(self._line(row), reason, message)
            elif marks := tag_of(row).marks:
                reasons[marks[0]] = reason, message
        reasons |= recording.notes.reasons
        reached = {
            mark
            for port, rows in recording.outputs.items()
            for position in range(len(rows))
            for mark in self._run.parents(recording, port, position)
        }
        for input in recording.operator.driving:
            for mark in recording.marks_given[input]:
                if mark not in reached:
                    why = reasons.get(mark, (recording.operator.loses, ""))
                    yield from (Dropped(own, *why, mark) for own in self._own_rows([mark])[:1])

    def _problem(self, node: Node[Any], step: Step[Any], error: RowError | None) -> str:
        owner = step.outermost.node.name
        if owner != node.name or not error:
            return f"it depends on `{owner}`, which did not run"
        failure = self._context.run_error(error, step)
        inside = f"in `{step.node.name}`, " if step.callers else ""
        where = f" ({failure.file.name}, line {failure.line})" if failure.file and failure.line else ""
        return f"{inside}{failure.message}{where}"


def _branches(recordings: Iterable[Recording]) -> dict[Branch, bool]:
    taken: dict[Branch, bool] = {}
    for recording in recordings:
        assert recording.operator.branches
        for id, witnesses in recording.operator.branches.witnesses.items():
            branch = located(id, recording.step)
            taken[branch] = taken.get(branch) or bool(witnesses.tags)
    return taken


def _cells(recording: Recording, row: Row) -> tuple[tuple[str, Any], ...]:
    """A failed row by column. It is a row of the driving input, or of a lookup whose key failed."""
    if not recording.feeds:
        return ()
    operator = recording.operator
    schemas = [operator.inputs[input] for input in operator.driving] + list(operator.inputs)
    schema = next((schema for schema in schemas if len(schema.types) == len(row) - 1), schemas[0])
    return tuple(zip(map(str, schema.columns), row[:-1], strict=False))


def _frozen(values: Mapping[str, list[Any]]) -> tuple[tuple[str, tuple[Any, ...]], ...]:
    return tuple((name, tuple(own)) for name, own in values.items())
