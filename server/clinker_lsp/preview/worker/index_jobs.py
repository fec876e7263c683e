"""The work that reads the workspace index. The index lives in the process that does it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.diagnostic import Elsewhere
from clinker_engine.run.outcome import Progress
from clinker_engine.workspace.files import SETTINGS_FILE, Workspace
from clinker_engine.workspace.paths import remembering_paths
from clinker_lsp.ide import navigation
from clinker_lsp.ide.index.entries import IndexedSymbol, IndexEntry
from clinker_lsp.ide.index.folder import OnStep
from clinker_lsp.ide.index.index import WorkspaceIndex
from clinker_lsp.ide.rename.moves import follow_moves
from clinker_lsp.ide.rename.rename import rename
from clinker_lsp.ide.rename.result import Refusal, Renaming
from clinker_lsp.preview.worker.jobs import Job, OnProgress

# Less work than this is over before a progress bar could be read.
_FEWEST_SHOWN = 20
_MOST_SYMBOLS = 1000
_MOST_TRIES = 3


def update(
    _: Analysis, job: Job[Any], progress: OnProgress, *, only: Sequence[Path] | None, counted: Sequence[Path]
) -> dict[Path, Counter[str]]:
    """Brings the index up to date. Gives, for some files, how many files of each kind use them."""
    index = WorkspaceIndex(job.workspace, only, step=_steps(progress))
    return {path: Counter(map(_noun, {user.entry for user in index.users(path)})) for path in counted}


def symbols(
    _: Analysis, job: Job[Any], progress: OnProgress, *, only: Sequence[Path], query: str, trust_disk: bool
) -> list[tuple[str, IndexedSymbol]]:
    index = WorkspaceIndex(job.workspace, only, step=_steps(progress), trust_disk=trust_disk)
    return [(str(entry.path), symbol) for entry, symbol in index.symbols(query, _MOST_SYMBOLS)]


def users(_: Analysis, job: Job[Any], progress: OnProgress, *, path: Path) -> list[Elsewhere]:
    found = WorkspaceIndex(job.workspace, step=_steps(progress)).users(path)
    return [Elsewhere(*place) for place in dict.fromkeys((entry.source, use.span) for entry, use in found)]


def references(
    analysis: Analysis, job: Job[Any], progress: OnProgress, *, offset: int, with_definitions: bool
) -> list[Elsewhere]:
    with remembering_paths({}):
        found = navigation.references(analysis, offset, _steps(progress))
    return [Elsewhere(one.source, one.span) for one in found if with_definitions or not one.defines]


def renaming(
    analysis: Analysis, job: Job[Any], progress: OnProgress, *, offset: int, new: str
) -> Renaming | Refusal:
    def attempt(step: OnStep) -> Renaming:
        return rename(analyse(analysis.source, job.workspace.copy()), offset, new, step)

    return _while_unchanged(attempt, job.workspace, _steps(progress))


def moving(
    _: Analysis, job: Job[Any], progress: OnProgress, *, moves: Mapping[Path, Path], move_tests: bool
) -> Renaming | Refusal:
    def attempt(step: OnStep) -> Renaming:
        return follow_moves(moves, job.workspace, step, move_tests=move_tests)

    return _while_unchanged(attempt, job.workspace, _steps(progress))


def _while_unchanged(
    attempt: Callable[[OnStep], Renaming], workspace: Workspace, step: OnStep
) -> Renaming | Refusal:
    """A file that changed on disk during the work could have been missed, so the work is done again."""
    version = WorkspaceIndex(workspace, step=step).version
    for _ in range(_MOST_TRIES):
        try:
            with remembering_paths({}):
                changes = attempt(step)
        except Refusal as reason:
            return Refusal(str(reason))
        before, version = version, WorkspaceIndex(workspace, step=step).version
        if version == before:
            return changes
    return Refusal("the workspace's files keep changing; try again")


def _steps(progress: OnProgress) -> OnStep:
    return lambda doing, left: left >= _FEWEST_SHOWN and progress(Progress(doing, left))


def _noun(entry: IndexEntry) -> str:
    if entry.kind is None:
        return "settings file" if entry.path.name == SETTINGS_FILE else "test"
    return {"workspace": "catalog", "manifest": "channel"}.get(entry.kind, entry.kind)
