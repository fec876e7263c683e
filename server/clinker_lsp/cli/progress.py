"""One line on a terminal that says how far a run has got."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from clinker_engine.run.outcome import Progress
from clinker_engine.text.wording import counted, visible
from clinker_lsp.cli.terminal import clipped, takes_escapes

_SECONDS_BETWEEN_UPDATES = 0.1
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator[Callable[[Progress], None] | None]:
    shown_at = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= _SECONDS_BETWEEN_UPDATES:
            shown_at = time.monotonic()
            line = f"{visible(progress.node)}: {counted(progress.rows, 'row')}"
            _replace_line(clipped(line, shutil.get_terminal_size().columns - 1))

    if not takes_escapes(sys.stderr):
        yield None
        return
    try:
        yield show
    finally:
        _replace_line("")


def _replace_line(line: str) -> None:
    print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
