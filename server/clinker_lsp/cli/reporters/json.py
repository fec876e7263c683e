"""`--format json`: one array of diagnostics, for programs."""

import json
from collections.abc import Sequence
from typing import TextIO

from clinker_engine.diagnostics.diagnostic import FileDiagnostic, with_newline
from clinker_lsp.cli.reporters.location import Location


def report(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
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
