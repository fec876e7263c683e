"""Checks that aggregates are used only on groups, and row values only inside aggregates there."""

from collections.abc import Iterator

from clinker_engine.cxl import syntax
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Findings, Local
from clinker_engine.cxl.syntax import AggregateCall, Expr, Statement, SyntaxNode
from clinker_engine.diagnostics.codes import cxl as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed

# Clinker does not look inside these for an aggregate in a `filter`.
_COLLECTIONS = (syntax.ArrayLiteral, syntax.MapLiteral, syntax.Comprehension)


def check_grouping(checked: Checked) -> Findings:
    role = checked.scope.role
    if role is CxlContext.MODULE or not (role.aggregates or checked.aggregate_calls or _has_binders(checked)):
        return
    reader = _Reader(checked)
    for statement in checked.nodes:
        if not isinstance(statement, Statement):
            continue
        if isinstance(statement, syntax.Filter | syntax.EmitEach) or (
            role.tests_rows and statement.children == (checked.value,)
        ):
            yield from _row_test(checked, statement.children[0])
        elif isinstance(statement, syntax.Emit | syntax.EmitVariable) or (
            isinstance(statement, syntax.Bare)
            and statement.value is checked.value
            and not role.takes_statements
        ):
            yield from reader.output(statement.value)
        if role is CxlContext.AGGREGATE:
            yield from _in_aggregate_node(statement)


def outside_aggregates(checked: Checked, root: Expr) -> Iterator[SyntaxNode]:
    """The nodes that are evaluated once for a group, those of the `let`s that they read included."""
    pending: list[SyntaxNode] = [root]
    seen = set()
    while pending:
        node = pending.pop()
        yield node
        local = checked.references.get(node)
        if isinstance(local, Local) and isinstance(local.binder, syntax.Let) and local not in seen:
            seen.add(local)
            pending.append(local.binder.value)
        elif not isinstance(node, AggregateCall):
            pending += reversed(node.children)


def _has_binders(checked: Checked) -> bool:
    return bool(checked.program.of(syntax.Closure) or checked.program.of(syntax.Comprehension))


def _row_test(checked: Checked, root: SyntaxNode) -> Findings:
    unsearched = () if checked.scope.role.aggregates else _COLLECTIONS
    for node in syntax.walk(root, (AggregateCall, *unsearched)):
        if isinstance(node, AggregateCall):
            yield _without_group(checked, node)


def _without_group(checked: Checked, call: AggregateCall) -> Diagnostic[Span]:
    name, role = call.function.text, checked.scope.role
    fixes: tuple[Fix[Span], ...] = ()
    message = f"`{name}` needs a group, but {role.value} sees one row at a time; "
    if role.aggregates:
        message = (
            f"`filter` picks rows before they are grouped, so it cannot use `{name}`; filter in a later "
            "transform"
        )
    elif name in ("min", "max") and len(call.arguments) == 2:
        form = f"{checked.operand(call.arguments[0])}.{name}({checked.written(call.arguments[1])})"
        message += f"to choose between two values, write `{form}`"
        fixes = (replacement(call.span, form),)
    elif role is CxlContext.TRANSFORM:
        message += f"use an aggregate node, or `$window.{name}` with an `analytic_window`"
    else:
        message += "compute it upstream, with an aggregate node or a window"
    return Diagnostic(codes.MISPLACED_AGGREGATE, call.span, message, "E200", fixes)


def _in_aggregate_node(statement: Statement) -> Findings:
    if isinstance(statement, syntax.Let):
        if call := next((node for node in syntax.walk(statement) if isinstance(node, AggregateCall)), None):
            message = (
                "a `let` is computed for each row, so it cannot hold an aggregate; write it in the `emit`"
            )
            yield Diagnostic(codes.MISPLACED_AGGREGATE, call.span, message, "E210")
        return
    kinds = {
        syntax.Distinct: "`distinct`",
        syntax.EmitEach: "`emit each`",
        syntax.EmitVariable: "the write of a variable",
    }
    if kind := kinds.get(type(statement)):
        head = statement.children[0] if statement.children else statement
        at = Span(statement.span.start, head.span.end)
        message = f"an aggregate node cannot hold {kind}; move it to a transform"
        yield Diagnostic(codes.STATEMENT_IN_AGGREGATE, at, message, "E210")


