"""The formats for programs: `github`, `json` and `sarif`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from clinker_engine.diagnostics.code import Code, Severity
from clinker_engine.diagnostics.diagnostic import FileDiagnostic, with_newline
from clinker_engine.lazy import LazyModule
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_engine.workspace.paths import real_path
from clinker_lsp import __version__
from clinker_lsp.cli.terminal import Location

if TYPE_CHECKING:
    import json
else:
    json = LazyModule("json")

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def as_github(findings: Sequence[FileDiagnostic], stream: TextIO) -> None:
    """Workflow commands, which GitHub Actions turns into annotations."""
    for finding in findings:
        at = _in_repository(finding.source, finding.diagnostic.at)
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


def _in_repository(source: SourceText, span: Span) -> Location:
    """GitHub finds a file by its path from the repository's top, wherever the command ran."""
    from clinker_engine.workspace.git import GitError, repository_of

    at = Location.of(source, span)
    if source.path:
        path = real_path(source.path.parent) / source.path.name
        # The current folder's comes first, since the file may be in a submodule of it.
        for start in Path.cwd(), path:
            with suppress(GitError, ValueError):
                return at.replace(path=path.relative_to(repository_of(start)).as_posix())
    return at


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
        "results": list(map(_result, findings, _fingerprints(findings))),
    }
    print(json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2), file=stream)


def _rule(code: Code) -> dict[str, object]:
    return {
        "id": code.name,
        "shortDescription": {"text": _without_placeholders(code.summary)},
        "fullDescription": {"text": _without_placeholders(code.explanation)},
        "help": {"text": _without_placeholders(code.explanation)},
    }


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _message(text: str) -> dict[str, str]:
    """Unescaped, SARIF takes `{0}` for a placeholder and `[a](1)` for a link."""
    return {"text": re.sub(r"(\\*)([][])", r"\1\1\\\2", _without_placeholders(text))}


def _fingerprints(findings: Sequence[FileDiagnostic]) -> Iterator[str]:
    """A service knows a finding again by its code and its line's text, wherever the line has moved."""
    from hashlib import sha256

    seen = Counter[tuple[Path | None, str]]()
    for finding in findings:
        text, start = finding.source.text, finding.diagnostic.at.start
        end = text.find("\n", start)
        line = text[text.rfind("\n", 0, start) + 1 : None if end < 0 else end].strip()
        digest = sha256(f"{finding.diagnostic.code.name} {line}".encode(errors="replace")).hexdigest()[:16]
        seen[finding.source.path, digest] += 1
        yield f"{digest}:{seen[finding.source.path, digest]}"


def _result(finding: FileDiagnostic, fingerprint: str) -> dict[str, object]:
    return {
        "ruleId": finding.diagnostic.code.name,
        "level": _LEVELS.get(finding.severity, "note"),
        "message": _message(finding.diagnostic.message),
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        "locations": [_location(_in_repository(finding.source, finding.diagnostic.at))],
        "relatedLocations": [
            _location(_in_repository(source, span)) | {"id": number, "message": _message(note)}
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
