"""How a process of ours is started and set up."""

import gc
import sys


def python_command(module: str, function: str) -> list[str]:
    """Calls a function in a new Python that imports just what we can, and nothing from the current folder."""
    script = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import {function}; {function}()"
    return [sys.executable, "-I", "-c", script, *sys.path]


def collect_seldom() -> None:
    """Most of what we make holds no cycle or lives to the end, so frequent collections find nothing."""
    gc.set_threshold(100_000)
