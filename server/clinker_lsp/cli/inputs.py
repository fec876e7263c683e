"""From the paths on a command line to analysed files."""

import sys
from collections.abc import Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING

from clinker_engine.analysis.analyse import Shared, analyse, analyse_alone, read_file
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.codes.files import UNREADABLE_FILE
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import LazyModule
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.file_kinds import CATALOG_FILE, LAYER_KINDS
from clinker_engine.workspace.files import Outside, Unreadable, Workspace, decode, read_bounded
from clinker_lsp.cli.usage import Flags

if TYPE_CHECKING:
    from clinker_engine.workspace import discovery
else:
    discovery = LazyModule("clinker_engine.workspace.discovery")

_HEAD_BYTES = 1 << 16


class InputFile(Record):
    source: SourceText
    workspace: Workspace
    # None for a file that is not text, where `problem` says why, and after a crash.
    analysis: Analysis | None
    problem: Diagnostic[Span] | None = None
    crash: Exception | None = None
    # Whether a search or the hook found it.
    searched: bool = False

    @property
    def diagnostics(self) -> Sequence[Diagnostic[Span]]:
        return self.analysis.diagnostics if self.analysis else [self.problem] if self.problem else []


def named(path: Path, workspace: Workspace, *, once: bool = False) -> InputFile:
    """Analyses a file named on the command line, whatever its kind. `once` is as for `analyse`."""
    # A pipe, such as a shell's `<(...)`, lies in no folder.
    if path.is_file() and not workspace.holds(path):
        return _unreadable(path, workspace, f"is a link to one that {Outside(workspace)}")
    try:
        with path.open("rb") as file:
            data = read_bounded(file)
    except OSError as error:
        return _unreadable(path, workspace, f"cannot be read: {error.strerror}")
    return _decoded(data, path, workspace, once)


def as_tenant(found: InputFile, flags: Flags) -> InputFile:
    """For an overlay, its pipeline as its channel runs it. Any other file stands for itself."""
    applied = found.analysis.applied if found.analysis and found.analysis.kind == "overlay" else None
    if not (applied and applied.source.path):
        return found
    invocation = flags.invocation._replace(channel=applied.channel, base_dir=applied.catalog.root)
    return named(applied.source.path, flags.replace(invocation=invocation).workspace(applied.source.path))


def piped(path: Path, workspace: Workspace) -> InputFile:
    """Analyses standard input as if it were the file at `path`."""
    return _decoded(read_bounded(sys.stdin.buffer), path, workspace)


def claimed(path: Path, workspace: Workspace, shared: Shared | None) -> InputFile | None:
    """Analyses a file that a search has found, if it is Clinker's and not excluded."""
    try:
        source = workspace.read(path)
    except Unreadable as reason:
        is_claimed = discovery.is_ours(_best_guess(path, workspace), workspace)
        return _unreadable(path, workspace, str(reason)) if is_claimed else None
    if not discovery.is_ours(source, workspace):
        return None
    return _unless_unserved(_analysed(source, workspace, shared, once=True)).replace(searched=True)


def _unless_unserved(found: InputFile) -> InputFile:
    """In a search, `--channel` and `--group` leave alone the pipelines that they are not meant for."""
    if found.analysis and found.analysis.tenant and not found.analysis.tenant.is_served:
        return found.replace(analysis=analyse_alone(read_file(found.source, found.workspace)))
    return found


def uses(found: InputFile, real_paths: Set[Path]) -> bool:
    """Whether the analysis of a file reads one of some others."""
    if found.analysis and found.analysis.kind in LAYER_KINDS:
        # What a layer takes from other files is checked through its pipelines.
        return any(path.name == CATALOG_FILE for path in real_paths)
    return not real_paths.isdisjoint(found.workspace.files_read())


def _decoded(data: bytes, path: Path, workspace: Workspace, once: bool = False) -> InputFile:
    try:
        source = decode(data, path)
    except Unreadable as reason:
        return _unreadable(path, workspace, str(reason))
    return _analysed(source, workspace, None, once)


def _analysed(source: SourceText, workspace: Workspace, shared: Shared | None, once: bool) -> InputFile:
    try:
        return InputFile(source, workspace, analyse(source, workspace, shared, once=once))
    except Exception as error:
        return InputFile(source, workspace, None, crash=error)


def _unreadable(path: Path, workspace: Workspace, reason: str) -> InputFile:
    return InputFile(
        SourceText("", path), workspace, None, Diagnostic(UNREADABLE_FILE, Span(0, 0), f"this file {reason}")
    )


def _best_guess(path: Path, workspace: Workspace) -> SourceText:
    """Decodes the start of a file that is not UTF-8, to tell whether it is Clinker's."""
    try:
        with workspace.open(path) as file:
            head = file.read(_HEAD_BYTES)
    except Unreadable:
        head = b""
    return SourceText(head.decode("utf-16" if b"\0" in head[:8] else "utf-8-sig", "replace"), path)
