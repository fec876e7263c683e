"""Columns and variables that do not hold what their reader expects."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.table import METHODS
from clinker_engine.cxl.checker.signatures import NUMBERS
from clinker_engine.cxl.combine_reads import wired_columns
from clinker_engine.cxl.scope import BUILTIN_VARIABLES, CxlContext
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Findings, Local, Member
from clinker_engine.cxl.syntax import Binary, Expr, MethodCall, Name, SyntaxNode, Word, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import an
from clinker_engine.values.types import Kind


def name(checked: Checked, node: Name) -> Findings:
    found = checked.references.get(node)
    if isinstance(found, Local) and isinstance(found.binder, syntax.Let):
        yield from _date_variable(checked, node, found.binder.value)
    elif isinstance(found, ColumnRef) and found.qualifier:
        yield from _unwired(checked, node, found)
    # A nullable column is null where the file lacks it, so the checks of data look at those.
    elif (
        isinstance(found, ColumnRef)
        and found.name in checked.scope.row.csv_strings
        and not checked.types[node].nullable
    ):
        yield from null_test(checked, node)


def _unwired(checked: Checked, node: Expr, column: ColumnRef) -> Findings:
    scope, form = checked.scope, f"{column.qualifier}.{column.name}"
    if len(scope.inputs) > 2 or (column.qualifier, column.name) in wired_columns(checked.text, scope.beside):
        return
    if isinstance(node, Name):
        message = f"a combine reads a column without its qualifier as null; write `{form}`"
        yield Diagnostic(traps.UNWIRED_COLUMN, node.span, message, fixes=(replacement(node.span, form),))
    else:
        message = (
            f"beside an index or in a closure, a combine reads `{form}` as null; put it in a `let` first"
        )
        yield Diagnostic(traps.UNWIRED_COLUMN, node.span, message)


def null_test(checked: Checked, column: Name) -> Findings:
    """Reports a test for null of a column that holds a CSV file's text."""
    parent, name = checked.parents[column], column.name
    match parent:
        case MethodCall(method=Word(text="is_null") as method) if parent.receiver is column:
            fix = replacement(method.span, "is_empty")
        case Binary(operator=Word(text="==" | "!="), right=syntax.Literal(value=None) as null):
            fix = replacement(null.span, '""')
        case (
            Binary(operator=Word(text="??"), right=fallback)
            | MethodCall(method=Word(text="catch"), arguments=[fallback])
        ) if fallback is not column and constant(fallback) != "":
            form = f"if {name}.is_empty() then {checked.written(fallback)} else {name}"
            alone = isinstance(checked.parents[parent], syntax.Statement) or parent.parentheses
            fix = replacement(parent.span, form if alone else f"({form})")
        case _:
            return
    if not _tests_blank(checked, parent, name):
        message = (
            f'`{name}` is text from a CSV file, where a blank cell is `""` and never null; test it with '
            "`is_empty()`"
        )
        yield Diagnostic(traps.BLANK_IS_NOT_NULL, parent.span, message, fixes=(fix,))


def _tests_blank(checked: Checked, test: SyntaxNode, name: str) -> bool:
    """Whether a blank is dealt with too, as in `x.is_null() or x == ""`, or would come out the same."""
    around = checked.parents[test]
    if isinstance(around, syntax.Unary):
        around = checked.parents[around]
    if isinstance(around, Binary) and around.operator.text in syntax.LOGICAL:
        other = around.left if around.right.span.touches(test.span.start) else around.right
        if any(isinstance(node, Name) and node.name == name for node in syntax.walk(other)):
            return True
    if isinstance(around, syntax.If) and "" in (constant(around.then), constant(around.otherwise or around)):
        return True
    # Filters in a row are one condition.
    filters = [one for one in checked.program.statements if isinstance(one, syntax.Filter)]
    return any(
        _asks_for_blank(node)
        and any(isinstance(part, Name) and part.name == name for part in syntax.walk(node))
        for one in (_statement_of(checked, test), *filters)
        for node in syntax.walk(one)
    )


def tests_for_null(node: SyntaxNode) -> bool:
    """Whether it is `x.is_null()`, or compares something with `null`."""
    if isinstance(node, Binary) and node.operator.text in ("==", "!="):
        return any(isinstance(side, syntax.Literal) and side.value is None for side in node.children)
    return isinstance(node, MethodCall) and node.method.text == "is_null"


def _asks_for_blank(node: SyntaxNode) -> bool:
    match node:
        case MethodCall(method=Word(text="is_empty")):
            return True
        case Binary(operator=Word(text="==" | "!=")):
            return "" in (constant(node.left), constant(node.right))
    return False


def variable(checked: Checked, node: syntax.Variable) -> Findings:
    if isinstance(parent := checked.parents[node], syntax.EmitVariable) and parent.target is node:
        return
    yield from _date_variable(checked, node, node)
    if node.key in BUILTIN_VARIABLES and node.key.endswith("count"):
        code, value = (traps.ALWAYS_NULL, "null") if node.namespace == "source" else (traps.NO_EFFECT, "0")
        message = (
            f"`${node.key}` stays {value} while rows flow; use `$source.row`, or count in an aggregate node"
        )
        yield Diagnostic(code, node.span, message)


