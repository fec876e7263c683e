"""A `distinct` that compares other values than it seems to."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Findings
from clinker_engine.diagnostics.codes.cxl_traps import DISTINCT_KEY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.text.source import Span
from clinker_engine.values.types import Kind

_CLEANING = frozenset(
    {"upper", "lower", "trim", "trim_start", "trim_end", "replace", "pad_left", "round", "round_to"}
)


def cleans(checked: Checked, emit: syntax.Emit) -> bool:
    """Whether an `emit` only tidies up its own column, as in `emit email = email.trim().lower()`."""
    value = emit.value
    while isinstance(value, syntax.MethodCall) and value.method.text in _CLEANING:
        value = value.receiver
    return value is not emit.value and checked.references.get(value) == ColumnRef(emit.name.text)


def keys(checked: Checked, program: syntax.Program) -> Findings:
    if checked.scope.role is not CxlContext.TRANSFORM:
        return
    cleaned: syntax.Emit | None = None
    earlier: dict[Kind, syntax.Distinct] = {}
    for statement in program.statements:
        match statement:
            case syntax.Emit() if cleans(checked, statement):
                cleaned = statement
            case syntax.Distinct(by=None) if cleaned:
                message = (
                    f"`distinct` compares the input's rows, not the `{cleaned.name.text}` emitted above, so "
                    "rows that have become equal stay; move it to a transform after this one"
                )
                related = (Related[Span](cleaned.name.span, "emitted here"),)
                yield Diagnostic(DISTINCT_KEY, statement.span, message, related=related)
            case syntax.Distinct(by=syntax.Name() as by) if isinstance(checked.references.get(by), ColumnRef):
                kind = checked.types[by].kind
                first = earlier.setdefault(Kind.FLOAT if kind is Kind.INT else kind, statement)
                if first is not statement and first.by and kind is not Kind.UNKNOWN:
                    message = (
                        "every `distinct` of a transform shares one set of values, so a row is dropped too "
                        f"if its `{by.name}` has been seen as a `{first.by.name}`; use two transforms"
                    )
                    related = (Related[Span](first.span, "shares the set"),)
                    yield Diagnostic(DISTINCT_KEY, statement.span, message, related=related)


LINTS = ((syntax.Program, keys),)
