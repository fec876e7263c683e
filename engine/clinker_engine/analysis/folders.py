"""The folders at which a pipeline's relative paths start."""

from pathlib import Path

from clinker_engine.analysis.graph import Graph
from clinker_engine.config.model.base import NameKind
from clinker_engine.workspace.paths import folder_of


def pipeline_folder(graph: Graph) -> Path | None:
    """Where the paths of sources and compositions start. None for a file that was never saved."""
    return graph.source.path and folder_of(graph.source.path)


def start_folder(graph: Graph) -> Path | None:
    """Where the paths of outputs and schema files start: where Clinker is started, if that is known."""
    return graph.invocation.run_from or pipeline_folder(graph)


def folder_of_key(graph: Graph, key: str, role: NameKind) -> Path | None:
    """Where the path under a key starts, in a file of any kind."""
    if graph.kind == "workspace":
        return start_folder(graph) if key in ("dir", "local_spool_dir") else graph.catalog.root
    if key == "rules_path":
        return graph.catalog.root
    follows_start = role is not NameKind.FILE or key == "schema"
    return start_folder(graph) if graph.kind == "pipeline" and follows_start else pipeline_folder(graph)


def other_starts(graph: Graph) -> list[Path]:
    """The folders, other than the pipeline's own, in which Clinker is or may well be started."""
    own, folders = (
        pipeline_folder(graph),
        (graph.invocation.run_from, graph.catalog.root, graph.workspace.root),
    )
    return [folder for folder in dict.fromkeys(folders) if folder and own and folder != own]
