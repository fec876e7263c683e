"""From the recordings of a run to its `Trace`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clinker_engine.analysis.node import Node
from clinker_engine.run.context import Context
from clinker_engine.run.errors import RowError
from clinker_engine.run.rows import Port, Row, origin_of, tag_of
from clinker_engine.run.step import Step
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.model import (
    Dropped,
    RowId,
    RunEvent,
    SourceLine,
    TracedColumn,
    TracedNode,
    TracedPort,
    TracedRow,
)
from clinker_engine.run.trace.recording import Noticed, Recording, RecordingPolicy
from clinker_engine.values.types import ANY


class TraceBuilder:
    """A node may have several plan nodes. Their rows are followed back until they are some node's own."""

    def __init__(
        self,
        context: Context,
        policy: RecordingPolicy,
        marked: Sequence[RowId],
        plan_nodes: Sequence[Recording],
    ) -> None:
        self._context, self._policy, self._marked = context, policy, marked
        self._plan_nodes = {plan_node.name: plan_node for plan_node in plan_nodes}
        self._of_node: defaultdict[str, list[Recording]] = defaultdict(list)
        self._notes: dict[Recording, TraceNotes] = {}
        self._rows: dict[tuple[str, Port], list[TracedRow]] = {}
        self._sampled: set[object] = set()
        for plan_node in plan_nodes:
            self._of_node[plan_node.step.outermost.node.name].append(plan_node)
            if not plan_node.stopped_by:
                self._read(plan_node)

    def node(self, node: Node[Any]) -> TracedNode:
        plan_nodes, last = self._of_node[node.name], self._plan_nodes[node.name]
        inputs = tuple((edge.node, edge.port) for edge in node.inputs if edge.node)
        if cause := next(filter(None, (plan_node.stopped_by for plan_node in plan_nodes)), None):
            return TracedNode(node.name, node.kind, inputs, self._problem(node, cause.step, cause.error))
        ports = tuple(
            self._port(last, port) for port in sorted(last.operator.schemas, key=lambda p: p is not None)
        )
        reached = {parent for port in ports for row in port.rows for parent in row.parents}
        dropped = {
            loss.row: loss
            for plan_node in plan_nodes
            for loss in self._losses(plan_node)
            if loss.row not in reached
        }
        trace_notes = self._notes[last]
        return TracedNode(
            node.name,
            node.kind,
            inputs,
            sampled=last in self._sampled,
            rows_in=self._rows_in(node, last),
            ports=ports,
            dropped=tuple(dropped.values()),
            rules=tuple(trace_notes.rules),
            emits=tuple(trace_notes.emits),
        )

    def finding(self, noticed: Noticed) -> RunEvent:
        step, error, kind, fatal = noticed
        finding = RunEvent(kind, self._context.run_error(error, step), stops_run=fatal)
        if not (error.row and (marks := tag_of(error.row).marks)):
            return finding
        row = self._marked[marks[0]]
        producer = self._plan_nodes[row.node]
        cells = zip(map(str, producer.operator.schemas[row.port].columns), error.row, strict=False)
        own = None if producer.stopped_by else next(iter(self._own_rows([row])), None)
        return finding.replace(row=own, cells=tuple(cells))

    def _read(self, plan_node: Recording) -> None:
        operator = plan_node.operator
        trace_notes = self._notes[plan_node] = TraceNotes(
            plan_node.name, plan_node.inputs, plan_node.outputs, self._marked, plan_node.step.span
        )
        operator.explain(trace_notes)
        if operator.sampled or any(feed in self._sampled for feed, _ in plan_node.feeds):
            self._sampled.add(plan_node)
        for port in operator.schemas:
            traced = self._rows[plan_node.name, port] = []
            for row in plan_node.outputs[port]:
                notes = trace_notes.notes.get(id(row), {})
                parents = self._own_rows(self._parents(row, trace_notes))
                source = (
                    self._line(row)
                    if plan_node.step.node.kind == "source" and not plan_node.step.callers
                    else None
                )
                traced.append(TracedRow(row[:-1], source=source, **{**notes, "parents": parents}))

    def _parents(self, row: Row, trace_notes: TraceNotes) -> Iterable[RowId]:
        named: Iterable[RowId] | None = trace_notes.notes.get(id(row), {}).get("parents")
        return map(self._marked.__getitem__, tag_of(row).marks) if named is None else named

    def _own_rows(self, rows: Iterable[RowId]) -> tuple[RowId, ...]:
        """In place of a row that is inside a node, the rows that it came from."""
        own = self._context.analysis.by_name
        found = (
            (row,) if row.node in own else self._rows[row.node, row.port][row.row].parents for row in rows
        )
        return tuple(dict.fromkeys(row for some in found for row in some))

    def _line(self, row: Row) -> SourceLine:
        origins, origin = self._context.origins, origin_of(row)
        return SourceLine(
            str(origins.file(origin).source), origins.file(origin).path, origins.line(origin) or 0
        )

    def _port(self, plan_node: Recording, port: Port) -> TracedPort:
        static, rows = plan_node.step.node.outgoing, self._rows[plan_node.name, port]
        columns = [
            TracedColumn(str(name), static[name].type if name in static else runtime_type)
            for name, runtime_type in plan_node.operator.schemas[port].types.items()
        ]
        extras = [tag_of(row).extras or {} for row in plan_node.outputs[port]]
        declared = plan_node.operator.schemas[port].types
        if names := [
            name for name in dict.fromkeys(name for some in extras for name in some) if name not in declared
        ]:
            columns += [TracedColumn(name, ANY) for name in names]
            rows = [
                row._replace(cells=(*row.cells, *map(some.get, names)))
                for row, some in zip(rows, extras, strict=True)
            ]
        return TracedPort(port and str(port), tuple(columns), tuple(rows))

    def _rows_in(self, node: Node[Any], last: Recording) -> int:
        if node.kind == "source":
            return self._context.origins.rows_read[node.name]
        driver = last.operator.driver
        edges = node.inputs if driver is None else [node.inputs[driver]]
        return sum(len(self._rows.get((edge.node or "", edge.port), ())) for edge in edges)

    def _losses(self, plan_node: Recording) -> Iterator[Dropped]:
        operator, trace_notes = plan_node.operator, self._notes[plan_node]
        reasons = {}
        for row, dead_letter in self._policy.lost[plan_node.step]:
            if plan_node.feeds and tag_of(row).marks:
                reasons[trace_notes.id_of(row)] = Dropped(
                    trace_notes.id_of(row), "dead-lettered", dead_letter.message
                )
            elif not plan_node.feeds:
                yield Dropped(self._line(row), "dead-lettered", dead_letter.message)
        reasons |= {row: Dropped(row, *why) for row, why in trace_notes.losses.items()}
        reached = {
            parent
            for rows in plan_node.outputs.values()
            for row in rows
            for parent in self._parents(row, trace_notes)
        }
        inputs = plan_node.inputs if operator.driver is None else [plan_node.inputs[operator.driver]]
        for given in (trace_notes.id_of(row) for rows in inputs for row in rows):
            if given not in reached:
                loss = reasons.get(given) or Dropped(given, operator.loses)
                yield from (loss._replace(row=own) for own in self._own_rows([given])[:1])

    def _problem(self, node: Node[Any], step: Step[Any], error: RowError | None) -> str:
        owner = step.outermost.node.name
        if owner != node.name or not error:
            return f"it depends on `{owner}`, which did not run"
        failure = self._context.run_error(error, step)
        inside = f"in `{step.node.name}`, " if step.callers else ""
        where = f" ({failure.file.name}, line {failure.line})" if failure.file and failure.line else ""
        return f"{inside}{failure.message}{where}"
