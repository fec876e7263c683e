"""Joins rows. Three or more inputs are joined one lookup at a time, each to all that came before."""

from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, cast

from clinker_engine.analysis.columns import CORRELATION, GROUP_INDEX
from clinker_engine.analysis.joins import Join, JoinComparison, Side, join_of
from clinker_engine.analysis.lineage import column_read_by, copied_columns
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.combine_reads import wired_columns
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Operand
from clinker_engine.cxl.compiler.expressions import Lowering, compile_expression
from clinker_engine.cxl.compiler.programs import Probe, compile_program
from clinker_engine.cxl.semantic_model import ColumnRef
from clinker_engine.cxl.syntax import MIRRORED
from clinker_engine.record import Record
from clinker_engine.run import quirks
from clinker_engine.run.coverage.joins import JoinBranches
from clinker_engine.run.errors import AbortRun, RowError, Status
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
from clinker_engine.run.spill.join_table import KeyedRow, Lookup, Pair
from clinker_engine.run.spill.sorter import Sorter
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.lookups import LookupCounter
from clinker_engine.run.trace.model import Reason, TracedLookup
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, ARRAY, INT, Kind
from clinker_engine.values.values import CLASSES, KINDS, Value

_MOST_COLLECTED = 10_000
_CATEGORY = "combine_output_row"

