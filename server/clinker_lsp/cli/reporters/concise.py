"""`--format concise`: one line for each diagnostic."""

from collections.abc import Sequence
from typing import TextIO

from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_lsp.cli.reporters.location import Location
from clinker_lsp.cli.reporters.text import headline
from clinker_lsp.cli.terminal import Paint


def report(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    paint = Paint(stream)
    for finding in findings:
        line = headline(finding.severity, finding.diagnostic.code.name, finding.diagnostic.message, paint)
        print(f"{Location.of(finding.source, finding.diagnostic.at)}: {line}", file=stream)
