"""`run` on a large X12 interchange, and on a tenth of it."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.process import OURS, measured
from benchmarks.table import Row, compared, duration

_PIPELINE = """\
pipeline: {name: lines}
nodes:
  - type: source
    name: segments
    config:
      name: segments
      type: x12
      path: big.x12
      on_unmapped: {mode: drop}
      schema:
        - {name: seg_id, type: string}
        - {name: e02, type: {nullable: string}}
        - {name: e07, type: {nullable: string}}
  - type: transform
    name: lines
    input: segments
    config:
      cxl: |
        filter seg_id == "PO1"
        emit order = $doc.transaction_set.e02
  - {type: sink, name: out, input: lines, config: {name: out, type: csv, path: lines.csv}}
"""
_LINES = 20


def interchange(folder: Path) -> Iterator[Row]:
    (folder / "p.yaml").write_text(_PIPELINE)
    seconds = {}
    for size in (small := 10, large := 100):
        write_interchange(folder / "big.x12", size * 10**6)
        seconds[size], megabytes = measured([OURS, "run", "p.yaml"], folder)
        yield Row(f"`run` on {size} MB of X12", f"{megabytes:.0f} MB, {duration(seconds[size])}")
    yield compared("the same", seconds[large], f"{small} MB", seconds[small])


def write_interchange(path: Path, size: int) -> None:
    """The example's headers, around as many orders as fill `size` bytes."""
    isa, gs, *_, iea = (inputs.EXAMPLES / "edi/purchases.x12").read_text().splitlines(keepends=True)
    lines = "".join(f"PO1*{line}*{line + 3}*EA*2.50**VP*ARTICLE-{line}~\n" for line in range(_LINES))
    orders = written = 0
    with path.open("w") as file:
        file.write(isa + gs)
        while written < size:
            orders += 1
            start = f"ST*850*{orders}~\nBEG*00*SA*KB-{orders}**20250303~\n"
            written += file.write(f"{start}{lines}SE*{_LINES + 3}*{orders}~\n")
        file.write(f"GE*{orders}*118~\n{iea}")
