"""How a cell got its value: up through each node that made it, to the cells of files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from clinker_engine.analysis.lineage import copied_columns, lineage_of
from clinker_engine.config.model.base import Text
from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler.aggregation import compile_aggregation
from clinker_engine.cxl.compiler.bindings import Bindings
from clinker_engine.cxl.compiler.observer import ObservedExpr, Observer
from clinker_engine.cxl.semantic_model import ColumnRef
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.reading import open_file
from clinker_engine.run.explain.entries import Entry, Where, one_line, unfolded
from clinker_engine.run.explain.operands import Evaluated
from clinker_engine.run.explain.replay import RowAt, as_given, bindings_of, joined_bindings, place_in, replay
from clinker_engine.run.operators.reshape_rules import sets_of
from clinker_engine.run.operators.source import Source
from clinker_engine.run.plan.build import shares_state
from clinker_engine.run.rows import Row, origin_of
from clinker_engine.run.trace.annotations import FIRST_MEMBERS
from clinker_engine.run.trace.model import RowId
from clinker_engine.run.trace.recording import RecordedRun, Recording
from clinker_engine.text.wording import counted
from clinker_engine.values.errors import EvalError
from clinker_engine.values.values import Value, identical

# The rows that some CXL reads, by their qualifier in a combine and otherwise under None.
Inputs = Mapping[str | None, RowAt]


class _Cell(NamedTuple):
    at: RowAt
    column: str

    @property
    def value(self) -> Value:
        return self.at.cells.get(self.column)

    def entry(self, text: str) -> Entry:
        return Entry(self.at.recording.step.name, text, self.column, self.value)


def explain(run: RecordedRun, row: RowId, column: str) -> list[tuple[int, Entry]]:
    """The entries, each after its depth."""
    return unfolded(Explainer(run).cell(RowAt(run.exits[row.node], row.port, row.row), column))


class Explainer:
    def __init__(self, run: RecordedRun) -> None:
        self._run = run

    def cell(self, at: RowAt, column: str) -> Entry:
        """The entry of the node that made the value. Those that only passed it on are left out."""
        found: _Cell | Entry = _Cell(at, column)
        while isinstance(found, _Cell):
            cell, found = found, self._step(found)
        return found.replace(name=column, value=cell.value, identity=cell)

    def evaluated(
        self, recording: Recording, text: Text, values: Mapping[ObservedExpr, Value], inputs: Inputs
    ) -> Evaluated:
        step = recording.step
        return Evaluated(step.name, text, values, partial(place_in, step, text), partial(self._read, inputs))

    def keys(self, recording: Recording, inputs: Inputs, lookup: str | None = None) -> list[Entry]:
        """The columns that a combine's `where` reads from `inputs`, apart from those of `lookup`."""
        where = recording.step.node.expression(recording.step.node.model.config.where).checked
        columns = (where.references.get(node) for node in where.nodes)
        return [
            entry.replace(name=f"{column.qualifier}.{column.name}")
            for column in dict.fromkeys(one for one in columns if isinstance(one, ColumnRef))
            if column.qualifier != lookup and (entry := self._read(inputs, column))
        ]

    def _read(self, inputs: Inputs, column: ColumnRef) -> Entry | None:
        at = inputs.get(None) or inputs.get(column.qualifier)
        return self.cell(at, column.name) if at and column.name in at.cells else None

    def _step(self, cell: _Cell) -> _Cell | Entry:
        """The cell that this one is a copy of, or else what made it."""
        recording = cell.at.recording
        if isinstance(recording.operator, Source):
            return self._source(cell, recording.operator)
        marks = self._run.parents(*cell.at)
        parents = [RowAt(*self._run.marked[mark]) for mark in marks]
        node = recording.step.node
        if node.kind == "aggregate":
            return self._aggregate(cell, parents)
        if not parents:
            return cell.entry("made by this node")
        if node.kind == "combine":
            return self._combine(cell, parents)
        if node.kind == "transform":
            row = as_given(recording, marks[0], parents[0])
            made = self._emitted(cell, bindings_of(recording), row, {None: parents[0]})
            return made or self._copy(cell, parents[0], cell.column)
        if node.kind == "reshape":
            return self._reshape(cell, parents[0])
        if node.kind == "sink" and recording is self._run.steps[recording.step.name]:
            return self._copy(cell, parents[0], dict(node.model.config.mapped).get(cell.column, cell.column))
        return self._copy(cell, parents[0], cell.column)

    def _copy(self, cell: _Cell, parent: RowAt, column: str) -> _Cell | Entry:
        if column not in parent.cells:
            return cell.entry("added by this node")
        if identical(parent.cells[column], cell.value):
            return _Cell(parent, column)
        return cell.entry("changed by this node").replace(below=lambda: [self.cell(parent, column)])

    def _source(self, cell: _Cell, source: Source) -> Entry:
        origins, origin = self._run.context.origins, origin_of(cell.at.row)
        path, options, number = origins.file(origin).path, source.read_options, None
        key = next(
            (field.key for field in reversed(options.fields) if field.name == cell.column), cell.column
        )
        if path and options.traits.delimited and not options.record_types:
            with suppress(DataError), open_file(path, options, self._run.request.workspace) as opened:
                number = {name: at for at, name in enumerate(opened.header, 1)}.get(key)
        return cell.entry("").replace(where=Where(path, origins.line(origin), cell=number), is_read=True)

    def _emitted(self, cell: _Cell, bindings: Bindings, row: Row, inputs: Inputs) -> _Cell | Entry | None:
        """None if no `emit` of a transform or a combine wrote it."""
        recording, port, position = cell.at
        node = recording.step.node
        text = node.model.config.cxl
        checked = node.expression(text).checked
        emits = [emit.value for emit in checked.emit_statements if emit.name.text == cell.column]
        copy = copied_columns(checked).get(cell.column)
        if copy and copy.name == cell.column and copy.qualifier == node.driver:
            return self._copy(cell, inputs[node.driver], copy.name)
        if not emits:
            return None
        # `emit each` makes several rows from one.
        parents, earlier = self._run.parents(*cell.at), 0
        while earlier < position and self._run.parents(recording, port, position - earlier - 1) == parents:
            earlier += 1
        roots, made, _ = replay(recording.step, text, bindings, row)
        values = made[earlier] if earlier < len(made) else {}
        evaluated = self.evaluated(recording, text, values, inputs)
        written = [root for root in roots if root.expr in emits and root in values]
        if values and not written:
            return None
        alike = [root for root in written if identical(values[root], cell.value)]
        if alike and not shares_state(node):
            return evaluated.entry(cell.column, alike[-1])
        # The clock or a variable has moved on, so only the columns are as they were.
        columns = sorted(lineage_of(checked, cell.column).columns, key=str)
        return cell.entry(evaluated.written(emits[-1])).replace(
            where=evaluated.place(emits[-1].span),
            below=lambda: filter(None, map(evaluated.column, columns)),
        )

    def _combine(self, cell: _Cell, parents: Sequence[RowAt]) -> _Cell | Entry:
        recording = cell.at.recording
        node, order = recording.step.node, recording.operator.order
        qualifiers = [str(node.inputs[input].alias) for input in (order[-1], *order[:-1])]
        rows = dict(zip(qualifiers, parents, strict=False))
        inputs: Inputs = {**rows}  # type: ignore[dict-item]
        if node.model.config.match == "collect":
            if cell.column != qualifiers[-1]:
                return self._copy(cell, parents[0], cell.column)
            matches = parents[len(qualifiers) - 1 :]
            return cell.entry(f"collects {counted(len(matches), 'row')}").replace(
                below=lambda: [self._match(recording, inputs, cell.column), *self._collected(cell, matches)]
            )
        made = self._emitted(cell, joined_bindings(recording, rows), parents[0].row, inputs)
        if not isinstance(made, Entry):
            return made or cell.entry("added by this node")
        checked = node.expression(node.model.config.cxl).checked
        read = {column.qualifier for column in lineage_of(checked, cell.column).columns}
        lookups = [one for one in qualifiers[1:] if one in read]
        return made.replace(
            below=lambda: [*made.below(), *(self._match(recording, inputs, one) for one in lookups)]
        )

    def _collected(self, array: _Cell, matches: Sequence[RowAt]) -> Iterator[Entry]:
        for number, match in enumerate(matches[:FIRST_MEMBERS]):
            for column in match.schema.columns:
                yield self.cell(match, column).replace(name=f"{array.column}[{number}].{column}")

    def _match(self, recording: Recording, inputs: Inputs, lookup: str) -> Entry:
        step, where = recording.step, recording.step.node.model.config.where
        which = f"the row of `{lookup}` was found by" if lookup in inputs else f"no row of `{lookup}` meets"
        return Entry(
            step.name,
            f"{which} `{one_line(where)}`",
            where=place_in(step, where, step.node.expression(where).checked.program.span),
            below=partial(self.keys, recording, inputs, lookup),
            identity=(recording, lookup, *inputs.values()),
        )

    def _reshape(self, cell: _Cell, parent: RowAt) -> _Cell | Entry:
        recording = cell.at.recording
        notes = recording.notes.rows.get((cell.at.port, cell.at.position), {})
        for rule in recording.step.node.model.config.rules:
            if rule.name not in notes.get("rules", ()):
                continue
            written: Mapping[Any, Text] = rule.synthesize.overrides if notes["synthesized"] else sets_of(rule)
            if cell.column in written and (made := self._value(recording, written[cell.column], parent)):
                when = self._value(recording, rule.when, parent)
                fired = [when.replace(name=None, text=f"`{rule.name}` fired: `{when.text}`")] if when else []
                return made.replace(below=lambda made=made, fired=fired: [*fired, *made.below()])
            if notes["synthesized"] and rule.synthesize.copy_from != "trigger":
                return cell.entry(f"`{rule.name}` synthesized the row, and gave this column no value")
        return self._copy(cell, parent, cell.column)

    def _value(self, recording: Recording, text: Text, parent: RowAt) -> Entry | None:
        roots, _, values = replay(recording.step, text, bindings_of(recording), parent.row)
        evaluated = self.evaluated(recording, text, values, {None: parent})
        return evaluated.entry("", roots[0]) if roots and roots[0] in values else None

    def _aggregate(self, cell: _Cell, members: Sequence[RowAt]) -> Entry:
        recording = cell.at.recording
        node, groups = recording.step.node, recording.notes.groups
        assert groups
        group, text = groups[cell.at.position], node.model.config.cxl
        checked, first = node.expression(text).checked, members[:FIRST_MEMBERS]
        inputs: Inputs = {None: members[0]} if members else {}
        emits = [emit.value for emit in checked.emit_statements if emit.name.text == cell.column]
        if not emits:
            entry = cell.entry(f"the key of a group of {counted(group.size, 'row')}")
            return entry.replace(below=lambda: filter(None, [self._read(inputs, ColumnRef(cell.column))]))
        observer = Observer()
        keys = [str(key) for key in node.model.config.group_by if key in recording.operator.inputs[0].index]
        compiled = compile_aggregation(checked, bindings_of(recording).replace(observer=observer), keys)
        compiled.finish(group.state, group.key)
        values = dict(observer.values)

        def contributions(call: syntax.AggregateCall) -> Iterator[Entry]:
            arguments = [one for one in call.arguments if not isinstance(one, syntax.Wildcard)]
            shown = first if arguments else ()
            some = f"; the first {len(shown)} gave" if 0 < len(shown) < group.size else ""
            yield Entry(recording.step.name, f"over {counted(group.size, 'row')}{some}")
            for member in shown:
                observer.values.clear()
                with suppress(EvalError):
                    compiled.fold(compiled.start, [member.row])
                given = self.evaluated(recording, text, dict(observer.values), {None: member})
                # Calls that are written alike are computed once.
                parts = {root.expr.span.of(text): root for root in observer.roots if root in given.values}
                for part in filter(None, (parts.get(one.span.of(text)) for one in arguments)):
                    entry = given.named(part)
                    yield entry.replace(text="") if entry.text == entry.name else entry

        evaluated = self.evaluated(recording, text, values, inputs).replace(call=contributions)
        part = next(root for root in observer.roots if root.expr is emits[-1])
        entry = evaluated.entry(cell.column, part)
        is_one_call = isinstance(part.expr, syntax.AggregateCall)
        return entry.replace(below=partial(contributions, part.expr)) if is_one_call else entry  # type: ignore[arg-type]
