"""Which files a `check` covers, and what it finds in each. Many files are shared among the cores."""

import argparse
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from clinker_engine.analysis.analyse import Shared
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import FileDiagnostic, findings_of
from clinker_engine.lazy import LazyModule
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import LAYER_KINDS, kind_of
from clinker_engine.workspace.files import root_of
from clinker_engine.workspace.paths import real_path, remembering_paths
from clinker_lsp.cli import inputs
from clinker_lsp.cli.inputs import InputFile
from clinker_lsp.cli.usage import flags_of
from clinker_lsp.crashes import crash_report

if TYPE_CHECKING:
    from clinker_engine.analysis.channels import reports
    from clinker_engine.workspace import discovery
    from clinker_lsp.cli import fixing, parallel
else:
    reports = LazyModule("clinker_engine.analysis.channels.reports")
    fixing = LazyModule("clinker_lsp.cli.fixing")
    parallel = LazyModule("clinker_lsp.cli.parallel")
    discovery = LazyModule("clinker_engine.workspace.discovery")

STDIN = Path("-")
# Fewer files are done before a second process could help.
_MANY_FILES = 32


class CheckedFile(Record):
    """What is kept of a file once it is checked."""

    source: SourceText
    # Each user of a module, and each link to a file, repeats that file's diagnostics, under the same keys.
    findings: Mapping[object, FileDiagnostic]
    crash: str | None
    # Whether it is checked in full, and not mainly through the files that use it.
    stands_alone: bool
    # Whether its tenants are checked, or it has findings in layers.
    meets_tenants: bool
    # The tenants that a pipeline breaks.
    breakages: "Iterable[reports.Breakage]"


class _Wanted(NamedTuple):
    path: Path
    # Whether to pass it over if it is not Clinker's, or excluded.
    searched: bool
    # Whether to check its users too, unless it stands alone.
    with_users: bool = False
    # Passes it over unless it reads one of these real paths.
    using: frozenset[Path] | None = None


def checked_files(arguments: argparse.Namespace) -> Iterator[CheckedFile]:
    """Each file of a command line once, in its order."""
    seen = set()
    for checked in _with_users(arguments):
        if checked and checked.source.path not in seen:
            seen.add(checked.source.path)
            yield checked


def _with_users(arguments: argparse.Namespace) -> Iterator[CheckedFile | None]:
    checker, wanted, parts = _Checker(arguments), list(_wanted(arguments)), []
    for one, checked in zip(wanted, checker.each(wanted), strict=True):
        yield checked
        if one.with_users and not (checked and checked.stands_alone):
            parts.append(one.path)
    roots, using = dict.fromkeys(map(root_of, parts)), frozenset(map(real_path, parts))
    yield from checker.each(
        [_Wanted(path, True, using=using) for root in roots for path in discovery.candidates(root)]
    )


def _wanted(arguments: argparse.Namespace) -> Iterator[_Wanted]:
    for path in arguments.paths or [Path.cwd()]:
        if path != STDIN and path.is_dir():
            yield from (_Wanted(below, searched=True) for below in discovery.candidates(path))
        else:
            hooked = path != STDIN and arguments.only_pipelines
            yield _Wanted(path, searched=hooked, with_users=hooked)


class _Checker:
    """Checks one file at a time. Each process has its own copy."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._flags = arguments, flags_of(arguments)
        self._fixes = arguments.fix or arguments.diff
        self._fixed: set[Path | None] = set()
        self._environment = dict(os.environ)
        # Fixing changes the files that would be shared.
        self._shared: Shared | None = None if self._fixes else {}
        self._paths: dict[object, Any] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """What it has remembered stays behind."""
        return _Checker, (self._arguments,)

    def each(self, wanted: Sequence[_Wanted]) -> Iterable[CheckedFile | None]:
        # A fix may change what the next file reads, and a pipe can be read only once.
        if self._fixes or len(wanted) < _MANY_FILES or any(map(_is_pipe, wanted)):
            return map(self.check, wanted)
        return parallel.mapped(self.check, wanted)

    def check(self, wanted: _Wanted) -> CheckedFile | None:
        with remembering_paths({} if self._fixes else self._paths):
            found = self._analysed(wanted)
            if not found or (wanted.using is not None and not inputs.uses(found, wanted.using)):
                return None
            stands_alone = bool(found.analysis and found.analysis.kind in ("pipeline", *LAYER_KINDS))
            if self._fixes and found.source.path not in self._fixed:
                self._fixed.add(found.source.path)
                found = self._with_fixes(found)
            findings: dict[object, FileDiagnostic] = {}
            for one in findings_of(found.source, found.diagnostics):
                file = one.source.path and str(real_path(one.source.path))
                findings.setdefault((file, one.diagnostic.at, one.diagnostic.message), one)
            crash = crash_report(found.crash) if found.crash else None
            breakages = self._breakages(found)
            meets_tenants = breakages is not None or _in_layers(findings.values(), found.analysis)
            return CheckedFile(found.source, findings, crash, stands_alone, meets_tenants, breakages or ())

    def _analysed(self, wanted: _Wanted) -> InputFile | None:
        path = self._arguments.stdin_filename if wanted.path == STDIN else wanted.path
        workspace = self._flags.workspace(path, self._environment)
        if wanted.searched:
            return inputs.claimed(path, workspace, self._shared)
        return (
            inputs.piped(path, workspace)
            if wanted.path == STDIN
            else inputs.named(path, workspace, once=True)
        )

    def _with_fixes(self, found: InputFile) -> InputFile:
        piped = STDIN in self._arguments.paths and found.source.path == self._arguments.stdin_filename
        try:
            return fixing.fixed(found, self._arguments, piped=piped)
        except OSError:
            raise
        except Exception as error:
            return found.replace(crash=error)

    def _breakages(self, found: InputFile) -> "Iterable[reports.Breakage] | None":
        base, asked = found.analysis, self._flags.invocation
        if not (found.searched and base and base.pipeline and base.catalog.channels):
            return None
        if asked.channel or asked.groups:
            return None
        return _after_all_fixes(base) if self._fixes else reports.breakages(base, self._shared)


def _after_all_fixes(base: Analysis) -> "Iterator[reports.Breakage]":
    """A generator, so that it runs only once the layers have been fixed too."""
    yield from reports.breakages(base)


def _in_layers(findings: Iterable[FileDiagnostic], own: Analysis | None) -> bool:
    sources = {finding.source for finding in findings}
    return any((own.kind if own and one is own.source else kind_of(one)) in LAYER_KINDS for one in sources)


def _is_pipe(wanted: _Wanted) -> bool:
    return not wanted.searched and (wanted.path == STDIN or not os.path.isfile(wanted.path))
