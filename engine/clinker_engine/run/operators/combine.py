"""Joins rows. Three or more inputs are joined one lookup at a time, each to all that came before."""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, cast

from clinker_engine.analysis.columns import CORRELATION, GROUP_INDEX
from clinker_engine.analysis.joins import Side, join_of
from clinker_engine.analysis.lineage import column_read_by, copied_columns
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.combine_reads import wired_columns
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.cxl.compiler.ast_builder import AstBuilder
from clinker_engine.cxl.compiler.expressions import compile_expression
from clinker_engine.cxl.compiler.programs import Probe, compile_program
from clinker_engine.cxl.semantic_model import ColumnRef
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.run import quirks
from clinker_engine.run.coverage.joins import JoinBranches
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.join.keys import JoinKeys
from clinker_engine.run.join.steps import JoinStep, join_steps
from clinker_engine.run.join.table import Pair
from clinker_engine.run.operators.base import Flow, Operator, evaluation_error
from clinker_engine.run.ordering import Ordering, SortKey
from clinker_engine.run.origins import file_number, row_number
from clinker_engine.run.rows import (
    BATCH_ROWS,
    Batch,
    Port,
    Row,
    RowSchema,
    Tag,
    batches,
    joined,
    origin_of,
    tag_of,
)
from clinker_engine.run.slices.links import CORRELATION_KEY, ComputedKey, Link, computed
from clinker_engine.run.spill.join_table import Lookup
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.lookups import LookupCounter
from clinker_engine.run.trace.model import Reason, TracedLookup
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, ARRAY, INT

_MOST_COLLECTED = 10_000
_CATEGORY = "combine_output_row"

_RESIDUAL = """
    def passing(pairs, fail):
        for row, candidates in pairs:
            matches = []
            try:
                for match in candidates:
                    if TEST:
                        matches.append(match)
                        if FIRST: break
            except EvalError as error:
                fail(row, match, error)
            else:
                yield row, matches
"""
_BODY = """
    def join(pairs, missed, fail):
        out = []
        for row, matches in pairs:
            for match in matches or missed(row):
                PAIR
                try:
                    PROGRAM
                except EvalError as error:
                    fail(row, match, error)
                    if GIVES_UP: break
            if len(out) >= BATCH_ROWS:
                yield out
                out = []
        yield out
"""


class _Stage(Record):
    """The join of one lookup input. Its CXL sees the join so far as `row`, and a lookup row as `match`."""

    input: int
    lookup: Lookup
    keys: JoinKeys
    # A join with a range takes lookup rows in their order, and one without from last to first.
    ranged: bool
    # Makes the correlation key of a joined row from those of its two parts. None if it is the driving row's.
    correlation_keys: Callable[[Row, Row], Row] | None
    # A join with a range takes its driving rows in the order that they were read, so it waits for all.
    waiting: Sorter
    counter: LookupCounter
    branches: JoinBranches | None


