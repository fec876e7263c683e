"""Notices changes on disk: at once where the client reports them, and otherwise by looking.

No client reports all. None watches outside its folders or what the user excludes, and some watch nothing.
So each turn looks at the few files that matter most, and at some of the rest.
"""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from weakref import WeakKeyDictionary

from lsprotocol import types

from clinker_engine.workspace.files import FileVersion, Workspace
from clinker_lsp.lsp.server import server

# The pause between turns grows until looking takes no more than this share of a core.
_SHARE = 0.004
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 10.0
# For each document, the files that every turn looks at, and how many others; fewer if the client watches.
_ALWAYS, _OTHERS, _OTHERS_IF_WATCHED = 100, 700, 100


class _Rota:
    """The order in which the files that one workspace has read are looked at."""

    def __init__(self) -> None:
        self._versions: list[FileVersion] = []
        self._next = 0

    def turn(self, workspace: Workspace, others: int) -> list[FileVersion]:
        if len(self._versions) != len(workspace.touched):
            self._versions = _first_of_each_kind_first(list(workspace.touched.items()))
        start = self._next if _ALWAYS <= self._next < len(self._versions) else _ALWAYS
        self._next = start + others
        return self._versions[:_ALWAYS] + self._versions[start : self._next]


class Watcher:
    def __init__(self) -> None:
        self.client_watches = False
        self._rotas: WeakKeyDictionary[Workspace, _Rota] = WeakKeyDictionary()
        self._waiting: dict[Workspace, asyncio.Event] = {}

    def register(self) -> None:
        """Asks the client for events on every file: data can have any name, and so can a folder."""

        def registered(_: object) -> None:
            self.client_watches = True

        if server.session.client.declares("workspace.did_change_watched_files.dynamic_registration"):
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            wish = types.Registration("clinker-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([wish]), registered)

    async def poll(self, turn: Callable[[], object]) -> None:
        """Calls `turn` for ever, for it to ask `has_changed`."""
        pause = _SHORTEST_PAUSE
        while True:
            await asyncio.sleep(pause)
            start = time.thread_time()
            turn()
            self.notice(None)
            pause = min(max((time.thread_time() - start) / _SHARE, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def has_changed(self, workspace: Workspace, reported: Collection[Path] | None) -> bool:
        """Whether something that it has read is different now: among `reported`, or else in this turn."""
        others = _OTHERS_IF_WATCHED if self.client_watches else _OTHERS
        rota, read = self._rotas.setdefault(workspace, _Rota()), workspace.touched
        versions = rota.turn(workspace, others if reported is None else 0)
        versions += [
            (one, read[one]) for path in reported or () for one in (path, path.parent) if one in read
        ]
        now = Workspace(
            workspace.root, workspace.allowed, server.session.buffers(), {}, editor=workspace.editor
        )
        return any(now.outdated(versions))

    async def change_in(self, workspace: Workspace) -> None:
        """Returns once something that it has read has changed."""
        self._waiting[workspace] = changed = asyncio.Event()
        try:
            if not self.has_changed(workspace, server.session.buffers()):
                await changed.wait()
        finally:
            del self._waiting[workspace]

    def notice(self, reported: Collection[Path] | None) -> None:
        """Wakes those who wait in `change_in`, if it is time."""
        for workspace, changed in self._waiting.items():
            if self.has_changed(workspace, reported):
                changed.set()

    def notice_edit(self, path: Path | None) -> None:
        for workspace, changed in self._waiting.items():
            if path in workspace.touched:
                changed.set()


def _first_of_each_kind_first(versions: list[FileVersion]) -> list[FileVersion]:
    """So that a schema, or the folder of a glob, does not wait behind the thousands of files in it."""
    seen = Counter[tuple[str, str]]()

    def rank(version: FileVersion) -> int:
        folder, _, name = str(version[0]).rpartition(os.sep)
        seen[kind := (folder, name.rpartition(".")[2] if "." in name else "")] += 1
        return seen[kind]

    return sorted(versions, key=rank) if len(versions) > _ALWAYS else versions


watcher = Watcher()
