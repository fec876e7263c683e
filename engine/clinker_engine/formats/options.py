"""All that decides how a file is read, with Clinker's defaults.

Equal options read a file alike, so they serve as keys of caches.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from clinker_engine.config.decode.shapes import keys_of
from clinker_engine.config.model.formats import NestedSection
from clinker_engine.config.model.schema import ColumnConfig, InlineSchema, MultiRecordSchema
from clinker_engine.config.model.source import DocumentSection, Extract, SourceConfig
from clinker_engine.formats.edi.columns import FieldParts, field_parts, generated_columns
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.registry import FORMATS, Format
from clinker_engine.values.types import ANY, BY_NAME, STRING, UNKNOWN, Type

RECORD_TYPE = "record_type"


class Field(NamedTuple):
    """A declared column."""

    name: str
    # For a `multiple` column, the type of each value.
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


class SectionOptions(NamedTuple):
    """A declared `$doc` section. Its `extract` sets one of the last four."""

    name: str
    fields: tuple[Field, ...] = ()
    # How many more are declared, which are left out because nothing reads them.
    unread: int = 0
    xml_path: str | None = None
    json_pointer: str | None = None
    segment: str | None = None
    record_type: str | None = None


class ReadOptions(NamedTuple):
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
    # Those under `envelope`, which belong to a whole file.
    sections: tuple[SectionOptions, ...] = ()
    max_elements: int | None = None
    max_fields: int | None = None
    group_section: SectionOptions | None = None
    set_section: SectionOptions | None = None
    split_fields: tuple[FieldParts, ...] = ()
    max_index_bytes: int = 64_000_000
    # Where given, a reader that can go on after a malformed row calls this instead of raising the error.
    on_malformed: Callable[[DataError], None] | None = None

    @property
    def traits(self) -> Format:
        return FORMATS[self.format]

    @property
    def positional(self) -> bool:
        """Whether cells are found by their place, and typed as they are cut."""
        return self.traits.positional or self.record_types is not None

    @property
    def multiple_keys(self) -> frozenset[str]:
        return frozenset(field.key for field in self.fields if field.multiple)

    def split_of(self, key: str) -> ValueSplit | None:
        return next((split for split in self.split_values if split.field == key), None)


def read_options_of(config: SourceConfig, schema: InlineSchema | None) -> ReadOptions:
    """How a source's files are read. `schema` is the source's own, or what its schema file holds."""
    record_types = _record_types(config, schema) if isinstance(schema, MultiRecordSchema) else None
    if record_types:
        names = dict.fromkeys(field.name for kind in record_types.types for field in kind.fields)
        fields = (Field(RECORD_TYPE, STRING), *(Field(name, ANY) for name in names))
    elif isinstance(schema, MultiRecordSchema) and schema.generated:
        fields = tuple(Field(name, STRING.or_null()) for name in generated_columns(config))
    else:
        fields = tuple(map(field_of, schema)) if isinstance(schema, tuple) else ()
    options = _copied(config.options, tuple(keys_of(FORMATS[config.type].source_options)))
    if "format" in options:
        options["json_format"] = options.pop("format")
    if "split_fields" in options:
        options["split_fields"] = field_parts(options["split_fields"])
    options |= {
        key: _section(one.name, one) for key, one in options.items() if isinstance(one, NestedSection)
    }
    sections = config.envelope.sections if config.envelope else {}
    return ReadOptions(
        config.type,
        fields,
        record_types,
        config.on_unmapped.mode,
        tuple(
            RowSplit(extract=split.mode == "extract", **_copied(split, RowSplit._fields))
            for split in config.split_to_rows
        ),
        tuple(ValueSplit(**_copied(split, ValueSplit._fields)) for split in config.split_values),
        sections=tuple(_section(name, section) for name, section in sections.items()),
        **options,
    )


def field_of(column: ColumnConfig) -> Field:
    kind = UNKNOWN if "type" in column.broken else BY_NAME[column.type_name]
    given = _copied(column, vars(column).keys() & Field._fields)
    given["type"] = kind.or_null() if column.nullable else kind
    return Field(**given)


def _section(name: str, section: DocumentSection | NestedSection) -> SectionOptions:
    fields = tuple(Field(str(key), BY_NAME[kind]) for key, kind in section.fields.items() if kind)
    extract = _copied(getattr(section, "extract", None), tuple(keys_of(Extract)))
    return SectionOptions(str(name), fields, **extract)


def _record_types(config: SourceConfig, layout: MultiRecordSchema) -> RecordTypes | None:
    if layout.records is None or (tag := layout.discriminator) is None:
        return None
    sections = config.envelope.sections.values() if config.envelope else ()
    return RecordTypes(
        tuple(
            RecordType(str(one.id), str(one.tag), tuple(map(field_of, one.columns))) for one in layout.records
        ),
        None if tag.field is None else str(tag.field),
        tag.start,
        1 if tag.width is None else tag.width,
        tuple((str(trailer.record), str(trailer.count)) for trailer in layout.structure or ()),
        tuple(str(part.extract.record_type) for part in sections if part.extract.record_type is not None),
    )


def _copied(section: object, keys: Iterable[str]) -> dict[str, Any]:
    """The values of those `keys` that are set. A `Text` becomes a `str`, or caches would keep its YAML."""
    return {
        key: str(value) if isinstance(value, str) else value
        for key in keys
        if (value := getattr(section, key, None)) is not None
    }
