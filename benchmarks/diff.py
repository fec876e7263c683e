"""`diff` of the shop pipeline, beside `run`."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.process import OURS, mean_seconds
from benchmarks.table import Row, compared
from tests import shop
from tests.git import commit

_ROUNDS = 3
_EDITS = {
    "a tax rate": ('"DE" => 0.19', '"DE" => 0.2'),
    "the first filter": ('status != "cancelled"', 'status != "cancelled" and qty != 3'),
}


def diffing(folder: Path) -> Iterator[Row]:
    folder /= "shop"
    folder.mkdir()
    shop.write(folder, 200_000)
    (folder / ".gitignore").write_text("data/\nout/\n")
    commit(folder)
    (run,) = mean_seconds(folder, _ROUNDS, (OURS, "run", "shop.yaml"))
    for what, (old, new) in _EDITS.items():
        (folder / "shop.yaml").write_text(shop.PIPELINE.replace(old, new))
        yield compared(
            f"`diff` of the shop, after an edit of {what}",
            _diff(folder),
            "`run`",
            run,
        )


def _diff(folder: Path) -> float:
    start = time.perf_counter()
    if subprocess.run((OURS, "diff"), cwd=folder, capture_output=True).returncode != 1:
        sys.exit("`diff` found no rows that differ")
    return time.perf_counter() - start
