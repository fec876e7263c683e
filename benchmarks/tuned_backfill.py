"""The backfill example as a Python programmer would tune it: a yardstick for `run`."""

import csv
import gc
from datetime import date, timedelta
from operator import itemgetter
from pathlib import Path

Lease = tuple[str, str, date, int, int]


def main() -> None:
    gc.disable()
    groups: dict[str, list[Lease]] = {}
    day = date.fromisoformat
    with open("data/leases.csv", encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        header = next(reader)
        for flat, tenant, moved_in, idle_days, rent in reader:
            row = (flat, tenant, day(moved_in), int(idle_days), int(rent))
            if (group := groups.get(flat)) is None:
                groups[flat] = [row]
            else:
                group.append(row)
    kept: list[Lease] = []
    removed: list[Lease] = []
    by_date = itemgetter(2)
    for group in groups.values():
        group.sort(key=by_date)
        for index in range(len(group)):
            row = group[index]
            if row[3] > 30:
                group[index] = (row[0], row[1], row[2], 0, row[4])
                group.append((row[0], "(vacant)", row[2] - timedelta(row[3]), row[3], 0))
        (removed if len(group) > 3 else kept).extend(group)
    Path("tuned").mkdir(exist_ok=True)
    for name, rows in (("history", kept), ("to_review", removed)):
        with open(f"tuned/{name}.csv", "w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(header)
            writer.writerows(rows)


if __name__ == "__main__":
    main()
