"""Checks a CXL program in its scope, running each pass in turn."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial

from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.grouping import check_grouping
from clinker_engine.cxl.checker.inference import infer
from clinker_engine.cxl.checker.placement import check_placement
from clinker_engine.cxl.checker.resolve import Resolved, resolve
from clinker_engine.cxl.lints.registry import lint
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.scope import CxlContext, Scope
from clinker_engine.cxl.semantic_model import Checked, Module
from clinker_engine.cxl.syntax import Program
from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.codes.cxl_traps import FAULTY_DEFINITION
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, apply_edits
from clinker_engine.text.source import SourceText, Span
from clinker_engine.values.types import UNKNOWN, Type

Diagnostics = list[Diagnostic[Span]]

# Each fix is tried before it is offered, unless that means checking more than this many characters.
_TRIAL_BUDGET = 20_000
# The search for what a name meant goes through every column, so only so many are explained.
_MOST_UNKNOWN = 100


def check(text: str, scope: Scope, module: Module | None = None) -> Checked:
    """Checks `text`, and never raises. If `text` is a module's source, `module` is that module."""
    checked = _check(module.program if module else _parse_in_scope(text, scope), scope, module)
    if not checked.diagnostics:
        return checked
    fixes = sum(len(found.fixes) for found in checked.diagnostics)
    if module or not 0 < fixes * len(text) <= _TRIAL_BUDGET:
        return checked
    return checked.replace(
        diagnostics=tuple(
            found.replace(fixes=tuple(fix for fix in found.fixes if _fixes(checked, found, fix)))
            for found in checked.diagnostics
        )
    )


def _parse_in_scope(text: str, scope: Scope) -> Program:
    """Parses `text`, undoing the parser's guesses for words that really are names in this scope."""
    read = parse if scope.role.takes_statements else partial(parse, expression=True)
    program = read(text)
    if not program.guesses:
        return program
    defined = {node.name.text for node in program.nodes if isinstance(node, syntax.Let)}
    real = frozenset(word.text for word in program.guesses if word.text in defined or scope.owners(word.text))
    literal = read(text, real)
    return literal if len(literal.errors) <= len(program.errors) else program


def _check(program: Program, scope: Scope, module: Module | None) -> Checked:
    resolved = resolve(program, scope, module)
    types: dict[syntax.Expr, Type] = {}
    checked = Checked(program, scope, types, resolved.references, ())
    mistyped = infer(checked, types)
    errors = [*_did_you_mean(checked, resolved, module), *check_placement(checked), *check_grouping(checked)]
    if module:
        from clinker_engine.cxl.checker.module_rules import check_definitions

        errors = [found.replace(clinker_code=None) for found in (*errors, *check_definitions(checked))]
        # Clinker looks at the types in a module only when it is called.
        mistyped = [found.replace(code=FAULTY_DEFINITION, clinker_code=None) for found in mistyped]
    errors += mistyped
    if errors or program.errors:
        errors = _one_for_each_mistake(program, errors, types)
    found = [*errors, *lint(checked, errors)]
    return checked.replace(diagnostics=tuple(sorted(found, key=lambda one: one.at))) if found else checked


def _did_you_mean(checked: Checked, resolved: Resolved, module: Module | None) -> Diagnostics:
    errors: Diagnostics = []
    if checked.program.guesses:
        from clinker_engine.cxl.checker.foreign_calls import guessed

        code = _code_for_guesses(checked)
        errors += (found.replace(clinker_code=code) for found in guessed(checked, resolved.imports, module))
    if resolved.unknown or resolved.shadowing:
        from clinker_engine.cxl.checker.unresolved import unresolved

        errors += unresolved(checked, resolved.replace(unknown=resolved.unknown[:_MOST_UNKNOWN]))
    return errors


def _code_for_guesses(checked: Checked) -> str | None:
    """Clinker's code for a call like `any(x)`, which it reads as a name and a second statement."""
    literal = parse(checked.text, frozenset(word.text for word in checked.program.guesses))
    if literal.errors:
        return None
    return "E202" if checked.scope.role is CxlContext.CULL and len(literal.statements) > 1 else "E203"


def _one_for_each_mistake(
    program: Program, errors: Diagnostics, types: dict[syntax.Expr, Type]
) -> Diagnostics:
    """Drops follow-on errors: a line that parsed as several statements keeps only its first."""
    runs = _misparsed(program)
    spans = [Span(run[0].span.start, run[-1].span.end) for run in runs]
    reported: set[int] = set()
    kept = list(program.errors)
    for index, error in enumerate([*program.errors, *errors]):
        place = bisect_right(spans, (error.at.start, len(program.text))) - 1
        inside = place >= 0 and spans[place].touches(error.at.start)
        if index >= len(program.errors) and not (inside and place in reported):
            kept.append(error)
        if inside:
            reported.add(place)
    for place in reported:
        types.update(
            (statement.value, UNKNOWN) for statement in runs[place] if isinstance(statement, syntax.Emit)
        )
    return list({(error.at, error.code): error for error in reversed(kept)}.values())


def _misparsed(program: Program) -> list[list[syntax.Statement]]:
    """The broken statements, and the runs of statements on one line where the later ones are bare."""
    runs: list[list[syntax.Statement]] = []
    for node in program.nodes:
        if isinstance(node, syntax.Statement) and not isinstance(node, syntax.EmitEach):
            gap = program.text[runs[-1][-1].span.end : node.span.start] if runs else "\n"
            if isinstance(node, syntax.Bare) and not gap.strip(" \t"):
                runs[-1].append(node)
            else:
                runs.append([node])
    return [
        run
        for run in runs
        if len(run) > 1 or any(isinstance(part, syntax.Broken) for part in run[0].children)
    ]


def _fixes(checked: Checked, found: Diagnostic[Span], fix: Fix[Span]) -> bool:
    """Whether the fix removes its diagnostic and brings no new error."""

    def tally(diagnostics: Sequence[Diagnostic[Span]]) -> Counter[str]:
        return Counter(
            one.code.name
            for one in diagnostics
            if one.code.severity is Severity.ERROR or one.code.name == found.code.name
        )

    text = apply_edits(SourceText(checked.text), fix.edits).text
    after = _check(_parse_in_scope(text, checked.scope), checked.scope, None)
    return tally(after.diagnostics) <= tally([one for one in checked.diagnostics if one is not found])
