"""Checks what each context allows beyond names and types: modules, variables, windows and statements."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.resolve import tests_each_row
from clinker_engine.cxl.scope import BUILTIN_VARIABLES, NAMESPACES, CxlContext
from clinker_engine.cxl.semantic_model import Checked, Findings, Module
from clinker_engine.cxl.syntax import Expr, Variable
from clinker_engine.diagnostics.codes import cxl as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, relayed, replacement
from clinker_engine.text.source import Span

_RESHAPE = (CxlContext.RESHAPE_WHEN, CxlContext.RESHAPE_VALUE)


def check_placement(checked: Checked) -> Findings:
    role = checked.scope.role
    if checked.has_imports:
        yield from _imports(checked)
    if checked.program.of(Variable):
        yield from _variables(checked)
    if checked.window_calls:
        yield from _windows(checked)
    if not role.takes_statements and not checked.program.errors:
        yield from _one_expression(checked)
    if role is CxlContext.ENVELOPE_HEADER:
        yield from _header(checked)
    if role is CxlContext.ENVELOPE_FOOTER:
        yield from _footer(checked)


def _imports(checked: Checked) -> Findings:
    for use in checked.program.statements:
        if isinstance(use, syntax.Use) and isinstance(module := checked.references.get(use), Module):
            at = Span(use.path[0].span.start, use.path[-1].span.end)
            if module.problem:
                yield Diagnostic(codes.UNUSABLE_MODULE, at, f"module `{module.name}` {module.problem}")
            elif module.source:
                yield from (relayed(error, module.source, at) for error in module.errors[:20])


def _variables(checked: Checked) -> Findings:
    scope = checked.scope
    for variable in checked.variables_read:
        if variable.namespace == "doc":
            yield from _document(checked, variable)
        elif scope.variables_complete and variable.namespace in NAMESPACES:
            built_in = variable.key in BUILTIN_VARIABLES and len(variable.path) == 1
            if not built_in and variable.key not in scope.variables:
                from clinker_engine.cxl.checker.unresolved import undeclared

                yield undeclared(checked, variable)


def _document(checked: Checked, variable: Variable) -> Findings:
    if checked.scope.role in _RESHAPE:
        message = "a reshape cannot read `$doc`; emit the value as a column in a transform before it"
        yield Diagnostic(codes.MISPLACED_DOC, variable.span, message, "E200")
        return
    node: syntax.SyntaxNode = variable
    while isinstance(parent := checked.parents[node], syntax.Subscript) and parent.receiver is node:
        node, index = parent, parent.index
        negated = isinstance(index, syntax.Unary) and index.operator.text == "-"
        literal = index.children[0] if negated else index
        kinds = (int,) if negated else (int, str)
        if (
            not (isinstance(literal, syntax.Literal) and type(literal.value) in kinds)
            and checked.scope.role is not CxlContext.MODULE
        ):
            message = "`$doc` can be indexed only by an int or a string literal; put it in a `let` first"
            yield Diagnostic(codes.MISPLACED_DOC, index.span, message, "E340")
            return


def _windows(checked: Checked) -> Findings:
    calls = checked.window_calls
    if checked.scope.role in (CxlContext.TRANSFORM, CxlContext.AGGREGATE) and not checked.scope.window:
        message = (
            "`$window` needs an `analytic_window` in this transform's `config`, to say what the groups are"
        )
        yield Diagnostic(codes.MISPLACED_WINDOW, calls[0].span, message, "E003")
    for outer in filter(tests_each_row, calls):
        message = (
            f"the condition of `$window.{outer.function.text}` cannot use `$window`; emit that value in an "
            "earlier transform"
        )
        for argument in outer.arguments:
            for node in syntax.walk(argument, (syntax.WindowCall,)):
                if isinstance(node, syntax.WindowCall):
                    yield Diagnostic(codes.MISPLACED_WINDOW, node.span, message, "E200")
    for closure in (argument for call in calls for argument in call.arguments):
        if isinstance(closure, syntax.Closure):
            arrow = Span(closure.span.start, closure.body.outer.start)
            message = "a window function takes no closure; write the condition alone"
            fix = replacement(arrow, "", "Remove `it =>`")
            yield Diagnostic(codes.WRONG_ARGUMENTS, arrow, message, "E203", (fix,))


def _one_expression(checked: Checked) -> Findings:
    """Checks a context of one expression, which Clinker parses after `filter ` or `emit x = `."""
    role, text, statements = checked.scope.role, checked.text, checked.program.statements
    if not statements:
        yield _not_one(checked.program.span, f"{role.value} needs an expression, but this has none", "E202")
        return
    first = statements[0]
    if not isinstance(first, syntax.Bare):
        value = first.children[-1] if isinstance(first, syntax.Filter | syntax.Emit) else None
        lead = Span(first.span.start, value.outer.start if isinstance(value, Expr) else first.span.end)
        fix = replacement(lead, "", f"Remove `{lead.of(text).strip()}`") if value else None
        yield _not_one(lead, f"{role.value} takes a plain expression, not a statement", "E202", fix)
    elif text[: first.span.start].strip(" \t"):
        message = f"{role.value} must start on its first line; move comments and blank lines below it"
        comments = checked.program.comments if text.lstrip().startswith("#") else ()
        yield _not_one(comments[0] if comments else first.span, message, "E202")
    elif len(statements) > 1 and role in (CxlContext.CULL, CxlContext.LOG_CONDITION):
        message = f"{role.value} takes one expression, and this starts a second; join them with `and` or `or`"
        yield _not_one(
            statements[1].span, message, "E202" if role is CxlContext.CULL else "E373", joined(checked)
        )


def _not_one(at: Span, message: str, code: str, fix: Fix[Span] | None = None) -> Diagnostic[Span]:
    return Diagnostic(codes.NOT_ONE_EXPRESSION, at, message, code, (fix,) if fix else ())


def joined(checked: Checked) -> Fix[Span] | None:
    """The fix that joins several expressions with `and`, where one condition is expected."""
    values = [
        statement.value for statement in checked.program.statements if isinstance(statement, syntax.Bare)
    ]
    if len(values) < len(checked.program.statements) or checked.program.comments:
        return None

    def conjunct(value: Expr) -> str:
        tight = isinstance(value, syntax.Binary) and value.operator.text not in ("or", "??")
        return checked.written(value) if tight else checked.operand(value)

    whole = Span(values[0].outer.start, values[-1].outer.end)
    return replacement(whole, " and ".join(map(conjunct, values)), "Join them with `and`")


def _header(checked: Checked) -> Findings:
    for node in syntax.walk(checked.value) if checked.value else ():
        if isinstance(node, syntax.Dotted) or (isinstance(node, syntax.Name) and node in checked.references):
            name = node.span.of(checked.text)
            message = (
                f"a header is written before any row, so it cannot read `{name}`; aggregate it in the footer"
            )
            yield Diagnostic(codes.HEADER_READS_COLUMN, node.span, message, "E353")
            return


def _footer(checked: Checked) -> Findings:
    for call in checked.aggregate_calls:
        name = call.function.text
        if name in ("collect", "weighted_avg"):
            message = f"a footer cannot use `{name}`; it takes `count`, `sum`, `avg`, `min` and `max`"
            yield Diagnostic(codes.FOOTER_AGGREGATE, call.span, message, "E354")
        elif call.arguments and not isinstance(call.arguments[0], syntax.Name | syntax.Wildcard):
            message = f"in a footer `{name}` takes one plain column; emit this in a transform first"
            yield Diagnostic(codes.FOOTER_AGGREGATE, call.arguments[0].span, message, "E354")
