"""`clinker-lsp eval`: evaluates CXL on one row."""

import argparse
import json
import sys
from pathlib import Path
from typing import NoReturn

from clinker_engine.cxl import scope, syntax
from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.compiler.bindings import Bindings, Cell, Emitted, Fixed, Row
from clinker_engine.cxl.compiler.programs import BARE_VALUE, compile_transform
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.codes.cxl_traps import DISCARDED_VALUE
from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_engine.text.source import SourceText
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, Type
from clinker_engine.values.values import Value, kind_of, parse_int, to_literal
from clinker_lsp.cli.reporters.text import excerpts, headline, report
from clinker_lsp.cli.terminal import Paint
from clinker_lsp.cli.usage import UsageError

_NAME = Path("EXPR")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expression", metavar="EXPR", help="an expression, or the statements of a transform")
    parser.add_argument("--row", default="{}", metavar="JSON", help='the columns, as in {"qty": 3}')


def main(arguments: argparse.Namespace) -> int:
    row, source = _row(arguments.row), SourceText(arguments.expression, _NAME)
    types = {name: ANY if value is None else Type(kind_of(value)) for name, value in row.items()}
    checked = check(source.text, scope.Scope(row=scope.RowType(types)))
    statements = checked.program.statements
    if not statements and not checked.diagnostics:
        raise UsageError("there is no CXL to evaluate")
    gives_value = bool(statements) and isinstance(statements[-1], syntax.Bare) and not checked.emits
    findings = [
        FileDiagnostic(source, diagnostic)
        for diagnostic in checked.diagnostics
        if diagnostic.code.severity.serious and not (gives_value and diagnostic.code is DISCARDED_VALUE)
    ]
    report(findings, sys.stderr)
    if any(finding.severity is Severity.ERROR for finding in findings):
        return 1
    names = [BARE_VALUE] if gives_value else list(checked.emits)
    try:
        results = _evaluate(checked, row, names)
    except EvalError as error:
        paint, places = Paint(sys.stderr), [(source, site.span, "") for site in [error.site] if site]
        lines = excerpts(Severity.ERROR, places, [], paint)
        print(headline(Severity.ERROR, None, error.message, paint), *lines, sep="\n", file=sys.stderr)
        return 1
    for result in results:
        print(to_literal(result[0] if gives_value else dict(zip(names, result, strict=True))))
    if not results:
        print("the row is filtered out", file=sys.stderr)
    return 0


def _evaluate(checked: Checked, row: dict[str, Value], names: list[str]) -> list[Row]:
    def fail(_: Row, error: EvalError) -> NoReturn:
        raise error

    layout = Bindings({name: Cell(index) for index, name in enumerate(row)})
    run, _ = compile_transform(checked, layout, [Emitted(name, Fixed(None)) for name in names])
    return run([tuple(row.values())], fail)


def _row(text: str) -> dict[str, Value]:
    try:
        row = json.loads(text, parse_int=_number)
        # Raises `RecursionError` here, rather than later, for a row that is nested too deeply.
        to_literal(row)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"`--row` cannot be read as JSON: {error}") from None
    if not isinstance(row, dict):
        raise UsageError('`--row` must be a JSON object, as in {"qty": 3}')
    return row


def _number(digits: str) -> int | float:
    """Parses a JSON integer. One past 64 bits becomes a float, as in a JSON source."""
    number = parse_int(digits)
    return float(digits) if number is None else number
