"""Reads a source's files, and types their cells."""

import io
from collections.abc import Generator, Iterator, Sequence
from itertools import pairwise, repeat

from clinker_engine.analysis.doc_reads import with_loaded_sections
from clinker_engine.analysis.sources import files_place, read_options_for
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.formats.errors import BadSection, BrokenDocument, DataError
from clinker_engine.formats.file_matching import DataFile
from clinker_engine.formats.options import Field
from clinker_engine.formats.reading import Binder, Rows, open_bytes, open_file, with_sections
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.ordering import Ordering, sort_keys
from clinker_engine.run.origins import SourceFile
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, Tag
from clinker_engine.run.slices.slice import Excerpt, Stretch
from clinker_engine.run.source.files import files_of
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.text.wording import listed
from clinker_engine.values.types import ANY, ARRAY, Kind, Type


class Source(Operator[SourceNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        self.files = files_of(self.node, self.context, self.step.callers)
        self.context.publisher.protect(file.path for file in self.files)
        fixture = self.context.fixture_of(self.step.name)
        self.read_options = read_options_for(self.node, self.context.workspace, fixture)
        self.read_options = with_loaded_sections(self.read_options, self.node, self.step.analysis)
        self._binder = Binder(self.read_options)
        # Of columns that share a name, the last counts.
        self._places = {field.name: index for index, field in enumerate(self.read_options.fields)}
        self._header: tuple[str, ...] | None = None
        # On a slice, what to read in place of each file.
        self.excerpts: Sequence[Excerpt] | None = None
        types = {field.name: _promised(field) for field in self.read_options.fields}
        is_tagged = bool(self.read_options.sections or self.read_options.traits.edi)
        schema = RowSchema(types, documents=(self.step.name,), tagged_documents=is_tagged)
        if fixture and not is_tagged and self._has_sections():
            schema = schema.replace(sections_unknown_of=self.node.name)
        return {None: schema}

    def finish(self) -> Flow:
        if not self.files:
            self._read_nothing()
        ordering = Ordering(self.schemas[None], sort_keys(self.node.model.config.sort_order))
        for at, file in enumerate(self.files):
            try:
                stretches = (
                    self.stretches(file) if self.excerpts is None else self._replayed(self.excerpts[at])
                )
                yield from self._in_order(stretches, ordering, file) if ordering else self._as_read(stretches)
            except BrokenDocument as error:
                self._reject_file(error)
            except DataError as error:
                raise AbortRun(self._row_error(error)) from None

    def _has_sections(self) -> bool:
        """Whether its own files would give the rows any that are read."""
        own = read_options_for(self.node, self.context.workspace)
        return bool(with_loaded_sections(own, self.node, self.step.analysis).sections or own.traits.edi)

    def _read_nothing(self) -> None:
        """Do what Clinker does where no file need match and none does."""
        if self.node.model.config.files.on_no_match == "warn":
            self.warn(RowError("no file matches this source", Status.CLEAN, files_place(self.node)))
        try:
            opened = open_bytes(io.BytesIO(quirks.CONTENT_OF_NO_FILE), self.read_options)
            self._agree(opened.header)
            next(opened.chunks, None)
        except DataError as error:
            message = f"no file matches, so Clinker reads an empty one despite `on_no_match`: {error.message}"
            raise AbortRun(self._row_error(DataError(message))) from None

    def stretches(self, file: DataFile) -> Generator[Stretch]:
        """Read one of its `files`. Raises `DataError`."""
        origins = self.context.origins
        self._number = origins.open(SourceFile(self.node.name, file.name, file.path))
        self._first_row: Row | None = None
        malformed: list[DataError] = []
        options = (
            self.read_options._replace(on_malformed=malformed.append) if self.notes else self.read_options
        )
        with open_file(file.path, options, self.context.workspace) as opened:
            self._agree(opened.header)
            for chunk in with_sections(opened.chunks, file.path, options, self.context.workspace):
                origins.documents[self._number] = 1
                yield from self._left_out(malformed)
                for rows in self._binder.bind(chunk):
                    yield from self._cut(rows, origins.draw(self._number, rows.raw.lines))
            yield from self._left_out(malformed)
            # Clinker does not notice a file with nothing in it, unless it has its order to check.
            if origins.documents[self._number] or opened.ended() or self.node.model.config.sort_order:
                origins.documents[self._number] = 1 + opened.ended()

    def _left_out(self, malformed: list[DataError]) -> Iterator[Stretch]:
        for error in malformed:
            yield [], (*self.context.origins.draw(self._number, [error.line or 1]), (), error)
        malformed.clear()

    def _replayed(self, excerpt: Excerpt) -> Iterator[Stretch]:
        self._number, self._header = excerpt.number, ()
        self._first_row = next((rows[0] for rows, _ in excerpt.stretches if rows), None)
        self.context.origins.documents[excerpt.number] = excerpt.documents
        yield from excerpt.stretches
        if excerpt.error:
            raise excerpt.error

    def _agree(self, header: tuple[str, ...]) -> None:
        if self._header is None:
            self._header = header
        elif header != self._header:
            raise DataError(
                f"this file begins with {listed(header) or 'no columns'}, but the source's first with "
                f"{listed(self._header) or 'none'}; they must agree, in order too"
            )

    def _cut(self, rows: Rows, origins: range) -> Iterator[Stretch]:
        tags: Sequence[int | Tag] = origins
        if rows.extras:
            self.context.origins.widened = True
        if documents := rows.raw.documents:
            carried = zip(origins, rows.extras or repeat(None), documents, strict=False)
            tags = [Tag(origin, own or None, document=document) for origin, own, document in carried]
        elif rows.extras:
            tags = [
                Tag(origin, own) if own else origin for origin, own in zip(origins, rows.extras, strict=True)
            ]
        batch = list(zip(*(rows.columns[index] for index in self._places.values()), tags, strict=True))
        self._first_row = self._first_row or batch[0]
        start = 0
        for index, cells in rows.bad.items():
            yield batch[start:index], (origins[index], cells, rows.raw.record(index))
            start = index + 1
        yield batch[start:] if start else batch, None

    def _as_read(self, stretches: Iterator[Stretch]) -> Flow:
        for rows, bad in stretches:
            yield None, rows
            if bad:
                self._reject(bad, whole_file=False)

    def _in_order(self, stretches: Iterator[Stretch], ordering: Ordering, file: DataFile) -> Flow:
        """Hold back a file that `sort_order` says is sorted, until its order is checked or repaired."""
        config = self.node.model.config
        sorter, rejects = Sorter(self.context.memory, ordering), RowBuffer(self.context.memory)
        last: Batch = []
        is_sorted = True
        for rows, bad in stretches:
            if is_sorted and (misplaced := _first_misplaced(last + rows, ordering)):
                is_sorted = False
                message = f"this row of `{file.name}` is out of the declared `sort_order`"
                if config.on_unsorted == "error":
                    raise AbortRun(RowError(message, Status.INVALID, config.key_at("sort_order"), misplaced))
                message += ", so the file is sorted first"
                self.warn(RowError(message, Status.CLEAN, config.key_at("sort_order"), misplaced))
            last = rows[-1:] or last
            sorter.add(rows)
            if bad:
                rejects.add([bad])
        for batch in rejects.drain():
            for bad in batch:
                self._reject(bad, whole_file=True)
        yield from ((None, rows) for rows in sorter.drain())

    def _reject(self, bad: Row, *, whole_file: bool) -> None:
        origin, cells, record = bad
        if not cells:
            self.context.error_policy.malformed_row(self.step, self._row_error(record).replace(row=(origin,)))
            return
        places = {key: at for at, key in enumerate(record, 1)} if self.read_options.traits.delimited else {}
        errors = [
            RowError(
                f"in `{field.name}`, {problem}",
                Status.IO,
                self.node.definitions.get(field.name),
                (origin,),
                field.name,
                cell,
                cell=places.get(field.key),
            )
            for field, cell, problem in cells
        ]
        self.context.error_policy.bad_row(self.step, errors, record, whole_file=whole_file)

    def _reject_file(self, error: BrokenDocument) -> None:
        """Reject a broken file. Its dead letter shows its first row, or else a row of nulls."""
        row_error = self._row_error(error)
        if self.node.model.config.dlq_granularity == "document":
            nulls = [None] * len(self._places)
            row = self._first_row or (*nulls, *self.context.origins.draw(self._number, [error.line or 1]))
            row_error = row_error.replace(row=row)
        self.context.error_policy.bad_document(self.step, row_error, self.schemas[None])

    def _row_error(self, error: DataError) -> RowError:
        """A reader's error as a run's. One in a section or the first header makes the pipeline invalid."""
        status = Status.INVALID if self._header is None or isinstance(error, BadSection) else Status.IO
        at = self.node.definitions.get(error.column or "") or files_place(self.node)
        return RowError(error.message, status, at, column=error.column, where=(error.path, error.line))


def _promised(field: Field) -> Type:
    if field.type.kind in (Kind.ANY, Kind.UNKNOWN):
        return ANY
    if field.multiple:
        return ARRAY.or_null() if field.type.may_be_null else ARRAY
    return field.type


def _first_misplaced(rows: Batch, ordering: Ordering) -> Row | None:
    in_order = rows.copy()
    ordering.sort(in_order)
    if in_order == rows:
        return None
    return next((row for before, row in pairwise(rows) if ordering.key(row) < ordering.key(before)), None)
