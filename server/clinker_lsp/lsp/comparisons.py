"""Keeps the documents that ask for it compared with `HEAD`, as they are typed in."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from clinker_lsp.lsp.preview_run import PAUSE_SECONDS, ask_after_other_passes
from clinker_lsp.lsp.session import View
from clinker_lsp.preview.comparison import Compared, comparison_job, pending, shown
from clinker_lsp.preview.hints import Hint
from clinker_lsp.preview.report import Json

# Of each kind of change, at each port.
_ROWS = 100


class _Run:
    """The comparison of one version of a document."""

    def __init__(self, view: View, changed: Callable[[View], None]) -> None:
        self.result = Compared(pending(), [])
        self._log_written: int | None = None
        self.task = asyncio.create_task(self._compare(view, changed))

    @property
    def is_stale(self) -> bool:
        """Whether `HEAD` has moved since."""
        return _written(self.result.log) != self._log_written

    async def _compare(self, view: View, changed: Callable[[View], None]) -> None:
        assert view.previewed
        await asyncio.sleep(PAUSE_SECONDS)
        # The hints are placed in the pipeline's text, so a layer gets none.
        question = partial(shown, with_hints=view.path == view.previewed.source.path)
        reply = await ask_after_other_passes(
            comparison_job(view.previewed, _ROWS), question, "Comparing with HEAD"
        )
        view.workspace.depend_on(reply.touched or {})
        self.result = reply.answer or Compared(pending(reply.problem, state="stopped"), [])
        self._log_written = _written(self.result.log)
        changed(view)


class Comparisons:
    def __init__(self) -> None:
        self._wanted: set[str] = set()
        self._runs: dict[str, _Run] = {}

    def set_wanted(self, uri: str, wanted: bool) -> bool:
        """Returns whether that is news."""
        was_wanted = uri in self._wanted
        (self._wanted.add if wanted else self._wanted.discard)(uri)
        return wanted != was_wanted

    def start(self, view: View, changed: Callable[[View], None]) -> None:
        self.cancel(view.uri)
        if view.uri in self._wanted:
            self._runs[view.uri] = _Run(view, changed)

    def cancel(self, uri: str) -> None:
        if run := self._runs.pop(uri, None):
            run.task.cancel()

    def forget(self, uri: str) -> None:
        self.cancel(uri)
        self._wanted.discard(uri)

    def is_stale(self, uri: str) -> bool:
        return uri in self._runs and self._runs[uri].is_stale

    def hints(self, uri: str) -> list[Hint]:
        return self._runs[uri].result.hints if uri in self._runs else []

    def report(self, uri: str) -> Json:
        """The keys to add to a preview."""
        run = self._runs.get(uri)
        return {"comparison": run.result.report if run else pending()} if uri in self._wanted else {}


def _written(path: Path | None) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns if path else None
    return None


comparisons = Comparisons()
