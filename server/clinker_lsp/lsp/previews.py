"""Answers about each open pipeline, from the best preview there is of its newest text."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from clinker_engine.run.search import Query
from clinker_lsp.lsp.preview_run import PreviewRun
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import OpenFile, View
from clinker_lsp.preview.hover import rows_hover, subject_at
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.passes import pass_report
from clinker_lsp.preview.report import DEFAULT_ROWS, Json, empty_report
from clinker_lsp.preview.searching import TraceQuestion, about_files, about_preview, empty_page, page
from clinker_lsp.preview.tenants import report_in
from clinker_lsp.preview.worker.jobs import Job
from clinker_lsp.preview.worker.parent import Worker

_HOVER_PATIENCE_SECONDS = 1.5


class _Document:
    """What outlasts an edit."""

    def __init__(self) -> None:
        # As `clinker/preview` last asked, and the job whose rows it last returned.
        self.whole = False
        self.rows = DEFAULT_ROWS
        self.reported: Job[Preview] | None = None


class Previews:
    def __init__(self) -> None:
        # It stays warm, and holds the cached samples.
        self.worker = Worker()
        # The documents that are about to be analysed again, and have no run until then.
        self.outdated: set[OpenFile] = set()
        self._runs: dict[str, PreviewRun] = {}
        self._documents: dict[str, _Document] = defaultdict(_Document)
        self._one_slow_trace_at_a_time = asyncio.Lock()

    def start(self, view: View, changed: Callable[[PreviewRun], None]) -> None:
        def on_change(run: PreviewRun) -> None:
            server.warn_once(run.pass_problem)
            changed(run)

        self.cancel(view.uri)
        document = self._documents[view.uri]
        wants_pass = document.whole or _passes_unasked(view)
        self._runs[view.uri] = PreviewRun(view, self.worker, document.rows, wants_pass, on_change)

    def cancel(self, uri: str) -> None:
        if run := self._runs.pop(uri, None):
            run.cancel()

    def forget(self, uri: str) -> None:
        self.cancel(uri)
        self._documents.pop(uri, None)

    def set_whole(self, uri: str, whole: bool) -> bool:
        """Returns whether the preview must start again, to be a sample once more."""
        document, run = self._documents[uri], self._runs.get(uri)
        was_whole, document.whole = document.whole, whole
        return bool(was_whole and not whole and run and not _passes_unasked(run.view))

    async def sampled(self, uri: str) -> PreviewRun | None:
        """Waits, also through newer texts, until a run has its sample. None where there is nothing to run."""
        # A text that came just before this request is analysed, and its run started, first.
        await asyncio.sleep(0)
        while True:
            if server.session.file(uri) in self.outdated:
                await asyncio.sleep(0)
            elif (run := self._runs.get(uri)) and not run.sampling.done():
                await asyncio.wait([run.sampling])
                await asyncio.sleep(0)
            else:
                return run

    async def report(self, uri: str, rows: int) -> Json | None:
        document = self._documents[uri]
        document.rows = max(rows, DEFAULT_ROWS)
        if not (run := await self._best(uri)):
            return None
        job, problem = run.job, run.problem
        pending = pass_report(run.pass_problem, whole=document.whole) if run.passing and not run.exact else {}
        if tenant := tenant_report(run.view):
            pending["tenant"] = tenant
        # What was stopped once would be stopped again.
        if not problem:
            reply = await self.worker.ask(job, partial(report_in, path=run.view.path, rows=rows))
            if reply.answer:
                document.reported = job
                return reply.answer | pending
            problem = reply.problem
        document.reported = None
        return empty_report(problem) | pending

    async def page(self, uri: str, query: Query) -> Json | None:
        if not (run := await self.sampled(uri)):
            return None
        reply = await run.ask_whole_files(partial(page, query=query))
        return reply.answer or empty_page(query, reply.problem)

    async def trace(
        self, uri: str, question: TraceQuestion, rows_of: Literal["reported", "best", "whole"]
    ) -> Json | None:
        """`rows_of` says to which result the number of a row refers."""
        job = self._documents[uri].reported if rows_of == "reported" else None
        run = await (self.sampled(uri) if job or rows_of == "whole" else self._best(uri))
        if not job:
            if not run or (run.problem and rows_of != "whole"):
                return None
            job = run.job
        if not job.whole and rows_of != "whole":
            return (await self.worker.ask(job, partial(about_preview, question=question))).answer
        # A pass keeps too little to trace a row, so the files are read again. No keystroke waits for that.
        if run and (job is run.job or rows_of == "whole"):
            reply = await run.ask_whole_files(partial(about_files, question=question, shown=run.counted))
        else:
            async with self._one_slow_trace_at_a_time:
                with Worker() as worker:
                    reply = await worker.ask(job, partial(about_preview, question=question))
        server.warn_once(reply.problem)
        return reply.answer

    async def rows_markdown(self, view: View, offset: int, *, markdown: bool = True) -> str | None:
        """The rows to add to a hover, unless they take too long."""
        if subject := subject_at(view.analysis, offset):
            with suppress(TimeoutError):
                async with asyncio.timeout(_HOVER_PATIENCE_SECONDS):
                    if (run := await self.sampled(view.uri)) and not run.problem:
                        question = partial(rows_hover, subject=subject, as_markdown=markdown)
                        return (await self.worker.ask(run.job, question)).answer
        return None

    async def _best(self, uri: str) -> PreviewRun | None:
        """Waits for a pass only if whole files were asked for, or more rows than the last pass kept."""
        document = self._documents[uri]
        while run := await self.sampled(uri):
            run.keep(document.rows)
            if document.whole:
                run.start_pass()
            if not (run.passing and (document.whole or run.exact)) or run.passing.done():
                break
            await asyncio.wait([run.passing])
        return run


def tenant_report(view: View) -> Json | None:
    """What the document is previewed as. None where there is no tenant to choose."""
    if not (view.has_tenants and (pipeline := view.previewed)):
        return None
    asked = pipeline.workspace.invocation
    given = [
        ("base-dir", asked.base_dir),
        ("channel", asked.channel),
        *(("group", one) for one in asked.groups),
    ]
    flags = [f"--{name}={value}" for name, value in given if value]
    return {"pipeline": str(pipeline.source.path), "channel": asked.channel, "flags": flags}


def _passes_unasked(view: View) -> bool:
    return server.session.client.wants_exact_preview and view.analysis.settings.options.preview.exact


previews = Previews()
