"""Conditions that are not booleans, or that have the same answer on every row."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.signatures import UNSURE
from clinker_engine.cxl.parser.literals import quoted
from clinker_engine.cxl.satisfiability import conflicting_operands, never_met
from clinker_engine.cxl.semantic_model import Checked, Findings
from clinker_engine.cxl.syntax import COMPARISONS, LOGICAL, Binary, Expr, Literal, MethodCall, Word, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import counted, listed, nearest
from clinker_engine.values.types import NULL, Kind, unify

_KEEPS_CASE = frozenset({"trim", "trim_start", "trim_end", "left", "right", "substring"})
_TYPE_NAMES = ("null", "bool", "int", "float", "decimal", "string", "date", "datetime", "array", "map")


def not_a_condition(checked: Checked, expr: Expr | None, outcome: str) -> Findings:
    if expr and (given := checked.types[expr]).kind not in (Kind.BOOL, Kind.NULL, *UNSURE):
        message = f"this is `{given}`, not a condition, so {outcome}; compare it with something"
        yield Diagnostic(traps.NOT_A_CONDITION, expr.span, message)


def if_(checked: Checked, node: syntax.If) -> Findings:
    yield from not_a_condition(checked, node.condition, "the `then` branch is never taken")


def negation(checked: Checked, node: syntax.Unary) -> Findings:
    if node.operator.text == "not":
        yield from not_a_condition(checked, node.operand, "`not` is never true of it")


def logic(checked: Checked, node: Binary) -> Findings:
    operator, parent = node.operator.text, checked.parents[node]
    if operator not in LOGICAL:
        return
    for side in (node.left, node.right):
        yield from not_a_condition(checked, side, f"`{operator}` never takes it for true")
    inner = isinstance(parent, Binary) and parent.operator.text == operator
    if not inner and (pair := conflicting_operands(node, checked)):
        first, second = (f"`{checked.written(part)}`" for part in pair)
        both = (
            f"no row can meet both {first} and {second}"
            if operator == "and"
            else f"every row meets {first} or {second}"
        )
        other = "or" if operator == "and" else "and"
        fixes = (replacement(node.operator.span, other),) if pair == (node.left, node.right) else ()
        yield Diagnostic(traps.CONSTANT_CONDITION, node.span, f"{both}; did you mean `{other}`?", fixes=fixes)
    elif not inner and operator == "and" and never_met(syntax.operands(node, "and"), checked):
        yield Diagnostic(
            traps.CONSTANT_CONDITION, node.span, "no row can meet all the parts of this condition"
        )


def filters(checked: Checked, program: syntax.Program) -> Findings:
    if len(program.of(syntax.Filter)) < 2:
        return
    tests = [one.condition for one in program.statements if isinstance(one, syntax.Filter)]
    bound = [node.name.text for node in checked.references if isinstance(node, syntax.Let)]
    # The solver knows a value by its text, so each name must mean one thing throughout.
    is_rebound = len(set(bound)) < len(bound) or any(map(checked.scope.owners, bound))
    if len(tests) > 1 and not is_rebound and never_met(tests, checked):
        last = next(tests[end] for end in range(1, len(tests)) if never_met(tests[: end + 1], checked))
        message = "no row that passes the filters above can meet this one; a row must pass every `filter`"
        yield Diagnostic(traps.CONSTANT_CONDITION, last.span, message)


def comparison(checked: Checked, node: Binary) -> Findings:
    operator = node.operator.text
    if operator not in COMPARISONS:
        return
    kinds = {checked.types[side].kind for side in (node.left, node.right)}
    if operator in ("==", "!="):
        answer = "never true" if operator == "==" else "always true"
        yield from _unreachable(checked, node.left, node.right, node.span, answer)
        yield from _unreachable(checked, node.right, node.left, node.span, answer)
        if Kind.NULL not in kinds and kinds & {Kind.ARRAY, Kind.MAP}:
            message = (
                f"an array or a map equals nothing, so this is {answer}; use `is_empty()`, or compare "
                '`join(",")`'
            )
            yield Diagnostic(traps.CONSTANT_CONDITION, node.span, message)
    elif odd := kinds & {Kind.NULL, Kind.BOOL, Kind.ARRAY, Kind.MAP}:
        yield Diagnostic(
            traps.CONSTANT_CONDITION,
            node.span,
            f"`{min(odd)}` has no order, so `{operator}` is never true of it",
        )


def search(checked: Checked, call: MethodCall) -> Findings:
    name, argument = call.method.text, next(iter(call.arguments), None)
    if argument and name in ("starts_with", "ends_with", "contains"):
        yield from _unreachable(checked, call.receiver, argument, call.span, "never true", whole=False)
    elif isinstance(argument, syntax.Closure) and name in ("filter", "find", "any"):
        yield from not_a_condition(checked, argument.body, f"`{name}` finds nothing")


def arms(checked: Checked, node: syntax.Match) -> Findings:
    taken: set[object] = set()
    for arm in node.arms:
        pattern, value = arm.pattern, constant(arm.pattern)
        key = (
            "_"
            if isinstance(pattern, syntax.Wildcard)
            else None
            if value is None
            else (value, type(value) is bool)
        )
        if "_" in taken or (key and key in taken):
            yield Diagnostic(
                traps.CONSTANT_CONDITION,
                pattern.span,
                "this arm is never reached: an earlier one takes its rows",
            )
        elif not node.subject:
            yield from not_a_condition(checked, pattern, "this arm is never taken")
        elif (given := checked.types[pattern]) != NULL and not unify(
            subject := checked.types[node.subject], given
        ):
            advice = "; to test conditions, write `match { ... }` with no subject" * (given.kind is Kind.BOOL)
            if Kind.DECIMAL not in (given.kind, subject.kind):
                message = f"this arm is never taken: it is `{given}`, and the subject is `{subject}`{advice}"
                yield Diagnostic(traps.CONSTANT_CONDITION, pattern.span, message)
        else:
            yield from _unreachable(checked, node.subject, pattern, pattern.span, "never matched")
        taken.add(key)


def _unreachable(
    checked: Checked, made: Expr, wanted: Expr, at: Span, answer: str, *, whole: bool = True
) -> Findings:
    """Reports `wanted` if it is text that the last methods of `made` can never give."""
    if not (isinstance(wanted, Literal) and isinstance(text := wanted.value, str) and text.isascii()):
        return
    if found := _never_gives(made, text, whole):
        reason, better = found
        fixes = (replacement(wanted.span, quoted(better, checked.text[wanted.span.start])),) if better else ()
        yield Diagnostic(traps.CONSTANT_CONDITION, at, f"{reason}, so this is {answer}", fixes=fixes)


def _never_gives(made: Expr, text: str, whole: bool) -> tuple[str, str | None] | None:
    match made:
        case MethodCall(method=Word(text="type_of")) if whole and text not in _TYPE_NAMES:
            return f"`type_of` gives one of {listed(_TYPE_NAMES, most=10)}", nearest(text, _TYPE_NAMES)
        case MethodCall(method=Word(text="left" | "right" as name), arguments=[Literal(value=int(most))]) if (
            len(text) > most
        ):
            return f"`{name}({most})` gives at most {counted(most, 'character')}", None
        case MethodCall(method=Word(text="trim")) if whole and text != text.strip(" "):
            return "`trim` leaves no space at either end", text.strip(" ")
    while isinstance(made, MethodCall) and made.method.text in _KEEPS_CASE:
        made = made.receiver
    if isinstance(made, MethodCall) and (case := made.method.text) in ("upper", "lower"):
        cased = text.upper() if case == "upper" else text.lower()
        return (f"`{case}` gives only {case}-case letters", cased) if cased != text else None
    return None


LINTS = (
    (syntax.If, if_),
    (syntax.Unary, negation),
    (Binary, logic),
    (syntax.Program, filters),
    (Binary, comparison),
    (MethodCall, search),
    (syntax.Match, arms),
)
