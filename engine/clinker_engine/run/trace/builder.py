"""From the recordings of a run to its `Trace`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from clinker_engine.analysis.node import Node
from clinker_engine.run.context import Context
from clinker_engine.run.errors import Fault
from clinker_engine.run.operators.base import Step
from clinker_engine.run.reporting import failure_of, span_of
from clinker_engine.run.rows import Port, Row, origin_of, tag_of
from clinker_engine.run.trace.annotations import Story
from clinker_engine.run.trace.model import (
    Dropped,
    Finding,
    RowId,
    SourceLine,
    TracedColumn,
    TracedNode,
    TracedPort,
    TracedRow,
)
from clinker_engine.run.trace.recording import Noticed, Recording, RecordingLetters
from clinker_engine.values.types import ANY


class Assembly:
    """A node may have several stations. Their rows are followed back until they are some node's own."""

    def __init__(
        self,
        context: Context,
        letters: RecordingLetters,
        marked: Sequence[RowId],
        stations: Sequence[Recording],
    ) -> None:
        self._context, self._letters, self._marked = context, letters, marked
        self._stations = {station.name: station for station in stations}
        self._of_node: defaultdict[str, list[Recording]] = defaultdict(list)
        self._stories: dict[Recording, Story] = {}
        self._rows: dict[tuple[str, Port], list[TracedRow]] = {}
        self._sampled: set[object] = set()
        for station in stations:
            self._of_node[station.step.outermost.node.name].append(station)
            if not station.stopped_by:
                self._read(station)

    def node(self, node: Node[Any]) -> TracedNode:
        stations, last = self._of_node[node.name], self._stations[node.name]
        inputs = tuple((edge.node, edge.port) for edge in node.inputs if edge.node)
        if cause := next(filter(None, (station.stopped_by for station in stations)), None):
            return TracedNode(node.name, node.kind, inputs, self._problem(node, cause.step, cause.fault))
        ports = tuple(
            self._port(last, port) for port in sorted(last.operator.layouts, key=lambda p: p is not None)
        )
        reached = {parent for port in ports for row in port.rows for parent in row.parents}
        dropped = {
            loss.row: loss
            for station in stations
            for loss in self._losses(station)
            if loss.row not in reached
        }
        story = self._stories[last]
        return TracedNode(
            node.name,
            node.kind,
            inputs,
            sampled=last in self._sampled,
            rows_in=self._rows_in(node, last),
            ports=ports,
            dropped=tuple(dropped.values()),
            rules=tuple(story.rules),
            emits=tuple(story.emits),
        )

    def finding(self, noticed: Noticed) -> Finding:
        operator, fault, kind, fatal = noticed
        finding = Finding(kind, failure_of(fault, operator.step, self._context), stops_run=fatal)
        if not (fault.row and (marks := tag_of(fault.row).marks)):
            return finding
        row = self._marked[marks[0]]
        producer = self._stations[row.node]
        cells = zip(map(str, producer.operator.layouts[row.port].columns), fault.row, strict=False)
        own = None if producer.stopped_by else next(iter(self._own_rows([row])), None)
        return finding.replace(row=own, cells=tuple(cells))

    def _read(self, station: Recording) -> None:
        operator = station.operator
        span = partial(span_of, step=station.step, context=self._context)
        story = self._stories[station] = Story(
            station.name, station.inputs, station.outputs, self._marked, span
        )
        operator.explain(story)
        if operator.sampled or any(feed in self._sampled for feed, _ in station.feeds):
            self._sampled.add(station)
        for port in operator.layouts:
            traced = self._rows[station.name, port] = []
            for row in station.outputs[port]:
                notes = story.notes.get(id(row), {})
                parents = self._own_rows(self._parents(row, story))
                source = (
                    self._line(row)
                    if station.step.node.kind == "source" and not station.step.callers
                    else None
                )
                traced.append(TracedRow(row[:-1], source=source, **{**notes, "parents": parents}))

    def _parents(self, row: Row, story: Story) -> Iterable[RowId]:
        named: Iterable[RowId] | None = story.notes.get(id(row), {}).get("parents")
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

    def _port(self, station: Recording, port: Port) -> TracedPort:
        static, rows = station.step.node.outgoing, self._rows[station.name, port]
        columns = [
            TracedColumn(str(name), static[name].type if name in static else sure)
            for name, sure in station.operator.layouts[port].types.items()
        ]
        extras = [tag_of(row).extras or {} for row in station.outputs[port]]
        declared = station.operator.layouts[port].types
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

    def _losses(self, station: Recording) -> Iterator[Dropped]:
        operator, story = station.operator, self._stories[station]
        reasons = {}
        for row, letter in self._letters.lost[operator]:
            if station.feeds and tag_of(row).marks:
                reasons[story.id_of(row)] = Dropped(story.id_of(row), "dead-lettered", letter.message)
            elif not station.feeds:
                yield Dropped(self._line(row), "dead-lettered", letter.message)
        reasons |= {row: Dropped(row, *why) for row, why in story.losses.items()}
        reached = {
            parent
            for rows in station.outputs.values()
            for row in rows
            for parent in self._parents(row, story)
        }
        inputs = station.inputs if operator.driver is None else [station.inputs[operator.driver]]
        for given in (story.id_of(row) for rows in inputs for row in rows):
            if given not in reached:
                loss = reasons.get(given) or Dropped(given, operator.loses)
                yield from (loss._replace(row=own) for own in self._own_rows([given])[:1])

    def _problem(self, node: Node[Any], step: Step[Any], fault: Fault | None) -> str:
        owner = step.outermost.node.name
        if owner != node.name or not fault:
            return f"it depends on `{owner}`, which did not run"
        failure = failure_of(fault, step, self._context)
        inside = f"in `{step.node.name}`, " if step.callers else ""
        where = f" ({failure.file.name}, line {failure.line})" if failure.file and failure.line else ""
        return f"{inside}{failure.message}{where}"
