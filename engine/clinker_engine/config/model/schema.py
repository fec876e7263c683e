"""The columns of a file, written in place or in a schema file."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    Between,
    FilePath,
    NewColumn,
    Retired,
    Section,
    Text,
)
from clinker_engine.config.tree import YamlNode

# Clinker reads `numeric`, then refuses it in a source.
TypeName = Literal[
    "string", "int", "float", "decimal", "bool", "date", "date_time", "array", "map", "any", "null", "numeric"
]


class Nullable(Section):
    """A type that also allows null."""

    nullable: Annotated["TypeName | Nullable", "The type of the values that are not null."]


class ColumnConfig(Section):
    """One column: its name, its type, and how it is laid out in the file."""

    name: Annotated[NewColumn, "What CXL and later nodes call it."]
    type: Annotated[
        TypeName | Nullable,
        "The type of its values. A blank cell fails unless it is a string or is nullable.",
        "type: {nullable: int}",
    ]
    source_name: Annotated[
        Text | None, "Its name in the file, where that differs.", "source_name: Order Date"
    ] = None
    format: Annotated[Text | None, "The strftime pattern of a date or a time.", 'format: "%d/%m/%Y"'] = None
    precision: Annotated[int | None, "How many digits a decimal has in all.", Between(0, 255)] = None
    scale: Annotated[int | None, "How many places a decimal is rounded to.", Between(0, 255)] = None
    multiple: Annotated[bool, "It holds several values, as an array of its type."] = False
    start: Annotated[int | None, "Fixed width: its first byte, counting from 0."] = None
    width: Annotated[int | None, "Fixed width: how many bytes it takes. Give this or `end`."] = None
    end: Annotated[int | None, "Fixed width: the byte after its last. Give this or `width`."] = None
    justify: Annotated[Literal["left", "right"] | None, "Fixed width: the side that its value keeps to."] = (
        None
    )
    pad: Annotated[Text | None, "Fixed width: the character that fills the rest.", 'pad: "0"'] = None
    trim: Annotated[bool | None, "Fixed width: whether to strip the padding when reading."] = None
    truncation: Annotated[
        Literal["error", "warn", "silent"] | None, "Fixed width: what to do with a value that is too long."
    ] = None
    path: Annotated[Text | None, "Where its value lies in a nested record."] = None
    required: Annotated[bool | None, "Documents that it must have a value. Reading does not enforce it."] = (
        None
    )
    default: Annotated[
        YamlNode | None, "Documents a default. Reading does not apply it; use `??` in CXL."
    ] = None
    enum: Annotated[tuple[Text, ...] | None, "Documents its values. Reading does not enforce them."] = None
    coerce: Annotated[bool | None, "Documents that its text is converted to its type."] = None
    long_unique: Annotated[bool, "Its strings are long and seldom repeat, so they are stored unshared."] = (
        False
    )

    retired: ClassVar = {"nullable": Retired("wrap the type instead, as in `type: {nullable: int}`")}

    @property
    def nullable(self) -> bool:
        return isinstance(self.type, Nullable)

    @property
    def type_name(self) -> TypeName:
        """The name of its type, without `nullable`. Meaningless if `type` is in `broken`."""
        declared = self.type
        while isinstance(declared, Nullable):
            declared = declared.nullable
        return declared


class Discriminator(Section):
    """Where a line says which kind of record it is."""

    start: Annotated[int | None, "Fixed width: the tag's first byte, counting from 0."] = None
    width: Annotated[int | None, "Fixed width: how many bytes the tag takes."] = None
    field: Annotated[Text | None, "CSV: the column that holds the tag."] = None


class RecordTypeConfig(Section):
    """One kind of record in a file that mixes several."""

    id: Annotated[Text, "Its name: the value of the column `record_type` in its rows."]
    tag: Annotated[Text, "What the discriminator reads in a line of this kind."]
    columns: Annotated[tuple[ColumnConfig, ...], "Its columns."]
    description: Annotated[Text | None, "A note for readers."] = None
    parent: Annotated[Text | None, "The `id` of the kind of record that it belongs to."] = None
    join_key: Annotated[Text | None, "The column that ties it to its parent."] = None


class RecordCount(Section):
    """A trailer that counts the body's records."""

    record: Annotated[Text, "The `id` of the trailer's kind of record."]
    count: Annotated[Text, "The trailer's column that holds the count."]


class Generated(Section):
    """No keys: the format itself supplies the columns."""


class MultiRecordSchema(Section):
    """Instead of a plain list: several kinds of record, or the columns that an EDI format supplies."""

    discriminator: Annotated[Discriminator | None, "Where a line says which kind of record it is."] = None
    records: Annotated[tuple[RecordTypeConfig, ...] | None, "The kinds of record."] = None
    structure: Annotated[tuple[RecordCount, ...] | None, "Trailers whose counts are checked."] = None
    generated: Annotated[
        Generated | None, "Take the positional columns of EDIFACT, X12, HL7 or SWIFT.", "generated: {}"
    ] = None


# What a schema file holds.
InlineSchema = tuple[ColumnConfig, ...] | MultiRecordSchema
Schema = tuple[ColumnConfig, ...] | MultiRecordSchema | FilePath