def _date_variable(checked: Checked, node: Expr, value: Expr) -> Findings:
    kind, parent = checked.types[node].kind, checked.parents[node]
    if not (
        isinstance(value, syntax.Variable)
        and value.namespace == "vars"
        and kind in (Kind.DATE, Kind.DATE_TIME)
    ):
        return
    if isinstance(parent, Binary) and parent.operator.text in syntax.COMPARISONS:
        used_as_date = not all(
            isinstance(side, syntax.Literal)
            or (isinstance(side, syntax.Variable) and side.namespace == "vars")
            for side in parent.children
        )
    else:
        method = METHODS.get(parent.method.text) if isinstance(parent, MethodCall) else None
        used_as_date = bool(method and method.receiver and Kind.DATE in method.receiver.kinds)
    if used_as_date:
        form = f"{node.span.of(checked.text)}.{'to_date' if kind is Kind.DATE else 'to_datetime'}()"
        message = (
            f"`${value.key}` is a string when the pipeline runs, so it does not work as {an(kind)}; write "
            f"`{form}`"
        )
        yield Diagnostic(traps.DATE_VARIABLE, node.span, message, fixes=(replacement(node.span, form),))


def dotted(checked: Checked, node: syntax.Dotted) -> Findings:
    scope, found = checked.scope, checked.references.get(node)
    first, last, written = node.parts[0].text, node.parts[-1].text, node.span.of(checked.text)
    if isinstance(found, ColumnRef) and found.qualifier:
        yield from _unwired(checked, node, found)
    imports = (s.name.text for s in checked.program.statements if isinstance(s, syntax.Use))
    if (
        scope.inputs
        or isinstance(found, Member)
        or not scope.row.complete
        or scope.imports_from
        or first in imports
    ):
        return
    local = next(
        (one for one in checked.references.values() if isinstance(one, Local) and one.word.text == first),
        None,
    )
    is_value = bool(local) or first in scope.row.types
    if found and not is_value:
        return
    problem = f"`{written}` reads the column `{last}`" + (
        "" if found else ", and there is none, so it is null"
    )
    fix: Fix[Span] | None = None
    if written in scope.row.types:
        advice = f"to read the column `{written}`, rename it with `source_name`"
    elif is_value:
        keys = "".join(f'["{word.text}"]' for word in node.parts[1:])
        fix = replacement(
            node.span,
            f"{written}()" if last in METHODS and not _holds_map(checked, first, local) else first + keys,
        )
        advice = f"write `{fix.edits[0].text}`"
    else:
        advice = "a qualifier means nothing outside its combine"
    yield Diagnostic(traps.DOT_READS_COLUMN, node.span, f"{problem}; {advice}", fixes=(fix,) if fix else ())


def _holds_map(checked: Checked, name: str, local: Local | None) -> bool:
    if local and isinstance(local.binder, syntax.Let):
        return checked.types[local.binder.value].kind is Kind.MAP
    return local is not None or checked.scope.row.types[name].kind is Kind.MAP


def stale_reads(checked: Checked, program: syntax.Program) -> Findings:
    if checked.scope.role is not CxlContext.TRANSFORM:
        return
    emitted: dict[str, syntax.Emit] = {}
    for node in checked.nodes:
        if isinstance(node, syntax.Emit) and not (
            isinstance(node.value, Name) and node.value.name == node.name.text
        ):
            emitted[node.name.text] = node
        elif (
            isinstance(node, Name)
            and (emit := emitted.get(node.name))
            and not _means_input(checked, node, emit)
        ):
            message = (
                f"this reads the input's `{node.name}`, not the one emitted above; hold the new value "
                "in a `let`"
            )
            related = (Related[Span](emit.name.span, "emitted here"),)
            code = traps.STALE_READ.hint_if(_may_mean_input(checked, node, emit))
            yield Diagnostic(code, node.span, message, related=related)


def _means_input(checked: Checked, read: Name, emit: syntax.Emit) -> bool:
    """Whether a read of a column makes sense only of its input value, and not of what `emit` wrote."""
    parent = checked.parents[read]
    # What is no column, or a copy, as in `emit old = price`.
    if not isinstance(checked.references.get(read), ColumnRef) or isinstance(parent, syntax.Emit):
        return True
    # `coupon.is_null()`, after `emit coupon = coupon ?? 0`.
    if tests_for_null(parent) and not checked.types[emit.value].may_be_null:
        return True
    if _same_either_way(checked, parent, emit):
        return True
    # The new value stands in the same statement, as in `clean != status`.
    new = emit.value.span.of(checked.text)
    return any(node.span.of(checked.text) == new for node in syntax.walk(_statement_of(checked, read)))


def _same_either_way(checked: Checked, use: SyntaxNode, emit: syntax.Emit) -> bool:
    """Whether `emit` only changes a text's case, and `use` asks what does not turn on that."""
    value = emit.value
    recased = (
        isinstance(value, MethodCall)
        and value.method.text in ("upper", "lower")
        and checked.references.get(value.receiver) == ColumnRef(emit.name.text)
    )
    measures = isinstance(use, MethodCall) and use.method.text in ("length", "upper", "lower")
    return recased and (measures or _asks_for_blank(use) or tests_for_null(use))


def _may_mean_input(checked: Checked, read: Name, emit: syntax.Emit) -> bool:
    """Whether the author seems to know that a read gives the input value."""
    statement, kinds = (
        _statement_of(checked, read),
        {checked.types[read].kind, checked.types[emit.value].kind},
    )
    # Two columns that are computed from each other, as the coordinates of a rotation are.
    is_mutual = (
        isinstance(statement, syntax.Emit)
        and statement.name.text != read.name
        and any(checked.references.get(node) == ColumnRef(statement.name.text) for node in syntax.walk(emit))
    )
    is_kept = isinstance(checked.parents[read], syntax.Let)
    is_masked = isinstance(emit.value, syntax.Literal)
    return is_mutual or is_kept or is_masked or (len(kinds) > 1 and not kinds <= NUMBERS)


def _statement_of(checked: Checked, node: SyntaxNode) -> SyntaxNode:
    while not isinstance(node, syntax.Statement):
        node = checked.parents[node]
    return node


LINTS = ((Name, name), (syntax.Variable, variable), (syntax.Dotted, dotted), (syntax.Program, stale_reads))
