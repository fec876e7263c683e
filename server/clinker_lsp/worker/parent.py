"""Start the worker, ask it about a run, and kill it when it will not stop."""

import asyncio
import pickle
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from clinker_engine.text.words import counted
from clinker_lsp.ide.preview.preview import Preview
from clinker_lsp.worker.messages import LENGTH_BYTES, Answer, Cancel, Job, Reply, Request, framed

# The worker imports just what we can, and nothing from the current folder.
_START = "import sys; sys.path[:] = sys.argv[1:]; from clinker_lsp.worker.child import main; main()"
# A cancelled run that has not stopped by then is stuck, and a new process is quicker.
_GRACE_SECONDS = 1.0


class Worker:
    """Use it in an `async with` block. It answers one question at a time, in the order asked."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._reply: asyncio.Task[Reply[Any]] | None = None
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._kill()

    async def warm_up(self) -> None:
        async with self._turn:
            await self._started()

    async def ask(self, job: Job, question: Callable[[Preview], Answer]) -> Reply[Answer]:
        """Cancel the task that waits here to cancel the run."""
        async with self._turn:
            if self._reply and (await asyncio.wait([self._reply], timeout=_GRACE_SECONDS))[1]:
                await self._kill()
            process = await self._started()
            assert process.stdin
            process.stdin.write(framed(Request(job, question)))
            self._reply = asyncio.create_task(_receive(process, job))
            try:
                return await asyncio.shield(self._reply)
            except asyncio.CancelledError:
                process.stdin.write(framed(Cancel()))
                raise

    async def _started(self) -> Process:
        if not self._process or self._process.returncode is not None:
            command = [sys.executable, "-I", "-c", _START, *sys.path]
            self._process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
        return self._process

    async def _kill(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()


async def _receive(process: Process, job: Job) -> Reply[Any]:
    assert process.stdout
    start = time.monotonic()
    try:
        length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
        reply: Reply[Any] = pickle.loads(await process.stdout.readexactly(length))
        return reply
    except asyncio.IncompleteReadError:
        await process.wait()
    if time.monotonic() - start >= job.seconds:
        limit = counted(job.seconds, "second")
        return Reply(problem=f"the preview was stopped after {limit} (the setting `preview.seconds`)")
    return Reply(problem="the preview's process ended unexpectedly")
