"""Whether a run gave the rows that a test expects: as values, and in order only where that is fixed."""

import json
import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from clinker_engine.run.diff.rows import ComparedTable, compare_rows
from clinker_engine.text.wording import listed
from clinker_engine.values.dates import DateTime
from clinker_lsp.preview.changes import change_lines, summary
from clinker_lsp.preview.testing.expected_rows import Output

_Object = dict[str, Any]

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_TIME = re.compile(r"(\S+)[T ]([0-9:]+)(?:\.([0-9]*))?")


def differences(expected: Sequence[str], got: Output) -> list[str]:
    """A summary and then some rows, as `diff` words them. Empty if the lines hold the same rows."""
    if expected == got.lines:
        return []
    objects = list(map(_object, expected))
    wanted = [one for one in objects if one is not None]
    if len(wanted) < len(objects):
        return [f"row {objects.index(None) + 1} of the expected file is not a JSON object"]
    rows = _spelt_alike([*map(json.loads, got.lines), *wanted], got.classes)
    given, wanted = rows[: len(got.lines)], rows[len(got.lines) :]
    old, new = _table(wanted, given), _table(given, wanted)
    if changes := compare_rows(old, new):
        return [summary(changes), *change_lines(changes)]
    columns = new.columns if got.order is None else [name for name in got.order if name in new.columns]
    for number, (was, now) in enumerate(zip(old.rows, new.rows, strict=True), 1):
        if any(was[old.columns.index(name)] != now[new.columns.index(name)] for name in columns):
            by = "" if got.order is None else f" of {listed(columns)}"
            return [f"the same rows come in another order{by}, from row {number:,} on"]
    return []


def _object(line: str) -> _Object | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _table(rows: list[_Object], others: list[_Object]) -> ComparedTable:
    """A key that a row leaves out is null. With no rows to name any columns, it has those of the `others`."""
    columns = list(dict.fromkeys(name for row in rows or others for name in row))
    return ComparedTable(columns, [tuple(map(row.get, columns)) for row in rows])


def _spelt_alike(rows: list[_Object], classes: Mapping[str, Collection[type]]) -> list[_Object]:
    """The rows with one spelling for each value of a column: the first that is met."""
    spellings: dict[Hashable, Any] = {}
    return [
        {
            name: spellings.setdefault((name, _value(cell, classes.get(name, ()))), cell)
            for name, cell in row.items()
        }
        for row in rows
    ]


def _value(cell: Any, classes: Collection[type]) -> Hashable:
    """Equal for all spellings of one value. A string is a number or a time only in a column that has such."""
    if isinstance(cell, list):
        return "array", tuple(_value(item, ()) for item in cell)
    if isinstance(cell, dict):
        return "map", frozenset((key, _value(item, ())) for key, item in cell.items())
    if type(cell) in (int, float) or (type(cell) is str and Decimal in classes and _NUMBER.fullmatch(cell)):
        return "number", Decimal(str(cell))
    if type(cell) is str and DateTime in classes and (time := _TIME.fullmatch(cell)):
        return "time", time[1], time[2], (time[3] or "").rstrip("0")
    return type(cell).__name__, cell
