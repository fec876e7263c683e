"""The two ends of a composition, whose body the plan has inlined between them."""

from collections.abc import Mapping

from clinker_engine.config.model.composition import InputPort
from clinker_engine.config.model.nodes import CompositionNode
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun, RowError, Status
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.rows import Batch, Port, RowSchema
from clinker_engine.text.wording import listed
from clinker_engine.values.types import ANY


class PortEntry(Operator[InputPort]):
    """An input port. Documents end here, so the body sees one stream."""

    def prepare(self) -> dict[Port, RowSchema]:
        declared = self.node.outgoing
        if not self.inputs:
            return {None: RowSchema({name: column.type for name, column in declared.items()})}
        given = self.inputs[0]
        edge = next(edge for edge in self.step.callers[-1].node.inputs if edge.alias == self.node.name)
        self._shapes = edge.columns.layout, declared.layout
        self._picks: list[int | None] | None = None
        types = given.types
        if self._shapes[0] != self._shapes[1]:
            types = dict.fromkeys(declared, ANY)
            readers = {reader.kind for reader, _ in self.step.analysis.readers[self.node.name]}
            if names := quirks.misfit_port_reads(self._shapes[0], list(declared), readers):
                self._picks = [given.index.get(name) for name in names]
        variables = {**self.context.variables.record_defaults, **given.variables}
        return {None: given.replace(types=types, documents=(), variables=variables)}

    def push(self, rows: Batch, input: int) -> Flow:
        if self._picks is not None:
            picks = [*self._picks, -1]
            return ((None, [tuple(None if pick is None else row[pick] for pick in picks) for row in rows]),)
        if self._shapes[0] != self._shapes[1]:
            raise AbortRun(misfit(f"the port `{self.node.name}`", *self._shapes))
        return ((None, rows),)

    def copied_from(self, column: str) -> Mapping[int, str]:
        is_moved = self.inputs and self._picks is not None and not column.startswith("$")
        return {} if is_moved else super().copied_from(column)


class PortExit(Operator[CompositionNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        return {None: self.inputs[0].replace(documents=())}


def misfit(reader: str, given: list[str], wanted: list[str]) -> RowError:
    """The error (E314) for rows of the wrong shape. Both lists include Clinker's hidden columns."""
    seen = [[name for name in shape if not name.startswith("$")] for shape in (given, wanted)]
    if seen[0] == seen[1]:
        reason = (
            "they differ in Clinker's hidden columns, which a reshape adds to and which come before new emits"
        )
    else:
        reason = f"they have {listed(seen[0], most=20)}, where it wants {listed(seen[1], most=20) or 'none'}"
    return RowError(f"Clinker fails because these rows do not fit {reader} (E314): {reason}", Status.INVALID)