class Combine(Operator[CombineNode]):
    loses = "filtered"

    def prepare(self) -> dict[Port, RowSchema]:
        self._config = config = self.node.model.config
        self._numbers = {str(edge.alias): number for number, edge in enumerate(self.node.inputs)}
        self._join = join_of(self.node)
        self.driver = self._numbers[str(self.node.driver)]
        self._schema = self.inputs[self.driver]
        self._keys = self._schema.keys
        self._cells = self._cells_of(str(self.node.driver), "row", 0)
        self._steps = list(join_steps(self._join, [*self._numbers], str(self.node.driver)))
        self._stages = list(map(self._stage, self._steps))
        self.order = [*(stage.input for stage in self._stages), self.driver]
        self._made = 0
        self._probe = Probe() if self.notes else None
        last = self.inputs[self._stages[-1].input]
        self._nothing = (*[None] * len(last.types), Tag(0, keys=(None,) * len(last.keys)))
        self._passing = self._residual()
        types = self._collection() if config.match == "collect" else self._body()
        # The documents of the lookups go on too, though no row is in them.
        documents = dict.fromkeys(
            name for schema in (self._schema, *self.inputs) for name in schema.documents
        )
        return {
            None: self._schema.replace(types=types, keys=self._keys, variables={}, documents=tuple(documents))
        }

    def push(self, rows: Batch, input: int) -> Flow:
        if input == self.driver:
            return self._drive(0, rows)
        stage = next(stage for stage in self._stages if stage.input == input)
        if stage.branches:
            stage.branches.offer(rows)
        stage.lookup.add(stage.keys.of_lookups(rows, self._stop))
        return ()

    def finish(self) -> Flow:
        for number, stage in enumerate(self._stages):
            for entries in stage.waiting.drain():
                yield from self._match(number, [entry[-1] for entry in entries])
            if self.notes and not stage.ranged:
                stage.counter.compare(map(stage.keys.values_of, stage.lookup.keys()))
            yield from self._pass_on(number, stage.lookup.drain())

    def lookups(self) -> list[TracedLookup]:
        return [stage.counter.traced() for stage in self._stages]

    def losses(self) -> Counter[Reason]:
        counts = self._probe.filters.values() if self._probe else ()
        return super().losses() + Counter[Reason]({"filtered": sum(seen - passed for passed, seen in counts)})

    def links(self) -> Iterator[Link]:
        driver = str(self.node.driver)
        for step in self._steps:
            pairs = [pair for pair in step.equalities if all(map(self._reads_one_input, pair))]
            asking = pairs[0][0].qualifier if pairs else driver
            pairs = [pair for pair in pairs if pair[0].qualifier == asking]
            key, other_key = (tuple(self._key_part(pair[side]) for pair in pairs) for side in (0, 1))
            yield Link(self._numbers[asking], key, self._numbers[step.qualifier], other_key)

    def copied_from(self, column: str) -> Mapping[int, str]:
        if column == CORRELATION_KEY and (not self._schema.keys or self._schema.keys[0] not in self._keys):
            return {}
        if column.startswith("$"):
            return super().copied_from(column)
        if self._config.match == "collect":
            return {} if column == self._array else super().copied_from(column)
        copy = copied_columns(self.node.expression(self._config.cxl).checked).get(column)
        if copy and (copy.qualifier, copy.name) in (self._reads().qualified or ()):
            return {self._numbers[str(copy.qualifier)]: copy.name}
        return {}

    def _reads_one_input(self, side: Side) -> bool:
        """A bare name may be a column of another input, and a variable is read from the driving row."""
        parts = list(syntax.walk(side.expr))
        read = (self._join.where.references.get(part) for part in parts)
        return not any(
            isinstance(part, syntax.Variable) and part.namespace in ("source", "record", "doc")
            for part in parts
        ) and all(column.qualifier == side.qualifier for column in read if isinstance(column, ColumnRef))

    def _key_part(self, side: Side) -> str | ComputedKey:
        cells = self._cells_of(side.qualifier, "row", 0)
        column = column_read_by(self._join.where, side.expr)
        if column and (side.qualifier, column.name) in cells:
            return column.name
        variables = self.context.variables.slots(self.step, self._schema.replace(types={}))
        slots: Any = ChainMap({name: cell for (_, name), cell in cells.items()}, cast(Any, variables))
        return computed(self._join.where, side.expr, cxl.Bindings(slots, cells))

    def _cells_of(
        self, qualifier: str, row: str, start: int, *, optional: bool = False
    ) -> dict[tuple[str, str], cxl.Cell]:
        types = self.inputs[self._numbers[qualifier]].types
        return {
            (qualifier, name): cxl.Cell(index, kind.or_null() if optional and kind != ANY else kind, row)
            for index, (name, kind) in enumerate(types.items(), start)
        }

    def _reads(self) -> cxl.Bindings:
        """Where CXL finds the columns that are joined so far."""
        cells = self._cells
        if len(self.inputs) == 2:
            wired = wired_columns(self._config.where, self._config.cxl)
            cells = {column: cell for column, cell in cells.items() if column in wired}
        variables = self.context.variables.slots(self.step, self._schema.replace(types={}))
        slots: Any = ChainMap({name: cell for (_, name), cell in cells.items()}, cast(Any, variables))
        return cxl.Bindings(slots, cells, branches=self.branches)

    def _stage(self, step: JoinStep) -> _Stage:
        qualifier, last = step.qualifier, step.is_last
        # The lookup of the stage before is part of `row` by now.
        self._cells = {
            column: cell.replace(index=index, row="row")
            for index, (column, cell) in enumerate(self._cells.items())
        }
        optional = last and self._config.on_miss == "null_fields"
        self._cells |= self._cells_of(qualifier, "match", 0, optional=optional)
        keys = JoinKeys(step, self._join.where, self._reads(), self._config.where)
        number = self._numbers[qualifier]
        correlation_keys = self._correlation_keys(self.inputs[number].keys)
        memory = self.context.memory
        waiting = Sorter(
            memory, Ordering(RowSchema({"source": INT, "row": INT}), map(SortKey, ("source", "row")))
        )
        counter = LookupCounter(qualifier, keys.sought_by)
        # A second match is only counted, to show that there was a choice.
        takes_first = last and self._config.match == "first" and not self._join.residual
        lookup = Lookup(memory, step.tests, most=2 if takes_first else None)
        place, may_miss = (
            self.node.inputs[number].reference.place,
            self._config.on_miss != "error" or not last,
        )
        branches = JoinBranches(self.branches, place, may_miss=may_miss) if self.branches else None
        return _Stage(number, lookup, keys, bool(step.ranges), correlation_keys, waiting, counter, branches)

    def _correlation_keys(self, theirs: tuple[str, ...]) -> Callable[[Row, Row], Row] | None:
        """Adds the lookup's keys that `propagate_ck` asks for, which also replace the driver's nulls."""
        ours, wanted = self._keys, self._config.propagate_ck
        named = theirs if wanted == "all" else getattr(wanted, "named", ())
        taken = [key for key in theirs if key in named or (CORRELATION + key).startswith(GROUP_INDEX)]
        self._keys = keys = quirks.keys_of_new_rows(dict.fromkeys([*ours, *taken]), self.node.outgoing)
        if keys == ours and not set(taken) & set(keys):
            return None

        def correlation_keys(row: Row, match: Row) -> Row:
            values = {key: value for key, value in zip(theirs, match, strict=False) if key in taken}
            values |= {key: value for key, value in zip(ours, row, strict=False) if value is not None}
            return tuple(map(values.get, keys))

        return correlation_keys

    def _residual(self) -> Callable[..., Iterable[Pair]] | None:
        """The test of what `where` has beside equalities and ranges. Past two inputs, Clinker skips it."""
        if not self._join.residual or len(self.inputs) > 2:
            return None
        code = AstBuilder()
        test = compile_expression(code, self._join.where, self._reads(), self._config.where)
        return code.function(_RESIDUAL, TEST=test.truth, FIRST=self._config.match == "first")

    def _collection(self) -> dict[str, Any]:
        self._run: Callable[..., Iterable[Batch]] = self._collect
        self._array = str(self.node.inputs[self._stages[-1].input].alias)
        return {**self._schema.types, self._array: ARRAY}

    def _body(self) -> dict[str, Any]:
        checked, code = self.node.expression(self._config.cxl).checked, AstBuilder()
        last = self._stages[-1]
        retags = self.context.tracing or last.correlation_keys
        tag = cxl.Computed(lambda pair: _tag(last, *pair), row="pair") if retags else cxl.Cell(-1)
        output = [*map(cxl.Emitted, checked.emits), tag]
        program = compile_program(
            code, checked, self._reads(), output, probe=self._probe, owner=self._config.cxl
        )
        pair = code.block("pair = row, match") if retags else []
        self._run = code.function(
            _BODY, PAIR=pair, PROGRAM=program.block, GIVES_UP=not last.ranged, BATCH_ROWS=BATCH_ROWS
        )
        return dict(zip(checked.emits, program.types, strict=False))

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """The position of each node in the pipeline's list."""
        return {model.name: rank for rank, model in enumerate(self.context.pipeline.nodes)}

    def _drive(self, number: int, rows: Batch) -> Flow:
        if not self._stages[number].ranged:
            return self._match(number, rows)
        sources = [self._ranks.get(file.source, 0) for file in self.context.origins.files]
        origins = zip(map(origin_of, rows), rows, strict=True)
        self._stages[number].waiting.add(
            [(sources[file_number(at)], row_number(at), row) for at, row in origins]
        )
        return ()

    def _match(self, number: int, rows: Batch) -> Flow:
        stage = self._stages[number]
        lenient = self.context.error_policy.continues and not stage.ranged
        fail = (lambda row, error: self._reject(row, self._nothing, error)) if lenient else self._stop
        # The residual test may stop at its first match.
        pairs = stage.lookup.match(stage.keys.of_drivers(rows, fail), lazily=bool(self._passing))
        return self._pass_on(number, pairs)

    def _pass_on(self, number: int, pairs: Iterable[Pair]) -> Flow:
        stage, is_last = self._stages[number], number == len(self._stages) - 1
        one = is_last and self._config.match == "first" and not self._passing
        taken = slice(1) if stage.ranged else slice(None, -2 if one else None, -1)
        if not (is_last and self._passing):
            pairs = self._counted(stage, pairs)
        if stage.lookup.repeats and (one or not stage.ranged):
            pairs = ((row, matches[taken]) for row, matches in pairs)
        if not is_last:
            pairs = self._noting_misses(pairs, self.notes) if self.notes else pairs
            wider = (
                (*row[:-1], *match[:-1], _tag(stage, row, match))
                for row, matches in pairs
                for match in matches
            )
            for rows in batches(wider):
                yield from self._drive(number + 1, rows)
            return
        if self._passing:
            pairs = self._counted(stage, self._passing(pairs, self._reject))
        for rows in self._run(pairs, self._missed, self._reject):
            self._count(len(rows))
            yield None, rows

    def _counted(self, stage: _Stage, pairs: Iterable[Pair]) -> Iterable[Pair]:
        if not stage.branches:
            return pairs
        return chain.from_iterable(map(stage.branches.passing, stage.counter.counting(pairs)))

    def _collect(self, pairs: Iterable[Pair], *_: object) -> Iterator[Batch]:
        stage = self._stages[-1]
        columns, at = (
            self.inputs[stage.input].columns,
            self._schema.index.get(self._array, len(self._schema.types)),
        )

        def collected(row: Row, matches: Sequence[Row]) -> Row:
            array = [dict(zip(columns, match, strict=False)) for match in matches[:_MOST_COLLECTED]]
            tag = joined(_tag(stage, row, matches[0] if matches else self._nothing), matches[1:])
            return (*row[:at], array, *row[at + 1 : -1], tag)

        return batches(collected(*pair) for pair in pairs)

    def _missed(self, row: Row) -> Sequence[Row]:
        if self._config.on_miss == "null_fields":
            return (self._nothing,)
        if self._config.on_miss == "error":
            message = "this row matches nothing, and `on_miss` is `error`"
            self.fail(RowError(message, Status.INVALID, self._config.where.place, row))
        if self.notes:
            self.notes.lose(row, "unmatched")
        return ()

    def _noting_misses(self, pairs: Iterable[Pair], notes: TraceNotes) -> Iterator[Pair]:
        for row, matches in pairs:
            if not matches:
                notes.lose(row, "unmatched")
            yield row, matches

    def _count(self, made: int) -> None:
        self._made += made
        if (most := self._config.max_output_rows) is not None and self._made > most:
            raise AbortRun(
                RowError(f"the join makes more rows than `max_output_rows`, {most:,}, allows", Status.INVALID)
            )

    def _reject(self, row: Row, match: Row, error: EvalError) -> None:
        assert self.driver is not None
        stage = f"combine:{self.node.name}"
        self.reject_failed((*row[: len(self._schema.types)], row[-1]), error, _CATEGORY, stage, self.driver)
        if match is not self._nothing and self.context.error_policy.continues:
            last = self._stages[-1]
            blamed = quirks.blames_driver_row(row, match) if last.ranged else match
            row_error = evaluation_error(error, blamed).replace(column=None, value=None)
            if groups := self.context.key_groups:
                policy, schema = self.context.error_policy, self.inputs[last.input]
                groups.add_failure(
                    self.step,
                    blamed,
                    policy.set_aside(self.step, row_error, _CATEGORY, stage, schema, last.input),
                )
            else:
                self.dead_letter(row_error, _CATEGORY, stage, last.input, trigger=False)

    def _stop(self, row: Row, error: EvalError) -> None:
        status = Status.EVALUATION if isinstance(error, quirks.RangeKeyError) else Status.INVALID
        self.fail(evaluation_error(error, row, status))


def _tag(stage: _Stage, row: Row, match: Row) -> int | Tag:
    tag = row[-1]
    if stage.correlation_keys:
        own = tag_of(row)
        tag = own._replace(keys=stage.correlation_keys(own.keys, tag_of(match).keys))
    return joined(tag, (match,))
