"""Show a long job's progress in the client."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from lsprotocol import types

from clinker_lsp.lsp.server import server

_numbers = count()


@contextmanager
def showing_progress(title: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that takes each new message. A client without progress bars is sent nothing."""
    token, progress = f"clinker-{next(_numbers)}", server.work_done_progress
    begun = ended = False

    def begin(_: object) -> None:
        nonlocal begun
        begun = True
        progress.begin(token, types.WorkDoneProgressBegin(title))
        if ended:
            progress.end(token, types.WorkDoneProgressEnd())

    def report(message: str) -> None:
        if begun and not ended:
            progress.report(token, types.WorkDoneProgressReport(message=message))

    if server.session.client.declares("window.work_done_progress"):
        progress.create(token, begin)
    try:
        yield report
    finally:
        ended = True
        if begun:
            progress.end(token, types.WorkDoneProgressEnd())
