"""Sorts, projects and writes a sink's rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter

from clinker_engine.analysis.columns import GROUP_INDEX
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.formats.errors import JoinCollision, Unwritable
from clinker_engine.formats.options import field_of
from clinker_engine.formats.paths import is_per_file
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.writers.base import Writer, framing_of, writer_for
from clinker_engine.run import quirks
from clinker_engine.run.context import Mode
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.rows import Batch, Port, RowSchema, Tag, origin_of, tag_of
from clinker_engine.run.sink.destination import Destination
from clinker_engine.run.sink.frames import Frames
from clinker_engine.run.sink.interchange import Interchange
from clinker_engine.run.sink.path_template import path_for
from clinker_engine.run.sink.projection import Projection, Reader, columns_of, extra_names
from clinker_engine.run.sink.sorting import SinkSort
from clinker_engine.run.slices.links import Link
from clinker_engine.run.source.files import files_of, refuse_unsafe
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.values.types import Kind

# The names of some undeclared columns.
ColumnNames = tuple[str, ...]
_PLAIN = set(Kind) - {Kind.ARRAY, Kind.MAP, Kind.ANY, Kind.UNKNOWN}


class Sink(Operator[SinkNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        config, graph, row_schema = self.node.model.config, self.step.analysis, self.inputs[0]
        self._check_supported()
        schema = schema_of(self.node)
        self._fields = list(map(field_of, schema)) if isinstance(schema, tuple) else None
        stream = graph.stream_into(self.node)
        # After a transform, `include_unmapped: false` keeps only what that emits.
        program = stream.root.program if stream.root and stream.root.kind == "transform" else None
        emitted = set(program.checked.emits if program else ())
        self._projection = Projection(config, self._fields or (), row_schema, self.node.incoming, emitted)
        self._plan = lru_cache(maxsize=256)(self._plan_for)
        self._writer: Writer | None = None
        self._destinations = self._open()
        is_framed = framing_of(config) and None in self._destinations
        self._frames = Frames(self._destinations[None], row_schema) if is_framed else None
        self._interchanges: dict[Destination, Interchange] = {}
        # The first rows that have no destination.
        self._unplaced: Batch = []
        self._sort = SinkSort(self.node, row_schema, self.context)
        self._by_group = quirks.writes_by_group(self.node, graph)

        # A CSV file has one header for all its rows, so they wait if a later one may add to it.
        self._header: dict[str, None] | None = None
        is_streamed = None in self._destinations and quirks.is_streamed(self.node, graph)
        self._loses_rows = quirks.loses_sink_rows(self.node)
        if self._loses_rows and is_streamed:
            message = (
                f"Clinker fails on this sink, whose `config.name` is not its `name`; write `{self.node.name}`"
            )
            raise AbortRun(RowError(message, Status.INVALID, config.name.place))
        may_widen = config.include_unmapped and self.node.incoming.widened and stream.ragged
        may_grow = FORMATS[config.type].delimited and may_widen
        waits = may_grow and not (is_streamed or self._by_group)
        self._waiting = RowBuffer(self.context.memory) if waits else None
        types = self._projection.types()
        # A preview makes the texts only to see whether that fails, and a plain value always fits a CSV cell.
        always_fits = FORMATS[config.type].delimited and all(one.kind in _PLAIN for one in types.values())
        self._needs_texts = self.context.mode is Mode.RUN or bool(config.split) or not always_fits
        return {None: RowSchema(types)}

    def push(self, rows: Batch, input: int) -> Flow:
        for batch in () if self._loses_rows else self._sort.add(rows):
            yield from self._accept(batch)

    def finish(self) -> Flow:
        for rows in self._sort.drain():
            yield from self._accept(rows)
        for rows in self._waiting.drain() if self._waiting is not None else ():
            yield from self._write(rows)
        if self._unplaced:
            raise AbortRun(self._unplaced_error())
        for interchange in self._interchanges.values():
            interchange.end()
        if self._frames:
            try:
                self._frames.end()
            except Unwritable as reason:
                raise AbortRun(RowError(str(reason), Status.IO)) from None
        for destination in self._destinations.values():
            destination.close(self._writer.empty if self._writer and not self._frames else "")

    def links(self) -> list[Link]:
        """The number that an aggregate gives a correlation group depends on all the groups before it."""
        writes_one = any(column.startswith(GROUP_INDEX) for column in self.schemas[None].columns)
        return [Link(0, (), 0, ())] if writes_one else []

    def copied_from(self, column: str) -> Mapping[int, str]:
        return super().copied_from(column) if column.startswith("$") else {}

    def _check_supported(self) -> None:
        config = self.node.model.config
        if self.context.mode is Mode.RUN and not config.path.known:
            raise AbortRun(
                RowError("this path needs a variable that is not set", Status.INVALID, config.at("path"))
            )
        refuse_unsafe(config.path, self.context)
        if self.context.mode is Mode.RUN and config.write_meta:
            message = "the `.meta.json` file records a run of Clinker itself, so it is not written"
            self.warn(RowError(message, Status.CLEAN, config.key_at("write_meta")))

    def _open(self) -> dict[str | None, Destination]:
        """Open a destination for each source file, by its name; or else one for all rows, under None."""
        config, context = self.node.model.config, self.context
        per_file = is_per_file(config.path)
        source = self.step.analysis.stream_into(self.node).partitioned_by if per_file else None
        if source and quirks.forks_between(source, self.node, self.step.analysis):
            return {}
        names: list[str | None] = (
            [file.name for file in files_of(source, context, self.step.callers)] if source else [None]
        )
        try:
            return {
                name: Destination(path_for(self.node, context, name), config, context.publisher)
                for name in names
            }
        except AbortRun as abort:
            raise AbortRun(abort.error.replace(at=config.at("path"))) from None

    def _accept(self, rows: Batch) -> Flow:
        config = self.node.model.config
        if rows and FORMATS[config.type].delimited and (self._header is None or self._waiting is not None):
            shapes = [shape for shape, _ in self._shapes(rows[:1] if self._waiting is None else rows)]
            self._header = dict.fromkeys(chain(self._header or (), *shapes))
        if self._waiting is None:
            return self._write(rows)
        self._waiting.add(rows)
        return ()

    def _shapes(self, rows: Batch) -> Iterable[tuple[ColumnNames, Batch]]:
        """Runs of rows that have the same undeclared columns."""
        if not (self.node.model.config.include_unmapped and self.context.origins.widened):
            return [((), rows)]
        return [(shape, list(run)) for shape, run in groupby(rows, extra_names)]

    def _plan_for(self, shape: ColumnNames) -> tuple[dict[str, Reader], Writer]:
        config = self.node.model.config
        if FORMATS[config.type].positional and self._fields is None:
            raise AbortRun(
                RowError("a fixed-width sink needs a `schema` that lists its columns", Status.INVALID)
            )
        readers = self._projection.readers(shape)
        if self._header is not None:
            header = self._projection.readers(self._header)
            if late := next((name for name in readers if name not in header), None):
                raise Unwritable(
                    f"the first row has no `{late}`, so the header lacks it; declare it in the source"
                )
            readers = {name: readers.get(name, read) for name, read in header.items()}
        return readers, writer_for(config, self._fields or (), list(readers))

    def _write(self, rows: Batch) -> Flow:
        for destination, batch in self._routed(rows):
            if FORMATS[self.node.model.config.type].edi:
                yield from self._write_segments(destination, batch)
                continue
            for shape, run in self._shapes(batch):
                try:
                    readers, self._writer = self._plan(shape)
                    texts = self._encode(run, readers, self._writer)
                    if self._frames:
                        self._frames.write(self._writer, run, texts)
                    else:
                        destination.write(self._writer, texts, self._split_keys(run, readers))
                except Unwritable as reason:
                    raise AbortRun(RowError(str(reason), Status.IO, row=run[0])) from None
                if self.context.mode is Mode.PREVIEW:
                    kept = [row for row, text in zip(run, texts, strict=True) if text is not None]
                    yield None, self._as_written(kept, readers)

    def _write_segments(self, destination: Destination, rows: Batch) -> Flow:
        if destination not in self._interchanges:
            readers = self._projection.readers(extra_names(rows[0]))
            self._interchanges[destination] = Interchange(
                destination, self.node.model.config, readers, self.inputs[0]
            )
        interchange = self._interchanges[destination]
        interchange.write(rows)
        if self.context.mode is Mode.PREVIEW:
            yield None, self._as_written(rows, interchange.readers)

    def _routed(self, rows: Batch) -> Iterator[tuple[Destination, Batch]]:
        if None in self._destinations:
            yield from [(self._destinations[None], rows)] if rows else ()
            return
        for file, run in groupby(rows, lambda row: self.context.origins.file(origin_of(row))):
            batch = list(run)
            if file.name in self._destinations:
                yield self._destinations[file.name], batch
            else:
                self._unplaced = [*self._unplaced, *batch][:2]

    def _unplaced_error(self) -> RowError:
        """The error for rows that belong to none of the sink's files."""
        message = (
            "this row does not come from a single input file, so the `path` has no file for it"
            if self._destinations
            else "Clinker cannot write a file for each input file below a node that has several readers"
        )
        status = quirks.gathered_status(len(self._unplaced))
        return RowError(message, status, self.node.model.config.at("path"), self._unplaced[0])

    def _encode(self, rows: Batch, readers: dict[str, Reader], writer: Writer) -> Sequence[str | None]:
        """The text of each row, or None for a row that is dead-lettered."""
        if not (self._needs_texts or self.context.origins.widened):
            return [""] * len(rows)
        try:
            return writer.encode(columns_of(rows, readers.values()), len(rows))
        except Unwritable as reason:
            if len(rows) > 1:
                return [self._encode([row], readers, writer)[0] for row in rows]
            error = RowError(str(reason), Status.IO, row=rows[0])
            if self._by_group or not isinstance(reason, JoinCollision):
                raise AbortRun(error) from None
            error = error.replace(column=reason.column, value=reason.value)
        self.reject(error, "multi_value_join_collision", f"output:{self.node.name}")
        return [None]

    def _split_keys(self, rows: Batch, readers: dict[str, Reader]) -> list[object] | None:
        split = self.node.model.config.split
        if split is None or split.group_key is None:
            return None
        return list(map(readers[split.group_key], rows)) if split.group_key in readers else [None] * len(rows)

    def _as_written(self, rows: Batch, readers: dict[str, Reader]) -> Batch:
        declared = self.schemas[None].types
        tags: Iterable[int | Tag] = map(itemgetter(-1), rows)
        if self.context.origins.widened:
            others = {name: read for name, read in readers.items() if name not in declared}
            extras = ({name: read(row) for name, read in others.items()} or None for row in rows)
            tags = (tag_of(row)._replace(extras=own) for row, own in zip(rows, extras, strict=True))
        return list(zip(*columns_of(rows, map(readers.__getitem__, declared)), tags, strict=True))
