"""`test --update --extract` on the shop pipeline, beside `run`."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.commands import OURS, measured
from benchmarks.table import Row, compared
from tests import shop

_ROUNDS = 3
_COMMANDS = (OURS, "test", "--update", "--extract", "shop.yaml"), (OURS, "run", "shop.yaml")


def extracting(folder: Path) -> Iterator[Row]:
    shop.write(folder, 200_000)
    ours, run = (median(measured(command, folder)[0] for _ in range(_ROUNDS)) for command in _COMMANDS)
    yield compared("extracting a test from the shop's files", ours, "`run`", run)