_KEYS = """
    def keyed(rows, fail):
        out = []
        for ROW in rows:
            try:
                SETUP
                out.append((KEY, BOUNDS, ROW))
            except EvalError as error:
                fail(ROW, error)
        return out
"""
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
                pair = row, match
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
    keyed_lookups: Callable[..., list[KeyedRow]]
    keyed_drivers: Callable[..., list[KeyedRow]]
    # A join with a range takes lookup rows in their order, and one without from last to first.
    ranged: bool
    # Makes the correlation key of a joined row from those of its two parts. None if it is the driving row's.
    join_keys: Callable[[Row, Row], Row] | None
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
        self._stages = [
            self._stage(*step) for step in _steps(self._join, [*self._numbers], str(self.node.driver))
        ]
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
        stage.lookup.add(stage.keyed_lookups(rows, self._stop))
        return ()

    def finish(self) -> Flow:
        for number, stage in enumerate(self._stages):
            for entries in stage.waiting.drain():
                yield from self._match(number, [entry[-1] for entry in entries])
            if self.notes and not stage.ranged:
                stage.counter.compare(map(_values_of, stage.lookup.keys()))
            yield from self._pass_on(number, stage.lookup.drain())

    def lookups(self) -> list[TracedLookup]:
        return [stage.counter.traced() for stage in self._stages]

    def losses(self) -> Counter[Reason]:
        counts = self._probe.filters.values() if self._probe else ()
        return super().losses() + Counter[Reason]({"filtered": sum(seen - passed for passed, seen in counts)})

    def links(self) -> Iterator[Link]:
        driver = str(self.node.driver)
        for qualifier, equalities, _, _ in _steps(self._join, [*self._numbers], driver):
            pairs = [_sides(equality, qualifier) for equality in equalities]
            pairs = [pair for pair in pairs if all(map(self._reads_one_input, pair))]
            asking = pairs[0][0].qualifier if pairs else driver
            pairs = [pair for pair in pairs if pair[0].qualifier == asking]
            key, other_key = (tuple(self._key_part(pair[side]) for pair in pairs) for side in (0, 1))
            yield Link(self._numbers[asking], key, self._numbers[qualifier], other_key)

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

    def _stage(
        self, qualifier: str, equalities: list[JoinComparison], ranges: list[JoinComparison], last: bool
    ) -> _Stage:
        # The lookup of the stage before is part of `row` by now.
        self._cells = {
            column: cell.replace(index=index, row="row")
            for index, (column, cell) in enumerate(self._cells.items())
        }
        optional = last and self._config.on_miss == "null_fields"
        self._cells |= self._cells_of(qualifier, "match", 0, optional=optional)
        equal = [_sides(link, qualifier) for link in equalities]
        ranged = [_sides(link, qualifier) for link in ranges]
        tests = [link.test.operator.text for link in ranges]
        tests = [
            MIRRORED[test] if link.left.qualifier == qualifier else test
            for test, link in zip(tests, ranges, strict=True)
        ]
        drivers, lookups = self._keying(equal, ranged)
        number = self._numbers[qualifier]
        join_keys = self._join_keys(self.inputs[number].keys)
        memory = self.context.memory
        waiting = Sorter(
            memory, Ordering(RowSchema({"source": INT, "row": INT}), map(SortKey, ("source", "row")))
        )
        counter = LookupCounter(qualifier, partial(_key_values, drivers))
        # A second match is only counted, to show that there was a choice.
        takes_first = last and self._config.match == "first" and not self._join.residual
        lookup = Lookup(memory, tests, most=2 if takes_first else None)
        place, may_miss = (
            self.node.inputs[number].reference.place,
            self._config.on_miss != "error" or not last,
        )
        branches = JoinBranches(self.branches, place, may_miss=may_miss) if self.branches else None
        return _Stage(number, lookup, lookups, drivers, bool(ranges), join_keys, waiting, counter, branches)

    def _join_keys(self, theirs: tuple[str, ...]) -> Callable[[Row, Row], Row] | None:
        """Adds the lookup's keys that `propagate_ck` asks for, which also replace the driver's nulls."""
        ours, wanted = self._keys, self._config.propagate_ck
        named = theirs if wanted == "all" else getattr(wanted, "named", ())
        taken = [key for key in theirs if key in named or (CORRELATION + key).startswith(GROUP_INDEX)]
        self._keys = keys = quirks.keys_of_new_rows(dict.fromkeys([*ours, *taken]), self.node.outgoing)
        if keys == ours and not set(taken) & set(keys):
            return None

        def join_keys(row: Row, match: Row) -> Row:
            values = {key: value for key, value in zip(theirs, match, strict=False) if key in taken}
            values |= {key: value for key, value in zip(ours, row, strict=False) if value is not None}
            return tuple(map(values.get, keys))

        return join_keys

    def _keying(
        self, equal: list[tuple[Side, Side]], ranged: list[tuple[Side, Side]]
    ) -> Iterator[Callable[..., list[KeyedRow]]]:
        """The functions that key the driving rows, and the lookup rows."""
        where, reads = self._join.where, self._reads()
        lowerings = [
            Lowering(AstBuilder(), where, reads.replace(tag=cxl.Cell(-1, row=row)), self._config.where)
            for row in ("row", "match")
        ]
        keys: list[list[Operand]] = [[], []]
        bounds: list[list[Operand]] = [[], []]
        for sides in equal:
            values = [one.simple(one.value(side.expr)) for one, side in zip(lowerings, sides, strict=True)]
            kinds = {value.type.kind for value in values}
            plain = len(kinds) == 1 and kinds < CLASSES.keys() - {Kind.FLOAT, Kind.ARRAY, Kind.MAP}
            for one, value, found in zip(lowerings, values, keys, strict=True):
                found.append(
                    value if plain else one.code.expression("KEY(VALUE)", ANY, KEY=_key, VALUE=value)
                )
        for sides in ranged:
            kinds = {where.types[side.expr].kind for side in sides}
            classes = quirks.range_key_classes(kinds)
            for one, side, found in zip(lowerings, sides, bounds, strict=True):
                value = one.value(side.expr)
                if Kind.DECIMAL in kinds:
                    value = one.code.expression("FIT(VALUE)", ANY, FIT=quirks.decimal_range_key, VALUE=value)
                holes = {"VALUE": one.stored(value), "CLASSES": classes}
                found.append(
                    one.code.expression(
                        "VALUE if type(VALUE) in CLASSES and VALUE == VALUE else None", ANY, **holes
                    )
                )
        for one, row, key, bound in zip(lowerings, ("row", "match"), keys, bounds, strict=True):
            yield one.code.function(_KEYS, ROW=one.code.name(row), SETUP=one.block, KEY=key, BOUNDS=bound)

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
        retags = self.context.tracing or last.join_keys
        tag = cxl.Computed(lambda pair: _tag(last, *pair), row="pair") if retags else cxl.Cell(-1)
        output = [*map(cxl.Emitted, checked.emits), tag]
        program = compile_program(
            code, checked, self._reads(), output, probe=self._probe, owner=self._config.cxl
        )
        self._run = code.function(
            _BODY, PROGRAM=program.block, GIVES_UP=not last.ranged, BATCH_ROWS=BATCH_ROWS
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
        return self._pass_on(number, stage.lookup.match(stage.keyed_drivers(rows, fail)))

    def _pass_on(self, number: int, pairs: Iterable[Pair]) -> Flow:
        stage, is_last = self._stages[number], number == len(self._stages) - 1
        one = is_last and self._config.match == "first" and not self._passing
        taken = slice(1 if one else None) if stage.ranged else slice(None, -2 if one else None, -1)
        if not (is_last and self._passing):
            pairs = self._counted(stage, pairs)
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


def _steps(
    join: Join, qualifiers: list[str], driver: str
) -> Iterator[tuple[str, list[JoinComparison], list[JoinComparison], bool]]:
    """The lookups in the order of joining, each with its links to those before, and whether it is last."""
    done = {driver}

    def linking(links: Iterable[JoinComparison], new: str) -> list[JoinComparison]:
        return [link for link in links if {link.left.qualifier, link.right.qualifier} - done == {new}]

    while len(done) < len(qualifiers):
        new = next(one for one in qualifiers if linking((*join.equalities, *join.ranges), one))
        yield new, linking(join.equalities, new), linking(join.ranges, new), len(done) + 1 == len(qualifiers)
        done.add(new)


def _sides(link: JoinComparison, lookup: str) -> tuple[Side, Side]:
    """The two sides of a comparison, the driving side first."""
    return (link.right, link.left) if link.left.qualifier == lookup else (link.left, link.right)


def _tag(stage: _Stage, row: Row, match: Row) -> int | Tag:
    tag = row[-1]
    if stage.join_keys:
        own = tag_of(row)
        tag = own._replace(keys=stage.join_keys(own.keys, tag_of(match).keys))
    return joined(tag, (match,))


def _key_values(keyed: Callable[..., list[KeyedRow]], row: Row) -> tuple[Value, ...]:
    """What a row looks for: its side of each equality, then of each range."""
    return tuple(
        part for key, bounds, _ in keyed([row], lambda *_: None) for part in _values_of(key + bounds)
    )


def _values_of(key: tuple[Hashable, ...]) -> tuple[Value, ...]:
    """Undoes `_key`, as far as showing a key needs."""
    return tuple(map(_value_of, key)) if tuple in map(type, key) else key


def _value_of(part: Any) -> Value:
    if type(part) is not tuple:
        return part
    kind, value = part
    if kind is Kind.MAP:
        return {name: _value_of(item) for name, item in value}
    if kind is Kind.ARRAY:
        return [_value_of(item) for _, item in value]
    return float("nan") if value is None else value


def _key(value: Value) -> Hashable:
    """A value as a join key. 1 does not match 1.0, NaN matches itself, and a null inside matches nothing."""
    held = type(value)
    if held is list or held is dict:
        items = sorted(value.items()) if held is dict else enumerate(value)
        keys = tuple((name, _key(item)) for name, item in items)
        return None if any(key is None for _, key in keys) else (KINDS[held], keys)
    return None if value is None else (KINDS[held], value if value == value else None)
