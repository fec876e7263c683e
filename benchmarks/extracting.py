"""`test --update --extract` on the shop pipeline, beside `run`."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.process import OURS, mean_seconds
from benchmarks.table import Row, compared
from tests import shop

_ROUNDS = 3
_COMMANDS = (OURS, "test", "--update", "--extract", "shop.yaml"), (OURS, "run", "shop.yaml")


def extracting(folder: Path) -> Iterator[Row]:
    shop.write(folder, 200_000)
    ours, run = mean_seconds(folder, _ROUNDS, *_COMMANDS)
    yield compared("extracting a test from the shop's files", ours, "`run`", run)
