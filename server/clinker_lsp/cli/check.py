"""`clinker-lsp check`: reports the diagnostics of files, and can fix them."""

import argparse
import codecs
import sys
from collections.abc import Iterator
from pathlib import Path

from clinker_engine.analysis.analyse import Shared
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.codes.data import MISSING_DATA, MISSING_FOLDER
from clinker_engine.diagnostics.codes.graph import OLD_SPELLING
from clinker_engine.diagnostics.codes.yaml import UNSET_ENVIRONMENT
from clinker_engine.diagnostics.diagnostic import FileDiagnostic, findings_of
from clinker_engine.text.source import LINE_BREAK, SourceText
from clinker_engine.text.wording import counted, visible
from clinker_engine.workspace.discovery import candidates
from clinker_engine.workspace.file_kinds import LAYER_KINDS, kind_of
from clinker_engine.workspace.files import absolute, real_path
from clinker_engine.workspace.saving import save_all
from clinker_lsp.cli import inputs
from clinker_lsp.cli.inputs import InputFile
from clinker_lsp.cli.reporters.machine import as_github, as_json, as_sarif
from clinker_lsp.cli.reporters.text import concise, report
from clinker_lsp.cli.terminal import Paint, shown_path
from clinker_lsp.cli.usage import (
    ExistingPaths,
    UsageError,
    add_allow_read,
    add_invocation,
    flags_of,
)
from clinker_lsp.crashes import CRASHED, crash_report
from clinker_lsp.ide.fixes import bulk_fix, fix_all

FORMATS = {"text": report, "concise": concise, "json": as_json, "github": as_github, "sarif": as_sarif}
STDIN = Path("-")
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
    seen: set[Path | None] = set()
    crashed = False
    # Fixing changes the files that would be shared.
    shared: Shared | None = None if fixing else {}
    with_tenants: list[Analysis] = []
    for found in _inputs(arguments, shared):
        if found.source.path in seen:
            continue
        seen.add(found.source.path)
        try:
            checked = _fixed(found, arguments) if fixing else found
        except OSError:
            raise
        except Exception as error:
            checked = found.replace(crash=error)
        if checked.crash:
            crashed = True
            print(f"{visible(shown_path(found.source.path))}: {crash_report(checked.crash)}", file=sys.stderr)
        base = checked.analysis
        if (
            checked.searched
            and base
            and base.pipeline
            and base.catalog.channels
            and not (arguments.channel or arguments.group)
        ):
            with_tenants.append(base)
        # Each user of a module, and each link to a file, repeats that file's diagnostics; keep one of each.
        for finding in findings_of(checked.source, checked.diagnostics):
            file = finding.source.path and real_path(finding.source.path)
            findings.setdefault((file, finding.diagnostic.at, finding.diagnostic.message), finding)
    if with_tenants or any(kind_of(one.source) in LAYER_KINDS for one in findings.values()):
        from clinker_lsp.cli.tenants import with_breakages

        findings = dict(enumerate(with_breakages(list(findings.values()), with_tenants, shared)))
    shown = [finding for finding in findings.values() if arguments.advice or finding.severity.serious]
    advice = [] if arguments.advice else [one for one in findings.values() if not one.severity.serious]
    obstacles = [one for one in advice if one.diagnostic.code in _STOPS_CLINKER_HERE]
    FORMATS[arguments.format](shown, stream)
    stream.flush()
    concise(obstacles, sys.stderr)
    if arguments.format == "text" and not crashed:
        summary = _summary(shown, len(obstacles), len(seen), fixing)
        if hidden := len(advice) - len(obstacles):
            summary += f" `--advice` shows {counted(hidden, 'hidden finding')}."
        print(summary, file=sys.stderr)
    if crashed:
        return CRASHED
    severities = {finding.severity for finding in shown}
    return int(Severity.ERROR in severities or (arguments.strict and Severity.WARNING in severities))


def _inputs(arguments: argparse.Namespace, shared: Shared | None) -> Iterator[InputFile]:
    flags, parts = flags_of(arguments), []
    for path in arguments.paths or [Path.cwd()]:
        if path == STDIN:
            yield inputs.piped(arguments.stdin_filename, flags)
        elif path.is_dir():
            yield from inputs.claimed(candidates(path), flags, shared)
        elif not arguments.only_pipelines:
            yield inputs.named(path, flags)
        else:
            found = next(inputs.claimed([path], flags, shared), None)
            if found:
                yield found
            if not (found and found.analysis and found.analysis.kind in ("pipeline", *LAYER_KINDS)):
                parts.append(path)
    yield from inputs.users_of(parts, flags, shared)


def _fixed(found: InputFile, arguments: argparse.Namespace) -> InputFile:
    path = found.source.path
    if not (found.analysis and path):
        return found
    analysis, count = fix_all(found.analysis, found.workspace, unsafe=arguments.unsafe_fixes)
    if arguments.diff:
        _print_diff(found.source, analysis.source)
        return found
    if STDIN in arguments.paths and path == arguments.stdin_filename:
        sys.stdout.buffer.write(analysis.source.text.encode())
    elif count:
        try:
            if not found.workspace.owns(path):
                raise PermissionError(0, "it is a link to a file outside the workspace")
            _save(real_path(path), analysis.source.text)
        except OSError as error:
            print(f"{visible(shown_path(path))}: cannot save the fixes: {error.strerror}", file=sys.stderr)
            return found
        print(f"{visible(shown_path(path))}: fixed {counted(count, 'finding')}", file=sys.stderr)
    return found.replace(source=analysis.source, analysis=analysis)


def _save(path: Path, text: str) -> None:
    # Opened for writing too, so that a read-only file is refused.
    with path.open("r+b") as file:
        mark = codecs.BOM_UTF8 if file.read(3) == codecs.BOM_UTF8 else b""
    save_all({path: mark + text.encode()})


def _print_diff(before: SourceText, after: SourceText) -> None:
    from difflib import unified_diff

    paint, name = Paint(sys.stdout), shown_path(before.path)
    for line in unified_diff(_lines(before), _lines(after), name, name):
        if sys.stdout.isatty():
            print(
                paint(visible(LINE_BREAK.sub("", line)), {"+": "green", "-": "red", "@": "cyan"}.get(line[0]))
            )
        else:
            sys.stdout.write(
                line if line.endswith(("\n", "\r")) else line + "\n\\ No newline at end of file\n"
            )


def _lines(source: SourceText) -> list[str]:
    ends = [*source.line_starts[1:], len(source.text)]
    return [
        source.text[start:end] for start, end in zip(source.line_starts, ends, strict=True) if start < end
    ]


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
