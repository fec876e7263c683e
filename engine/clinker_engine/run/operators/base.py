"""What every operator is, and what it can ask of the run."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import CompositionNode
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Operand
from clinker_engine.cxl.compiler.expressions import compile_expression
from clinker_engine.record import Record
from clinker_engine.run.context import Context
from clinker_engine.run.errors import RowError, Status
from clinker_engine.run.rows import Batch, Port, Row, RowSchema
from clinker_engine.run.trace.model import Reason
from clinker_engine.values.errors import EvalError, FatalError

if TYPE_CHECKING:
    from clinker_engine.run.trace.annotations import TraceNotes

Model = TypeVar("Model", covariant=True)
# Batches on their way out, each with its port. Empty batches are allowed. A generator is drawn from lazily:
# each batch has gone all the way down before the next is asked for.
Flow = Iterable[tuple[Port, Batch]]


class Step(Record, Generic[Model]):
    """A node at its place in a plan. A composition's nodes have one for each call."""

    node: Node[Model]
    # The file that the node is in.
    analysis: Analysis
    # The composition nodes that lead to it, outermost first.
    callers: tuple["Step[CompositionNode]", ...] = ()
    # When Clinker runs it: see `schedule`.
    rank: int = 0
    # Whether it is a transform that Clinker runs as its source reads. The two have one rank.
    fused: bool = False

    @property
    def outermost(self) -> "Step[object]":
        """The step of the pipeline's own node that this one is, or lies in."""
        return self.callers[0] if self.callers else self

    @property
    def name(self) -> str:
        """Unique in the run: `call.inner`."""
        return ".".join(step.node.name for step in (*self.callers, self))


class Operator(Generic[Model]):
    """Runs one node. The loop calls `push` for each batch of each input, then `finish`.

    Any method, `prepare` too, may raise `Stop`. Spill holders are closed for it, however the run ends.
    """

    # What a preview says of a row that came in, went out on no port and was not rejected.
    loses: ClassVar[Reason] = "dropped"

    def __init__(self, step: Step[Model], inputs: Sequence[RowSchema], context: Context) -> None:
        self.step, self.node, self.context = step, step.node, context
        # One for each of `node.inputs`.
        self.inputs = inputs
        # The inputs, in the order that they are fed: each is whole before the next begins.
        self.order: Sequence[int] = range(len(inputs))
        # The input whose rows a preview counts as this node's. By default, all.
        self.driver: int | None = None
        # A source sets it if it stopped at `context.sample` with rows left.
        self.sampled = False
        self.layouts = self.prepare()

    def prepare(self) -> dict[Port, RowSchema]:
        """Set up, and give the layout of each port. A sink's one port has the rows that it writes."""
        return {None: self.inputs[0]}

    def push(self, rows: Batch, input: int) -> Flow:
        return ((None, rows),)

    def finish(self) -> Flow:
        """After the last batch. A source does all its reading here."""
        return ()

    def explain(self, trace_notes: "TraceNotes") -> None:
        """Only a preview calls this, after `finish`, for what the tags of the rows do not tell it."""

    def compile(self, code: AstBuilder, text: Text) -> Operand:
        """One of the node's expressions, over a `row` of its first input."""
        layout = self.context.variables.layout(self, self.inputs[0])
        return compile_expression(code, self.node.expression(text).checked, layout, owner=text)

    def reject(self, fault: RowError, category: str, stage: str, input: int = 0) -> None:
        """Give up on `fault.row`, as the error strategy says: raise `Stop`, or write a dead letter.

        Its correlation group or its document goes with it, where the pipeline asks for that.
        """
        self.context.letters.reject(self, fault, category, stage, self.inputs[input])

    def dead_letter(
        self, fault: RowError, category: str, stage: str, input: int = 0, *, trigger: bool = True
    ) -> None:
        """Write a dead letter for `fault.row` alone, whatever the error strategy."""
        self.context.letters.post(self, fault, category, stage, self.inputs[input], trigger=trigger)

    def fail(self, fault: RowError) -> None:
        """Like `raise Stop(fault)`, but a preview first goes through the node's other rows for more."""
        self.context.letters.fail(self, fault)

    def reject_failed(self, row: Row, error: EvalError, category: str, stage: str, input: int = 0) -> None:
        """`reject` a row on which CXL failed, unless it failed in a way that no strategy survives."""
        if isinstance(error, FatalError):
            self.fail(fault_of(error, row, Status.INVALID))
        else:
            self.reject(fault_of(error, row), category, stage, input)

    def warn(self, fault: RowError) -> None:
        """Tell the user, and go on."""
        self.context.letters.warn(self, fault)


def fault_of(error: EvalError, row: Row | None, status: Status = Status.EVALUATION) -> RowError:
    """It points at the failing expression, if that was compiled with its `Text` as the `owner`."""
    site = error.site
    at = site.owner.scalar.locate(site.span) if site and isinstance(site.owner, Text) else None
    return RowError(error.message, status, at, row, site.emit if site else None, error.value)
