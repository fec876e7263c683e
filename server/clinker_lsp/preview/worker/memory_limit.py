"""Ends the worker when a job needs more memory than it may have."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from clinker_lsp.preview.worker.messages import OUT_OF_MEMORY

if sys.platform == "win32":
    from clinker_engine.workspace.windows import peak_memory
else:
    import resource

    def peak_memory() -> int:
        """The most bytes that this process has held."""
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


_SECONDS_BETWEEN_LOOKS = 0.02


def memory_limit(most: int) -> AbstractContextManager[None]:
    """Past `most` bytes, the block raises `MemoryError` or the process exits with `OUT_OF_MEMORY`."""
    return _refused_past(most) if sys.platform == "linux" else watched(most)


@contextmanager
def watched(most: int) -> Iterator[None]:
    """Works on any system, but notices an allocation only once it is made."""
    # An earlier job may have been allowed more.
    most = max(most, peak_memory())
    done = threading.Event()

    def look() -> None:
        if peak_memory() > most:
            os._exit(OUT_OF_MEMORY)

    def watch() -> None:
        while not done.wait(_SECONDS_BETWEEN_LOOKS):
            look()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        # So that the result does not depend on when the thread had its turn.
        look()


@contextmanager
def _refused_past(most: int) -> Iterator[None]:
    """Linux refuses the allocation itself, however large. macOS takes this limit and ignores it."""
    assert sys.platform == "linux"
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if most < (sys.maxsize if hard == resource.RLIM_INFINITY else hard):
        resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (hard, hard))
