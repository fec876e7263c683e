"""`map`, on every core.

A process pool would leave this process idle while its workers start, and them behind when it is killed.
"""

import gc
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any, Generic, NamedTuple, TypeVar

from clinker_engine.collector import without_collector
from clinker_lsp.processes import python_command

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PROCESSES = 16
# How many items pay for a process: one that is forked, and one that must import everything again.
_ITEMS_PER_FORK = 16
_ITEMS_PER_SPAWN = 64
_TURN_SECONDS = 0.0002


def mapped(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each item's result, in order. The function must change no file, and it and its results must pickle.

    This process works too, and redoes any batch on which a worker raises or dies. So it fails as `map` does.
    """
    start, each = (_forked, _ITEMS_PER_FORK) if _can_fork() else (_spawned, _ITEMS_PER_SPAWN)
    # The first item loads what is loaded on first use, and a fork inherits that.
    first = list(map(function, items[:1]))
    processes = max(1, min(_cores(), _MOST_PROCESSES, len(items) // each))
    batches = _Batches(function, list(_split(items[1:], processes)))
    with ExitStack() as stack:
        # Collections take a twentieth of a check, and copy the pages of a fork.
        stack.enter_context(without_collector())
        # Or the next one would make up for them all.
        stack.callback(gc.freeze)
        # A worker idles until its thread here gets a turn.
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_TURN_SECONDS)
        workers = []
        with suppress(OSError):
            for _ in range(processes - 1):
                workers.append(stack.enter_context(start()))
        for worker in workers:
            threading.Thread(target=batches.delegate, args=(worker,), daemon=True).start()
        return first + batches.finish()


def _split(items: Sequence[Item], processes: int) -> Iterator[Sequence[Item]]:
    """Large batches first, as each costs a wait; small ones last, so that all processes end together."""
    while items:
        size = max(2, len(items) // (4 * processes))
        yield items[:size]
        items = items[size:]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


class _Pipes(NamedTuple):
    """One end of a talk between two processes."""

    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: object) -> None:
        self.outgoing.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        self.outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self.incoming)


class _Batches(Generic[Item, Result]):
    """Hands out batches of items to whichever process is free."""

    def __init__(self, function: Callable[[Item], Result], batches: Sequence[Sequence[Item]]) -> None:
        self._function = function
        self._batches = batches
        self._waiting = deque(range(len(self._batches)))
        # Held by whoever works on that batch.
        self._locks = [threading.Lock() for _ in self._batches]
        self._results: dict[int, list[Result]] = {}

    def delegate(self, worker: _Pipes) -> None:
        """Keeps a worker busy until no batch is left, or it fails."""
        with suppress(Exception), worker.incoming, worker.outgoing:
            # It gets no batch until it has started, which may be too late.
            worker.receive()
            worker.send(self._function)
            for number in self._taken():
                with self._locks[number]:
                    worker.send(self._batches[number])
                    self._results[number] = worker.receive()

    def finish(self) -> list[Result]:
        """Works along, and then gathers every result."""
        # An error waits for its turn below, since a worker may have met an earlier one.
        with suppress(Exception):
            for number in self._taken():
                self._result(number)
        return [result for number in range(len(self._batches)) for result in self._result(number)]

    def _result(self, number: int) -> list[Result]:
        with self._locks[number]:
            if number not in self._results:
                self._results[number] = list(map(self._function, self._batches[number]))
            return self._results[number]

    def _taken(self) -> Iterator[int]:
        with suppress(IndexError):
            while True:
                yield self._waiting.popleft()


@contextmanager
def _forked() -> Iterator[_Pipes]:
    assert sys.platform == "linux"
    (requests, to_worker), (from_worker, replies) = os.pipe(), os.pipe()
    if not (worker := os.fork()):
        try:
            os.close(to_worker)
            os.close(from_worker)
            _serve(_Pipes(os.fdopen(requests, "rb"), os.fdopen(replies, "wb")))
        finally:
            # Whatever ended it, the buffers and the cleaning up are the parent's.
            os._exit(0)
    try:
        os.close(requests)
        os.close(replies)
        yield _Pipes(os.fdopen(from_worker, "rb"), os.fdopen(to_worker, "wb"))
    finally:
        # The system has reaped it already where the end of a child is ignored.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)


@contextmanager
def _spawned() -> Iterator[_Pipes]:
    worker = Popen(python_command(__name__, serve.__name__), stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        assert worker.stdout and worker.stdin
        yield _Pipes(worker.stdout, worker.stdin)
    finally:
        worker.kill()
        worker.wait()


@without_collector()
def serve() -> None:
    """The entry point of a worker that is not forked."""
    _serve(_Pipes(sys.stdin.buffer, sys.stdout.buffer))


def _serve(parent: _Pipes) -> None:
    """Ends with an error when the parent closes its pipe, or is gone."""
    parent.send(None)
    function = parent.receive()
    while True:
        parent.send(list(map(function, parent.receive())))
