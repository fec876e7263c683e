"""What Clinker's own `clinker.toml` tells a pipeline: where its modules and its resources are."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Unreadable, Workspace, absolute
from clinker_engine.workspace.invocation import Invocation

CATALOG_FILE = "clinker.toml"


class Resource(NamedTuple):
    path: Path
    readable: bool


class Catalog(Record):
    # Clinker's workspace: the folder of `clinker.toml`, or else the pipeline's. None for an unsaved buffer.
    root: Path | None = None
    rules_root: str = "rules"
    # Modules that are listed by name, and so need not lie under `rules_root`.
    rules: Mapping[str, Path] = MappingProxyType({})
    resources: Mapping[str, Resource] = MappingProxyType({})
    # False where the file cannot be understood, so that no name can be called unknown.
    complete: bool = True


def catalog_for(path: Path | None, workspace: Workspace, invocation: Invocation) -> Catalog:
    """The catalog that applies to the file at `path`."""
    root = invocation.base_dir or (path and _root_for(path, workspace, invocation))
    if root is None:
        return Catalog(complete=False)
    if not workspace.is_file(root / CATALOG_FILE):
        return Catalog(root)
    try:
        return _parse(workspace.read(root / CATALOG_FILE), root)
    except Unreadable:
        return Catalog(root, complete=False)


def _root_for(path: Path, workspace: Workspace, invocation: Invocation) -> Path:
    """Clinker searches nowhere. But unless we know how it is started, `--base-dir` may point above."""
    for folder in () if invocation.run_from else path.parents:
        if workspace.is_file(folder / CATALOG_FILE):
            return folder
        if not workspace.holds(folder):
            break
    return path.parent


@lru_cache(maxsize=16)
def _parse(source: SourceText, folder: Path) -> Catalog:
    import tomllib

    try:
        catalog = _table(tomllib.loads(source.text), "catalog")
    except (tomllib.TOMLDecodeError, RecursionError):
        return Catalog(folder, complete=False)
    resources = _table(catalog, "resources")
    entries = {name: _table(resources, name) for name in resources}
    return Catalog(
        folder,
        str(catalog.get("rules_root", Catalog.rules_root)),
        {name: absolute(str(file), folder) for name, file in _table(catalog, "rules").items()},
        {
            name: Resource(absolute(str(entry.get("path", "")), folder), entry.get("access") != "write")
            for name, entry in entries.items()
        },
    )


def _table(table: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    found = table.get(key)
    return found if isinstance(found, dict) else {}
