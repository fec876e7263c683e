"""What Clinker's own `clinker.toml` tells a pipeline: where its modules and its resources are."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Unreadable, Workspace, absolute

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


def catalog_for(path: Path | None, workspace: Workspace) -> Catalog:
    """Reads the nearest `clinker.toml`. Clinker finds one above the pipeline through `--base-dir`."""
    if path is None:
        return Catalog(complete=False)
    for folder in path.parents:
        if workspace.is_file(folder / CATALOG_FILE):
            try:
                return _parse(workspace.read(folder / CATALOG_FILE), folder)
            except Unreadable:
                return Catalog(folder, complete=False)
        if not workspace.holds(folder):
            break
    return Catalog(path.parent)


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
