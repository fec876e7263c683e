"""`--format sarif`: SARIF 2.1.0, for code scanning services."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from clinker_engine.diagnostics.code import Code, Severity
from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_lsp import __version__
from clinker_lsp.cli.reporters.location import Location

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}


def report(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    codes = dict.fromkeys(finding.diagnostic.code for finding in findings)
    run = {
        "tool": {"driver": {"name": "clinker-lsp", "version": __version__, "rules": list(map(_rule, codes))}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    print(json.dumps({"version": "2.1.0", "runs": [run]}, indent=2), file=stream)


def _rule(code: Code) -> dict[str, object]:
    return {"id": code.name, "shortDescription": {"text": code.summary}, "help": {"text": code.explanation}}


def _result(finding: FileDiagnostic) -> dict[str, object]:
    return {
        "ruleId": finding.diagnostic.code.name,
        "level": _LEVELS.get(finding.severity, "note"),
        "message": {"text": finding.diagnostic.message},
        "locations": [_location(Location.of(finding.source, finding.diagnostic.at))],
        "relatedLocations": [
            _location(Location.of(source, span)) | {"id": number, "message": {"text": note}}
            for number, (source, span, note) in enumerate(finding.related())
        ],
    }


def _location(at: Location) -> dict[str, object]:
    uri = Path(at.path).as_uri() if Path(at.path).is_absolute() else quote(at.path, errors="surrogateescape")
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.end_line,
        "endColumn": at.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
