"""Folds each group of rows into one.

Groups never span buckets. A bucket is a time window, or else the document that a row is in.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import repeat
from math import inf
from operator import itemgetter
from typing import Any

from clinker_engine.analysis.columns import CORRELATION, GROUP_INDEX
from clinker_engine.config.model.nodes import AggregateNode
from clinker_engine.cxl.builtins.aggregates import SumOverflowError
from clinker_engine.cxl.compiler.aggregation import State, compile_aggregation
from clinker_engine.run.documents import FUSED, document_of
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.keys import cells_at, group_keys, is_always_a_key
from clinker_engine.run.operators.base import Flow, Operator, evaluation_error
from clinker_engine.run.operators.time_windows import Period, TimeWindows
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.origins import file_number, row_number
from clinker_engine.run.rows import (
    Batch,
    Port,
    Row,
    RowSchema,
    Tag,
    add_to_groups,
    batches,
    origin_of,
    retagged,
    tag_of,
)
from clinker_engine.run.slices.links import CORRELATION_KEY, ROW, Link, group_link
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.run.spill.grouper import Grouper
from clinker_engine.run.spill.memory import weigh
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.run.trace.annotations import FIRST_MEMBERS, AggregatedGroup
from clinker_engine.values.dates import NANOS, DateTime
from clinker_engine.values.errors import EvalError, FatalError
from clinker_engine.values.types import ANY, FLOAT, INT, Kind
from clinker_engine.values.values import group_key, group_value

# A document, by its source, its file and its place in that. They sort as they end.
Bucket = tuple[int, int, float]

_CATEGORY = "aggregate_finalize"
# The share of the memory limit that running totals may take. The rows of any further groups can spill.
_TOTALS_SHARE = 1 / 4


class Aggregate(Operator[AggregateNode]):
    loses = "filtered"

    def prepare(self) -> dict[Port, RowSchema]:
        config, given, memory = self.node.model.config, self.inputs[0], self.context.memory
        checked = self.node.expression(config.cxl).checked
        columns = [str(column) for column in config.group_by if column in given.index]
        self._compiled = compile_aggregation(checked, self.bindings(), columns, config.cxl)
        self._key_cells = cells_at([given.index[column] for column in columns])
        self._group_keys = group_keys(given, columns, group_key)
        self._keys_may_fail = not all(is_always_a_key(given.types[column]) for column in columns)
        # Where its groups cut across the correlation key, each is a correlation group of its own.
        keyed = self.step.keyed
        self._regroups = bool(keyed and keyed.regroups)
        index = GROUP_INDEX + self.node.name
        self._numbers_groups = index in self.node.outgoing.system_columns
        # Rows are also grouped by the key as it was read, even if its column has changed since.
        kept = [key for key in keyed.kept_keys if key in given.keys] if keyed else []
        self._kept_keys = [given.keys.index(key) for key in kept]
        self._dropped = keyed.dropped if keyed else ()
        stream = self.step.analysis.stream_into(self.node)
        trusts_order = stream.is_sorted_by(columns) and not (self._regroups or config.time_window)
        self._streams = config.strategy != "hash" and (trusts_order or not (columns and self.node.blocking))
        # Where Clinker wrongly takes the rows for sorted: their order, and the greatest key so far.
        self._order = Ordering(given, map(SortKey, stream.order[: len(columns)]))
        self._tests_order, self._last = bool(self._streams and columns and stream.shuffled_by), list[Any]()
        if self._regroups and self.context.key_groups:
            self.context.key_groups.regrouping.append(self.step)
        self._documents = () if self._regroups or config.time_window else given.documents
        self._windows = config.time_window and self._time_windows()
        self._surveyed = RowBuffer(memory)
        # The first row and the running totals of each group, by bucket and key.
        self._totals: dict[Hashable, tuple[Row, State]] = {}
        self._room = memory.limit * _TOTALS_SHARE
        self._overflow = Grouper(memory, self._keys)
        # The first row of each bucket, even if it is filtered out; and the buckets that kept a row.
        self._firsts: dict[Any, Row] = {}
        self._filled: set[Any] = set()
        # For `TraceNotes.groups`: each group by its key, and then by the `id` of the row that it gave.
        self._members: defaultdict[Hashable, Batch] = defaultdict(list)
        self._sizes = Counter[Hashable]()
        self._made: dict[int, AggregatedGroup] = {}
        self._columns, self._rejected = columns, 0

        types = [given.types[column] for column in columns]
        types = [FLOAT._replace(nullable=one.nullable) if one.kind is Kind.INT else one for one in types]
        names = [*columns, *checked.emits]
        # An emit that is named like a key takes its place.
        places = {name: at for at, name in enumerate(names)} | dict.fromkeys(self._dropped, len(names))
        self._output = cells_at(list(places.values()))
        keys = (*[index.removeprefix(CORRELATION)] * self._numbers_groups, *kept)
        shape = dict(zip(names, [*types, *self._compiled.types], strict=True))
        shape |= dict.fromkeys(self._dropped, ANY)
        return {None: RowSchema(shape, keys, given.documents, outside_documents=True)}

    def push(self, rows: Batch, input: int) -> Flow:
        if self._windows and self._windows.needs_survey:
            for row in self._with_keys(rows):
                self._windows.survey(row)
            self._surveyed.add(rows)
        else:
            self._add(rows)
        return ()

    def finish(self) -> Flow:
        for rows in self._surveyed.drain():
            self._add(rows)
        by_bucket = Sorter(self.context.memory, Ordering(RowSchema({"bucket": INT}), [SortKey("bucket")]))
        for results in batches(self._results()):
            by_bucket.add(results)
        for results in by_bucket.drain():
            rows = [row for _, row in results]
            if notes := self.notes:
                if notes.groups is not None:
                    notes.groups += (self._made[id(row)] for row in rows)
                for at, row in enumerate(rows[: notes.room(None)]):
                    members = self._made[id(row)].members if notes.tracing else ()
                    marks = [tag_of(member).marks[0] for member in members]
                    notes.note(None, at, group=notes.sent[None] + at, parents=marks)
            yield None, rows

    @property
    def fixes_order(self) -> bool:
        return self._streams or not (self._columns or self._windows)

    def links(self) -> list[Link]:
        # Whether a row is late, or out of order, depends on every row before it.
        return [group_link(() if self._windows or self._tests_order else self._columns, self.inputs[0])]

    def copied_from(self, column: str) -> Mapping[int, str]:
        if column.startswith("$"):
            is_kept = column == ROW or (
                column == CORRELATION_KEY and self.schemas[None].keys == self.inputs[0].keys
            )
        else:
            emits = self.node.expression(self.node.model.config.cxl).checked.emits
            is_kept = column in self._columns and column not in (*emits, *self._dropped)
        return {0: column} if is_kept else {}

    @property
    def _describes_groups(self) -> bool:
        return self.notes is not None and self.notes.groups is not None

    def _time_windows(self) -> TimeWindows:
        config = self.node.model.config
        assert config.time_window
        lateness = config.allowed_lateness or 0
        windows = TimeWindows(config.time_window, lateness, self._key_cells, self.context.origins)
        if not (windows.size and windows.slide):
            raise AbortRun(
                RowError("a time window must be longer than zero", Status.INVALID, config.at("time_window"))
            )
        return windows

    def _sole_bucket(self, rows: Batch) -> Bucket | None:
        """The bucket of all these rows, where it is quick to tell that they share one."""
        if self._windows or not rows:
            return None
        if self.inputs[0].outside_documents or not self._documents:
            return self._bucket_of_file(0)
        tags = list(map(itemgetter(-1), rows))
        if self.inputs[0].tagged_documents or set(map(type, tags)) != {int}:
            return None
        first, last = file_number(min(tags)), file_number(max(tags))
        return self._bucket_of_file(first) if first == last else None

    def _buckets(self, rows: Batch) -> Iterable[Any]:
        if self._windows:
            return map(itemgetter(-2), rows)
        if self.inputs[0].outside_documents or not self._documents:
            return repeat(self._bucket_of_file(0), len(rows))
        if self.inputs[0].tagged_documents:
            return map(self._bucket_of_document, rows)
        files = list(map(file_number, map(origin_of, rows)))
        return map({file: self._bucket_of_file(file) for file in set(files)}.__getitem__, files)

    def _bucket_of_document(self, row: Row) -> Bucket:
        document = document_of(row)
        if document.joined_by in self._documents:
            return self._documents.index(document.joined_by), 0, 0
        if document.joined_by or document.frame is None:
            return self._bucket_of_file(0)
        return self._bucket_of_file(file_number(origin_of(row)), document.number)

    def _bucket_of_file(self, number: int, inner: int = 0) -> Bucket:
        """The bucket of a file's rows, or of a document inside it. Rows of no document come last."""
        source = self.context.origins.files[number].source
        if source not in self._documents:
            return len(self._documents), 0, 0
        return self._documents.index(source), number, inner or inf

    def _ended_buckets(self) -> Iterator[Bucket]:
        """Those of all the documents that have ended, with rows or without."""
        origins = self.context.origins
        for number, file in enumerate(origins.files):
            if file.source in self._documents and self._bucket_of_file(number, FUSED) not in self._firsts:
                for inner in range(origins.documents[number]):
                    yield self._bucket_of_file(number, inner)

    def _keys(self, rows: Batch) -> Iterable[Hashable]:
        parts = [self._buckets(rows), self._group_keys(rows)]
        parts += ([group_key(tag_of(row).keys[at]) for row in rows] for at in self._kept_keys)
        return zip(*parts, strict=True)

    def _add(self, rows: Batch) -> None:
        bucket = self._sole_bucket(rows)
        if bucket:
            self._firsts.setdefault(bucket, rows[0])
        arriving = rows if bucket else self._noting_buckets(rows)
        given, self._rejected = len(rows), 0
        rows = self._compiled.admit(arriving, self._reject, keep_failed=not (self._streams or self._regroups))
        if self.notes:
            # A row comes once for each of its time windows.
            admitted = len({id(row[-1]) for row in rows}) if self._windows else len(rows)
            self.notes.losses["filtered"] += max(given - admitted - self._rejected, 0)
        rows = self._with_keys(rows)
        if self._tests_order:
            rows = list(filter(self._is_in_order, rows))
        groups = self._grouped(rows, bucket)
        totals, start = self._totals, self._compiled.start
        has_room, before, later = self._room > 0, len(totals), []
        for key, group in groups.items():
            if has_room or key in totals:
                first, state = totals.get(key) or (group[0], start)
                totals[key] = first, self._fold(state, group)
            else:
                later += group
        if self._describes_groups:
            for key, group in groups.items():
                room = None if self.context.tracing else max(FIRST_MEMBERS - self._sizes[key], 0)
                self._members[key] += group[:room]
                self._sizes[key] += len(group)
        if later:
            self._overflow.add(later)
        elif len(totals) > before:
            self._room -= (len(totals) - before) * weigh([(key, totals[key])])

    def _grouped(self, rows: Batch, bucket: Bucket | None) -> Mapping[Hashable, Batch]:
        """The rows by their `_keys`, which need not be made for each where all are in one `bucket`."""
        groups: defaultdict[Hashable, Batch] = defaultdict(list)
        if bucket is None or self._kept_keys:
            add_to_groups(groups, self._keys(rows), rows)
            return groups
        add_to_groups(groups, self._group_keys(rows), rows)
        return {(bucket, key): group for key, group in groups.items()}

    def _noting_buckets(self, rows: Batch) -> Iterator[Row]:
        """Note each bucket's first row. It is lazy, so that dead letters keep the order of the input."""
        if not self._windows:
            self._firsts = dict(zip(self._buckets(rows[::-1]), rows[::-1], strict=True)) | self._firsts
            yield from rows
            return
        for row in self._windows.assign(rows, self._late):
            self._firsts.setdefault(row[-2], row)
            yield row

    def _with_keys(self, rows: Batch) -> Batch:
        """The rows whose `group_by` values can be a key. The others are rejected."""
        try:
            if self._keys_may_fail:
                list(self._group_keys(rows))
        except EvalError as error:
            if len(rows) > 1:
                return [row for row in rows if self._with_keys([row])]
            row_error = evaluation_error(error, rows[0], Status.INVALID).replace(
                at=self.node.model.config.at("group_by")
            )
            if self._windows and self._windows.needs_survey:
                raise AbortRun(row_error) from None
            self.reject(row_error, _CATEGORY, f"aggregate:{self.node.name}")
            return []
        return rows

    def _is_in_order(self, row: Row) -> bool:
        if not (key := self._order.key(row)) < self._last:
            self._last = key
            return True
        message = (
            "Clinker takes these rows for sorted, but a composition has moved this one; "
            "give the aggregate `strategy: hash`"
        )
        self.reject(RowError(message, Status.INVALID, row=row), _CATEGORY, f"aggregate:{self.node.name}")
        return False

    def _fold(self, state: State, rows: Batch) -> State:
        try:
            return self._compiled.fold(state, rows)
        except EvalError:
            # A row that was rejected still counts in the calls before the one that failed.
            for row in rows:
                state = self._compiled.salvage(state, [row])
            return state

    def _reject(self, row: Row, error: EvalError) -> None:
        if isinstance(error, FatalError):
            self.fail(evaluation_error(error, row, Status.INVALID))
        else:
            self._rejected += self._streams or self._regroups
            self._filled.update(self._buckets([row]) if self._streams else ())
            row_error = evaluation_error(error, row).replace(column=None, value=None)
            self.reject(row_error, _CATEGORY, f"aggregate:{self.node.name}")

    def _late(self, row: Row, period: Period) -> None:
        self._rejected += 1
        end = DateTime.at(*divmod(period.end, NANOS))
        message = f"the row came after its window, which ends at {end}, had closed; see `allowed_lateness`"
        error = RowError(message, Status.DEAD_LETTERS, self.node.model.config.key_at("time_window"), row)
        self.dead_letter(error, "late_record", f"time_window:{self.node.name}")

    def _groups(self) -> Iterator[tuple[Any, Row | None, State]]:
        """The key, first row and totals of each group."""
        start = self._compiled.start
        yield from ((key, *total) for key, total in self._totals.items())
        for groups in self._overflow.drain():
            for key, group in zip(self._keys([group[0] for group in groups]), groups, strict=True):
                yield key, group[0], self._fold(start, group)
        if not self.node.model.config.group_by:
            # `group_by: []` gives a row even for a bucket with nothing in it.
            buckets = {*self._firsts, *self._ended_buckets()}
            if not buckets and not self._windows:
                buckets = {self._bucket_of_file(0)}
            yield from (((bucket, ()), None, start) for bucket in buckets - self._filled)

    def _results(self) -> Iterator[tuple[Any, Row]]:
        spoilt = set()
        for number, (key, first, state) in enumerate(self._groups()):
            bucket, cells = key[0], self._key_cells(first) if first else ()
            self._filled.add(bucket)
            if bucket in spoilt:
                continue
            try:
                emitted = self._compiled.finish(state, (*cells, first[-1] if first else 0))
                values = (*map(group_value, cells), *emitted, None)
            except EvalError as error:
                self._give_up(self._firsts.get(bucket), error)
                spoilt.add(bucket)
                continue
            row = (*self._output(values), self._tag(first, number))
            if self._describes_groups:
                self._made[id(row)] = AggregatedGroup(self._members[key], self._sizes[key], state, cells)
            yield bucket, row

    def _tag(self, first: Row | None, number: int) -> int | Tag:
        tag = tag_of(first) if first else Tag(0)
        keys = (*[number] * self._numbers_groups, *(tag.keys[at] for at in self._kept_keys))
        return Tag(row_number(tag.origin), keys=keys) if keys else row_number(tag.origin)

    def _give_up(self, first: Row | None, error: EvalError) -> None:
        """Handle a sum that overflows: the rest of its bucket is lost, and its first row is blamed."""
        if not isinstance(error, SumOverflowError):
            raise AbortRun(evaluation_error(error, None, Status.INVALID)) from None
        if first is None or not self.context.error_policy.continues:
            raise AbortRun(evaluation_error(error, None)) from None
        origin = origin_of(first)
        row_error = evaluation_error(error, retagged(first, origin=origin - row_number(origin)))
        self.dead_letter(row_error.replace(column=None), _CATEGORY, f"aggregate:{self.node.name}")
