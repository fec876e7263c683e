"""Finding composition files."""

from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.wording import did_you_mean_file
from clinker_engine.config.document import Document, read_document
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.diagnostics.codes.compositions import MISPLACED_COMPOSITION, UNUSABLE_COMPOSITION
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.workspace.file_kinds import COMPOSITION_SUFFIX
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.paths import absolute, real_path
from clinker_engine.workspace.spelling import relative_name
from clinker_engine.workspace.walk import is_hidden, walk

MOST_DEPTH = 51
# Clinker searches every folder, but our search runs on every keystroke.
_MOST_FOLDERS = 200


def read_composition(use: Text, user: Document, graph: Graph) -> tuple[Document | None, list[Problem]]:
    """The file that `use` names. Clinker tries the caller's folder, the root, then any file of that name."""
    catalog, workspace = graph.catalog, graph.workspace
    if not (use.known and user.source.path and catalog.root):
        return None, []
    folder = user.source.path.parent
    written = absolute(use, folder)
    # Clinker sees nothing outside its workspace.
    limit = (
        catalog.root if graph.kind == "pipeline" and graph.invocation.fixes_workspace else Path(folder.anchor)
    )
    tried = (one for one in (written, absolute(use, catalog.root)) if _is_below(one, limit))
    path = next(filter(workspace.is_file, tried), None)
    problems = []
    if path is None:
        path = next(
            (one for one in compositions_below(catalog.root, workspace) if one.name == written.name), written
        )
        if path != written:
            right = relative_name(path, folder)
            fault = "is outside Clinker's workspace" if workspace.is_file(written) else "does not exist"
            message = f"`{use}` {fault}; Clinker falls back on `{right}`"
            problems.append(
                Diagnostic(
                    MISPLACED_COMPOSITION, use.place, message, fixes=retyped(use.scalar, right, safe=True)
                )
            )
    try:
        source = workspace.read(path)
        if not _is_below(path, limit):
            raise Unreadable(
                "is outside Clinker's workspace; pass a `--base-dir` that holds it and the pipeline"
            )
        if not path.name.endswith(COMPOSITION_SUFFIX):
            raise Unreadable(
                f"is no composition to Clinker, which takes only files that end in `{COMPOSITION_SUFFIX}`"
            )
    except Unreadable as reason:
        return None, [did_you_mean_file(UNUSABLE_COMPOSITION, use, path, reason, workspace)]
    return read_document(source, workspace.environment, "composition"), problems


def _is_below(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) or real_path(path).is_relative_to(real_path(folder))


def compositions_below(root: Path, workspace: Workspace, passed_over: Container[Path] = ()) -> Iterator[Path]:
    for listing in islice(
        walk(root, workspace, skip=lambda folder: is_hidden(folder) or folder in passed_over), _MOST_FOLDERS
    ):
        names = (name for name in listing.files if name.endswith(COMPOSITION_SUFFIX))
        yield from (listing.path / name for name in names if name not in listing.links)
