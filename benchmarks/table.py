"""A row of the table of results."""

from typing import NamedTuple

HEADER = "| what | ours | against | theirs | ratio |\n" + "| --- " * 5 + "|"


class Row(NamedTuple):
    what: str
    ours: str
    against: str = ""
    theirs: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self)} |"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def compared(what: str, ours: float, against: str, theirs: float) -> Row:
    """Two times in seconds, and their ratio."""
    ratio = f"{theirs / ours:.1f}× faster" if 1.5 * ours < theirs else f"{ours / theirs:.2f}× the time"
    return Row(what, duration(ours), against, duration(theirs), ratio)


def compared_memory(what: str, ours: float, against: str, theirs: float) -> Row:
    """Two sizes in megabytes, and their ratio."""
    return Row(what, f"{ours:.0f} MB", against, f"{theirs:.0f} MB", f"{ours / theirs:.2f}× the memory")
