"""Runs CXL on each row."""

from collections.abc import Iterator
from typing import Literal

from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler import bindings as cxl
from clinker_engine.cxl.compiler.programs import Probe, compile_transform
from clinker_engine.run import quirks
from clinker_engine.run.errors import RowError
from clinker_engine.run.operators.base import Flow, Operator, evaluation_error
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, tag_of
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.model import TracedEmit, TracedRule
from clinker_engine.text.source import Span
from clinker_engine.values.errors import EvalError, ExpansionError, MissingColumnError

# More cells than this, side by side, are quicker to compile and to copy as one slice.
_MOST_SINGLE_CELLS = 8


class Transform(Operator[TransformNode]):
    loses = "filtered"

    def prepare(self) -> dict[Port, RowSchema]:
        config, given = self.node.model.config, self.inputs[0]
        self.checked = checked = self.node.expression(config.cxl).checked
        self._probe = Probe() if self.context.tracing else None
        # For a preview, each row that a `filter` or a `distinct` dropped, and which one.
        self._dropped: list[tuple[Row, Span]] = []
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
        options = {"max_expansion": config.max_expansion, "probe": self._probe, "owner": config.cxl}
        self._run, types = compile_transform(checked, reads, output, **options)
        emitted = {
            item.name: runtime_type
            for item, runtime_type in zip(output, types, strict=True)
            if isinstance(item, cxl.Emitted) and item.name in checked.emits
        }
        schema = quirks.forget_record_variables(given) if added else given
        variables = {**dict.fromkeys(self._variables), **schema.variables}
        return {None: schema.replace(types={**given.types, **emitted}, variables=variables)}

    def bindings(self) -> cxl.Bindings:
        """Where the CXL finds what it reads."""
        return self.context.variables.bindings(self.step, self.inputs[0])

    def push(self, rows: Batch, input: int) -> Flow:
        return ((None, self.evaluate(rows)),)

    def finish(self) -> Flow:
        for error in self._short_rows:
            self.fail(error.replace(status=quirks.short_rows_status(self.step, len(self._short_rows))))
        return ()

    def evaluate(self, rows: Batch) -> Batch:
        made = self._watched(rows, self._probe) if self._probe else self._run(rows, self._fail)
        return [*map(self._with_variables, made)] if self._variables else made

    def explain(self, trace_notes: TraceNotes) -> None:
        assert self._probe
        text, schema = self.node.model.config.cxl, self.schemas[None]
        tests: dict[Span, TracedRule] = {}
        for statement in self.checked.nodes:
            if statement.span in self._probe.filters and isinstance(
                statement, syntax.Filter | syntax.Distinct
            ):
                span, (passed, seen) = (
                    trace_notes.span(text.scalar.locate(statement.span)),
                    self._probe.filters[statement.span],
                )
                kind: Literal["filter", "distinct"] = (
                    "filter" if isinstance(statement, syntax.Filter) else "distinct"
                )
                tests[statement.span] = TracedRule(kind, statement.span.of(text), span, passed, seen)
            elif statement.span in self._probe.emits and isinstance(
                statement, syntax.Emit | syntax.EmitVariable
            ):
                name = (
                    statement.name.text if isinstance(statement, syntax.Emit) else f"${statement.target.key}"
                )
                values = tuple(self._probe.emits[statement.span])
                trace_notes.emits.append(
                    TracedEmit(name, trace_notes.span(text.scalar.locate(statement.span)), values)
                )
        trace_notes.rules += tests.values()
        for row, at in self._dropped:
            trace_notes.lost(row, "filtered" if tests[at].kind == "filter" else "duplicate", tests[at].name)
        trace_notes.compare(
            None, {schema.index[name]: self.inputs[0].index.get(name) for name in self.checked.emits}
        )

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

    def _watched(self, rows: Batch, probe: Probe) -> Batch:
        """Run the rows one at a time, to see which statement drops each."""
        if not probe.filters:
            return self._run(rows, self._fail)
        made: Batch = []
        for row in rows:
            before = [(at, counts, counts[1] - counts[0]) for at, counts in probe.filters.items()]
            made += self._run([row], self._fail)
            self._dropped += ((row, at) for at, counts, lost in before if counts[1] - counts[0] > lost)
        return made

    def _with_variables(self, row: Row) -> Row:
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
