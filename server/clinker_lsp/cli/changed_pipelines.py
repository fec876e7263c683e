"""Finds the pipelines and tenants that differ from a commit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.channels.reports import channels_of
from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.diff.versions import changed_files, old_version
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import listed
from clinker_engine.workspace.discovery import candidates, is_ours, is_passed_over
from clinker_engine.workspace.file_kinds import SUFFIXES, kind_of
from clinker_engine.workspace.files import Missing, Unreadable, Workspace, root_of
from clinker_engine.workspace.git import Revision
from clinker_engine.workspace.old_version import OldWorkspace
from clinker_engine.workspace.paths import real_path
from clinker_lsp.cli.terminal import shown_path
from clinker_lsp.cli.usage import Flags, UsageError


class Versions(NamedTuple):
    """One pipeline, for one tenant or none. A side is None where there is no such pipeline or tenant."""

    path: Path
    channel: str | None
    old: Analysis | None
    new: Analysis | None

    @property
    def sides(self) -> list[Analysis]:
        return list(filter(None, (self.old, self.new)))

    @property
    def latest(self) -> Analysis:
        return self.sides[-1]

    @property
    def sources(self) -> list[str]:
        return [node.name for side in self.sides for node in side.nodes if node.kind == "source"]


def changed_pipelines(paths: Sequence[Path], revision: Revision, flags: Flags) -> list[Versions]:
    """Each changed pipeline that is one of `paths` or lies in one, or whose change does."""
    wanted = list(map(real_path, paths))
    named = [path for path in paths if not path.is_dir() and _is_named_pipeline(path, flags)]
    found = dict.fromkeys(named) | ({} if len(named) == len(paths) else _pipelines(paths, revision, flags))
    channels, reached = set[str | None](), []
    for path in {real_path(path): path for path in found}.values():
        for versions in _tenants(path, revision, flags, is_named=path in named):
            channels.add(versions.channel)
            changed = changed_files(versions.old, versions.new)
            files = map(real_path, [path, *changed] if changed else [])
            if any(file.is_relative_to(one) for file in files for one in wanted):
                reached.append(versions)
    if flags.invocation.channel and flags.invocation.channel not in channels:
        raise UsageError(f"no pipeline here runs for the channel `{flags.invocation.channel}`")
    return _with_moves(reached)


def _with_moves(reached: list[Versions]) -> list[Versions]:
    """A new pipeline that has the `name` of one that is gone is that one, moved."""

    def identity(versions: Versions) -> object:
        model = versions.latest.pipeline
        return model and model.pipeline.name, versions.channel

    gone = {identity(one): one for one in reached if not one.new}
    moved = {one: gone.pop(identity(one)) for one in reached if not one.old and identity(one) in gone}
    return [
        one._replace(old=moved[one].old) if one in moved else one
        for one in reached
        if one not in moved.values()
    ]


def _is_named_pipeline(path: Path, flags: Flags) -> bool:
    """Raises `UsageError` for a file that is no part of any pipeline."""
    source = _read(path, flags.workspace(path))
    kind = source and kind_of(source)
    if kind == "pipeline" and not path.name.endswith((*SUFFIXES, ".json")):
        raise UsageError(f"{path.name} is not a pipeline or a part of one; both versions read today's data")
    return kind == "pipeline"


def _pipelines(paths: Sequence[Path], revision: Revision, flags: Flags) -> dict[Path, None]:
    """Today's pipelines and the commit's, in the workspaces of `paths`."""
    roots = {real_path(root_of(path / "file" if path.is_dir() else path)) for path in paths}
    today = {path for root in roots for path in candidates(root)}
    committed = (
        path
        for path in revision.files(SUFFIXES)
        for root in roots
        if path.is_relative_to(root)
        and not any(map(is_passed_over, path.parents[: path.parents.index(root)]))
    )
    found: dict[Path, None] = {}
    for path in sorted({*today, *committed}):
        workspace = flags.workspace(path)
        # A file that an edit has broken may no longer look like a pipeline.
        for side in (workspace, OldWorkspace(workspace, revision)):
            with suppress(Unreadable):
                if is_ours(source := side.read(path), workspace) and kind_of(source) == "pipeline":
                    found[path] = None
                    break
    return found


def _tenants(path: Path, revision: Revision, flags: Flags, *, is_named: bool) -> Iterator[Versions]:
    """The pipeline by itself and for each of its channels, unless the flags choose."""
    asked = flags.invocation

    def versions(channel: str | None, groups: tuple[str, ...]) -> Versions:
        chosen = flags.replace(invocation=asked._replace(channel=channel, groups=groups))
        workspace = chosen.workspace(path)
        source = _read(path, workspace)
        new = analyse(source, workspace) if source and kind_of(source) == "pipeline" else None
        return Versions(path, channel, old_version(path, chosen.workspace(path), revision, new), new)

    base = versions(None, ())
    before, after = (channels_of(side) if side else [] for side in (base.old, base.new))
    channels = sorted({*before, *after})
    if asked.channel:
        if is_named and asked.channel not in channels:
            choices = f"; choose {listed(channels, 'or')}" if channels else ""
            raise UsageError(f"{path.name} does not run for the channel `{asked.channel}`{choices}")
        channels = [asked.channel] if asked.channel in channels else []
    elif asked.groups:
        channels = []
        yield versions(None, asked.groups)
    elif base.sides and not (channels and all(side.blocking_errors for side in base.sides)):
        # One that only its tenants make whole is not compared by itself.
        yield base
    for channel in channels:
        both = versions(channel, asked.groups)
        yield both._replace(
            old=both.old if channel in before else None, new=both.new if channel in after else None
        )


def _read(path: Path, workspace: Workspace) -> SourceText | None:
    try:
        return workspace.read(path)
    except Missing:
        return None
    except Unreadable as reason:
        raise UsageError(f"{shown_path(path)} {reason}") from None
