"""`clinker-lsp check`: reports the diagnostics of files, and can fix them."""

import argparse
import sys
from typing import TYPE_CHECKING

from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.codes.data import MISSING_DATA, MISSING_FOLDER
from clinker_engine.diagnostics.codes.graph import OLD_SPELLING
from clinker_engine.diagnostics.codes.yaml import UNSET_ENVIRONMENT
from clinker_engine.diagnostics.diagnostic import FileDiagnostic
from clinker_engine.lazy import LazyModule
from clinker_engine.text.wording import counted, visible
from clinker_engine.workspace.paths import absolute
from clinker_lsp.cli.checking import STDIN, checked_files
from clinker_lsp.cli.reporters.machine import as_github, as_json, as_sarif
from clinker_lsp.cli.reporters.text import concise, report
from clinker_lsp.cli.terminal import shown_path
from clinker_lsp.cli.usage import (
    ExistingPaths,
    UsageError,
    add_allow_read,
    add_invocation,
)
from clinker_lsp.crashes import CRASHED
from clinker_lsp.ide.fixes import bulk_fix

if TYPE_CHECKING:
    from clinker_lsp.cli import tenants
else:
    tenants = LazyModule("clinker_lsp.cli.tenants")

FORMATS = {"text": report, "concise": concise, "json": as_json, "github": as_github, "sarif": as_sarif}
# Advice that is always printed. It fails no check: the pipeline may run elsewhere, or on an older Clinker.
_STOPS_CLINKER_HERE = (MISSING_DATA, MISSING_FOLDER, OLD_SPELLING, UNSET_ENVIRONMENT)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        action=ExistingPaths,
        const=STDIN,
        metavar="PATH",
        help="files, folders (default: .) or - for standard input",
    )
    add("--format", choices=FORMATS, default="text")
    add("--strict", action="store_true", help="fail on warnings too")
    add("--advice", action="store_true", help="show infos and hints too")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--diff", action="store_true", help="print what --fix would change, and change nothing")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, apply the unsafe fixes too")
    add(
        "--only-pipelines",
        action="store_true",
        help="skip named files that are excluded or not Clinker's; check the users of a named file too",
    )
    add("--stdin-filename", type=absolute, default="-", metavar="PATH", help="the path of standard input")
    add_allow_read(parser)
    add_invocation(parser)


def main(arguments: argparse.Namespace) -> int:
    fixing = arguments.fix or arguments.diff
    if arguments.unsafe_fixes and not fixing:
        raise UsageError("--unsafe-fixes needs --fix or --diff")
    # A diff, or fixed standard input, takes standard output for itself.
    stream = sys.stderr if arguments.diff or (fixing and STDIN in arguments.paths) else sys.stdout
    findings: dict[object, FileDiagnostic] = {}
    crashed = False
    files = []
    for checked in checked_files(arguments):
        files.append(checked)
        if checked.crash:
            crashed = True
            print(f"{visible(shown_path(checked.source.path))}: {checked.crash}", file=sys.stderr)
        for key, finding in checked.findings.items():
            findings.setdefault(key, finding)
    broken = [(one.source, breakage) for one in files for breakage in one.breakages]
    if any(one.meets_tenants for one in files):
        findings = dict(enumerate(tenants.with_breakages(list(findings.values()), broken)))
    shown = [finding for finding in findings.values() if arguments.advice or finding.severity.serious]
    advice = [] if arguments.advice else [one for one in findings.values() if not one.severity.serious]
    obstacles = [one for one in advice if one.diagnostic.code in _STOPS_CLINKER_HERE]
    FORMATS[arguments.format](shown, stream)
    stream.flush()
    concise(obstacles, sys.stderr)
    if arguments.format == "text" and not crashed:
        summary = _summary(shown, len(obstacles), len(files), fixing)
        if hidden := len(advice) - len(obstacles):
            summary += f" `--advice` shows {counted(hidden, 'hidden finding')}."
        print(summary, file=sys.stderr)
    if crashed:
        return CRASHED
    severities = {finding.severity for finding in shown}
    return int(Severity.ERROR in severities or (arguments.strict and Severity.WARNING in severities))


def _summary(findings: list[FileDiagnostic], obstacles: int, files: int, fixing: bool) -> str:
    severities = [finding.severity for finding in findings]
    counts = [counted(severities.count(kind), kind.value) for kind in Severity if kind in severities]
    if obstacles:
        counts = [*(counts or ["no errors"]), f"{counted(obstacles, 'thing')} that would stop Clinker here"]
    summary = f"Checked {counted(files, 'file')}: {', '.join(counts) or 'no problems'}."
    safe = sum(bulk_fix(finding.diagnostic) is not None for finding in findings)
    fixable = sum(bulk_fix(finding.diagnostic, unsafe=True) is not None for finding in findings)
    if safe and not fixing:
        summary += f" `--fix` fixes {safe}."
    if fixable > safe:
        summary += f" `--fix --unsafe-fixes` fixes {fixable}; read its `--diff` first."
    return summary
