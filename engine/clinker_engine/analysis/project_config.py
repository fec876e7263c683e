"""What Clinker's own `clinker.toml` tells a pipeline: where its modules, resources and channels are."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, cast

from clinker_engine.config.document import Document, read_document
from clinker_engine.config.model.base import Text
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import CATALOG_FILE, KindName
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_engine.workspace.invocation import Invocation
from clinker_engine.workspace.paths import absolute, folder_of, folders_above

if TYPE_CHECKING:
    from clinker_engine.config.model.workspace import WorkspaceConfig

# By id. Each key is a `Text`, which knows its place in `Catalog.document`.
Listed = Mapping[str, Path]
_NONE: Listed = MappingProxyType({})


class Resource(NamedTuple):
    path: Path
    readable: bool


class Catalog(Record):
    # Clinker's workspace: the folder of `clinker.toml`, or else the pipeline's. None for an unsaved buffer.
    root: Path | None = None
    # None where the root has no `clinker.toml` that can be read.
    document: Document | None = None
    rules_root: str = "rules"
    group_root: str = "group"
    # Modules that are listed by name, and so need not lie under `rules_root`.
    rules: Listed = _NONE
    schemas: Listed = _NONE
    compositions: Listed = _NONE
    pipelines: Listed = _NONE
    channels: Listed = _NONE
    resources: Mapping[str, Resource] = MappingProxyType({})
    # False where the file cannot be understood, so that no name can be called unknown.
    complete: bool = True

    @cached_property
    def channel_parents(self) -> frozenset[Path]:
        """The folders that hold channels."""
        return frozenset(folder.parent for folder in self.channels.values())

    @property
    def model(self) -> "WorkspaceConfig | None":
        return cast("WorkspaceConfig", self.document.model) if self.document else None


def catalog_for(source: SourceText, kind: KindName, workspace: Workspace, invocation: Invocation) -> Catalog:
    """The catalog that applies to a file: the same object for as long as it is unchanged."""
    if source.path and kind == "workspace":
        return _parse(source, source.path.parent)
    # Clinker searches nowhere. But a pipeline may be run with `--base-dir`, unless we know how it is started.
    searches = kind != "pipeline" or not invocation.run_from
    root = invocation.base_dir or (source.path and _root_for(source.path, workspace, searches))
    if root is None:
        return Catalog(complete=False)
    if not workspace.is_file(file := absolute(CATALOG_FILE, root)):
        return Catalog(root)
    try:
        return _parse(workspace.read(file), root)
    except Unreadable:
        return Catalog(root, complete=False)


def _root_for(path: Path, workspace: Workspace, searches: bool) -> Path:
    for folder in folders_above(path) if searches else ():
        if workspace.is_file(absolute(CATALOG_FILE, folder)):
            return folder
        if not workspace.holds(folder):
            break
    return folder_of(path)


@lru_cache(maxsize=16)
def _parse(source: SourceText, folder: Path) -> Catalog:
    document = read_document(source, {}, "workspace")
    model = cast("WorkspaceConfig", document.model)
    catalog = model.catalog

    def listed(table: Mapping[Text, Text]) -> Listed:
        return {name: absolute(path, folder) for name, path in table.items() if path.known}

    return Catalog(
        folder,
        document,
        Catalog.rules_root if catalog.rules_root is None else catalog.rules_root,
        Catalog.group_root if model.group.root is None else model.group.root,
        listed(catalog.rules),
        listed(catalog.schemas),
        listed(catalog.compositions),
        listed(catalog.pipelines),
        listed(catalog.channels),
        {
            name: Resource(absolute(entry.path, folder), entry.access != "write")
            for name, entry in catalog.resources.items()
        },
        complete=not any(found.code.rejected for found in document.diagnostics),
    )
