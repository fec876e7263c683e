"""The recipe that a source's `config` declares."""

from typing import Any

from clinker_engine.config.model.schema import Column, InlineSchema, Layout
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.cxl.types import ANY, STRING, UNKNOWN, Kind, Type
from clinker_engine.formats.recipe import (
    RECORD_TYPE,
    Field,
    Recipe,
    RecordType,
    RecordTypes,
    RowSplit,
    ValueSplit,
)


def recipe_of(config: SourceConfig, schema: InlineSchema | None) -> Recipe:
    """`schema` is the source's own, or what its schema file holds."""
    record_types = _record_types(config, schema) if isinstance(schema, Layout) else None
    if record_types:
        names = dict.fromkeys(field.name for kind in record_types.types for field in kind.fields)
        fields = (Field(RECORD_TYPE, STRING), *(Field(name, ANY) for name in names))
    else:
        fields = tuple(map(field_of, schema)) if isinstance(schema, tuple) else ()
    options = _copied(config.options, Recipe._fields)
    if "format" in options:
        options["json_format"] = options.pop("format")
    return Recipe(
        config.type,
        fields,
        record_types,
        config.on_unmapped.mode,
        tuple(
            RowSplit(extract=split.mode == "extract", **_copied(split, RowSplit._fields))
            for split in config.split_to_rows
        ),
        tuple(ValueSplit(**_copied(split, ValueSplit._fields)) for split in config.split_values),
        **options,
    )


def field_of(column: Column) -> Field:
    kind = UNKNOWN if "type" in column.broken else Type(Kind(column.type_name))
    return Field(**_copied(column, Field._fields))._replace(type=kind.or_null() if column.nullable else kind)


def _record_types(config: SourceConfig, layout: Layout) -> RecordTypes | None:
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


def _copied(section: object, keys: tuple[str, ...]) -> dict[str, Any]:
    """Those of `keys` that are set, with plain strings, which keep no version of a file alive in a cache."""
    values = {key: getattr(section, key, None) for key in keys}
    return {
        key: str(value) if isinstance(value, str) else value
        for key, value in values.items()
        if value is not None
    }
