"""Diagnostics for calls in the style of other languages, such as `upper(x)`, which CXL does not have."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.table import AGGREGATES, METHODS
from clinker_engine.cxl.semantic_model import Checked, Findings, Module
from clinker_engine.cxl.syntax import Call, Expr
from clinker_engine.diagnostics.codes import cxl as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed, nearest

# What other languages call CXL's methods, in lower case and without `_`.
_SYNONYMS = {
    "upper": "toupper touppercase uppercase ucase upcase",
    "lower": "tolower tolowercase lowercase lcase downcase",
    "length": "len size count charlength",
    "trim": "strip",
    "trim_start": "lstrip ltrim trimleft",
    "trim_end": "rstrip rtrim trimright",
    "pad_left": "zfill rjust lpad padstart",
    "pad_right": "ljust rpad padend",
    "substring": "substr slice mid",
    "contains": "includes",
    "replace": "replaceall",
    "matches": "test regexp",
    "ceil": "ceiling",
    "to_int": "int tointeger parseint asint",
    "to_float": "float todouble tonumber parsefloat",
    "to_string": "str tostr string astext",
    "to_date": "parsedate strptime",
    "format_date": "strftime dateformat tochar",
    "diff_days": "datediff daysbetween",
    "is_null": "isnone isna",
    "is_empty": "isblank",
    "catch": "unwrapor orelse default fillna",
}
_SOME = frozenset({"any", "exists", "some", "bool_or"})
_EVERY = frozenset({"all", "every", "bool_and"})
_AGGREGATE_SYNONYMS = {
    "mean": "avg",
    "average": "avg",
    "total": "sum",
    "array_agg": "collect",
    "list": "collect",
}


def method_meant(name: str) -> str | None:
    plain = name.lower().replace("_", "")
    for method in METHODS:
        if plain == method.replace("_", "") or plain in _SYNONYMS.get(method, "").split():
            return method
    return nearest(name, METHODS)


def guessed(checked: Checked, modules: dict[str, Module | None], own: Module | None) -> Findings:
    """A diagnostic for each of the parser's guesses. The caller adds Clinker's code."""
    calls = {node.function.span: node for node in checked.nodes if isinstance(node, Call)}
    for word in checked.program.guesses:
        if call := calls.get(word.span):
            yield _member_call(call, modules, own) or _aggregate(checked, call) or _function(checked, call)
        elif (keyword := word.text.lower()) in syntax.KEYWORDS:
            message = f"keywords are in lower case; write `{keyword}`"
            yield Diagnostic(
                codes.CXL_SYNTAX, word.span, message, None, (replacement(word.span, keyword, safe=True),)
            )


def rows_meeting(checked: Checked, condition: Expr, *, meeting: bool = True) -> str:
    """The aggregate that counts the rows that meet `condition`, or that do not."""
    loose = isinstance(condition, syntax.If) or (
        isinstance(condition, syntax.Binary) and condition.operator.text == "??"
    )
    test = checked.operand(condition) if loose else checked.written(condition)
    return f"sum(if {test} then {int(meeting)} else {int(not meeting)})"


def _member_call(
    call: Call, modules: dict[str, Module | None], own: Module | None
) -> Diagnostic[Span] | None:
    name, at = call.function.text, call.function.span
    forms = [f"{alias}.{name}" for alias, module in modules.items() if module and name in module.functions]
    if own and name in own.functions:
        forms.insert(0, f"{name}.call")
    if not forms:
        return None
    message = f"a module's function is called as `{forms[0]}(...)`"
    return Diagnostic(
        codes.FUNCTION_CALL, at, message, None, (replacement(at, forms[0], safe=len(forms) == 1),)
    )


def _aggregate(checked: Checked, call: Call) -> Diagnostic[Span] | None:
    written, at, grouped = call.function.text, call.function.span, checked.scope.role.aggregates
    name = written.lower()
    if name in _SOME | _EVERY | {"count_if", "countif"} and len(call.arguments) == 1:
        return _quantifier(checked, call, name)
    if not grouped or (name not in AGGREGATES and (method_meant(name) or len(call.arguments) != 1)):
        return None
    meant = name if name in AGGREGATES else _AGGREGATE_SYNONYMS.get(name) or nearest(name, AGGREGATES)
    advice = f"write `{meant}`" if meant else f"the aggregates are {listed(AGGREGATES)}"
    fixes = (replacement(at, meant, safe=meant == name),) if meant else ()
    return Diagnostic(
        codes.UNKNOWN_AGGREGATE, at, f"there is no aggregate `{written}`; {advice}", None, fixes
    )


def _quantifier(checked: Checked, call: Call, name: str) -> Diagnostic[Span]:
    # `all` counts the rows that fail, so that a null condition counts as not met, as it does for `any`.
    test = " > 0" if name in _SOME else " == 0" if name in _EVERY else ""
    form = rows_meeting(checked, call.arguments[0], meeting=name not in _EVERY) + test
    problem, role = f"CXL has no aggregate `{call.function.text}`", checked.scope.role
    if not role.aggregates:
        message = (
            f"{problem}, and {role.value} sees one row at a time; in a cull or an aggregate, write `{form}`"
        )
        return Diagnostic(codes.UNKNOWN_AGGREGATE, call.function.span, message)
    parent = checked.parents[call]
    if (verdict := _compared_with(parent)) is not None and test:
        opposite = " == 0" if name in _SOME else " > 0"
        form = form if verdict else form.removesuffix(test) + opposite
        fix = replacement(parent.span, form, safe=True)
        message = f"{problem}; count the rows instead: `{form}`"
        return Diagnostic(codes.UNKNOWN_AGGREGATE, call.function.span, message, None, (fix,))
    joined = isinstance(parent, syntax.Binary) and parent.operator.text in syntax.LOGICAL
    tight = isinstance(parent, syntax.Binary | syntax.Unary) and not joined and not call.parentheses
    fix = replacement(call.span, f"({form})" if tight and test else form, safe=True)
    message = f"{problem}; count the rows instead: `{form}`"
    return Diagnostic(codes.UNKNOWN_AGGREGATE, call.function.span, message, None, (fix,))


def _compared_with(node: syntax.SyntaxNode) -> bool | None:
    """The answer that a test such as `x == false` asks of `x`. None for any other node."""
    if isinstance(node, syntax.Binary) and node.operator.text in ("==", "!="):
        for side in (node.left, node.right):
            if isinstance(value := syntax.constant(side), bool):
                return value == (node.operator.text == "==")
    return None


def _function(checked: Checked, call: Call) -> Diagnostic[Span]:
    written, at = call.function.text, call.function.span
    form = _rewritten(checked, call)
    if form is None:
        message = f"there is no function `{written}`; CXL has methods, which are called as `value.method()`"
        return Diagnostic(codes.FUNCTION_CALL, at, message)
    message = f"CXL has no function `{written}`; write `{form}`"
    return Diagnostic(codes.FUNCTION_CALL, at, message, None, (replacement(call.span, form),))


def _rewritten(checked: Checked, call: Call) -> str | None:
    name, arguments = call.function.text.lower(), call.arguments
    texts = [checked.written(argument) for argument in arguments]
    form = None
    if name in ("today", "current_date", "getdate") and not arguments:
        return 'now.format_date("%F").to_date()'
    if name in ("coalesce", "ifnull", "nvl", "isnull") and len(arguments) > 1:
        form = " ?? ".join(map(checked.operand, arguments))
    elif name in ("iif", "iff", "ifelse") and len(arguments) == 3:
        form = "if {} then {} else {}".format(*texts)
    if form:
        alone = isinstance(checked.parents[call], syntax.Statement) or call.parentheses
        return form if alone else f"({form})"
    method = {"greatest": "max", "least": "min"}.get(name) or method_meant(name)
    return (
        f"{checked.operand(arguments[0])}.{method}({', '.join(texts[1:])})" if method and arguments else None
    )
