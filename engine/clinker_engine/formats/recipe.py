"""All that decides how a file is read, with Clinker's defaults.

Equal recipes read alike, so they key caches, and `_replace` tries out another delimiter or type.
"""

from typing import NamedTuple

from clinker_engine.cxl.types import Type

RECORD_TYPE = "record_type"


class Field(NamedTuple):
    """A declared column."""

    name: str
    # Of each value, if it is `multiple`.
    type: Type
    source_name: str | None = None
    format: str | None = None
    precision: int | None = None
    scale: int | None = None
    multiple: bool = False
    start: int | None = None
    width: int | None = None
    end: int | None = None
    justify: str | None = None
    pad: str | None = None
    trim: bool | None = None
    truncation: str | None = None

    @property
    def key(self) -> str:
        """Its name in the file."""
        return self.name if self.source_name is None else self.source_name


class RowSplit(NamedTuple):
    field: str
    keep_empty: bool = True
    # Whether an element's keys lose the field's name.
    extract: bool = True
    position_column: str | None = None


class ValueSplit(NamedTuple):
    field: str
    delimiter: str = ";"
    escape: str = ""
    json: bool = False


class RecordType(NamedTuple):
    id: str
    tag: str
    fields: tuple[Field, ...]


class RecordTypes(NamedTuple):
    """A file whose lines have several layouts, told apart by a tag."""

    types: tuple[RecordType, ...]
    # Where the tag is: a column of CSV, or bytes of a fixed-width line.
    tag_field: str | None = None
    tag_start: int | None = None
    tag_width: int = 1
    # The id of each trailer, with its field that counts the body.
    trailers: tuple[tuple[str, str], ...] = ()
    # Lines with these tags are the document's header, not rows.
    header_tags: tuple[str, ...] = ()


class Recipe(NamedTuple):
    format: str
    # With `record_types`, the columns of them all.
    fields: tuple[Field, ...] = ()
    record_types: RecordTypes | None = None
    on_unmapped: str = "auto_widen"
    split_to_rows: tuple[RowSplit, ...] = ()
    split_values: tuple[ValueSplit, ...] = ()
    delimiter: str = ","
    quote_char: str = '"'
    has_header: bool = True
    encoding: str = "utf-8"
    json_format: str | None = None
    record_path: str | None = None
    attribute_prefix: str = "@"
    namespace_handling: str = "strip"
    line_separator: str = "lf"

    @property
    def positional(self) -> bool:
        """Whether cells are found by their place, and typed as they are cut."""
        return self.format == "fixed_width" or self.record_types is not None

    @property
    def multiple_keys(self) -> frozenset[str]:
        return frozenset(field.key for field in self.fields if field.multiple)

    def split_of(self, key: str) -> ValueSplit | None:
        return next((split for split in self.split_values if split.field == key), None)
