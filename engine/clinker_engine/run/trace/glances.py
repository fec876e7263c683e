"""What a column holds, gathered batch by batch: its nulls, and its range or its commonest values."""

from collections import Counter
from operator import itemgetter

from clinker_engine.run.rows import Batch
from clinker_engine.run.trace.model import Glance
from clinker_engine.values.types import Kind, Type
from clinker_engine.values.values import Value

# Past this many different values, a column's are no longer counted.
MOST_VALUES = 1000
_COMMONEST = 3
_RANGED = (Kind.INT, Kind.FLOAT, Kind.DECIMAL, Kind.DATE, Kind.DATE_TIME)


class ColumnCounter:
    def __init__(self, index: int, type: Type) -> None:
        """Every value must have the `type`."""
        self._read, self._type = itemgetter(index), type
        self._nulls = 0
        self._range: tuple[Value, Value] | None = None
        self._counts = Counter[Value]() if type.kind in (Kind.STRING, Kind.BOOL) else None
        self._may_be_null = type.may_be_null or type.kind is Kind.ANY

    def add(self, rows: Batch) -> None:
        is_ranged = self._type.kind in _RANGED
        if not (is_ranged or self._may_be_null or self._counts is not None):
            return
        values = list(map(self._read, rows))
        if self._may_be_null:
            values = [value for value in values if value is not None]
            self._nulls += len(rows) - len(values)
        if self._type.kind is Kind.FLOAT and (total := sum(values)) != total:
            values = [value for value in values if value == value]
        if is_ranged and values:
            values += self._range or ()
            self._range = min(values), max(values)
        elif self._counts is not None:
            self._counts.update(values)
            self._counts = self._counts if len(self._counts) <= MOST_VALUES else None

    def glance(self) -> Glance:
        if self._counts is None:
            return Glance(self._nulls, self._range, varied=self._type.kind is Kind.STRING)
        return Glance(self._nulls, None, tuple(self._counts.most_common(_COMMONEST)), len(self._counts))
