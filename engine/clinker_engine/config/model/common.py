"""What several kinds of node share: sort keys, variables' types, durations and sizes."""

import re
from typing import Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NOT_NULL,
    ColumnName,
    Notation,
    Section,
)

VariableType = Literal["string", "int", "float", "bool", "date", "datetime"]
FieldType = Literal["string", "int", "float", "bool", "date", "date_time"]
Fanout = Annotated[
    Literal["any", "all", "primary"] | None,
    "When a row made from several correlation groups is rolled back: if `any` of them failed, "
    "only if `all` did, or if the `primary` (driving) one did.",
]

_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_BYTES = {"": 1, "B": 1, "KB": 1000, "MB": 1000**2, "GB": 1000**3}
_DURATION = r"^\s*\+?([0-9]{1,20})\s*(ms|s|m|h|d)\s*$"
_SIZE = r"^\s*\+?([0-9]{1,20})\s*(B|KB|MB|GB|)\s*$"


def _milliseconds(text: str) -> int | None:
    found = re.match(_DURATION, text)
    return int(found[1]) * _MILLISECONDS[found[2]] if found else None


def _bytes(text: str) -> int | None:
    found = re.match(_SIZE, text)
    size = int(found[1]) * _BYTES[found[2]] if found else None
    return size if size is not None and size < 2**64 else None


Milliseconds = Annotated[
    int, Notation("a duration: digits, then `ms`, `s`, `m`, `h` or `d`", _DURATION, _milliseconds)
]
Bytes = Annotated[
    int, Notation("a size: digits, then `B`, `KB`, `MB`, `GB` or nothing", _SIZE, _bytes, numeric=True)
]


class SortKeyConfig(Section):
    """A column to sort by."""

    field: Annotated[ColumnName, "The column to sort by."]
    order: Annotated[Literal["asc", "desc"], "Smallest first, or largest first.", NOT_NULL] = "asc"
    null_order: Annotated[
        Literal["first", "last", "drop"] | None,
        "Where rows go whose value is null; `drop` discards them. A reshape and a cull ignore it.",
    ] = None


class BriefSortKey(SortKeyConfig):
    """A column to sort by. A bare name sorts by it in ascending order."""

    shorthand = "field"
