"""`run` with a memory limit that makes it spill, against the same run with one that does not."""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.process import OURS, Cost, in_turns, measured
from benchmarks.table import Row, compared, compared_memory, duration
from tests import shop

_SOURCE = inputs.EXAMPLE[: inputs.EXAMPLE.index("  - type: reshape")]
_WINDOW = """\
  - type: transform
    name: rises
    input: leases
    config:
      analytic_window: { group_by: [flat], sort_by: [{ field: moved_in }] }
      cxl: |
        emit nth = $window.row_number()
        emit rent_before = $window.lag(1).rent
        emit mean_rent = $window.avg(rent)

  - type: sink
    name: history
    input: rises
    config: { name: history, type: csv, path: output/history.csv }
"""
_SORT = """\
  - type: sink
    name: history
    input: leases
    config: { name: history, type: csv, path: output/history.csv, sort_order: [moved_in, flat] }
"""
_FEW, _MANY = 400_000, 4_000_000


def spilling(folder: Path) -> Iterator[Row]:
    pipeline = shop.write(folder / "shop")
    yield from _against_memory("the shop", pipeline.parent, shop.PIPELINE, "out")
    inputs.write_leases(folder / "data/leases.csv", _FEW)
    for what, text in (
        ("a window", _SOURCE + _WINDOW),
        ("a sort", _SOURCE + _SORT),
        ("the example", inputs.EXAMPLE),
    ):
        yield from _against_memory(f"{what}, {_FEW:,} rows", folder, text, "output")
    few = _run(folder, inputs.EXAMPLE, "64M")
    inputs.write_leases(folder / "data/leases.csv", _MANY)
    many = _run(folder, inputs.EXAMPLE, "64M")
    ours, theirs = (f"{megabytes:.0f} MB, {duration(seconds)}" for seconds, megabytes in (many, few))
    what, ratio = (
        f"`run` with a 64M limit: the example, {_MANY:,} rows",
        f"{many.megabytes / few.megabytes:.2f}× the memory",
    )
    yield Row(what, ours, f"{_FEW:,} rows", theirs, ratio)


def _against_memory(what: str, folder: Path, text: str, output: str) -> Iterator[Row]:
    outputs = set()

    def run(limit: str) -> Cost:
        cost = _run(folder, text, limit)
        outputs.add(_taken(folder / output))
        return cost

    spilled, held = in_turns(5, lambda: run("64M"), lambda: run("64G"))
    memory = compared_memory("the same", spilled.megabytes, "all in memory", held.megabytes)
    if len(outputs) > 1:
        sys.exit(f"spilling changes the output of {what}")
    if spilled.megabytes > held.megabytes * 0.8:
        sys.exit(
            f"{what} takes {memory.ours} with the limit and {memory.theirs} without, so it hardly spills"
        )
    yield compared(f"`run` with a 64M limit: {what}", spilled.seconds, "all in memory", held.seconds)
    yield memory


def _run(folder: Path, text: str, limit: str) -> Cost:
    header = f"pipeline:\n  name: limited\n  memory: {{ limit: {limit}, backpressure: spill }}\n\n"
    (folder / "p.yaml").write_text(header + text[text.index("nodes:") :])
    return measured([OURS, "run", "p.yaml"], folder)


def _taken(folder: Path) -> tuple[bytes, ...]:
    """Empties the folder, and gives a digest of each file."""
    digests = []
    for path in sorted(folder.iterdir()):
        digests.append(hashlib.sha256(path.read_bytes()).digest())
        path.unlink()
    return tuple(digests)
