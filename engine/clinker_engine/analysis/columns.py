"""The columns that flow along an edge of the graph."""

from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from clinker_engine.cxl.scope import RowType
from clinker_engine.lazy import cached_property
from clinker_engine.values.types import Type

# System columns, which Clinker adds for its own use. CXL cannot read them, and sinks do not write them.
WIDENED = "$widened"
CORRELATION = "$ck."
GROUP_INDEX = "$ck.aggregate."
PROVENANCE = ("$source.file", "$source.name", "$source.event_time")
RESHAPE_MARKS = ("$meta.synthetic", "$meta.synthesized_by", "$meta.mutated_by")

# How many added columns are kept apart from those shared with the nodes upstream.
_MOST_RECENT = 32


class Column(NamedTuple):
    """A declared column. `origin` names the node that made it, or the input port that brought it."""

    name: str
    type: Type
    origin: str
    # Whether it is a string straight from a CSV file, where a blank is `""` and never null.
    csv_text: bool = False


class Columns(Mapping[str, Column]):
    """The declared columns by name, in row order.

    Start from `NO_COLUMNS` and derive. The same derivation gives the same object, so they compare and hash by
    identity, and a long chain of nodes that each add a column shares most of its storage.
    """

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(
        self,
        shared: dict[str, Column],
        recent: dict[str, Column],
        system_columns: Mapping[str, int],
        complete: bool,
        open: bool,
    ) -> None:
        self._shared, self._recent = shared, recent
        # The system columns, each with the number of declared columns that come before it.
        self.system_columns = system_columns
        # False after a mistake upstream: there may be more, so no name can be called unknown.
        self.complete = complete
        # In and after a composition, the caller's other columns pass through unseen.
        self.open = open

    def __getitem__(self, name: str) -> Column:
        return self._recent.get(name) or self._shared[name]

    def get(self, name: str, default: None = None) -> Column | None:  # type: ignore[override]
        return self._recent.get(name) or self._shared.get(name)

    def get_each(self, names: Sequence[str]) -> list[Column | None]:
        return list(map(self._recent.get, names, map(self._shared.get, names)))

    def __contains__(self, name: object) -> bool:
        return name in self._recent or name in self._shared

    def __iter__(self) -> Iterator[str]:
        return iter(self._shared | self._recent)

    def __len__(self) -> int:
        return len(self._shared) + len(self._recent.keys() - self._shared.keys())

    def __repr__(self) -> str:
        return f"Columns({', '.join(f'{column.name}: {column.type}' for column in self.values())})"

    @property
    def widened(self) -> bool:
        """Whether a source's undeclared columns are carried too, to be written by a sink."""
        return WIDENED in self.system_columns

    @property
    def correlation_keys(self) -> list[str]:
        names = (name for name in self.system_columns if name.startswith(CORRELATION))
        return [name.removeprefix(CORRELATION) for name in names if not name.startswith(GROUP_INDEX)]

    @property
    def layout(self) -> list[str]:
        """Declared and system columns in Clinker's order. Streams that meet must agree on it."""
        names = list(self)
        for name, position in reversed(list(self.system_columns.items())):
            names.insert(position, name)
        return names

    @cached_property
    def row(self) -> RowType:
        """What CXL sees of them."""
        return RowType(_Types(self), self.complete, _CsvStrings(self), self.widened or self.open)

    def lacks(self, name: str) -> bool:
        """Whether it is certain that Clinker knows no such column here."""
        return self.complete and name not in self and name not in self.system_columns

    def adding(self, *columns: Column) -> "Columns":
        """These and more columns. One that is there already is replaced, and keeps its place."""
        return _adding(self, columns) if columns else self

    def with_system(self, *names: str) -> "Columns":
        """These and more system columns."""
        return _flagged(self, names, self.complete, self.open) if names else self

    def incomplete(self) -> "Columns":
        return _flagged(self, (), False, self.open) if self.complete else self

    def opened(self) -> "Columns":
        return self if self.open else _flagged(self, (), self.complete, True)


class _Types(Mapping[str, Type]):
    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def __getitem__(self, name: str) -> Type:
        return self._columns[name].type

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


class _CsvStrings(Container[str]):
    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def __contains__(self, name: object) -> bool:
        return name in self._columns and self._columns[str(name)].csv_text


@lru_cache(maxsize=4096)
def _adding(base: Columns, columns: tuple[Column, ...]) -> Columns:
    shared, recent = base._shared, base._recent | {column.name: column for column in columns}
    if len(recent) > _MOST_RECENT:
        shared, recent = shared | recent, {}
    return Columns(shared, recent, base.system_columns, base.complete, base.open)


@lru_cache(maxsize=1024)
def _flagged(base: Columns, names: tuple[str, ...], complete: bool, open: bool) -> Columns:
    added = {name: len(base) for name in names if name not in base.system_columns}
    return Columns(base._shared, base._recent, {**base.system_columns, **added}, complete, open)


NO_COLUMNS = Columns({}, {}, {}, complete=True, open=False)
UNKNOWN_COLUMNS = NO_COLUMNS.incomplete()
