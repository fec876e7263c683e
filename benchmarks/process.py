"""The time and memory of a command, as a whole process."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

BIN = Path(sys.executable).parent
OURS = BIN / "clinker-lsp"

# A process inherits the peak memory of the one that starts it, so a small one stands in between.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss)
"""

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    # The most that was resident.
    megabytes: float


def measured(command: Command, folder: Path) -> Cost:
    meter = [sys.executable, "-S", "-c", _METER, *command]
    status, seconds, resident = map(float, subprocess.check_output(meter, cwd=folder).split())
    if status:
        sys.exit(f"this failed: {' '.join(map(str, command[:4]))}")
    return Cost(seconds, resident / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def in_turns(rounds: int, *runs: Callable[[], Cost]) -> list[Cost]:
    """The mean time and the most memory of each. They take turns, so that a busy moment falls on all alike.

    A shared machine flips between two speeds, and a median would land on either, for each run apart.
    """
    costs = zip(*([run() for run in runs] for _ in range(rounds)), strict=True)
    return [Cost(mean(one.seconds for one in some), max(one.megabytes for one in some)) for some in costs]


def mean_seconds(folder: Path, rounds: int, *commands: Command) -> list[float]:
    costs = in_turns(rounds, *(partial(measured, command, folder) for command in commands))
    return [cost.seconds for cost in costs]
