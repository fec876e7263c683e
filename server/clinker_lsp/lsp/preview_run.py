"""The preview of one version of a pipeline: its sample at once, and then a pass over the whole files."""

import asyncio
from collections.abc import Callable
from functools import partial

from clinker_engine.run.trace.model import Trace
from clinker_engine.run.whole_files import WholeFiles
from clinker_engine.text.wording import counted, visible
from clinker_lsp.lsp.progress import showing_progress
from clinker_lsp.lsp.session import View
from clinker_lsp.preview.hints import problem_hints
from clinker_lsp.preview.inline import Inline
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.passes import inline_and_sampled, inline_and_trace
from clinker_lsp.preview.worker.jobs import Job, Result, finished, preview_job, whole_files_job
from clinker_lsp.preview.worker.messages import Answer, Reply
from clinker_lsp.preview.worker.parent import Worker

# Typing has paused once no newer text has come for this long.
PAUSE_SECONDS = 0.5
# Enough for the clients' first page, so that opening a panel needs no second pass.
_FEWEST_ROWS_OF_A_PASS = 200
# Each may take as much memory as a run.
_one_pass_at_a_time = asyncio.Lock()


class PreviewRun:
    """`changed` is called when the sample is there, and again when a pass has ended."""

    def __init__(
        self, view: View, worker: Worker, rows: int, wants_pass: bool, changed: Callable[["PreviewRun"], None]
    ) -> None:
        assert view.previewed
        self.view, self._changed = view, changed
        self._pipeline = pipeline = view.previewed
        # The best result so far: the job that gives it, how many rows of a port it keeps, and its hints.
        self.job: Job[Preview] = preview_job(pipeline, kept=rows)
        self._kept = rows
        self.shown = Inline([], [])
        # Whether that result is a pass's.
        self.exact = False
        # That pass's trace, which has no nodes until then.
        self.counted = Trace()
        # Why there is no sample, and why the pass gave up.
        self.problem: str | None = None
        self.pass_problem: str | None = None
        self.sampling = asyncio.create_task(self._sample(worker, wants_pass))
        self.passing: asyncio.Task[None] | None = None
        self._incomplete = False
        # Searches and traces of whole files have a process of their own, which keeps what they have read.
        self._files = whole_files_job(pipeline)
        self._reader = Worker()

    def cancel(self) -> None:
        self.sampling.cancel()
        if self.passing:
            self.passing.cancel()
        self._reader.close()

    async def ask_whole_files(self, question: Callable[[WholeFiles], Answer]) -> Reply[Answer]:
        """Newer text cancels it."""
        reply = await self._reader.ask(self._files, question)
        self.view.workspace.depend_on(reply.touched or {})
        return reply

    def start_pass(self, pause: float = 0) -> None:
        """Unless there has been one, or the sample holds every row."""
        if self._incomplete and not self.passing:
            self.passing = asyncio.create_task(self._pass(max(self._kept, _FEWEST_ROWS_OF_A_PASS), pause))

    def keep(self, rows: int) -> None:
        """See that the best result has this many rows of each port. After a pass, that takes another."""
        if rows <= self._kept:
            return
        self._kept = rows
        if not self.exact:
            self.job = preview_job(self._pipeline, kept=rows)
        if self.passing and not self.pass_problem and rows > _FEWEST_ROWS_OF_A_PASS:
            self.passing.cancel()
            self.passing = None
            self.start_pass()

    async def _sample(self, worker: Worker, wants_pass: bool) -> None:
        reply = await worker.ask(self.job, partial(inline_and_sampled, path=self.view.path))
        self.view.workspace.depend_on(reply.touched or {})
        self.problem = reply.problem
        self.shown, self._incomplete = reply.answer or (
            Inline(problem_hints(self.view.analysis, reply.problem), []),
            True,
        )
        # What stopped a sample would most likely stop a pass too, only later.
        if wants_pass and not self.problem:
            self.start_pass(PAUSE_SECONDS)
        self._changed(self)

    async def _pass(self, kept: int, pause: float) -> None:
        await asyncio.sleep(pause)
        job = preview_job(self._pipeline, whole=True, kept=kept)
        question = partial(inline_and_trace, path=self.view.path)
        reply = await ask_after_other_passes(job, question, "Counting every row")
        self.view.workspace.depend_on(reply.touched or {})
        self.pass_problem = reply.problem
        if reply.answer:
            self.shown, self.counted = reply.answer
            self.job, self.exact, self.problem = finished(job, self.counted), True, None
        self._changed(self)


async def ask_after_other_passes(
    job: Job[Result], question: Callable[[Result], Answer], title: str
) -> Reply[Answer]:
    """In a process of its own a pass delays no sample, and its end gives all its memory back."""
    async with _one_pass_at_a_time:
        with Worker() as worker, showing_progress(title) as show:
            return await worker.ask(
                job, question, lambda at: show(f"{counted(at.rows, 'row')} of {visible(at.node)}")
            )
