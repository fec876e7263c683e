"""`clinker-lsp run`: runs a pipeline on its whole input and writes its sinks."""

import argparse
import sys
from pathlib import Path

from clinker_engine.analysis.concealment import concealed, secrets_of
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.code import Severity
from clinker_engine.run.errors import RunError, Status
from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.outcome import Outcome
from clinker_engine.text.wording import counted, shortened, visible
from clinker_engine.workspace.files import EVERYWHERE
from clinker_engine.workspace.paths import absolute
from clinker_lsp.cli import pipeline
from clinker_lsp.cli.progress import progress_line
from clinker_lsp.cli.reporters import text
from clinker_lsp.cli.terminal import Paint, shown_path
from clinker_lsp.cli.usage import add_invocation, existing_file, flags_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("typed_file", type=_typed_file, metavar="FILE")
    parser.add_argument(
        "--out-dir", type=absolute, metavar="DIR", help="write below DIR, not where Clinker would"
    )
    pipeline.add_fixture(parser)
    add_invocation(parser)


def _typed_file(text: str) -> Path:
    existing_file(text)
    return Path(text)


def main(arguments: argparse.Namespace) -> int:
    file = absolute(arguments.typed_file)
    # As with Clinker, whoever runs a pipeline lets it read whatever it names.
    arguments.allow_read = [EVERYWHERE]
    if not (analysis := pipeline.load(file, flags_of(arguments))):
        return Status.INVALID
    serious = [found for found in analysis.diagnostics if found.code.severity.serious]
    pipeline.show(analysis.source, analysis.blocking_errors or serious)
    if analysis.blocking_errors:
        print("Nothing was run.", file=sys.stderr)
        return Status.INVALID
    if analysis.invocation.run_from == Path.cwd() and ".." in arguments.typed_file.parts:
        print(
            "Clinker fails to run a pipeline whose path holds `..`; give its absolute path.", file=sys.stderr
        )
        return Status.INVALID
    fixtures = pipeline.chosen_fixtures(arguments, analysis)
    with progress_line() as progress:
        outcome = run_pipeline(
            analysis, analysis.workspace, out_dir=arguments.out_dir, fixtures=fixtures, progress=progress
        )
    _report(outcome, analysis)
    return outcome.status


def _report(outcome: Outcome, analysis: Analysis) -> None:
    for warning in outcome.warnings:
        _print_failure(warning, Severity.WARNING, analysis)
    if outcome.failure:
        _print_failure(outcome.failure, Severity.ERROR, analysis)
        print("Nothing was written.", file=sys.stderr)
    margin = max((len(f"{rows:,}") for _, rows in outcome.written), default=0)
    for path, rows in sorted(outcome.written):
        print(f"{rows:>{margin},} {'row ' if rows == 1 else 'rows'}  {visible(shown_path(path))}")
    if outcome.dead_letters:
        print(f"{counted(outcome.dead_letters, 'row')} failed and went to the dead letters.", file=sys.stderr)


def _print_failure(failure: RunError, severity: Severity, analysis: Analysis) -> None:
    row = failure.file and shown_path(failure.file) + (f", line {failure.line}" if failure.line else "")
    facts = {"node": failure.node, "expression": failure.expression, "file": row, "column": failure.column}
    secrets = secrets_of(analysis.source, analysis.workspace.environment)
    notes = [f"{name}: {shortened(concealed(fact, secrets), 200)}" for name, fact in facts.items() if fact]
    if failure.value is not None:
        notes.append(f"value: {shortened(concealed(failure.value, secrets), 200)!r}")
    paint = Paint(sys.stderr)
    places = [(analysis.source, failure.span, "")] if failure.span else []
    lines = [
        text.headline(severity, None, concealed(failure.message, secrets), paint),
        *text.excerpts(severity, places, notes, paint),
    ]
    print(*lines, "", sep="\n", file=sys.stderr)
