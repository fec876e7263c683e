"""The old version of a pipeline, and whether it differs from today's in anything that decides its rows."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import TransformNode
from clinker_engine.config.tree import plain
from clinker_engine.run.plan.build import shares_state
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


def untouched_nodes(old: Analysis, new: Analysis) -> set[str]:
    """The nodes, other than sinks, that surely give the same rows: no edit is in them or above them."""
    steps = [node for graph in _graphs(new) for node in graph.nodes]
    if _surroundings(old) != _surroundings(new) or any(map(shares_state, steps)):
        return set()
    names: set[str] = set()
    for node in new.nodes:
        is_same = node.name in old.by_name and _version(old.by_name[node.name]) == _version(node)
        if is_same and node.kind != "sink" and all(edge.node in names for edge in node.inputs):
            names.add(node.name)
    return names


def sources_of(analysis: Analysis) -> Iterator[SourceText]:
    """The texts that a pipeline is made of: its own, and its layers, schemas, compositions and modules."""
    yield from (layer.source for layer in (analysis.tenant.layers if analysis.tenant else ()))
    for graph in _graphs(analysis):
        yield graph.source
        yield from (node.schema_file.source for node in graph.nodes if node.schema_file)
    for path in sorted(analysis.workspace.touched):
        if path.suffix == ".cxl" or path in analysis.catalog.rules.values():
            with suppress(Unreadable):
                yield analysis.workspace.read(path)


def _graphs(analysis: Analysis) -> list[Analysis]:
    """A pipeline, and each composition that it calls."""
    graphs = [analysis]
    for graph in graphs:
        graphs += (node.body for node in graph.nodes if node.body and node.body not in graphs)
    return graphs


def _version(node: Node[Any]) -> str:
    """As text, in which 1 is not 1.0."""
    return repr(plain(node.model.yaml))


def _surroundings(analysis: Analysis) -> object:
    """All that can decide a node's rows, but for the text of the pipeline's nodes."""
    assert analysis.pipeline
    header = [
        plain(value) for key in ("pipeline", "error_handling") if (value := analysis.pipeline.yaml.get(key))
    ]
    declared = [plain(one.yaml) for node in analysis.of(TransformNode) for one in node.model.config.declares]
    others = {path: said for path, said in _contents(analysis).items() if path != analysis.source.path}
    return repr((header, declared)), others, analysis.source.path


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
