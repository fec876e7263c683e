"""Keeps the workspace index, in another process so that no keystroke waits, and asks it questions."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Mapping
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.outcome import Progress
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import counted
from clinker_engine.workspace.files import Editor, Workspace
from clinker_lsp.ide.index.entries import IndexedSymbol
from clinker_lsp.lsp.progress import showing_progress
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.watching import watcher
from clinker_lsp.preview.worker import index_jobs
from clinker_lsp.preview.worker.jobs import Job, Result, Work
from clinker_lsp.preview.worker.parent import Worker
from clinker_lsp.preview.worker.tenant_jobs import itself

# The first diagnostics and previews go first, and a burst of file events makes one update.
_PAUSE_SECONDS = 1.0
# Far more than any workspace needs. The preview's limits are for one pipeline.
_MOST_SECONDS, _MOST_MEGABYTES = 3600, 8192
_INDEXING = "Indexing Clinker's files"


class Indexer:
    def __init__(self) -> None:
        self.worker = Worker()
        # For each open file whose lens was asked for, how many files of each kind use it.
        self._counts: dict[Path, Counter[str]] = {}
        self._disk_changed = True
        self._soon: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[object]] = set()

    def notice_changes(self) -> None:
        """Something may have changed on disk, or the workspace has other folders."""
        self._disk_changed = True
        if not self._soon:
            self._soon = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._start_update)

    def user_counts(self, path: Path) -> Mapping[str, int]:
        """As last counted. It never waits: the client is told when there are other numbers."""
        if path not in self._counts:
            self._counts[path] = Counter()
            self.notice_changes()
        return self._counts[path]

    async def symbols(self, query: str) -> list[tuple[str, IndexedSymbol]]:
        """It alone relies on file events, where the client sends them. Other questions look at the disk."""
        trust_disk, self._disk_changed = watcher.client_watches and not self._disk_changed, False
        work = partial(index_jobs.symbols, only=server.session.folders, query=query, trust_disk=trust_disk)
        return await self._finishing(self._ask(_INDEXING, work, all_folders()))

    async def ask(
        self, title: str, work: Work[Result], path: Path | None, source: SourceText | None = None
    ) -> Result:
        """About the workspace of `path`, with the analysis of `source`. Waits until the index is whole."""
        workspace = server.session.workspace(path)
        update = partial(index_jobs.update, only=None, counted=())
        await self._finishing(self._ask(_INDEXING, update, workspace))
        return await self._ask(title, work, workspace, source)

    def _start_update(self) -> None:
        self._soon = None
        if server.session.client.indexes_in_background and server.session.folders:
            self._finishing(self._update())

    async def _update(self) -> None:
        session, self._disk_changed = server.session, False
        self._counts = {path: count for path, count in self._counts.items() if path in session.files}
        work = partial(index_jobs.update, only=session.folders, counted=list(self._counts))
        counts = await self._ask(_INDEXING, work, all_folders())
        if any(self._counts.get(path) != count for path, count in counts.items()):
            self._counts |= counts
            server.refresh_lenses()

    def _finishing(self, work: Coroutine[Any, Any, Result]) -> asyncio.Future[Result]:
        """Goes on though the one who waits is cancelled, so that the index is built in the end."""
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return asyncio.shield(task)

    async def _ask(
        self, title: str, work: Work[Result], workspace: Workspace, source: SourceText | None = None
    ) -> Result:
        job = Job.of(_nothing(), work, whole=True)
        job = job.replace(workspace=workspace, seconds=_MOST_SECONDS, megabytes=_MOST_MEGABYTES)
        with ExitStack() as stack:
            # Quick work shows no bar.
            bar, is_over = cache(lambda: stack.enter_context(showing_progress(title))), False

            def show(at: Progress) -> None:
                if not is_over:
                    bar()(f"{counted(at.rows, 'file')} {at.node}")

            try:
                sent = job.replace(source=SourceText(source.text, source.path)) if source else job
                reply = await self.worker.ask(sent, itself, show)
            finally:
                is_over = True
        if reply.answer is None:
            limits = (job.out_of_time, job.out_of_memory)
            why = "it took too long, or too much memory" if reply.problem in limits else reply.problem
            raise JsonRpcException(f"The workspace index failed: {why}", types.LSPErrorCodes.RequestFailed)
        return reply.answer


def all_folders() -> Workspace:
    """The editor's folders, and the projects that they are in. Only the former are indexed unasked."""
    session = server.session
    each = [session.workspace(folder / "file") for folder in session.folders]
    editor = (session.workspace(None).editor or Editor())._replace(
        folders=tuple(dict.fromkeys(folder for one in each for folder in one.folders))
    )
    return Workspace(None, session.client.allow_read, session.buffers(), editor=editor)


@cache
def _nothing() -> Analysis:
    return analyse(SourceText(""), Workspace(None))


indexer = Indexer()
