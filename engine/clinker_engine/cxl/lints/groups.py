"""Aggregates, and what is computed from them."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.table import AGGREGATES
from clinker_engine.cxl.checker.grouping import outside_aggregates
from clinker_engine.cxl.lints.constant_conditions import not_a_condition
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Findings
from clinker_engine.cxl.syntax import ARITHMETIC, AggregateCall, Binary, Expr, SyntaxNode, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import an
from clinker_engine.values.types import Kind

_LATER = "do it in a transform after this node"
_UNSUPPORTED = {
    syntax.MethodCall: ("a method", f"apply it inside the call, or {_LATER}"),
    syntax.Match: ("`match`", "write it with `if` and `else`"),
    syntax.Subscript: ("an index", _LATER),
    syntax.Dotted: ("a dotted name", "move it inside the call"),
    syntax.Now: ("`now`", "wrap it: `max(now)`"),
}


def call(checked: Checked, node: AggregateCall) -> Findings:
    name, role = node.function.text, checked.scope.role
    most = len(AGGREGATES[name].parameters)
    if not role.aggregates:
        message = f"{role.value} has no groups, so `{name}` fails on the first row"
        yield Diagnostic(traps.FAILS_WHEN_RUN, node.span, message)
    elif len(node.arguments) > most:
        extra = Span(node.arguments[most].span.start, node.arguments[-1].span.end)
        yield Diagnostic(traps.NO_EFFECT, extra, f"`{name}` ignores this argument")
    elif name == "count" and checked.types[test := node.arguments[0]].kind is Kind.BOOL:
        from clinker_engine.cxl.checker.foreign_calls import rows_meeting

        # Counting the values of a nullable flag, of `try_bool`, or of an `if` without `else`, is a fair use.
        is_flag = isinstance(test, syntax.Name) and checked.types[test].nullable
        is_attempt = isinstance(test, syntax.MethodCall) and test.method.text == "try_bool"
        if isinstance(test, syntax.If) or is_flag or is_attempt:
            return
        form = rows_meeting(checked, test)
        message = f"`count` counts false too; to count the rows where this is true, write `{form}`"
        yield Diagnostic(traps.COUNT_OF_CONDITION, node.span, message, fixes=(replacement(node.span, form),))
    elif (
        name == "count"
        and isinstance(test := node.arguments[0], syntax.If)
        and constant(test.otherwise or test) == 0
    ):
        message = "`count` counts the zeros too; to add up the ones, write `sum`"
        yield Diagnostic(
            traps.COUNT_OF_CONDITION, node.span, message, fixes=(replacement(node.function.span, "sum"),)
        )


def results(checked: Checked, program: syntax.Program) -> Findings:
    role = checked.scope.role
    if not role.aggregates:
        return
    if role is CxlContext.CULL:
        yield from not_a_condition(
            checked, checked.value, "no group is dropped, and beside another rule the run fails"
        )
    roots = (
        [emit.value for emit in checked.emit_statements] if role is CxlContext.AGGREGATE else [checked.value]
    )
    seen: set[SyntaxNode] = set()
    for root in filter(None, roots):
        nodes = [node for node in outside_aggregates(checked, root) if node not in seen]
        seen.update(nodes)
        if unsupported := next(filter(None, (_unsupported(checked, node) for node in nodes)), None):
            yield unsupported
        for node in nodes:
            if isinstance(node, Binary) and node.operator.text in ("==", "!="):
                yield from _mixed_equality(checked, node)


def _unsupported(checked: Checked, node: SyntaxNode) -> Diagnostic[Span] | None:
    found, fixes = _UNSUPPORTED.get(type(node)), []
    # A composition's parameters are literals by the time that it runs.
    if isinstance(node, syntax.Variable) and node.namespace != "config":
        form = f"max({node.span.of(checked.text)})"
        found = "a variable", f"wrap it: `{form}`"
        fixes.append(replacement(node.span, form))
    elif isinstance(node, Binary) and node.operator.text in ARITHMETIC:
        kind = _runtime_kind(checked, node)
        if kind is Kind.STRING or (node.operator.text, kind) == ("%", Kind.FLOAT):
            found = f"`{node.operator.text}` on {an(kind)}", _LATER
    if not found:
        return None
    message = f"Clinker cannot evaluate {found[0]} outside an aggregate call, and ends the run; {found[1]}"
    return Diagnostic(traps.AFTER_AGGREGATE, node.span, message, fixes=tuple(fixes))


def _runtime_kind(checked: Checked, expr: Expr) -> Kind:
    """The kind of an expression at run time, where an int group key is a float."""
    kind = checked.types[expr].kind
    return Kind.FLOAT if kind is Kind.INT and isinstance(checked.references.get(expr), ColumnRef) else kind


def _mixed_equality(checked: Checked, node: Binary) -> Findings:
    left, right = _runtime_kind(checked, node.left), _runtime_kind(checked, node.right)
    if {left, right} not in ({Kind.INT, Kind.FLOAT}, {Kind.INT, Kind.DECIMAL}):
        return
    whole, other, kind = (node.left, node.right, right) if left is Kind.INT else (node.right, node.left, left)
    a, b, equal = checked.written(other), checked.written(whole), node.operator.text == "=="
    if kind is Kind.FLOAT and constant(whole) is not None:
        fix = replacement(whole.span, f"{constant(whole)}.0")
    else:
        form = f"{a} >= {b} and {a} <= {b}" if equal else f"{a} < {b} or {a} > {b}"
        alone = isinstance(checked.parents[node], syntax.Statement) or node.parentheses
        fix = replacement(node.span, form if alone else f"({form})")
    subject = (
        f"the group key `{a}` is a float here, and"
        if checked.types[other].kind is Kind.INT
        else f"outside an aggregate call {an(kind)}"
    )
    message = f"{subject} never equals an int; write `{fix.edits[0].text}`"
    yield Diagnostic(traps.MIXED_EQUALITY, node.span, message, fixes=(fix,))


LINTS = ((AggregateCall, call), (syntax.Program, results))
