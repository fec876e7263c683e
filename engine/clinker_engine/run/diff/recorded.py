"""One version's side of a comparison: a pass that keeps every row, and where each came from."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from clinker_engine.analysis.node import Node
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.formats.options import field_of
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.writers.base import writer_for
from clinker_engine.run.context import refusal_of
from clinker_engine.run.diff.rows import ComparedTable
from clinker_engine.run.errors import RunError
from clinker_engine.run.executor import PlanNode
from clinker_engine.run.keys import cells_at
from clinker_engine.run.operators.base import Flow
from clinker_engine.run.origins import ROW_BITS, file_number
from clinker_engine.run.outcome import Progress
from clinker_engine.run.rows import Batch, Port, retagged, tag_of
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.step import Step
from clinker_engine.run.trace.builder import trace_of
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest
from clinker_engine.values.values import Value, to_text
from clinker_engine.workspace.paths import real_path

# A number for each data file, which the two versions share.
FileNumbers = dict[Path | None, int]
NodePort = tuple[str, Port]


class DataLine(NamedTuple):
    path: Path
    # Counts from 1.
    line: int


class _GroupMarker(Recording):
    """Marks each row of an aggregate with its group, since its first row may differ between versions."""

    def _recorded(self, flow: Flow) -> Flow:
        index, group_by = self.operator.schemas[None].index, self.step.node.model.config.group_by
        key = cells_at([index[name] for name in sorted(group_by) if name in index])
        return super()._recorded(
            # No line of a file has a negative origin.
            (port, [retagged(row, marks=(~abs(hash(repr(key(row)))),)) for row in rows])
            for port, rows in flow
        )


class Version(RecordedRun):
    """Runs at once. The rows of its ports count against the memory limit, and spill like any others."""

    def __init__(
        self,
        request: RunRequest,
        files: FileNumbers,
        unwanted: Collection[str],
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        """It keeps no rows of the `unwanted` nodes."""
        super().__init__(request)
        self.rows: dict[NodePort, RowBuffer] = {}
        # The undeclared columns of each port.
        self._extras: dict[NodePort, dict[str, None]] = {}
        for name, node in self.exits.items():
            for port in node.operator.schemas if node.prepared and name not in unwanted else ():
                self.rows[name, port], self._extras[name, port] = RowBuffer(self.context.memory), {}
                node.watchers[port].append(partial(self._keep, (name, port)))
        self.trace = trace_of(self.finish(progress))
        self.failure = self._failure()
        # What turns an origin of this run into one that names the same row in the other version's.
        origins = self.context.origins
        self._shifts = [0] + [
            (files.setdefault(file.path and real_path(file.path), len(files) + 1) << ROW_BITS)
            - origins.first(number)
            for number, file in enumerate(origins.files[1:], 1)
        ]

    def ports(self, name: str) -> list[Port]:
        return list(self.exits[name].operator.schemas)

    def parts(self, name: str, port: Port, count: int) -> Iterator[ComparedTable]:
        """The rows of a port. Rows of one origin are in the same one of `count` parts."""
        kept = self.rows[name, port]
        if count == 1:
            yield self._table(name, port, list(chain.from_iterable(kept.peek())))
            return
        parts = [RowBuffer(self.context.memory) for _ in range(count)]
        for rows in kept.peek():
            shares: list[Batch] = [[] for _ in parts]
            for origin, row in zip(self._origins(rows), rows, strict=True):
                shares[origin % count].append(row)
            for part, share in zip(parts, shares, strict=True):
                part.add(share)
        for part in parts:
            yield self._table(name, port, list(chain.from_iterable(part.drain())))

    def line(self, origin: int) -> DataLine | None:
        """Where the row of one of `ComparedTable.origins` is in its file. A group's row is in none."""
        origins = self.context.origins
        for number, (file, shift) in enumerate(zip(origins.files, self._shifts, strict=True)):
            is_here = file_number(shift + origins.first(number)) == file_number(origin)
            if file.path and is_here and (line := origins.line(origin - shift)):
                return DataLine(file.path, line)
        return None

    def _recording(self, step: Step[Any], feeds: Sequence[tuple[PlanNode, Port]]) -> Recording:
        if step.node.kind != "aggregate":
            return super()._recording(step, feeds)
        self.recordings.append(_GroupMarker(self, step, feeds))
        return self.recordings[-1]

    def _failure(self) -> RunError | None:
        if failure := refusal_of(self.request.analysis) or self.trace.stop:
            return failure
        stopped = next((one for one in self.recordings if one.error), None)
        return self.context.run_error(stopped.error, stopped.step) if stopped and stopped.error else None

    def _keep(self, port: NodePort, rows: Batch) -> None:
        self.rows[port].add(rows)
        if self.context.origins.widened:
            self._extras[port] |= dict.fromkeys(name for row in rows for name in tag_of(row).extras or ())

    def _table(self, name: str, port: Port, rows: Batch) -> ComparedTable:
        recording, origins = self.exits[name], self._origins(rows)
        columns = list(map(str, recording.operator.schemas[port].columns))
        if extras := [extra for extra in self._extras[name, port] if extra not in columns]:
            columns += extras
            rows = [(*row[:-1], *map((tag_of(row).extras or {}).get, extras)) for row in rows]
        node = recording.step.node
        if node.kind != "sink":
            return ComparedTable(columns, rows, origins)
        if FORMATS[node.model.config.type].positional:
            # A field may cut a value short, so the same value need not give the same text.
            cells = [
                [text.strip() for text in _written(node, column, list(map(itemgetter(at), rows)))]
                for at, column in enumerate(columns)
            ]
            return ComparedTable(columns, list(zip(*cells, strict=True)), origins)
        return ComparedTable(columns, rows, origins, partial(_written, node))

    def _origins(self, rows: Batch) -> list[int]:
        shifts, tags = self._shifts, list(map(itemgetter(-1), rows))
        if set(map(type, tags)) == {int}:
            return [tag + shifts[tag >> ROW_BITS] for tag in tags]
        full = map(tag_of, rows)
        return [tag.marks[0] if tag.marks else tag.origin + shifts[file_number(tag.origin)] for tag in full]


def _written(sink: Node[SinkNode], column: str, values: Sequence[Value]) -> list[str]:
    """What the sink would write for these values, were that its only column."""
    if FORMATS[sink.model.config.type].edi:
        return list(map(to_text, values))
    schema = schema_of(sink)
    fields = (
        [field for field in map(field_of, schema) if field.name == column]
        if isinstance(schema, tuple)
        else []
    )
    return writer_for(sink.model.config, fields, [column]).encode([values], len(values))
