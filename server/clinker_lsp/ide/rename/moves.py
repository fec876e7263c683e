"""The edits that keep every path right when files or folders are moved."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from clinker_engine.analysis.analyse import analyse, read_file
from clinker_engine.analysis.graph import Graph
from clinker_engine.config.edits import set_key
from clinker_engine.config.toml.reader import quoted
from clinker_engine.config.yaml.styles import written
from clinker_engine.diagnostics.diagnostic import Edit, apply_edits
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace import fixture_tests
from clinker_engine.workspace.file_kinds import CATALOG_FILE, LAYER_KINDS
from clinker_engine.workspace.files import SETTINGS_FILE, Workspace
from clinker_engine.workspace.globs import BadGlob, anchored
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.spelling import relative_name
from clinker_lsp.ide.index.entries import IndexEntry
from clinker_lsp.ide.index.folder import OnStep
from clinker_lsp.ide.index.index import WorkspaceIndex, quietly
from clinker_lsp.ide.index.uses import FileUse, uses_in
from clinker_lsp.ide.rename.moved_workspace import MovedWorkspace
from clinker_lsp.ide.rename.respelling import Respeller
from clinker_lsp.ide.rename.result import Renaming

# They say where the paths of other files start, so they are edited first, and in this order.
_FIRST = {SETTINGS_FILE: 0, CATALOG_FILE: 1}


def follow_moves(
    moves: Mapping[Path, Path], workspace: Workspace, step: OnStep = quietly, *, move_tests: bool = True
) -> Renaming:
    """The changes to make just before the moves. With `move_tests`, a pipeline takes its tests along."""
    index, renaming = WorkspaceIndex(workspace, step=step), Renaming()
    today = workspace.copy()
    if move_tests:
        renaming.moves = dict(_moves_of_tests(index, MovedWorkspace(today, moves)))
    then = MovedWorkspace(today, {**moves, **renaming.moves})
    moves_settings = any(path.name in _FIRST for move in moves.items() for path in move)
    entries = [entry for entry in index.entries if moves_settings or _is_affected(entry, then)]
    entries.sort(key=lambda entry: _FIRST.get(entry.path.name, len(_FIRST)))
    follower = _Follower(then, Respeller(then, index), renaming)
    for done, entry in enumerate(entries):
        step("to update", len(entries) - done)
        follower.follow(entry)
    return renaming


def _moves_of_tests(index: WorkspaceIndex, then: MovedWorkspace) -> Iterator[tuple[Path, Path]]:
    """A pipeline's tests are looked for in the folder that is named after it."""
    for entry in index.entries:
        if entry.kind == "pipeline" and entry.path in then.moves:
            old, new = (fixture_tests.folder_for(one) for one in (entry.path, then.moves[entry.path]))
            is_free = then.today.holds(new) and then.today.stamp(new) is None and not then.is_folder(new)
            if then.today.is_folder(old) and then.destination(old) == old and is_free:
                yield old, new


def _is_affected(entry: IndexEntry, then: MovedWorkspace) -> bool:
    def moves(path: Path) -> bool:
        return then.destination(path) != path

    def searches_what_moves(use: FileUse) -> bool:
        with suppress(BadGlob):
            base = anchored(use.written, use.start)[0] if use.config and use.config.glob else use.start
            return moves(base) or any(old.is_relative_to(base) for old in then.moves)
        return False

    # A catalog has folders that it does not name, and the paths of a layer start at its pipelines.
    if moves(entry.path) or entry.kind == "workspace":
        return True
    # A folder may be where the modules of a pipeline's compositions are.
    moves_folder = any(map(then.today.is_folder, then.moves))
    names = {old.name for old in then.moves}
    return any(
        searches_what_moves(use)
        if use.config
        else moves(use.found(then.today))
        or (use.is_module and use.target.name in names)
        or (use.root is not None and (moves_folder or entry.kind in LAYER_KINDS))
        for use in entry.uses
    )


