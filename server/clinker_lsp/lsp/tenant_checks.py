"""Checks each open pipeline and group for all its tenants, in another process so that no keystroke waits."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from clinker_engine.diagnostics.diagnostic import Diagnostic, Elsewhere
from clinker_engine.text.source import Span
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.lsp.watching import watcher
from clinker_lsp.preview.worker import tenant_jobs
from clinker_lsp.preview.worker.jobs import Job, Work
from clinker_lsp.preview.worker.messages import Reply
from clinker_lsp.preview.worker.parent import Worker

Result = TypeVar("Result")
Report = Callable[[Sequence[Diagnostic[Span]]], None]

# Typing has paused once no newer text has come for this long.
_PAUSE_SECONDS = 0.2


class TenantChecks:
    def __init__(self) -> None:
        self.worker = Worker()
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(self, view: View, report: Report) -> None:
        """`report` is given diagnostics in place of the view's own, whenever the tenants change them."""
        self.cancel(view.uri)
        if view.analysis.kind in ("pipeline", "group") and view.has_tenants:
            self._tasks[view.uri] = asyncio.create_task(self._follow(view, report))

    def cancel(self, uri: str) -> None:
        if task := self._tasks.pop(uri, None):
            task.cancel()

    async def channels(self, view: View) -> list[str | None]:
        """Those that the document can be previewed as. None stands for the pipeline without a channel."""
        if not view.has_tenants:
            return []
        found = (await self._ask(view, tenant_jobs.channels)).answer or []
        return [None, *found] if view.analysis.kind == "pipeline" else [*found]

    async def _follow(self, view: View, report: Report) -> None:
        reported = _gist(view.analysis.diagnostics)
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            reply = await self._ask(view, tenant_jobs.for_all_tenants)
            found = view.analysis.diagnostics if reply.answer is None else reply.answer
            if _gist(found) != reported:
                reported = _gist(found)
                report(found)
            if reply.problem:
                server.warn_once(f"the tenants are not checked, because {reply.problem}")
                return
            read = server.session.workspace(view.path)
            read.depend_on(reply.touched or {})
            await watcher.change_in(read)

    async def _ask(self, view: View, work: Work[Result]) -> Reply[Result]:
        # A workspace of its own has today's buffers, and keeps the view from depending on every tenant.
        workspace = server.session.workspace(view.analysis.source.path)
        job = Job.of(view.analysis.replace(workspace=workspace), work, whole=True)
        return await self.worker.ask(job, tenant_jobs.itself)


def _gist(found: Sequence[Diagnostic[Span]]) -> object:
    """Equal for diagnostics that look the same, whichever process found them."""
    places = (note.at for one in found for note in one.related if isinstance(note.at, Elsewhere))
    return [(one.at, one.message) for one in found], [(at.source.path, at.span) for at in places]


tenant_checks = TenantChecks()
