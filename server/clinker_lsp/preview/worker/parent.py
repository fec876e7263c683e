"""Start the worker, ask it about a run, and kill it when it will not stop."""

import asyncio
import pickle
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Any, Self

from clinker_engine.text.wording import counted
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.worker.messages import Answer, Cancel, Job, Reply, Request, receive, send

# The worker imports just what we can, and nothing from the current folder.
_START = "import sys; sys.path[:] = sys.argv[1:]; from clinker_lsp.preview.worker.child import main; main()"
# A cancelled run that has not stopped by then is stuck, and a new process is quicker.
_GRACE_SECONDS = 1.0


class _Process:
    """Its pipes are served by threads: asyncio's subprocesses hang if cancelled while they start."""

    def __init__(self) -> None:
        self._popen = Popen([sys.executable, "-I", "-c", _START, *sys.path], stdin=PIPE, stdout=PIPE)
        self._writer = ThreadPoolExecutor(1)

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def send(self, message: Request[Any] | Cancel) -> None:
        assert self._popen.stdin
        if self.alive:
            self._writer.submit(send, self._popen.stdin, message)

    def reply(self, job: Job) -> Reply[Any]:
        """Blocks until there is one, or the process has ended."""
        assert self._popen.stdout
        start = time.monotonic()
        with suppress(EOFError, ValueError, pickle.UnpicklingError):
            reply: Reply[Any] = receive(self._popen.stdout)
            return reply
        self._popen.wait()
        if time.monotonic() - start >= job.seconds:
            limit = counted(job.seconds, "second")
            return Reply(problem=f"the preview was stopped after {limit} (the setting `preview.seconds`)")
        return Reply(problem="the preview's process ended unexpectedly")

    def kill(self) -> None:
        with suppress(OSError), self._popen:
            self._popen.kill()
            self._writer.shutdown()


class Worker:
    """Use it in a `with` block. It answers one question at a time, in the order asked."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._reply: asyncio.Future[Reply[Any]] | None = None
        self._turn = asyncio.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._kill()

    def start(self) -> _Process:
        """Asking starts it too; call this to have it load meanwhile."""
        if not (self._process and self._process.alive):
            self._kill()
            self._process = _Process()
        return self._process

    async def ask(self, job: Job, question: Callable[[Preview], Answer]) -> Reply[Answer]:
        """Cancel the task that waits here to cancel the run."""
        async with self._turn:
            if self._reply and not self._reply.done():
                await asyncio.wait([self._reply], timeout=_GRACE_SECONDS)
                if not self._reply.done():
                    self._kill()
            if self._closed:
                raise asyncio.CancelledError
            process = self.start()
            process.send(Request(job, question))
            self._reply = asyncio.get_running_loop().run_in_executor(None, process.reply, job)
            try:
                return await asyncio.shield(self._reply)
            except asyncio.CancelledError:
                process.send(Cancel())
                raise

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None
