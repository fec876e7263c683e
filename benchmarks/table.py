"""A row of the table of results."""

from typing import NamedTuple

HEADER = "| what | ours | against | theirs | ratio | goal | met |\n" + "| --- " * 7 + "|"


class Row(NamedTuple):
    what: str
    ours: str
    against: str = ""
    theirs: str = ""
    ratio: str = ""
    goal: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        return f"| {' | '.join(self[:-1])} | {'' if self.met is None else 'yes' if self.met else 'no'} |"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def faster(what: str, ours: float, against: str, theirs: float, goal: float | None) -> Row:
    wanted = "" if goal is None else "faster" if goal == 1 else f"{goal:g}× faster"
    ratio = theirs / ours
    met = None if goal is None else ratio >= goal
    return Row(what, duration(ours), against, duration(theirs), f"{ratio:.1f}× faster", wanted, met)


def at_most(what: str, ours: float, against: str, theirs: float, goal: float | None) -> Row:
    wanted, ratio = "" if goal is None else f"at most {goal:g}×", ours / theirs
    met = None if goal is None else ratio <= goal
    return Row(what, duration(ours), against, duration(theirs), f"{ratio:.2f}× the time", wanted, met)
