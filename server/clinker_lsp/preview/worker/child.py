"""The worker process."""

import _thread
import faulthandler
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, BinaryIO

from clinker_engine.analysis.analyse import analyse
from clinker_engine.run.preview import trace_pipeline
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.worker.messages import Cancel, Job, Reply, Request, receive, send


class _Cancelled(BaseException):
    pass


class _Child:
    def __init__(self) -> None:
        self._requests: SimpleQueue[Request[Any]] = SimpleQueue()
        self._cancelled: Request[Any] | None = None
        self._interruptible: Request[Any] | None = None
        self._last: tuple[int, Preview] | None = None
        self._discard = os.open(os.devnull, os.O_WRONLY)

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> None:
        signal.signal(signal.SIGINT, lambda *_: self._stop_if_cancelled())
        threading.Thread(target=self._listen, args=(requests,), daemon=True).start()
        while True:
            send(replies, self._reply(self._requests.get()))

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
        finally:
            # The parent is gone.
            os._exit(0)

    def _stop_if_cancelled(self) -> None:
        if self._interruptible and self._interruptible is self._cancelled:
            self._interruptible = None
            raise _Cancelled

    def _reply(self, request: Request[Any]) -> Reply[Any]:
        job = request.job
        try:
            with self._limited(job):
                preview = self._preview(request)
                return Reply(request.question(preview), None, preview.analysis.workspace.touched)
        except _Cancelled:
            return Reply(problem="newer text cancelled the preview")
        except MemoryError:
            return Reply(
                problem=f"the preview needed more than {job.megabytes:,} MB (the setting `preview.megabytes`)"
            )
        except Exception as error:
            traceback.print_exc()
            return Reply(problem=f"clinker-lsp has a bug, and the preview failed: {error!r}")

    def _preview(self, request: Request[Any]) -> Preview:
        job = request.job
        if self._last and self._last[0] == job.number:
            return self._last[1]
        self._last = None
        # An analysis is left to finish: it is short, and the next one reuses its caches.
        analysis = analyse(job.source, job.workspace)
        try:
            self._interruptible = request
            self._stop_if_cancelled()
            trace = trace_pipeline(analysis, job.workspace, fixtures=job.fixtures, sample=job.sample)
        finally:
            self._interruptible = None
        self._last = job.number, Preview(analysis, trace)
        return self._last[1]

    @contextmanager
    def _limited(self, job: Job) -> Iterator[None]:
        # This watchdog needs no lock of Python's, so it also ends an orphan that is stuck in a regex.
        faulthandler.dump_traceback_later(job.seconds, exit=True, file=self._discard)
        _limit_memory(job.megabytes << 20)
        try:
            yield
        finally:
            _limit_memory(None)
            faulthandler.cancel_dump_traceback_later()


def _limit_memory(most: int | None) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        tighter = most is not None and (hard == resource.RLIM_INFINITY or most < hard) and most < sys.maxsize
        resource.setrlimit(resource.RLIMIT_DATA, (most if most and tighter else hard, hard))


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform != "win32":
        # Diagnostics and completion come first.
        os.nice(5)
    gc.freeze()
    _Child().serve(requests, replies)