class _Reader:
    """Goes through what is emitted, and the `let`s that it reads, as Clinker does.

    Clinker finds a local's `let` by the local's slot, though closures and comprehensions take slots too.
    """

    def __init__(self, checked: Checked) -> None:
        self.checked = checked
        self.lets = [
            statement for statement in checked.program.statements if isinstance(statement, syntax.Let)
        ]
        self.seen: set[tuple[SyntaxNode, bool]] = set()

    def output(self, root: Expr) -> Findings:
        checked, grouped = self.checked, self.checked.scope.role.aggregates
        ungrouped: list[Expr] = []
        pending: list[tuple[SyntaxNode, bool]] = [(root, False)]
        while pending:
            node, inside = pending.pop()
            if isinstance(node, AggregateCall):
                if not grouped or inside:
                    yield _nested(node) if inside else _without_group(checked, node)
                    continue
                inside = True
            elif isinstance(node, syntax.Call):
                continue
            elif let := self.let_of(node):
                if let.span.touches(node.span.start) and (node, inside) not in self.seen:
                    self.seen.add((node, inside))
                    yield _crash(let)
                elif (let, inside) not in self.seen:
                    self.seen.add((let, inside))
                    pending.append((let.value, inside))
            elif grouped and not inside and isinstance(node, Expr) and self.is_of_one_row(node):
                ungrouped.append(node)
            pending += [(child, inside) for child in reversed(node.children)]
        if ungrouped:
            yield _ungrouped(checked, root, ungrouped)

    def let_of(self, node: SyntaxNode) -> syntax.Let | None:
        local = self.checked.references.get(node)
        if isinstance(node, syntax.Name) and isinstance(local, Local) and 0 <= local.slot < len(self.lets):
            return self.lets[local.slot]
        return None

    def is_of_one_row(self, node: Expr) -> bool:
        if isinstance(node, syntax.Variable):
            return node.namespace == "source" and len(node.path) == 1
        known = node in self.checked.references
        return isinstance(node, syntax.Name) and known and node.name not in self.checked.scope.group_keys


def _nested(call: AggregateCall) -> Diagnostic[Span]:
    message = f"`{call.function.text}` cannot stand inside another aggregate; chain a second aggregate node"
    return Diagnostic(codes.MISPLACED_AGGREGATE, call.span, message, "E200")


def _crash(let: syntax.Let) -> Diagnostic[Span]:
    message = (
        f"Clinker crashes, because `{let.name.text}` holds a closure or a comprehension and an `emit` "
        "reaches it; write the expression in the `emit` itself"
    )
    return Diagnostic(codes.CLOSURE_IN_LET, let.name.span, message)


def _ungrouped(checked: Checked, root: Expr, values: list[Expr]) -> Diagnostic[Span]:
    from clinker_engine.cxl.checker.foreign_calls import rows_meeting

    first, *others = values
    scope, name = checked.scope, first.span.of(checked.text)
    fixes: tuple[Fix[Span], ...] = ()
    if isinstance(first, syntax.Name) and not isinstance(checked.references[first], ColumnRef):
        message = f"Clinker cannot read `{name}` outside an aggregate call; do this in a later transform"
    elif scope.role is CxlContext.CULL:
        message = (
            f"`{name}` belongs to one row, but a cull takes whole groups; to drop single rows use "
            "`filter` in a transform, or test the group with `sum(if c then 1 else 0) > 0`"
        )
        if not checked.aggregate_calls:
            form = f"{rows_meeting(checked, root)} > 0"
            fixes = (replacement(root.outer, form, "Drop the group when any of its rows matches"),)
    else:
        keys = f", or add it to `group_by` beside {listed(scope.group_keys)}" if scope.group_keys else ""
        message = f"`{name}` differs from row to row; put it in an aggregate, such as `max({name})`"
        message += keys if isinstance(first, syntax.Name) else ""
    related = tuple(Related[Span](other.span, "this belongs to one row too") for other in others[:8])
    return Diagnostic(codes.UNGROUPED_COLUMN, first.span, message, "E200", fixes, related)
