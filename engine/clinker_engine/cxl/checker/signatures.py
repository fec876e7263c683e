"""Checks values against what a builtin or a statement takes."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import ArgumentKind, Builtin
from clinker_engine.cxl.builtins.table import AGGREGATES, METHODS, WINDOW_FUNCTIONS
from clinker_engine.cxl.checker.resolve import reads_neighbour, tests_each_row
from clinker_engine.cxl.parser.literals import date_value
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.cxl.syntax import Expr
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes import cxl as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import counted, listed, nearest
from clinker_engine.values.types import ANY, BOOL, UNKNOWN, Kind, Type

NUMBERS = frozenset({Kind.INT, Kind.FLOAT, Kind.DECIMAL, Kind.NUMERIC})
UNSURE = frozenset({Kind.ANY, Kind.UNKNOWN})
# For each kind: the method that converts to it, and the kinds that it makes sense to convert.
_CONVERSIONS = {
    Kind.STRING: ("to_string", {*NUMBERS, Kind.DATE, Kind.DATE_TIME, Kind.BOOL}),
    Kind.INT: ("to_int", {Kind.STRING}),
    Kind.FLOAT: ("to_float", {Kind.STRING, Kind.DECIMAL}),
    Kind.NUMERIC: ("to_float", {Kind.STRING}),
    Kind.DECIMAL: ("to_decimal", {Kind.STRING, Kind.FLOAT, Kind.NUMERIC}),
    Kind.DATE: ("to_date", {Kind.STRING}),
    Kind.DATE_TIME: ("to_datetime", {Kind.STRING}),
    Kind.BOOL: ("to_bool", {Kind.STRING, Kind.INT}),
}


class Mismatch(Exception):
    """A type error. It ends the check of one node."""

    def __init__(
        self,
        at: Span,
        message: str,
        *fixes: Fix[Span] | None,
        code: Code = codes.TYPE_MISMATCH,
        clinker_code: str | None = "E200",
        related: tuple[Related[Span], ...] = (),
    ) -> None:
        self.diagnostic = Diagnostic(code, at, message, clinker_code, tuple(filter(None, fixes)), related)


def conversion(checked: Checked, expr: Expr, to: Kind) -> Fix[Span] | None:
    """The fix that converts `expr` to kind `to`: it rewrites a literal, or else adds a method call."""
    if (respelt := _respelt(checked.written(expr), expr, to)) is not None:
        return replacement(expr.outer, respelt)
    method, sources = _CONVERSIONS.get(to, ("", set()))
    if checked.types[expr].kind not in sources or isinstance(expr, syntax.Literal):
        return None
    return replacement(expr.outer, f"{checked.operand(expr)}.{method}()")


def _respelt(written: str, expr: Expr, to: Kind) -> str | None:
    if to is Kind.DATE and len(inner := written.strip("\"'")) >= 8 and date_value(f"#{inner}#"):
        return f"#{inner}#"
    if isinstance(expr, syntax.DateLiteral) and to is Kind.DATE_TIME:
        return f'"{expr.year:04}-{expr.month:02}-{expr.day:02}T00:00:00".to_datetime()'
    if not isinstance(expr, syntax.Literal) or expr.value is None:
        return None
    text = expr.value if isinstance(expr.value, str) else expr.span.of(" " * expr.outer.start + written)
    if to is Kind.STRING:
        return f'"{text}"'
    if to is Kind.BOOL:
        return {"true": "true", "1": "true", "false": "false", "0": "false"}.get(text.lower())
    if to is Kind.DATE_TIME and date_value(f"#{text[:10]}#"):
        return f'"{text[:10]}T{text[11:] or "00:00:00"}".to_datetime()'
    if to in NUMBERS and text.isascii() and text.replace(".", "", 1).isdigit():
        # A float's `to_decimal` would keep its binary error.
        return f'"{text}".to_decimal()' if to is Kind.DECIMAL and "." in text else text
    return None


def with_advice(message: str, fix: Fix[Span] | None) -> str:
    return f"{message}; write `{fix.edits[0].text}`" if fix and len(fix.edits[0].text) < 80 else message


def expect_kind(checked: Checked, expr: Expr, kind: Kind, rule: str) -> None:
    given = checked.types[expr]
    if given.kind is not kind and given.kind not in UNSURE:
        fix = conversion(checked, expr, kind)
        splits = kind is Kind.ARRAY and given.kind is Kind.STRING
        advice = '; cut text up with `split(",")`' if splits else ""
        raise Mismatch(expr.span, with_advice(f"{rule}, but this is `{given}`{advice}", fix), fix)


def expect_condition(checked: Checked, expr: Expr, place: str) -> None:
    given = checked.types[expr]
    if given in (BOOL, ANY, UNKNOWN):
        return
    code = "E303" if checked.scope.role is CxlContext.COMBINE_WHERE and expr is checked.value else "E200"
    if given.nullable and given.kind in (Kind.BOOL, Kind.ANY):
        fix = replacement(expr.outer, f"{checked.operand(expr)} ?? false", safe=True)
        message = f"this can be null, but {place} needs true or false; add `?? false` to leave such rows out"
        raise Mismatch(expr.span, message, fix, code=codes.NULLABLE_CONDITION, clinker_code=code)
    message = f"{place} needs true or false, but this is `{given}`; compare it with something"
    raise Mismatch(expr.span, message, clinker_code=code)


def method(checked: Checked, call: syntax.MethodCall) -> Type:
    name, receiver = call.method.text, checked.types[call.receiver]
    builtin = METHODS.get(name)
    if reads_neighbour(call) or builtin is None or builtin.receiver is None:
        # Clinker lets an unknown method pass.
        return UNKNOWN
    if not builtin.receiver.accepts(receiver.not_null()):
        fix = conversion(checked, call.receiver, builtin.receiver.type.kind)
        message = f"`{name}` is a method of {listed(builtin.receiver.kinds, 'and')}, not of `{receiver}`"
        if name == "contains" and receiver.kind is Kind.ARRAY:
            message += "; write `any(it => it == value)`"
        raise Mismatch(call.method.span, message + "; convert the value first" * bool(fix), fix)
    _expect_count(builtin, call.method, call)
    for index, argument in enumerate(call.arguments):
        parameter, given = builtin.parameter(index), checked.types[argument]
        if parameter and not parameter.accepts(given.not_null()):
            fix = conversion(checked, argument, parameter.type.kind)
            message = f"`{name}` takes `{parameter.type}` as its `{parameter.name}`, but this is `{given}`"
            raise Mismatch(argument.span, with_advice(message, fix), fix)
        if parameter and parameter.role is ArgumentKind.REGEX:
            _expect_regex(argument)
    return builtin.result_type(receiver, *(checked.types[argument] for argument in call.arguments))


def _expect_count(
    builtin: Builtin, name: syntax.Word, call: syntax.MethodCall | syntax.WindowCall | syntax.AggregateCall
) -> None:
    given, least, most = len(call.arguments), builtin.least, builtin.most
    if least <= given <= (given if most is None else most):
        return
    wanted = counted(least if most is None else most, "argument")
    wanted = f"at least {wanted}" if most is None else wanted if least == most else f"{least} to {wanted}"
    message = f"`{builtin.name}` takes {wanted}, not {given}: `{builtin.signature}`"
    raise Mismatch(Span(name.span.start, call.span.end), message, code=codes.WRONG_ARGUMENTS)


def _expect_regex(pattern: Expr) -> None:
    if isinstance(pattern, syntax.Literal) and isinstance(pattern.value, str):
        from clinker_engine.values.regex import parse

        if problem := parse.problem(pattern.value):
            raise Mismatch(pattern.span, f"this is not a valid regex: {problem}", code=codes.INVALID_REGEX)


def _expect_number(checked: Checked, name: str, argument: Expr) -> None:
    given = checked.types[argument]
    if given.kind in NUMBERS | UNSURE:
        return
    message = f"`{name}` needs a number, but this is `{given}`"
    if given.kind is Kind.BOOL:
        fix = replacement(argument.outer, f"if {checked.operand(argument)} then 1 else 0")
        raise Mismatch(argument.span, f"{message}; to count rows, write `{name}(if c then 1 else 0)`", fix)
    converted = conversion(checked, argument, Kind.NUMERIC)
    raise Mismatch(argument.span, with_advice(message, converted), converted)


def aggregate(checked: Checked, call: syntax.AggregateCall) -> Type:
    name, given = call.function.text, [checked.types[argument] for argument in call.arguments]
    builtin = AGGREGATES[name]
    if name == "weighted_avg" or (not given and checked.scope.role.aggregates):
        _expect_count(builtin, call.function, call)
    if name in ("sum", "avg") and given:
        _expect_number(checked, name, call.arguments[0])
    kinds = {one.kind for one in given}
    if name == "weighted_avg" and Kind.DECIMAL in kinds and kinds & {Kind.FLOAT, Kind.NUMERIC}:
        message = (
            "`weighted_avg` cannot mix a decimal with a float; use `to_decimal()` or `to_float()` on one"
        )
        raise Mismatch(call.span, message)
    return builtin.result_type(*given)


def window(checked: Checked, call: syntax.WindowCall) -> Type:
    name = call.function.text
    builtin = WINDOW_FUNCTIONS.get(name)
    if builtin is None:
        near = nearest(name, WINDOW_FUNCTIONS) or {"all": "every", "mean": "avg"}.get(name)
        advice = f"did you mean `{near}`?" if near else f"there are {listed(WINDOW_FUNCTIONS, most=30)}"
        fix = replacement(call.function.span, near) if near else None
        message = f"there is no window function `{name}`; {advice}"
        raise Mismatch(call.function.span, message, fix, code=codes.UNKNOWN_WINDOW_FUNCTION)
    if tests_each_row(call):
        _expect_count(builtin, call.function, call)
        expect_kind(checked, call.arguments[0], Kind.BOOL, f"`$window.{name}` takes a condition")
    elif builtin.parameters and builtin.parameters[0].type.kind is Kind.NUMERIC:
        for argument in call.arguments:
            _expect_number(checked, f"$window.{name}", argument)
    return builtin.result
