"""The preview of the shop pipeline, three files of 200,000 rows, beside `run`."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.editor import Client, Editor
from benchmarks.process import OURS, in_turns, mean_seconds, measured
from benchmarks.table import Row, compared, compared_memory, duration
from tests import shop
from tests.lsp.client import CAPABILITIES

_ROWS = 200_000
_ROUNDS = 3
_RUN = (OURS, "run", "shop.yaml")
_SAMPLE = (OURS, "preview", "shop.yaml", "--format", "json")
_PASS = (*_SAMPLE, "--whole")


def passing(folder: Path) -> Iterator[Row]:
    shop.write(folder, _ROWS)
    whole, run = in_turns(_ROUNDS, lambda: measured(_PASS, folder), lambda: measured(_RUN, folder))
    yield compared("the pass over the shop's files", whole.seconds, "`run`", run.seconds)
    yield compared_memory("the same, its largest process", whole.megabytes, "`run`", run.megabytes)


def sampling(folder: Path) -> Iterator[Row]:
    shop.write(folder, _ROWS)
    (run,) = mean_seconds(folder, _ROUNDS, _RUN)
    yield compared(
        "opening the shop to its first rows", mean(map(_first_rows, [folder] * _ROUNDS)), "`run`", run
    )
    with Client(folder, capabilities=CAPABILITIES | {"window": {"workDoneProgress": True}}) as client:
        # An edit here changes the rows of ten nodes.
        editor = Editor(client, shop.PIPELINE, "emit net = (")

        def rows() -> None:
            _require_rows(client.ask("clinker/preview", editor.uri))

        def a_pass_runs() -> None:
            client.notification("$/progress", lambda params: params["value"]["kind"] == "report")

        rows()
        yield compared("an edit of the shop to its new rows", editor.timed(rows), "`run`", run)
        yield compared("the same, during a pass", editor.timed(rows, pause=a_pass_runs), "`run`", run)


def tenfold(folder: Path) -> Iterator[Row]:
    results = []
    for rows in (_ROWS, 10 * _ROWS):
        shop.write(folder, rows)
        results.append([_outcome(command, folder) for command in (_SAMPLE, _PASS)])
    for what, (small, _), (large, limit) in zip(("sample", "pass"), *results, strict=True):
        row = compared(f"the shop's {what} at {10 * _ROWS:,} rows", large, f"{_ROWS:,} rows", small)
        yield row._replace(ours=f"{duration(large)}: {limit}", ratio="") if limit else row


def _first_rows(folder: Path) -> float:
    with Client(folder) as client:
        start = time.perf_counter()
        _require_rows(client.ask("clinker/preview", client.open("shop.yaml")))
        return time.perf_counter() - start


def _require_rows(preview: Any) -> None:
    if not any(node["name"] == "eu_orders" and node["ports"][0]["rows"] for node in preview["nodes"]):
        sys.exit("the preview gave no rows at `eu_orders`")


def _outcome(command: Any, folder: Path) -> tuple[float, str | None]:
    """Seconds, and the limit that was met, if any."""
    start = time.perf_counter()
    preview = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    cut_short = any(node["name"] == "eu_orders" and node["approximate"] for node in preview["nodes"])
    return time.perf_counter() - start, preview["problem"] or ("approximate rows" if cut_short else None)
