"""Finding a row of the shop pipeline and explaining one of its cells, beside `run`."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.editor import Client
from benchmarks.process import OURS, measured
from benchmarks.table import Row, compared
from tests import shop

_ROWS = 200_000
_ROUNDS = 3
_CONDITION = "total < 0"
_RUN = (OURS, "run", "shop.yaml")
_SEARCH = (OURS, "preview", "shop.yaml", "--node", "eu_orders", "--where", _CONDITION)
_TOTAL = (OURS, "preview", "shop.yaml", "--whole", "--trace", "totals:2", "--column", "items")


def finding(folder: Path) -> Iterator[Row]:
    shop.write(folder, _ROWS)
    rounds = [
        (*(measured(command, folder).seconds for command in (_RUN, _SEARCH, _TOTAL)), *_in_a_server(folder))
        for _ in range(_ROUNDS)
    ]
    run, *ours = map(mean, zip(*rounds, strict=True))
    names = (
        "`preview --where` on the shop's largest sink",
        "`preview --whole --trace` of a total over a third of the orders",
        "the first search of that sink in a server",
        "explaining a cell of a row that it found",
    )
    for name, seconds in zip(names, ours, strict=True):
        yield compared(name, seconds, "`run`", run)


def _in_a_server(folder: Path) -> tuple[float, float]:
    with Client(folder) as client:
        uri = client.open("shop.yaml")
        # So that no pass runs beside the search.
        client.ask("clinker/preview", uri, whole=True)
        start = time.perf_counter()
        found = client.ask("clinker/rows", uri, node="eu_orders", search=_CONDITION)
        searched, row = time.perf_counter(), found["marks"][0]["row"] - 1
        trace = client.ask("clinker/trace", uri, node="eu_orders", row=row, whole=True, column="total")
        explained = time.perf_counter()
    if not any(entry["path"] == "data/customers.csv" for entry in trace["explanation"]):
        sys.exit("the explanation does not reach `customers.csv`")
    return searched - start, explained - searched
