"""Start the worker, ask it about a run, and kill it when it will not stop."""

import asyncio
import pickle
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Any, Self

from clinker_lsp.preview.worker.jobs import Job, OnProgress, Result
from clinker_lsp.preview.worker.messages import OUT_OF_MEMORY, Answer, Cancel, Reply, Request, receive, send
from clinker_lsp.processes import python_command

# A cancelled run that has not stopped by then is stuck, and a new process is quicker.
_GRACE_SECONDS = 1.0
# The worker's clock may start before ours, and on Windows both tick only 64 times a second.
_CLOCK_SLACK_SECONDS = 0.25


class _Process:
    """Its pipes are served by threads: asyncio's subprocesses hang if cancelled while they start."""

    def __init__(self) -> None:
        self._popen = Popen(
            python_command("clinker_lsp.preview.worker.child", "main"), stdin=PIPE, stdout=PIPE
        )
        self._writer = ThreadPoolExecutor(1)
        self._killed = False

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def send(self, message: Request | Cancel) -> None:
        assert self._popen.stdin
        if self.alive and not self._killed:
            self._writer.submit(send, self._popen.stdin, message)

    def reply(self, job: Job[Any], progress: OnProgress) -> Reply[Any] | None:
        """Blocks until there is one. None if the process ended for no reason that we know."""
        assert self._popen.stdout
        start = time.monotonic()
        with suppress(EOFError, ValueError, pickle.UnpicklingError):
            while not isinstance(message := receive(self._popen.stdout), Reply):
                progress(message)
            return message
        if self._popen.wait() == OUT_OF_MEMORY:
            return Reply(problem=job.out_of_memory)
        is_late = time.monotonic() - start >= job.seconds - _CLOCK_SLACK_SECONDS
        return Reply(problem=job.out_of_time) if is_late else None

    def kill(self) -> None:
        self._killed = True
        self._popen.kill()
        # The system takes a while to free a large process, and a keystroke must not wait for that.
        self._writer.submit(self._popen.__exit__, None, None, None)
        self._writer.shutdown(wait=False)


class Worker:
    """Use it in a `with` block. It answers one question at a time, in the order asked."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._reply: asyncio.Future[Reply[Any] | None] | None = None
        self._turn = asyncio.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End its process. Whoever still waits for an answer is cancelled."""
        self._closed = True
        self._kill()

    def start(self) -> _Process:
        """Asking starts it too; call this to have it load meanwhile."""
        if not (self._process and self._process.alive):
            self._kill()
            self._process = _Process()
        return self._process

    async def ask(
        self, job: Job[Result], question: Callable[[Result], Answer], progress: OnProgress = lambda _: None
    ) -> Reply[Answer]:
        """Cancel the task that waits here to cancel the run."""
        async with self._turn:
            # A process that something else killed gets one more try.
            for _ in range(2):
                if reply := await self._attempt(Request(job, question), progress):
                    return reply
            return Reply(problem="the preview's process ended unexpectedly, twice")

    async def _attempt(self, request: Request, progress: OnProgress) -> Reply[Any] | None:
        if self._reply and not self._reply.done():
            await asyncio.wait([self._reply], timeout=_GRACE_SECONDS)
            if not self._reply.done():
                self._kill()
        if self._closed:
            raise asyncio.CancelledError
        process, loop = self.start(), asyncio.get_running_loop()
        process.send(request)
        self._reply = loop.run_in_executor(
            None, process.reply, request.job, lambda at: loop.call_soon_threadsafe(progress, at)
        )
        try:
            return await asyncio.shield(self._reply)
        except asyncio.CancelledError:
            process.send(Cancel())
            raise

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None
