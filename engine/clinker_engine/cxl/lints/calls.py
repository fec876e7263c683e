"""Calls that fail, give null or ignore their arguments."""

import re

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import ArgumentKind, Builtin
from clinker_engine.cxl.builtins.conversions import FAILING_CONVERSIONS
from clinker_engine.cxl.builtins.table import METHODS, WINDOW_FUNCTIONS
from clinker_engine.cxl.builtins.windows import POSITIONAL
from clinker_engine.cxl.checker.resolve import reads_neighbour
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, Findings, Module
from clinker_engine.cxl.syntax import Expr, Literal, MethodCall, WindowCall, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.wording import an, listed
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, NULL, Kind
from clinker_engine.values.values import Value

_FOREIGN_CODES = {
    "yyyy": "%Y", "YYYY": "%Y", "yy": "%y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MON": "%b", "MM": "%m",
    "dd": "%d", "DD": "%d",
    "HH24": "%H", "HH": "%H", "hh": "%I", "mm": "%M", "MI": "%M", "ss": "%S", "SS": "%S",
}  # fmt: skip


def method(checked: Checked, call: MethodCall) -> Findings:
    if call in checked.references or reads_neighbour(call) or _on_module(checked, call):
        return
    builtin = METHODS.get(call.method.text)
    if builtin is None:
        yield from _unknown(checked, call)
        return
    yield from _receiver(checked, call, builtin)
    problem = isinstance(call.receiver, Literal) and conversion_problem(call, call.receiver.value)
    # Under a condition, it is the way to fail a row on purpose.
    if problem and not checked.is_guarded(call):
        yield Diagnostic(traps.FAILS_WHEN_RUN, call.span, f"this fails on every row: {problem}")
    for parameter, argument in zip(builtin.parameters, call.arguments, strict=False):
        literal = argument.value if isinstance(argument, Literal) else None
        on_array = checked.types[call.receiver].kind is Kind.ARRAY
        if isinstance(argument, syntax.Closure):
            continue
        if parameter.role is ArgumentKind.CLOSURE or (builtin.each and on_array):
            message = f"`{builtin.name}` needs a closure, `it => ...`; without one it fails on every row"
            yield Diagnostic(traps.FAILS_WHEN_RUN, argument.span, message)
        elif (
            parameter.role is ArgumentKind.REGEX
            and literal is None
            and checked.scope.role is not CxlContext.MODULE
        ):
            message = (
                f"Clinker compiles a regex only from a string literal, so this `{builtin.name}` always "
                "gives null"
            )
            yield Diagnostic(traps.ALWAYS_NULL, argument.span, message)
        elif parameter.role is ArgumentKind.DATE_PATTERN and isinstance(literal, str):
            yield from _date_pattern(checked, call, argument, literal)


def conversion_problem(call: MethodCall, value: Value) -> str | None:
    """Why a call such as `to_int()` fails on a value. None if it does not, or is no such call."""
    patterns = [constant(argument) for argument in call.arguments]
    builtin = METHODS[call.method.text] if call.method.text in FAILING_CONVERSIONS else None
    if not (builtin and builtin.run) or value is None or None in patterns:
        return None
    try:
        builtin.run(value, *patterns)
    except EvalError as error:
        return error.message
    return None


def _on_module(checked: Checked, call: MethodCall) -> bool:
    """Whether it calls a function of a module, even one that could not be loaded."""
    if not isinstance(call.receiver, syntax.Name):
        return False
    found = checked.references.get(call.receiver)
    return found is None or isinstance(found, Module)


def _unknown(checked: Checked, call: MethodCall) -> Findings:
    from clinker_engine.cxl.checker.foreign_calls import method_meant

    name, receiver = call.method.text, checked.types[call.receiver]
    problem = f"there is no method `{name}`, so the run fails on the first row"
    if meant := method_meant(name):
        message, fix = f"{problem}; did you mean `{meant}`?", replacement(call.method.span, meant)
        yield Diagnostic(traps.UNKNOWN_METHOD, call.method.span, message, fixes=(fix,))
        return
    own = [one.name for one in METHODS.values() if one.receiver and receiver.kind in one.receiver.kinds]
    advice = f"; `{receiver.kind}` has {listed(own, most=14)}" if own else ""
    if call.span.end == call.method.span.end:
        advice = f'; to read a key of a map, write `["{name}"]`'
    yield Diagnostic(traps.UNKNOWN_METHOD, call.method.span, problem + advice)


