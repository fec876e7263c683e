"""Calls of `$window` that see other rows, or another order, than they seem to."""

from collections.abc import Collection, Iterator

from clinker_engine.analysis.lineage import lineage_of_statement
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.config.model.transform import AnalyticWindow
from clinker_engine.cxl import syntax
from clinker_engine.cxl.lints.distinct import cleans
from clinker_engine.cxl.semantic_model import Checked, Findings
from clinker_engine.cxl.syntax import Word
from clinker_engine.diagnostics.codes.cxl_traps import STALE_READ
from clinker_engine.diagnostics.codes.groups import NOT_A_RUNNING_TOTAL, UNFILTERED_WINDOW, UNSORTED_RANK
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related, replacement
from clinker_engine.text.source import Span

# The functions that sum up the partition. The others may well be meant to look at rows that are dropped.
_TOTALS = frozenset({"sum", "count", "avg", "min", "max"})
_COUNTING = _TOTALS | {"cumulative_sum", "row_number", "rank", "dense_rank", "collect"}


def check_window_calls(node: Node[TransformNode]) -> Iterator[Problem]:
    window, program = node.model.config.analytic_window, node.program
    if window and not window.broken and program and program.sound and program.checked.window_calls:
        found = [*_order(program.checked, window), *_cleaned_keys(program.checked, window)]
        if window.source is None:
            found += _dropped_rows(program.checked, window.group_by)
        yield from map(program.text.scalar.embed, found)


def _order(checked: Checked, window: AnalyticWindow) -> Findings:
    calls = checked.window_calls
    if all(key.field in window.group_by for key in window.sort_by):
        cause = (
            "`sort_by` has only columns of `group_by`" if window.sort_by else "the window has no `sort_by`"
        )
        for call in calls:
            if call.function.text in ("rank", "dense_rank"):
                message = f"{cause}, so every row ranks 1; sort by the column to rank by"
                yield Diagnostic(UNSORTED_RANK, call.span, message)
    elif {call.function.text for call in calls} <= _TOTALS:
        # Nothing else here explains the `sort_by`.
        for call in [call for call in calls if call.function.text == "sum"][:1]:
            message = "this is the whole partition's total in spite of `sort_by`, and not a running one"
            fixes = (replacement(call.function.span, "cumulative_sum"),)
            yield Diagnostic(NOT_A_RUNNING_TOTAL, call.span, message, fixes=fixes)


def _cleaned_keys(checked: Checked, window: AnalyticWindow) -> Findings:
    first = min(call.span for call in checked.window_calls)
    for emit in checked.emit_statements:
        if emit.name.text in window.group_by and emit.span.end <= first.start and cleans(checked, emit):
            message = (
                f"the window is grouped by the input's `{emit.name.text}`, not by this one; emit it in a "
                "transform before"
            )
            yield Diagnostic(STALE_READ, emit.span, message)


def _dropped_rows(checked: Checked, keys: Collection[str]) -> Findings:
    """A `filter` or `distinct` above the window's first use, unless it drops whole partitions."""
    first = min(checked.window_calls, key=lambda call: call.span)
    counting = next((call for call in checked.window_calls if call.function.text in _COUNTING), None)
    for statement in checked.program.statements:
        if counting is None or statement.span.end > first.span.start:
            break
        if not isinstance(statement, syntax.Filter | syntax.Distinct):
            continue
        read = {column.name for column in lineage_of_statement(checked, statement).columns}
        is_bare = isinstance(statement, syntax.Distinct) and statement.by is None
        if is_bare or not (read.issubset(keys) or _drops_skipped_nulls(checked, statement)):
            message = (
                "the window still holds the rows that this drops; move it to a transform before this one, "
                "or below `$window` if those rows should count"
            )
            related = (Related[Span](counting.span, "sees every row"),)
            yield Diagnostic(UNFILTERED_WINDOW, statement.span, message, related=related)


def _drops_skipped_nulls(checked: Checked, statement: syntax.Statement) -> bool:
    """Whether it only drops the nulls of the one column that the window reads, and would skip anyway."""
    match statement:
        case syntax.Filter(
            condition=syntax.Binary(left=tested, operator=Word(text="!="), right=syntax.Literal(value=None))
            | syntax.Unary(operand=syntax.MethodCall(receiver=tested, method=Word(text="is_null")))
        ):
            counting = (call for call in checked.window_calls if call.function.text in _COUNTING)
            return all(
                [*map(checked.written, call.arguments)] == [checked.written(tested)] for call in counting
            )
    return False
