"""The worker process."""

import _thread
import faulthandler
import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, BinaryIO

from clinker_engine.analysis.analyse import analyse
from clinker_engine.run.outcome import Progress
from clinker_lsp.preview.worker.jobs import Job
from clinker_lsp.preview.worker.memory_limit import memory_limit
from clinker_lsp.preview.worker.messages import OUT_OF_MEMORY, Cancel, Reply, Request, receive, send
from clinker_lsp.processes import collect_seldom

_PROGRESS_SECONDS = 0.25


class _Cancelled(BaseException):
    pass


class _Child:
    def __init__(self, replies: BinaryIO) -> None:
        self._replies = replies
        self._requests: SimpleQueue[Request] = SimpleQueue()
        self._cancelled: Request | None = None
        self._interruptible: Request | None = None
        self._last: tuple[int, Any] | None = None
        self._next_progress = 0.0
        self._discard = os.open(os.devnull, os.O_WRONLY)

    def serve(self, requests: BinaryIO) -> None:
        signal.signal(signal.SIGINT, lambda *_: self._stop_if_cancelled())
        threading.Thread(target=self._listen, args=(requests,), daemon=True).start()
        while True:
            send(self._replies, self._reply(self._requests.get()))

    def _listen(self, requests: BinaryIO) -> None:
        latest = None
        try:
            while True:
                message = receive(requests)
                if isinstance(message, Cancel):
                    self._cancelled = latest
                    _thread.interrupt_main()
                else:
                    self._requests.put(latest := message)
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        finally:
            # The parent is gone.
            os._exit(0)

    def _stop_if_cancelled(self) -> None:
        if self._interruptible and self._interruptible is self._cancelled:
            self._interruptible = None
            raise _Cancelled

    def _reply(self, request: Request) -> Reply[Any]:
        try:
            with self._limited(request.job):
                return Reply(self._answer(request), None, request.job.workspace.touched)
        except _Cancelled:
            return Reply(problem="newer text cancelled the preview")
        except Exception as error:
            _exit_if_out_of_memory(error)
            traceback.print_exc()
            return Reply(problem=f"clinker-lsp has a bug, and the preview failed: {error!r}")

    def _answer(self, request: Request) -> Any:
        job = request.job
        try:
            if not (self._last and self._last[0] == job.number):
                self._last = None
                # An analysis is left to finish: it is short, and the next one reuses its caches.
                analysis = analyse(job.source, job.workspace)
                self._allow_interrupts(request)
                self._last = job.number, job.work(analysis, job, self._send_progress)
            self._allow_interrupts(request)
            return request.question(self._last[1])
        finally:
            self._interruptible = None

    def _allow_interrupts(self, request: Request | None) -> None:
        self._interruptible = request
        self._stop_if_cancelled()

    def _send_progress(self, progress: Progress) -> None:
        if (now := time.monotonic()) >= self._next_progress:
            self._next_progress = now + _PROGRESS_SECONDS
            # Half a message would spoil all that follow it.
            request, self._interruptible = self._interruptible, None
            send(self._replies, progress)
            self._allow_interrupts(request)

    @contextmanager
    def _limited(self, job: Job[Any]) -> Iterator[None]:
        # This watchdog needs no lock of Python's, so it also ends an orphan that is stuck in a regex.
        seconds = min(job.seconds, threading.TIMEOUT_MAX - 1)
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._discard)
        try:
            with memory_limit(job.megabytes << 20):
                yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def _exit_if_out_of_memory(error: BaseException | None) -> None:
    """Also where the lack of memory went on to cause another error. The next job gets a fresh process."""
    while error:
        if isinstance(error, MemoryError):
            os._exit(OUT_OF_MEMORY)
        error = error.__context__


def _report_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
    _exit_if_out_of_memory(unraisable.exc_value)
    sys.__unraisablehook__(unraisable)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform != "win32":
        # Diagnostics and completion come first.
        os.nice(5)
    sys.unraisablehook = _report_unraisable
    collect_seldom()
    gc.freeze()
    _Child(replies).serve(requests)
