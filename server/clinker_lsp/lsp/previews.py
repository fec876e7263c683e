"""The preview of each open pipeline's newest text."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from clinker_lsp.lsp.session import View
from clinker_lsp.preview.hover import rows_hover, subject_at
from clinker_lsp.preview.inline import Inline, inline
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.worker.messages import Answer, Job, Reply
from clinker_lsp.preview.worker.parent import Worker

_HOVER_PATIENCE_SECONDS = 1.5


class PreviewRun:
    def __init__(self, view: View, job: Job, reply: asyncio.Task[Reply[Inline]]) -> None:
        self.view, self.job, self.reply = view, job, reply


class Previews:
    def __init__(self) -> None:
        self.worker = Worker()
        # The documents for which the user asked for whole files.
        self.whole: set[str] = set()
        self._runs: dict[str, PreviewRun] = {}

    def start(self, view: View) -> PreviewRun:
        self.cancel(view.uri)
        job = Job.of(view.analysis, whole=view.uri in self.whole)
        self._runs[view.uri] = run = PreviewRun(view, job, asyncio.create_task(self.worker.ask(job, inline)))
        return run

    def cancel(self, uri: str) -> None:
        if run := self._runs.pop(uri, None):
            run.reply.cancel()

    async def finished(self, uri: str) -> PreviewRun | None:
        """Waits, also through newer texts, until a run has its reply. None where there is nothing to run."""
        # A text that came just before this request is analysed, and its run started, first.
        await asyncio.sleep(0)
        while (run := self._runs.get(uri)) and not run.reply.done():
            await asyncio.wait([run.reply])
            await asyncio.sleep(0)
        return run

    async def ask(self, uri: str, question: Callable[[Preview], Answer]) -> Reply[Answer] | None:
        if not (run := await self.finished(uri)):
            return None
        # What was stopped once would be stopped again.
        problem = run.reply.result().problem
        return Reply(problem=problem) if problem else await self.worker.ask(run.job, question)

    async def rows_markdown(self, view: View, offset: int, *, markdown: bool = True) -> str | None:
        """The rows to add to a hover, unless they take too long."""
        if subject := subject_at(view.analysis, offset):
            with suppress(TimeoutError):
                async with asyncio.timeout(_HOVER_PATIENCE_SECONDS):
                    reply = await self.ask(
                        view.uri, partial(rows_hover, subject=subject, as_markdown=markdown)
                    )
                    return reply.answer if reply else None
        return None


previews = Previews()
