"""Look at a server's processes. Only Linux has /proc."""

import time
from pathlib import Path

from tests.lsp.client import PATIENCE

# The options with which the first child is the preview's worker, and the index has none.
ONE_WORKER = {"backgroundIndex": False}


def children(pid):
    return [
        int(child)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]


def status(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))


def alive(pid):
    try:
        return status(pid, "State") != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return result
