"""Statements whose work is lost."""

import re

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.conversions import FAILING_CONVERSIONS
from clinker_engine.cxl.checker.placement import joined
from clinker_engine.cxl.checker.signatures import NUMBERS, UNSURE, conversion, with_advice
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, Findings, Local
from clinker_engine.cxl.syntax import Program, Statement
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.values.types import BOOL, NULL, Kind, unify


def bare(checked: Checked, node: syntax.Bare) -> Findings:
    if not checked.scope.role.takes_statements or isinstance(node.value, syntax.Broken):
        return
    before = checked.text[max(node.span.start - 200, 0) : node.span.start].rpartition("\n")[2].strip()
    start, fixes = Span(node.span.start, node.span.start), []
    if isinstance(node.value, syntax.MethodCall) and node.value.method.text == "debug":
        return
    if before and not before.endswith("{"):
        advice = "an operator or a `.` seems to be missing before it"
    elif (
        checked.text.startswith(("-", "[", "("), node.span.start)
        and checked.program.statements[0] is not node
    ):
        advice = "it does not go on from the line above, since an expression ends with its line"
    elif checked.types[node.value] == BOOL:
        advice = "to keep only the rows that meet it, start with `filter`"
        fixes.append(replacement(start, "filter ", "Insert `filter`"))
    else:
        advice = "to write it to a column, start with `emit name =`"
    message = f"this value is computed and thrown away; {advice}"
    yield Diagnostic(traps.DISCARDED_VALUE, node.span, message, fixes=tuple(fixes))


def second_expression(checked: Checked, program: Program) -> Findings:
    role = checked.scope.role
    if not role.takes_statements and len(program.statements) > 1:
        fix = joined(checked) if role.tests_rows else None
        advice = "; join them with `and` or `or`" * role.tests_rows
        message = f"only the first expression of {role.value} counts, and Clinker ignores this one{advice}"
        yield Diagnostic(
            traps.DISCARDED_VALUE, program.statements[1].span, message, fixes=(fix,) if fix else ()
        )


def function(checked: Checked, node: syntax.Function) -> Findings:
    if checked.scope.role is not CxlContext.MODULE:
        message = "Clinker ignores a `fn` outside a module; move it to a `.cxl` file and `use` that"
        yield Diagnostic(traps.NO_EFFECT, node.name.span, message)


def distinct(checked: Checked, node: syntax.Distinct) -> Findings:
    by, scope = node.by, checked.scope
    if by and by not in checked.references and scope.role is CxlContext.TRANSFORM and scope.row.complete:
        from clinker_engine.cxl.checker.unresolved import misspelling

        emitted = by.name in checked.emits
        what = "emitted here, not an input column" if emitted else "not a column"
        problem = f"`{by.name}` is {what}, so Clinker keeps only the first row"
        known, advice = ((), "hold the value in a `let`") if emitted else (scope.row.types, "")
        yield misspelling(
            traps.DISTINCT_BY_NOTHING, syntax.Word(by.span, by.name), problem, known, None, advice
        )


def block(checked: Checked, node: syntax.EmitEach) -> Findings:
    yield from _repeated_emits(node.body)
    for statement in node.body:
        if isinstance(statement, syntax.Filter | syntax.Distinct):
            message = (
                "this cannot stand inside `emit each`, and fails every row; use `.filter(it => ...)` on "
                "the array"
            )
            yield Diagnostic(traps.FAILS_WHEN_RUN, statement.span, message)


def emits(checked: Checked, program: Program) -> Findings:
    if not checked.emit_statements:
        return
    yield from _repeated_emits(program.statements)
    for emit in checked.emit_statements:
        name = emit.name.text
        if name in checked.scope.group_keys and checked.written(emit.value) != name:
            message = f"`{name}` is a group key, and this overwrites it; emit another name"
            yield Diagnostic(traps.OVERWRITTEN_KEY, emit.name.span, message)
    blocks = [statement for statement in program.statements if isinstance(statement, syntax.EmitEach)]
    for statement in program.statements if blocks else ():
        if isinstance(statement, syntax.Emit) and statement.span > blocks[-1].span:
            message = "an `emit` after `emit each` does not reach the block's rows; move it above the block"
            yield Diagnostic(traps.DISCARDED_VALUE, statement.name.span, message)


def _repeated_emits(statements: tuple[Statement, ...]) -> Findings:
    first: dict[str, Span] = {}
    for statement in statements:
        if isinstance(statement, syntax.EmitEach):
            first.clear()
        elif isinstance(statement, syntax.Emit):
            name = statement.name
            if (earlier := first.setdefault(name.text, name.span)) != name.span:
                message = f"`{name.text}` is emitted twice, so one of the two values is lost"
                yield Diagnostic(
                    traps.DISCARDED_VALUE,
                    name.span,
                    message,
                    related=(Related(earlier, "first emitted here"),),
                )


