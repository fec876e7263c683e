"""Conversions and divisions that lose digits, or fail in spite of a fallback."""

from decimal import Decimal

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.conversions import FAILING_CONVERSIONS
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Findings, Local
from clinker_engine.cxl.syntax import COMPARISONS, AggregateCall, Binary, Expr, MethodCall, Word, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.values.types import Kind

_NEVER_NULL = frozenset({"trim", "trim_start", "trim_end", "upper", "lower", "replace", "substring"})


def fallback(checked: Checked, call: MethodCall) -> Findings:
    name = call.method.text
    if name not in FAILING_CONVERSIONS:
        return
    match parent := checked.parents[call]:
        case (
            MethodCall(method=Word(text="catch" | "is_null"), receiver=tested)
            | Binary(operator=Word(text="??"), left=tested)
            | Binary(operator=Word(text="==" | "!="), left=tested, right=syntax.Literal(value=None))
        ) if tested is call:
            pass
        case _:
            return
    text = call.receiver
    while isinstance(text, MethodCall) and text.method.text in _NEVER_NULL:
        text = text.receiver
    # Where the text may be null, the fallback has a use.
    if isinstance(column := checked.references.get(text), ColumnRef) and (
        column.name in checked.scope.row.csv_strings
    ):
        lenient = name.replace("to_", "try_")
        message = (
            f"`{name}` fails the row on text that it cannot read, and never gives null, so nothing is "
            f"caught here; write `{lenient}`"
        )
        at, fix = Span(call.method.span.start, parent.span.end), replacement(call.method.span, lenient)
        yield Diagnostic(traps.UNCAUGHT_FAILURE, at, message, fixes=(fix,))


def inexact_decimal(checked: Checked, call: MethodCall) -> Findings:
    if call.method.text not in ("to_decimal", "try_decimal"):
        return
    value = call.receiver
    if isinstance(local := checked.references.get(value), Local) and isinstance(local.binder, syntax.Let):
        value = local.binder.value
    number, parent = constant(value), checked.parents[call]
    rounded = isinstance(parent, MethodCall) and parent.method.text in ("round", "round_to")
    if type(number) is float and Decimal(number) != Decimal(repr(number)) and not rounded:
        text = f'"{value.span.of(checked.text)}"'
        message = (
            f"the float {number} is really {number:.20f}…, and the decimal keeps that error; write "
            f"`{text}.{call.method.text}()`"
        )
        fixes = (replacement(value.outer, text),) if value is call.receiver else ()
        yield Diagnostic(traps.FLOAT_ERROR, call.span, message, fixes=fixes)


def cut_cents(checked: Checked, call: MethodCall) -> Findings:
    match call:
        case MethodCall(method=Word(text="to_int" | "try_int"), receiver=Binary(operator=Word(text="*"))):
            sides = syntax.operands(call.receiver, "*")
        case _:
            return
    if any(constant(side) in (100, 1000, 10000) for side in sides) and any(
        isinstance(side, syntax.Name | syntax.Dotted) and checked.types[side].kind is Kind.FLOAT
        for side in sides
    ):
        message = (
            f"a float may fall just short, and `{call.method.text}` cuts the fraction off: 19.99 * 100 "
            "gives 1998; `round()` it first"
        )
        start = call.method.span.start
        fix = replacement(Span(start, start), "round().", "Insert `round()`")
        yield Diagnostic(traps.FLOAT_ERROR, call.span, message, fixes=(fix,))


def lost_fraction(checked: Checked, node: Binary) -> Findings:
    if node.operator.text != "/" or not all(_is_int(checked, side) for side in (node.left, node.right)):
        return
    match node.left, node.right:
        case AggregateCall(function=Word(text="sum"), arguments=[term]), AggregateCall(
            function=Word(text="count")
        ):
            form = f"avg({checked.written(term)})"
            message = f"both sides are ints, so this mean loses its fraction; `{form}` keeps it"
            # `avg` leaves out the nulls that `count(*)` counts.
            fixes = () if checked.types[term].nullable else (replacement(node.span, form),)
            yield Diagnostic(traps.INTEGER_DIVISION, node.span, message, fixes=fixes)
        case left, right if (_is_total(left) and _is_total(right)) or (
            constant(left) is None and _expects_fraction(checked, node)
        ):
            form = f"{checked.written(left)} * 1.0"
            message = f"both sides are ints, so the fraction is lost; divide `{form}`"
            yield Diagnostic(
                traps.INTEGER_DIVISION, node.span, message, fixes=(replacement(left.outer, form),)
            )


def _is_total(expr: Expr) -> bool:
    """Whether it is a sum, a count or a place. One of them divided by another is a share."""
    totals = "sum", "count", "row_number", "rank", "dense_rank"
    return isinstance(expr, AggregateCall | syntax.WindowCall) and expr.function.text in totals


def _is_int(checked: Checked, expr: Expr) -> bool:
    # In an aggregate an int group key is a float.
    is_key = checked.scope.role.aggregates and isinstance(expr, syntax.Name)
    return checked.types[expr].kind is Kind.INT and not is_key


def _expects_fraction(checked: Checked, quotient: Binary) -> bool:
    """Whether what is done with a quotient makes sense only if it has a fraction."""
    match checked.parents[quotient]:
        case MethodCall(method=Word(text="round" | "ceil")) as call:
            return call.receiver is quotient
        case MethodCall(method=Word(text="to_float" | "to_decimal")):
            # By a constant, as in `(qty / 12).to_float()`, whole units may well be meant.
            return constant(quotient.right) is None
        case Binary(operator=Word(text=operator), left=left, right=right):
            other = constant(right if left is quotient else left)
            if operator in COMPARISONS:
                return type(other) is float and not other.is_integer()
            # `n / 100 * 100` rounds down on purpose.
            return operator == "*" and other == 100 and constant(quotient.right) is None
    return False


LINTS = (
    (MethodCall, fallback),
    (MethodCall, inexact_decimal),
    (MethodCall, cut_cents),
    (Binary, lost_fraction),
)