def _receiver(checked: Checked, call: MethodCall, builtin: Builtin) -> Findings:
    name, receiver = builtin.name, checked.types[call.receiver].not_null()
    at = call.method.span
    if builtin.detour and builtin.detour[0] is receiver.kind and not call.arguments:
        way, fails = builtin.detour[1], name.startswith("to_")
        code, outcome = (traps.FAILS_WHEN_RUN, "fails") if fails else (traps.ALWAYS_NULL, "gives null")
        fix = replacement(at._replace(end=call.span.end), way)
        yield Diagnostic(
            code, at, f"`{name}` of {an(receiver)} {outcome} on every row; write `{way}`", fixes=(fix,)
        )
    elif builtin.warning:
        yield Diagnostic(traps.NO_EFFECT, at, builtin.warning)
    elif receiver != NULL and builtin.gives and builtin.gives(receiver) == NULL:
        unfinished = builtin.gives(ANY) == NULL
        problem = f"Clinker has not implemented `{name}`: it" if unfinished else f"`{name}` of {an(receiver)}"
        yield Diagnostic(traps.ALWAYS_NULL, at, f"{problem} always gives null; {builtin.null_advice}")


def _date_pattern(checked: Checked, call: MethodCall, argument: Expr, pattern: str) -> Findings:
    from clinker_engine.values import date_patterns

    writes = call.method.text == "format_date"
    has_time = (
        checked.types[call.receiver].kind is not Kind.DATE if writes else call.method.text.endswith("time")
    )
    written = argument.span.of(checked.text)
    if not date_patterns.has_codes(pattern) and "%" not in pattern:
        outcome = "writes it literally" if writes else "cannot read a date with it"
        message = f"this pattern has no `%` codes, so Clinker {outcome}; write it like `%Y-%m-%d`"
        better = _translated(written)
    elif problem := (date_patterns.format_problem if writes else date_patterns.parse_problem)(
        pattern, has_time
    ):
        message = (
            f"{problem}, so Clinker aborts the run"
            if writes
            else f"this pattern can never be read: {problem}"
        )
        better = _unswapped(written).replace("%i", "%M")
    elif (better := _unswapped(written)) != written:
        message = "`%m` is the month and `%M` the minute; here they seem to be mixed up"
    else:
        return
    fixes = (replacement(argument.span, better),) if better != written else ()
    yield Diagnostic(traps.DATE_PATTERN, argument.span, message, fixes=fixes)


def _translated(pattern: str) -> str:
    """A date pattern in the letters of Java, SQL or a spreadsheet, rewritten with `%` codes."""
    return _unswapped(re.sub("|".join(_FOREIGN_CODES), lambda found: _FOREIGN_CODES[found[0]], pattern))


def _unswapped(pattern: str) -> str:
    minutes = re.sub(r"(?<=%[HI]:)%m", "%M", pattern)
    return (
        minutes
        if re.search("%-?[mbB]", minutes)
        else re.sub(r"(?<=%[Yyd][-/.])%M|%M(?=[-/.]%[Yyd])", "%m", minutes)
    )


def window(checked: Checked, call: WindowCall) -> Findings:
    name, role = call.function.text, checked.scope.role
    builtin, parent = WINDOW_FUNCTIONS.get(name), checked.parents[call]
    if role not in (CxlContext.TRANSFORM, CxlContext.MODULE):
        message = (
            f"{role.value} has no window, so the run fails here; emit this in a transform with an "
            "`analytic_window`"
        )
        yield Diagnostic(traps.FAILS_WHEN_RUN, call.span, message)
    elif name in POSITIONAL and not (isinstance(parent, MethodCall) and reads_neighbour(parent)):
        form = f"$window.{name}({'1' * (name in ('lag', 'lead'))}).column"
        yield Diagnostic(
            traps.ALWAYS_NULL, call.span, f"this gives null without a column after it; write `{form}`"
        )
    elif builtin and builtin.parameters and builtin.parameters[0].role is ArgumentKind.COLUMN:
        if not (call.arguments and isinstance(call.arguments[0], syntax.Name)):
            message = (
                f"`$window.{name}` reads one plain column, and gives null for anything else; emit the value "
                "in an earlier transform"
            )
            yield Diagnostic(traps.ALWAYS_NULL, call.span, message)
    elif builtin and call.arguments and not builtin.parameters:
        message = f"`$window.{name}` takes no argument, and ignores this one"
        yield Diagnostic(traps.NO_EFFECT, call.arguments[0].span, message)


LINTS = ((MethodCall, method), (WindowCall, window))
