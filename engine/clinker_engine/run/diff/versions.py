"""The old version of a pipeline, and whether it differs from today's in anything that decides its rows."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.text.source import LINE_BREAK, SourceText
from clinker_engine.workspace.file_kinds import CATALOG_FILE, kind_of
from clinker_engine.workspace.files import Missing, Unreadable, Workspace
from clinker_engine.workspace.git import Revision
from clinker_engine.workspace.old_version import OldWorkspace


def old_version(path: Path, today: Workspace, revision: Revision, new: Analysis | None) -> Analysis | None:
    """None if the commit has no such pipeline. `new` is today's, if there is one."""
    texts = [source.path for source in sources_of(new) if source.path] if new else []
    workspace = OldWorkspace(today, revision, texts)
    try:
        source = workspace.read(path)
    except Missing:
        return None
    return analyse(source, workspace) if kind_of(source) == "pipeline" else None


def changed_files(old: Analysis | None, new: Analysis | None) -> list[Path]:
    """The files by which two versions differ. Without any, they give the same rows."""
    before, after = (_contents(side) if side else {} for side in (old, new))
    return [path for path in before | after if before.get(path) != after.get(path)]


def sources_of(analysis: Analysis) -> Iterator[SourceText]:
    """The texts that a pipeline is made of: its own, and its layers, schemas, compositions and modules."""
    yield from (layer.source for layer in (analysis.tenant.layers if analysis.tenant else ()))
    graphs = [analysis]
    for graph in graphs:
        yield graph.source
        yield from (node.schema_file.source for node in graph.nodes if node.schema_file)
        graphs += (node.body for node in graph.nodes if node.body and node.body not in graphs)
    for path in sorted(analysis.workspace.touched):
        if path.suffix == ".cxl" or path in analysis.catalog.rules.values():
            with suppress(Unreadable):
                yield analysis.workspace.read(path)


def _contents(analysis: Analysis) -> dict[Path, object]:
    """By file, what it says that can decide a row."""
    # A checkout may have other line ends than the commit.
    said: dict[Path, object] = {
        one.path: LINE_BREAK.split(one.text) for one in sources_of(analysis) if one.path
    }
    catalog = analysis.catalog
    if catalog.root:
        modules = {str(name): path for name, path in catalog.rules.items() if path in said}
        said[catalog.root / CATALOG_FILE] = modules, dict(catalog.resources), bool(analysis.blocking_errors)
    return said
