"""How compiled CXL notes which of its branches the rows take."""

from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Any, Literal, Protocol

from clinker_engine.text.source import SourceText, Span
from clinker_engine.values.dates import Date, DateTime
from clinker_engine.values.values import Value

# `no arm` is the `else` that an `if` or a `match` lacks.
BranchKind = Literal[
    "then", "else", "arm", "no arm", "fallback", "keeps", "drops", "rule", "route", "hit", "miss"
]


class Witnesses:
    """The first rows that took one branch."""

    def __init__(self, most: int, *, altered: bool) -> None:
        self.most = most
        # The last item of each row, which says where it came from.
        self.tags: list[Any] = []
        # Whether the branch is to give a wrong result, to see if a test would notice.
        self.altered = altered

    def add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self.tags += (row[-1] for row in islice(rows, self.most - len(self.tags)))


class CxlBranches(Protocol):
    def in_cxl(self, kind: BranchKind, span: Span, owner: Any, module: SourceText | None) -> Witnesses:
        """`span` is in the text of `module`, or else in that of `owner`."""


def another(value: Value) -> Value:
    """A value like this one, but not equal to it."""
    match value:
        case bool():
            return not value
        case Date():
            return Date.at(value + 1)
        case DateTime():
            return value.shifted(1)
        case int() | float() | Decimal():
            return value - 1 if value > 2**32 else value + 1
        case list():
            return [*value, None]
        case dict():
            return {**value, "~": None}
    return f"{value or ''}~"
