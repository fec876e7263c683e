"""Which columns a sink writes, under which names."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from clinker_engine.analysis.columns import CORRELATION, Columns
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.formats.options import Field
from clinker_engine.run.rows import Batch, Row, RowSchema, tag_of
from clinker_engine.values import decimals
from clinker_engine.values.types import ANY, Kind, Type
from clinker_engine.values.values import Value

Reader = Callable[[Row], Value]


class _CellReader:
    def __init__(self, at: int) -> None:
        self.at = at

    def __call__(self, row: Row) -> Value:
        return row[self.at]


class Projection:
    def __init__(
        self,
        config: SinkConfig,
        schema: Iterable[Field],
        row_schema: RowSchema,
        static: Columns,
        emitted: set[str],
    ) -> None:
        self._config, self._schema = config, row_schema
        self._scales = {
            field.name: field.scale
            for field in schema
            if field.type.kind is Kind.DECIMAL and field.scale is not None
        }
        declared: list[tuple[str, Reader]] = [
            (name, _CellReader(at)) for name, at in row_schema.index.items()
        ]
        for at, key in reversed(list(enumerate(row_schema.keys))) if config.include_correlation_keys else ():
            name = CORRELATION + key
            declared.insert(static.system_columns.get(name, len(row_schema.index)), (name, _key_reader(at)))
        only_emitted = bool(emitted) and not config.include_unmapped and config.mapping is None
        self._declared = {name: read for name, read in declared if name in emitted or not only_emitted}

    def readers(self, extras: Iterable[str] = ()) -> dict[str, Reader]:
        """How to read each written column, by its name, from rows that have these undeclared columns."""
        config = self._config
        given = dict(self._declared)
        for name in extras if config.include_unmapped else ():
            given.setdefault(name, _extra_reader(name))
        for name in config.exclude:
            given.pop(name, None)
        if config.mapping is not None:
            mapped = {str(name): given.get(column, _null) for name, column in config.mapped}
            claimed = {*mapped, *(column for _, column in config.mapped)}
            rest = (name for name in given if config.include_unmapped or name.startswith(CORRELATION))
            given = mapped | {name: given[name] for name in rest if name not in claimed}
        return {
            name: _rounding(read, self._scales[name]) if name in self._scales else read
            for name, read in given.items()
        }

    def types(self) -> dict[str, Type]:
        """The types of the columns that every row has."""
        columns = dict(self._config.mapped)
        return {name: self._schema.types.get(columns.get(name, name), ANY) for name in self.readers()}  # type: ignore[call-overload]


def extra_names(row: Row) -> tuple[str, ...]:
    return tuple(tag_of(row).extras or ())


def columns_of(rows: Batch, readers: Iterable[Reader]) -> list[Sequence[Value]]:
    # Turning the whole batch at once is three times as quick as a pass over it for each column.
    cells = list(zip(*rows, strict=True))
    return [
        cells[read.at] if rows and isinstance(read, _CellReader) else list(map(read, rows))
        for read in readers
    ]


def _null(row: Row) -> None:
    return None


def _key_reader(at: int) -> Reader:
    return lambda row: keys[at] if (keys := tag_of(row).keys) else None


def _extra_reader(name: str) -> Reader:
    return lambda row: None if type(tag := row[-1]) is int or not tag.extras else tag.extras.get(name)


def _rounding(read: Reader, scale: int) -> Reader:
    def rounded(value: Value) -> Value:
        return decimals.rounded(value, scale) if type(value) is Decimal else value

    return lambda row: list(map(rounded, value)) if type(value := read(row)) is list else rounded(value)
