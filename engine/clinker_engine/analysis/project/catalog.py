"""The ids and paths of the catalog."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.wording import did_you_mean_file
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.workspace import CatalogConfig
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes.workspace import INVALID_CATALOG
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.workspace.files import FileStamp, Missing, Workspace
from clinker_engine.workspace.paths import absolute, real_path

ID = re.compile(r"[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*")
_MOST_ENTRIES = 1024
_CODE = "E103"


class _Found(NamedTuple):
    problem: Problem
    # The file or folder whose absence is the problem.
    missing: Path | None = None


def catalog_problems(catalog: CatalogConfig, root: Path, workspace: Workspace) -> list[Problem]:
    # A file comes or goes only with a change to its folder, and a thousand channels share a few of those.
    found = _problems(catalog, root, tuple(map(workspace.stamp, _folders(catalog, root))))
    # The disk lacks these, but an old version from git may have them.
    return [problem for problem, missing in found if not (missing and workspace.stamp(missing))]


def root_problem(path: Text, root: Path) -> Problem | None:
    """Why Clinker will not follow a path of `clinker.toml`, whatever it leads to."""
    if ".." in path.split("/"):
        inside = absolute(path, root).is_relative_to(root)
        fixes = retyped(path.scalar, os.path.normpath(path)) if inside else ()
        message = "Clinker refuses a path with `..`; write it from the folder of `clinker.toml` down"
        return Diagnostic(INVALID_CATALOG, path.place, message, _CODE, fixes)
    if not Workspace(root, environment={}).holds(absolute(path, root)):
        message = f"`{path}` leads out of the workspace, the folder of `clinker.toml`"
        return Diagnostic(INVALID_CATALOG, path.place, message, _CODE)
    return None


def _entries(catalog: CatalogConfig) -> list[tuple[Text, Text]]:
    tables = catalog.rules, catalog.schemas, catalog.compositions, catalog.pipelines, catalog.channels
    found = [entry for table in tables for entry in table.items()]
    found += ((name, resource.path) for name, resource in catalog.resources.items())
    return sorted(found, key=lambda entry: entry[1].scalar.start)


@lru_cache(maxsize=16)
def _folders(catalog: CatalogConfig, root: Path) -> list[Path]:
    return sorted({absolute(path, root).parent for _, path in _entries(catalog) if path.known})


@lru_cache(maxsize=16)
def _problems(catalog: CatalogConfig, root: Path, stamps: tuple[FileStamp, ...]) -> list[_Found]:
    entries = _entries(catalog)
    found = [*map(_Found, _ids(entries)), *_paths(entries, root)]
    if len(entries) > _MOST_ENTRIES:
        message = f"Clinker takes at most {_MOST_ENTRIES:,} entries in a catalog; split the workspace"
        found.append(_Found(Diagnostic(INVALID_CATALOG, entries[_MOST_ENTRIES][0].place, message, _CODE)))
    return found


def _ids(entries: list[tuple[Text, Text]]) -> Iterator[Problem]:
    for name, _ in entries:
        if name.known and not ID.fullmatch(name):
            meant = ".".join(re.findall(r"[A-Za-z0-9_-]+", name))
            message = "an id is names joined by dots, each of ASCII letters, digits, `_` and `-`"
            fixes = retyped(name.scalar, meant) if meant and name.isascii() else ()
            yield Diagnostic(INVALID_CATALOG, name.place, message, _CODE, fixes)


def _paths(entries: list[tuple[Text, Text]], root: Path) -> Iterator[_Found]:
    workspace, ids = Workspace(root, environment={}), dict[Path, Text]()
    for name, written in entries:
        path = absolute(written, root)
        if not written.known:
            continue
        if ".." in written.split("/") or workspace.stamp(path) is None:
            refused = root_problem(written, root)
            problem = refused or did_you_mean_file(
                INVALID_CATALOG, written, path, Missing(), workspace, _CODE
            )
            yield _Found(problem, None if refused else path)
        elif (first := ids.setdefault(real_path(path), name)) is not name:
            message = f"`{written}` is in the catalog already, as `{first}`; Clinker allows it one id"
            related = (Related[Place](first.place, "first here"),)
            yield _Found(Diagnostic(INVALID_CATALOG, written.place, message, _CODE, related=related))
