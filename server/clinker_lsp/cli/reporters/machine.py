"""The formats for programs: `github`, `json` and `sarif`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from clinker_engine.diagnostics.code import Code, Severity
from clinker_engine.diagnostics.diagnostic import FileDiagnostic, with_newline
from clinker_engine.text.wording import visible
from clinker_lsp import __version__
from clinker_lsp.cli.terminal import Location

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def as_github(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    """Workflow commands, which GitHub Actions turns into annotations."""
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


def as_json(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    """One array of diagnostics."""
    print(json.dumps([_entry(finding) for finding in findings], indent=2), file=stream)


def _entry(finding: FileDiagnostic) -> dict[str, object]:
    source, diagnostic = finding.source, finding.diagnostic
    return vars(Location.of(finding.source, finding.diagnostic.at)) | {
        "severity": finding.severity.value,
        "code": diagnostic.code.name,
        "clinker_code": diagnostic.clinker_code,
        "message": diagnostic.message,
        "fixes": [
            {
                "title": fix.title,
                "safe": fix.safe,
                "edits": [
                    vars(Location.of(source, edit.at)) | {"text": with_newline(edit.text, source)}
                    for edit in fix.edits
                ],
            }
            for fix in diagnostic.fixes
        ],
        "related": [
            vars(Location.of(file, span)) | {"message": note} for file, span, note in finding.related()
        ],
    }


def as_sarif(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    """SARIF 2.1.0, for code scanning services."""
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
    from urllib.parse import quote

    uri = Path(at.path).as_uri() if Path(at.path).is_absolute() else quote(at.path, errors="surrogateescape")
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.end_line,
        "endColumn": at.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
