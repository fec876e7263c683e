"""What every operator is, and what it can ask of the run."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, Generic

from clinker_engine.config.model.base import Text
from clinker_engine.config.tree import Place
from clinker_engine.cxl.compiler.ast_builder import AstBuilder, Operand
from clinker_engine.cxl.compiler.bindings import Bindings
from clinker_engine.cxl.compiler.expressions import compile_expression
from clinker_engine.run import quirks
from clinker_engine.run.context import Context, Mode
from clinker_engine.run.coverage.branches import Branches
from clinker_engine.run.errors import EventKind, RowError, Status
from clinker_engine.run.rows import Batch, Port, Row, RowSchema
from clinker_engine.run.slices.links import Link
from clinker_engine.run.step import Model, Step
from clinker_engine.run.trace.annotations import TraceNotes
from clinker_engine.run.trace.model import Reason, TracedEmit, TracedLookup, TracedRule
from clinker_engine.text.source import Span
from clinker_engine.values.errors import EvalError, FatalError

# Batches on their way out, each with its port. Empty batches are allowed. A generator is drawn from lazily:
# each batch has gone all the way down before the next is asked for.
Flow = Iterable[tuple[Port, Batch]]
# Says where a place of the node is shown in the pipeline's file.
Spans = Callable[[Place], Span]


class Operator(Generic[Model]):
    """Runs one node. The loop calls `push` for each batch of each input, then `finish`.

    Any method, `prepare` too, may raise `AbortRun`. Spill holders are closed for it, however the run ends.
    """

    # What a preview says of a row that came in, went out on no port and was not rejected.
    loses: ClassVar[Reason] = "dropped"

    def __init__(self, step: Step[Model], inputs: Sequence[RowSchema], context: Context) -> None:
        self.step, self.node, self.context = step, step.node, context
        # One for each of `node.inputs`.
        self.inputs = [one.replace(grouped_by=frozenset()) if one.grouped_by else one for one in inputs]
        # Kept apart from `inputs`, so that no schema that is derived from them promises it by accident.
        self.comes_grouped_by = inputs[0].grouped_by if len(inputs) == 1 else frozenset()
        # The inputs, in the order that they are fed: each is whole before the next begins.
        self.order: Sequence[int] = range(len(inputs))
        # The input whose rows a preview counts as this node's. By default, all.
        self.driver: int | None = None
        # Only a preview has them.
        self.notes = (
            TraceNotes(context.kept_rows, tracing=context.tracing) if context.mode is Mode.PREVIEW else None
        )
        self.branches = Branches(step, context.witnesses, context.altered) if self.notes else None
        self.schemas = self.prepare()

    def prepare(self) -> dict[Port, RowSchema]:
        """Set up, and give the schema of each port. A sink's one port has the rows that it writes."""
        return {None: self.inputs[0]}

    def push(self, rows: Batch, input: int) -> Flow:
        return ((None, rows),)

    def finish(self) -> Flow:
        """Give whatever rows remain after the last batch. A source does all its reading here."""
        return ()

    @property
    def driving(self) -> Sequence[int]:
        """The inputs whose tags its rows carry on."""
        return range(len(self.inputs)) if self.driver is None else (self.driver,)

    @property
    def fixes_order(self) -> bool:
        """Whether Clinker gives its rows in the same order on every run, if they come so."""
        return True

    def rules(self, span: Spans) -> Iterable[TracedRule]:
        """For a preview, after `finish`: how often each rule, branch or filter held."""
        return ()

    def emits(self, span: Spans) -> Iterable[TracedEmit]:
        """For a preview, after `finish`: the first values of each `emit`."""
        return ()

    def lookups(self) -> Iterable[TracedLookup]:
        """For a preview, after `finish`: how many rows found no match in each lookup input, or several."""
        return ()

    def losses(self) -> Counter[Reason]:
        """For a preview, after `finish`: how many rows it dropped without an error."""
        return self.notes.losses if self.notes else Counter()

    def links(self) -> Iterable[Link]:
        """For a slice: which rows it decides together. An operator that takes each row alone has none."""
        return ()

    def copied_from(self, column: str) -> Mapping[int, str]:
        """For a slice: the name of an output column in each input that gives it unchanged, if any does."""
        known = column.startswith("$") or all(column in self.inputs[input].index for input in self.driving)
        return dict.fromkeys(self.driving, column) if known else {}

    def decided_by(self, columns: set[str] | None) -> tuple[object, set[str] | None]:
        """For a slice: what in the node decides its rows and their `columns`, and the columns that it reads.

        None stands for every column.
        """
        return self.step.version, None

    def bindings(self) -> Bindings:
        """Where the node's CXL finds what it reads, in a `row` of its first input."""
        return self.context.variables.bindings(self.step, self.inputs[0]).replace(branches=self.branches)

    def compile(self, code: AstBuilder, text: Text) -> Operand:
        """Compile one of the node's expressions, over a `row` of its first input."""
        return compile_expression(code, self.node.expression(text).checked, self.bindings(), owner=text)

    def reject(self, error: RowError, category: str, stage: str, input: int = 0) -> None:
        """Give up on `error.row`, as the error strategy says: raise `AbortRun`, or write a dead letter.

        Its correlation group or its document goes with it, where the pipeline asks for that.
        """
        policy, schema = self.context.error_policy, self.inputs[input]
        self._survive(error)
        policy.notice(self.step, error, "evaluation", fatal=not policy.continues)
        assert error.row
        dead_letter = policy.set_aside(self.step, error, category, stage, schema, input)
        if self.context.key_groups:
            self.context.key_groups.add_failure(
                self.step, error.row, dead_letter._replace(column=None, value=None)
            )
        elif schema.outside_documents:
            policy.keep(dead_letter)
        else:
            policy.keep_with_file(dead_letter)

    def dead_letter(
        self, error: RowError, category: str, stage: str, input: int = 0, *, trigger: bool = True
    ) -> None:
        """Write a dead letter for `error.row` alone, whatever the error strategy."""
        policy = self.context.error_policy
        if trigger:
            self._survive(error)
            kind: EventKind = "conflict" if category == "mutation_conflict" else "failure"
            policy.notice(self.step, error, kind, fatal=False)
        dead_letter = policy.set_aside(self.step, error, category, stage, self.inputs[input], input)
        policy.keep(dead_letter._replace(trigger=trigger))

    def _survive(self, error: RowError) -> None:
        if self.step.cannot_rerun and self.context.error_policy.continues:
            self.fail(error.replace(message=f"{error.message}; {quirks.RERUN_FAILS}", status=Status.INVALID))

    def fail(self, error: RowError) -> None:
        """Like `raise AbortRun(error)`, but a preview first goes through the node's other rows for more."""
        self.context.error_policy.fail(self.step, error)

    def reject_failed(self, row: Row, error: EvalError, category: str, stage: str, input: int = 0) -> None:
        """`reject` a row on which CXL failed, unless it failed in a way that no strategy survives."""
        if isinstance(error, FatalError):
            self.fail(evaluation_error(error, row, Status.INVALID))
        else:
            self.reject(evaluation_error(error, row), category, stage, input)

    def warn(self, error: RowError) -> None:
        """Tell the user, and go on."""
        self.context.error_policy.warn(self.step, error)


def evaluation_error(error: EvalError, row: Row | None, status: Status = Status.EVALUATION) -> RowError:
    """CXL's `error` on `row`. It points at the expression, if that was compiled with a `Text` as `owner`."""
    site = error.site
    at = site.owner.scalar.locate(site.span) if site and isinstance(site.owner, Text) else None
    return RowError(error.message, status, at, row, site.emit if site else None, error.value)
