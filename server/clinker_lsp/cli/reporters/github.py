"""`--format github`: workflow commands, which GitHub Actions turns into annotations."""

from collections.abc import Sequence
from typing import TextIO

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_engine.text.wording import visible
from clinker_lsp.cli.reporters.location import Location

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def report(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    for finding in findings:
        at = Location.of(finding.source, finding.diagnostic.at)
        properties = {"file": at.path, "line": at.line, "endLine": at.end_line}
        # GitHub takes columns only within one line.
        if at.line == at.end_line:
            properties |= {"col": at.column, "endColumn": at.end_column}
        properties["title"] = finding.diagnostic.code.name
        listed = ",".join(
            f"{key}={visible(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items()
        )
        message = visible(finding.diagnostic.message).translate(_IN_MESSAGE)
        print(f"::{_LEVELS.get(finding.severity, 'notice')} {listed}::{message}", file=stream)
