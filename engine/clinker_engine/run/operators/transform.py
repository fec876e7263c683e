"""Runs CXL on each row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Literal

from clinker_engine.analysis.lineage import column_read_by, copied_columns, deciding
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.cxl.compiler.programs import Probe, compile_transform
from clinker_engine.run import quirks
from clinker_engine.run.errors import RowError
from clinker_engine.run.operators.base import Flow, Operator, Spans, evaluation_error
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, tag_of
from clinker_engine.run.slices.links import Link, computed, group_link
from clinker_engine.run.trace.annotations import TraceNotes, changed_cells
from clinker_engine.run.trace.model import Reason, TracedEmit, TracedRule
from clinker_engine.values.errors import EvalError, ExpansionError, MissingColumnError

# More cells than this, side by side, are quicker to compile and to copy as one slice.
_MOST_SINGLE_CELLS = 12


class Transform(Operator[TransformNode]):
    loses = "filtered"

    def prepare(self) -> dict[Port, RowSchema]:
        config, given = self.node.model.config, self.inputs[0]
        self.checked = checked = self.node.expression(config.cxl).checked
        self._probe = Probe() if self.notes else None
        # The first two rows that an `emit each` left short of a column.
        self._short_rows: list[RowError] = []
        keys = (write.target.key for write in checked.variables_written)
        self._variables = list(dict.fromkeys(f"${key}" for key in keys if key.startswith("record.")))
        reads = self.bindings()
        added = [name for name in checked.emits if name not in given.types]
        missing = cxl.Fixed(None) if quirks.tolerates_short_rows(self.step) else None
        output = [
            *self._old_columns(),
            *(cxl.Emitted(name, missing) for name in added),
            *(cxl.Emitted(name, reads.slots[name]) for name in self._variables),
            cxl.Cell(-1),
        ]
        self._compile = partial(
            compile_transform,
            checked,
            output=output,
            max_expansion=config.max_expansion,
            probe=self._probe,
            owner=config.cxl,
        )
        self._run, types = self._compile(reads)
        emitted = {
            item.name: runtime_type
            for item, runtime_type in zip(output, types, strict=True)
            if isinstance(item, cxl.Emitted) and item.name in checked.emits
        }
        schema = quirks.forget_record_variables(given) if added else given
        variables = {**dict.fromkeys(self._variables), **schema.variables}
        return {None: schema.replace(types={**given.types, **emitted}, variables=variables)}

    def push(self, rows: Batch, input: int) -> Flow:
        return ((None, self.evaluate(rows)),)

    def finish(self) -> Flow:
        for error in self._short_rows:
            self.fail(error.replace(status=quirks.short_rows_status(self.step, len(self._short_rows))))
        return ()

    def evaluate(self, rows: Batch) -> Batch:
        notes = self.notes
        made = self._described(rows, notes) if notes and notes.room(None) else self._run(rows, self._fail)
        return self._with_variables(made)

    def rules(self, span: Spans) -> Iterator[TracedRule]:
        text = self.node.model.config.cxl
        for test, (passed, seen) in self._tests():
            kind: Literal["filter", "distinct"] = "filter" if isinstance(test, syntax.Filter) else "distinct"
            yield TracedRule(kind, test.span.of(text), span(text.scalar.locate(test.span)), passed, seen)

    def emits(self, span: Spans) -> Iterator[TracedEmit]:
        assert self._probe
        for emit in self.checked.nodes:
            if isinstance(emit, syntax.Emit | syntax.EmitVariable) and emit.span in self._probe.emits:
                name = emit.name.text if isinstance(emit, syntax.Emit) else f"${emit.target.key}"
                place = self.node.model.config.cxl.scalar.locate(emit.span)
                yield TracedEmit(name, span(place), tuple(self._probe.emits[emit.span]))

    def losses(self) -> Counter[Reason]:
        losses = Counter[Reason]()
        for test, (passed, seen) in self._tests():
            losses[_reason(test)] += seen - passed
        return losses

    def links(self) -> list[Link]:
        statements, schema = self.checked.program.statements, self.inputs[0]
        match [statement for statement in statements if isinstance(statement, syntax.Distinct)]:
            case []:
                return []
            case [syntax.Distinct(by=None)]:
                return [group_link(schema.columns, schema)]
            case [syntax.Distinct(by=syntax.Name() as name)] if column := column_read_by(self.checked, name):
                return [group_link([column.name], schema)]
            case [syntax.Distinct(by=syntax.Name() as name) as distinct] if not self.checked.window_calls:
                before = statements[: statements.index(distinct)]
                if not any(isinstance(statement, syntax.EmitEach) for statement in before):
                    lets = [statement for statement in before if isinstance(statement, syntax.Let)]
                    return [group_link([computed(self.checked, name, self.bindings(), lets)], schema)]
        # Several `distinct`s share one memory of what they have seen.
        return [group_link((), schema)]

    def copied_from(self, column: str) -> Mapping[int, str]:
        if column not in self.checked.emits:
            return super().copied_from(column)
        copy = copied_columns(self.checked).get(column)
        return super().copied_from(copy.name) if copy else {}

    def decided_by(self, columns: set[str] | None) -> tuple[object, set[str] | None]:
        if (
            columns is None
            or self.checked.variables_read
            or self.links()
            or self.checked.window_calls
            or self.checked.has_imports
        ):
            return super().decided_by(columns)
        lineage = deciding(self.checked, columns)
        texts = [statement.span.of(self.checked.text) for statement in lineage.statements]
        return texts, columns | {column.name for column in lineage.columns}

    def _tests(self) -> list[tuple[syntax.Statement, list[int]]]:
        """Each `filter` and `distinct`, with how many rows have passed it and how many came."""
        counts = self._probe.filters if self._probe else {}
        return [(one, counts[one.span]) for one in self.checked.program.statements if one.span in counts]

    def _old_columns(self) -> Iterator[cxl.OutputItem]:
        given = self.inputs[0]
        start = 0
        for index in [*sorted(given.index[name] for name in self.checked.emits if name in given.types), None]:
            stop = len(given.types) if index is None else index
            if stop - start > _MOST_SINGLE_CELLS:
                yield cxl.Rest(start, stop=stop)
            else:
                yield from map(cxl.Cell, range(start, stop))
            if index is not None:
                name = given.columns[index]
                yield cxl.Emitted(name, cxl.Cell(index, given.types[name]))
            start = stop + 1

    def _described(self, rows: Batch, notes: TraceNotes) -> Batch:
        """Runs the rows, and notes the cells that change. A row is known by its tag, which it keeps."""
        index, tests, made = self.schemas[None].index, self._tests(), list[Row]()
        columns = sorted((index[name], self.inputs[0].index.get(name)) for name in self.checked.emits)
        one_by_one = (notes.tracing and tests) or len({id(row[-1]) for row in rows}) < len(rows)
        for part in ([row] for row in rows) if one_by_one else [rows]:
            lost = [seen - passed for _, (passed, seen) in tests]
            given, start = {id(row[-1]): row for row in part}, len(made)
            made += self._run(part, self._fail)
            for at in range(start, min(len(made), notes.room(None))):
                notes.note(None, at, changed=changed_cells(given[id(made[at][-1])], made[at], columns))
            for (test, (passed, seen)), before in zip(tests, lost, strict=True):
                if seen - passed > before:
                    notes.blame(part[0], _reason(test), test.span.of(self.checked.text))
        return made

    def _with_variables(self, rows: Batch) -> Batch:
        return [*map(self._variables_in_tag, rows)] if self._variables else rows

    def _variables_in_tag(self, row: Row) -> Row:
        """Moves the `$record` variables from the end of a row into its tag."""
        tag, width = tag_of(row), -len(self._variables) - 1
        variables = {**(tag.variables or {}), **dict(zip(self._variables, row[width:], strict=False))}
        return (*row[:width], tag._replace(variables=variables))

    def _fail(self, row: Row, error: EvalError) -> None:
        if isinstance(error, MissingColumnError):
            self._short_rows += [evaluation_error(error, row)] * (len(self._short_rows) < 2)
        else:
            category = (
                "expansion_limit_exceeded"
                if isinstance(error, ExpansionError)
                else quirks.EVALUATION_CATEGORY
            )
            self.reject_failed(row, error, category, f"transform:{self.node.name}")


def _reason(test: syntax.Statement) -> Reason:
    return "filtered" if isinstance(test, syntax.Filter) else "duplicate"
