"""Operators and literals that do not give what they seem to."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.signatures import NUMBERS, UNSURE
from clinker_engine.cxl.semantic_model import Checked, Findings, Local
from clinker_engine.cxl.syntax import ARITHMETIC, Binary, Literal, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import an
from clinker_engine.values.types import Kind


def arithmetic(checked: Checked, node: Binary) -> Findings:
    operator = node.operator.text
    if operator not in ARITHMETIC:
        return
    left, right, kind = constant(node.left), constant(node.right), checked.types[node].kind
    if operator in "/%" and right == 0 and (operator == "/" or kind is Kind.INT):
        # `if bad then 1 / 0` is the way to fail a row on purpose.
        if not checked.scope.role.aggregates and (left is None or not checked.is_guarded(node)):
            yield Diagnostic(traps.FAILS_WHEN_RUN, node.right.span, "dividing by zero fails on every row")
    elif operator == "/" and type(left) is type(right) is int and left % right:
        whole = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        fix = replacement(node.left.span, f"{left}.0")
        message = f"both sides are ints, so this is {whole}; write `{left}.0 / {right}` to keep the fraction"
        code = traps.INTEGER_DIVISION.hint_if(whole != 0 and not _is_factor(checked, node))
        yield Diagnostic(code, node.span, message, fixes=(fix,))
    elif kind not in NUMBERS | UNSURE and kind is not Kind.NULL and (operator, kind) != ("+", Kind.STRING):
        advice = "; use `diff_days`" if kind is Kind.DATE else ""
        yield Diagnostic(
            traps.ALWAYS_NULL, node.span, f"`{operator}` on {an(kind)} always gives null{advice}"
        )


def _is_factor(checked: Checked, value: syntax.Expr) -> bool:
    """Whether a value scales something or meets a fraction, itself or through a `let`."""
    uses: list[syntax.SyntaxNode] = [value]
    if isinstance(let := checked.parents[value], syntax.Let):
        uses = [
            use
            for use, found in checked.references.items()
            if isinstance(found, Local) and found.binder is let and use is not let
        ]
    return any(
        isinstance(parent := checked.parents[use], Binary)
        and (
            parent.operator.text in ("*", "/")
            or any(checked.types[side].kind in NUMBERS - {Kind.INT} for side in (parent.left, parent.right))
        )
        for use in uses
    )


def coalesce(checked: Checked, node: Binary) -> Findings:
    rest = node.right
    if (
        node.operator.text != "??"
        or not isinstance(rest, Binary)
        or rest.parentheses
        or rest.operator.text == "??"
    ):
        return
    first = rest
    while isinstance(first.left, Binary) and not first.left.parentheses:
        first = first.left
    fallback = constant(first.left)
    may_be_meant = False
    if rest.operator.text in ARITHMETIC:
        # `n ?? 60 * 60` and `n ?? m + 1` may well be meant.
        mistaken = fallback is not None and (first.operator.text in "+-" or fallback in (0, 1))
        # So may `name ?? "guest-" + id` and `n ?? 10 + m`, but nobody adds to nothing on purpose.
        may_be_meant = fallback not in (0, 1) and bool(str(fallback).strip())
    else:
        mistaken = isinstance(fallback, bool) or checked.types[node.left].kind not in (Kind.BOOL, *UNSURE)
    if mistaken:
        pair = Span(node.span.start, first.left.outer.end)
        meant = f"({pair.of(checked.text)})"
        message = (
            f"`??` binds last, so all of `{checked.written(rest)}` is the fallback; write `{meant}` to "
            "apply it first"
        )
        code = traps.COALESCE_PRECEDENCE.hint_if(may_be_meant)
        yield Diagnostic(code, node.span, message, fixes=(replacement(pair, meant),))


def index(checked: Checked, node: syntax.Subscript) -> Findings:
    kind, position = checked.types[node.receiver].kind, constant(node.index)
    if kind not in (Kind.ARRAY, Kind.MAP, Kind.NULL, *UNSURE):
        advice = "; use `substring`" if kind is Kind.STRING else ""
        yield Diagnostic(traps.ALWAYS_NULL, node.span, f"indexing {an(kind)} always gives null{advice}")
    elif kind is Kind.ARRAY and type(position) is int and position < 0:
        from_length = f"{checked.operand(node.receiver)}.length() - {-position}"
        fix = replacement(node.index.span, from_length, "Count from the length")
        message = "a negative index always gives null; it does not count from the end"
        yield Diagnostic(traps.ALWAYS_NULL, node.index.span, message, fixes=(fix,))


def non_ascii(checked: Checked, node: Literal) -> Findings:
    is_garbled = isinstance(node.value, str) and not node.value.isascii()
    if is_garbled and not isinstance(checked.parents[node], syntax.TraceStatement):
        character = next(one for one in node.span.of(checked.text) if not one.isascii())
        garbled = character.encode(errors="replace").decode("latin-1")
        becomes = f"`{garbled}`" if garbled.isprintable() else f"{len(garbled)} other characters"
        message = (
            f"Clinker turns `{character}` in a literal into {becomes}; put the text in `pipeline.vars`, "
            "where it is safe"
        )
        yield Diagnostic(traps.NON_ASCII_LITERAL, node.span, message)


LINTS = ((Binary, arithmetic), (Binary, coalesce), (syntax.Subscript, index), (Literal, non_ascii))