def unused_lets(checked: Checked, program: Program) -> Findings:
    if not program.of(syntax.Let):
        return
    lets = [node for node in checked.references if isinstance(node, syntax.Let) and node.name.text[0] != "_"]
    if not lets or not checked.scope.role.takes_statements or _folded_comments(checked):
        return
    read = {
        found.binder
        for node, found in checked.references.items()
        if isinstance(found, Local) and isinstance(node, syntax.Name)
    }
    # `rates.fast` is a mistake of its own.
    dotted = {node.parts[0].text for node in checked.nodes if isinstance(node, syntax.Dotted)}
    for let in lets:
        if let not in read and let.name.text not in dotted:
            keyword = Span(let.span.start, let.span.start + len("let"))
            message = f"nothing reads `{let.name.text}`, and a `let` makes no column; use `emit` for that"
            fixes = (replacement(keyword, "emit"),) if checked.scope.role is not CxlContext.AGGREGATE else ()
            # A conversion that nothing reads still fails the rows that it cannot convert.
            validates = any(
                isinstance(node, syntax.MethodCall) and node.method.text in FAILING_CONVERSIONS
                for node in syntax.walk(let)
            )
            yield Diagnostic(traps.UNUSED_LET.hint_if(validates), let.name.span, message, fixes=fixes)


def _folded_comments(checked: Checked) -> list[Span]:
    """The comments onto whose line YAML has folded more CXL. Each span ends where its own line did."""
    found = []
    for comment in checked.program.comments if checked.scope.folds else ():
        ends = (fold for fold in checked.scope.folds if comment.start < fold < comment.end)
        own = Span(comment.start, next((end for end in ends if _is_cxl_after(checked, comment, end)), 0))
        if own.end:
            found.append(own)
    return found


def _is_cxl_after(checked: Checked, comment: Span, fold: int) -> bool:
    """Whether the line after a fold is CXL, and not more of the comment's prose."""
    rest = checked.text[fold:]
    if re.match(r"\s+(emit|let)\s+\$?[\w.]+\s*=", rest):
        return True
    restored = parse(checked.text[: comment.start] + rest)
    bare = sum(isinstance(statement, syntax.Bare) for statement in restored.statements)
    has_more = len(restored.nodes) > len(checked.nodes)
    return has_more and not restored.errors and bare <= (not checked.scope.role.takes_statements)


def swallowed(checked: Checked, program: Program) -> Findings:
    for comment in _folded_comments(checked):
        message = (
            "YAML folds these lines into one, so this comment swallows the CXL after it; use a `|` block"
        )
        yield Diagnostic(traps.SWALLOWED_BY_COMMENT, comment, message)


def changed_type(checked: Checked, program: Program) -> Findings:
    target, value = checked.scope.target, checked.value
    if not (target and value and (declared := checked.scope.row.types.get(target))):
        return
    given = checked.types[value]
    if (
        given in (declared, NULL)
        or {given.kind, declared.kind} & UNSURE
        or unify(declared, given) in (declared, declared.or_null())
    ):
        return
    kinds = {given.kind, declared.kind}
    # `numeric` is a number whose kind shows only when it runs.
    if (Kind.NUMERIC in kinds and kinds <= NUMBERS) or _rounds_an_int(checked, value):
        return
    if declared.kind is Kind.INT and given.kind in (Kind.FLOAT, Kind.DECIMAL):
        fix: Fix[Span] | None = replacement(value.outer, f"{checked.operand(value)}.round().to_int()")
    else:
        fix = conversion(checked, value, declared.kind)
    sum_ = "; without its `#` marks a date is a subtraction" * (
        declared.kind is Kind.DATE and given.kind is Kind.INT
    )
    message = f"`{target}` is `{declared}`, but Clinker writes this `{given}` into it as it is{sum_}"
    yield Diagnostic(traps.CHANGED_TYPE, value.span, with_advice(message, fix), fixes=(fix,) if fix else ())


def _rounds_an_int(checked: Checked, value: syntax.Expr) -> bool:
    """Whether it is `round` of an int, which Clinker types as a float though it stays an int."""
    return (
        isinstance(value, syntax.MethodCall)
        and value.method.text == "round"
        and checked.types[value.receiver].kind is Kind.INT
    )


def in_combine(checked: Checked, node: syntax.Distinct | syntax.EmitEach) -> Findings:
    if checked.scope.role is CxlContext.COMBINE_BODY:
        keyword = "distinct" if isinstance(node, syntax.Distinct) else "emit each"
        message = f"Clinker cannot run `{keyword}` in a combine, and ends the run; move it to a transform"
        yield Diagnostic(traps.FAILS_WHEN_RUN, node.span, message, fails_run=True)


LINTS = (
    (syntax.Distinct, in_combine),
    (syntax.EmitEach, in_combine),
    (syntax.Bare, bare),
    (syntax.Function, function),
    (syntax.Distinct, distinct),
    (syntax.EmitEach, block),
    (Program, second_expression),
    (Program, emits),
    (Program, unused_lets),
    (Program, swallowed),
    (Program, changed_type),
)
