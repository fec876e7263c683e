"""Merges several streams into one."""

from collections.abc import Callable, Iterator
from itertools import chain

from clinker_engine.config.model.nodes import MergeNode
from clinker_engine.cxl.compiler.ast_builder import either
from clinker_engine.run import quirks
from clinker_engine.run.errors import AbortRun
from clinker_engine.run.operators.base import Flow, Operator
from clinker_engine.run.operators.composition import misfit
from clinker_engine.run.rows import Batch, Port, Row, RowSchema, batches
from clinker_engine.run.slices.links import Link
from clinker_engine.run.spill.buffer import RowBuffer
from clinker_engine.values.types import ANY

_WORD = (1 << 64) - 1


class Merge(Operator[MergeNode]):
    def prepare(self) -> dict[Port, RowSchema]:
        self.order = quirks.repeats_side_by_side(self.node.inputs)
        self._shapes = [edge.columns.layout for edge in self.node.inputs]
        interleaves = self.node.model.config.mode == "interleave"
        self._held = {input: RowBuffer(self.context.memory) for input in self.order if interleaves}
        # Clinker runs a merge without inputs, which gives no rows.
        first = self.inputs[0] if self.inputs else RowSchema({})
        schema = first.replace(
            types={
                name: either(*(schema.types.get(name, ANY) for schema in self.inputs)) for name in first.types
            },
            documents=tuple(dict.fromkeys(chain.from_iterable(schema.documents for schema in self.inputs))),
            tagged_documents=any(schema.tagged_documents for schema in self.inputs),
            sections_unknown_of=next(filter(None, (one.sections_unknown_of for one in self.inputs)), None),
        )
        return {None: quirks.forget_record_variables(schema)}

    def push(self, rows: Batch, input: int) -> Flow:
        if self._shapes[input] != self._shapes[0]:
            error = misfit("the merge's first input", self._shapes[input], self._shapes[0])
            raise AbortRun(error.replace(at=self.node.inputs[input].reference.place))
        if not self._held:
            return ((None, rows),)
        self._held[input].add(rows)
        return ()

    def finish(self) -> Flow:
        return ((None, rows) for rows in batches(self._interleaved()))

    @property
    def fixes_order(self) -> bool:
        return not self._held or self.node.model.config.interleave_seed is not None

    def links(self) -> list[Link]:
        """Each row's place in the mix depends on all the others. Only a sink cannot be swayed by that."""
        readers = self.step.analysis.readers[self.node.name]
        if self._held and (self.step.callers or any(reader.kind != "sink" for reader, _ in readers)):
            return [Link(input, (), other, ()) for input in self.driving for other in self.driving]
        return []

    def _interleaved(self) -> Iterator[Row]:
        """A row from each input in turn, or with a seed from one drawn at random."""
        seed = self.node.model.config.interleave_seed
        draw = None if seed is None else _wyrand(seed)
        left = [held.count for held in self._held.values() if held.count]
        streams = [chain.from_iterable(held.drain()) for held in self._held.values() if held.count]
        turn = 0
        while streams:
            turn = draw(len(streams)) if draw else turn % len(streams)
            yield next(streams[turn])
            left[turn] -= 1
            if left[turn]:
                turn += 1
            else:
                del streams[turn], left[turn]


def _wyrand(state: int) -> Callable[[int], int]:
    """Draws numbers below a bound as Clinker does: wyrand, then Lemire's reduction."""

    def draw(bound: int) -> int:
        nonlocal state
        while True:
            state = (state + 0x2D358DCCAA6C78A5) & _WORD
            product = state * (state ^ 0x8BB84B93962EACC9)
            scaled = ((product ^ (product >> 64)) & _WORD) * bound
            if scaled & _WORD >= (1 << 64) % bound:
                return scaled >> 64

    return draw