class _Follower:
    def __init__(self, then: MovedWorkspace, respeller: Respeller, renaming: Renaming) -> None:
        self._then, self._today, self._respeller, self._renaming = then, then.today, respeller, renaming

    def follow(self, entry: IndexEntry) -> None:
        source, path = entry.source, self._then.destination(entry.path)
        moved = SourceText(source.text, path)
        uses, moved_uses = uses_in(source, self._today), uses_in(moved, self._then)
        if [use.span for use in uses] != [use.span for use in moved_uses]:
            self._note(entry, "the ids of its catalog")
            return
        # Through an alias, or in a group of several pipelines, one text is several uses.
        by_span: dict[Span, list[tuple[FileUse, list[str]]]] = defaultdict(list)
        for use, moved_use in zip(uses, moved_uses, strict=True):
            by_span[use.span].append((use, self._respeller.spellings(use, moved_use)))
        edits: list[Edit[Span]] = []
        for (use, spellings), *others in by_span.values():
            name = next((one for one in spellings if all(one in theirs for _, theirs in others)), None)
            if name != use.written:
                retyped = use.retyped(name) if name and use.retyped else ()
                edits += retyped
                if not retyped:
                    self._note(entry, f"`{use.written}`")
        if entry.kind == "workspace":
            edits += self._default_folders(entry, moved)
        self._then.edited[path] = moved = apply_edits(moved, edits)
        if entry.kind == "pipeline":
            edits += self._rules_path(entry, read_file(moved, self._then))
        # The text behind a link may be in use at its own place too.
        if edits and (entry.path.is_symlink() or not self._today.owns(entry.path)):
            self._note(entry, "its paths")
        else:
            self._renaming.add(source, *edits)

    def _default_folders(self, entry: IndexEntry, moved: SourceText) -> list[Edit[Span]]:
        """Names a folder that Clinker has found by its usual name so far."""
        catalog, edits = read_file(entry.source, self._today).catalog, list[Edit[Span]]()
        if not (catalog.model and catalog.root and moved.path):
            return []
        for table, key, section, default in (
            ("catalog", "rules_root", catalog.model.catalog, catalog.rules_root),
            ("group", "root", catalog.model.group, catalog.group_root),
        ):
            folder = absolute(default, catalog.root)
            name = relative_name(self._then.destination(folder), moved.path.parent)
            if not section.has(key) and name != default and self._today.is_folder(folder):
                edit = None if ".." in name.split("/") else _key_added(entry.source, table, key, name)
                if edit and edits and edit.at == edits[-1].at:
                    edit = Edit(edit.at, edits.pop().text + edit.text)
                edits += [edit] if edit else []
                if not edit:
                    self._note(entry, f"the folder `{default}`")
        return edits

    def _rules_path(self, entry: IndexEntry, moved: Graph) -> list[Edit[Span]]:
        """Without a catalog, a pipeline has found its modules beside it so far."""
        file = read_file(entry.source, self._today)
        if not (file.rules_folder and file.pipeline and file.document and moved.catalog.root):
            return []
        wanted, header = self._then.destination(file.rules_folder), file.pipeline.pipeline
        if wanted == moved.rules_folder or header.has("rules_path"):
            return []
        read = analyse(entry.source, self._today.copy()).workspace.touched
        modules = [path for path in read if path.suffix == ".cxl" and path.is_relative_to(file.rules_folder)]
        if not any(map(self._today.is_file, modules)):
            return []
        name, edits = relative_name(wanted, moved.catalog.root), list[Edit[Span]]()
        # Below another catalog, where the path would start depends on how Clinker is run.
        root = file.catalog.root and self._then.destination(file.catalog.root)
        is_sure = not (moved.invocation.rules_path or (moved.catalog.document and moved.catalog.root != root))
        if is_sure and ".." not in name.split("/"):
            added = set_key(header.yaml, "rules_path", written(name), after="name")
            edits = [Edit(file.document.span(edit.at), edit.text) for edit in added]
        if not edits:
            self._note(entry, "its modules")
        return edits

    def _note(self, entry: IndexEntry, what: str) -> None:
        self._renaming.left_alone.append(f"{what} in `{self._then.destination(entry.path).name}`")


def _key_added(source: SourceText, table: str, key: str, value: str) -> Edit[Span] | None:
    """Under the table's header, or in a new table at the end, whichever reads right."""
    line, end = f"{key} = {quoted(value)}", len(source.text)
    header = re.search(rf"(?m)^[ \t]*\[[ \t]*{table}[ \t]*\][^\r\n]*", source.text)
    at, text = (header.end(), f"\n{line}") if header else (end, f"\n[{table}]\n{line}\n")
    edit = Edit(Span(at, at), text)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(apply_edits(source, [edit]).text)[table][key] == value:
            return edit
    return None
