"""Running a node's CXL again on one row of a traced run, to see the value of each part of it."""

import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clinker_engine.config.model.base import Text
from clinker_engine.cxl.compiler.bindings import Bindings, Computed, Fixed, Slot
from clinker_engine.cxl.compiler.observer import ObservedExpr, Observer
from clinker_engine.cxl.compiler.programs import compile_transform
from clinker_engine.run.explain.entries import Where, where_in
from clinker_engine.run.operators.transform import Transform
from clinker_engine.run.operators.window import Window
from clinker_engine.run.rows import Port, Row, RowSchema, tag_of
from clinker_engine.run.step import Step
from clinker_engine.run.trace.recording import Recording
from clinker_engine.text.source import Span
from clinker_engine.values.values import Value


class RowAt(NamedTuple):
    """A row of a traced run, as `RecordedRun.marked` has it."""

    recording: Recording
    port: Port
    position: int

    @property
    def row(self) -> Row:
        return self.recording.outputs[self.port][self.position]

    @property
    def schema(self) -> RowSchema:
        return self.recording.operator.schemas[self.port]

    @property
    def cells(self) -> dict[str, Value]:
        """With the undeclared ones."""
        return {**(tag_of(self.row).extras or {}), **dict(zip(self.schema.columns, self.row, strict=False))}


class Replay(NamedTuple):
    roots: Sequence[ObservedExpr]
    # The values as each row was made, and at the end.
    made: Sequence[Mapping[ObservedExpr, Value]]
    last: Mapping[ObservedExpr, Value]


def replay(step: Step[Any], text: Text, bindings: Bindings, row: Row) -> Replay:
    """It writes no variable, and stops in silence where the CXL fails."""
    observer = Observer()
    run, _ = compile_transform(
        step.node.expression(text).checked,
        bindings.replace(observer=observer, store=None),
        [Computed(lambda _: dict(observer.values))],
        max_expansion=sys.maxsize,
    )
    made = run([row], lambda *_: None)
    return Replay(observer.roots, [values for (values,) in made], observer.values)


def bindings_of(recording: Recording) -> Bindings:
    """For CXL that reads the rows of its one input."""
    operator = recording.operator
    if isinstance(operator, Transform):
        return operator.bindings()
    return operator.context.variables.bindings(recording.step, operator.inputs[0])


def as_given(recording: Recording, mark: int, parent: RowAt) -> Row:
    """A row as a transform's CXL saw it."""
    if isinstance(recording.operator, Window):
        return next(row for row in recording.operator.placed() if tag_of(row).marks[0] == mark)
    return parent.row


def joined_bindings(recording: Recording, rows: Mapping[str, RowAt]) -> Bindings:
    """For a combine's CXL, on these rows of its inputs. Its `row` is the driver's."""
    operator = recording.operator
    cells: dict[tuple[str, str], Slot] = {
        (qualifier, name): Fixed(value) for qualifier, at in rows.items() for name, value in at.cells.items()
    }
    schema = operator.inputs[operator.driving[0]].replace(types={})
    variables: Any = operator.context.variables.slots(recording.step, schema)
    return Bindings(ChainMap({name: cell for (_, name), cell in cells.items()}, variables), cells)


def place_in(step: Step[Any], text: Text, span: Span) -> Where:
    """Of a span in some of the node's CXL."""
    place = text.scalar.locate(span)
    if place.chunk is not step.node.model.yaml.chunk:
        place = step.node.model.name.place
    return where_in(step.analysis.source, step.analysis.span(place).start)
