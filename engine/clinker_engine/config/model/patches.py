"""How an overlay changes a source: its columns, its options and its kinds of record."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    ColumnName,
    NewColumn,
    Retired,
    Section,
    Text,
    Typing,
)
from clinker_engine.config.model.common import FieldType
from clinker_engine.config.model.schema import ColumnConfig, Discriminator, Nullable, TypeName
from clinker_engine.config.tree import YamlNode

Remove = Literal["remove"]


class ColumnAttributes(ColumnConfig):
    """What a column of a schema has, but for its name."""

    typing = Typing.BY_SCALAR
    # No key: the name is what these attributes are written under.
    name: Text = Text()
    type: Annotated[TypeName | Nullable | None, "The type of its values."] = None  # type: ignore[assignment]


class ColumnPatch(ColumnAttributes):
    """A change to one column: `rename` it, `add` it, or give the attributes that differ."""

    rename: Annotated[NewColumn | None, "Its new name. The file keeps its own."] = None
    add: Annotated[
        ColumnAttributes | None, "Declares it, after the other columns.", "add: {type: string}"
    ] = None


ColumnPatches = dict[ColumnName, Remove | ColumnPatch]


class RowSplitPatch(Section):
    """Adds or changes an entry of `split_to_rows`."""

    keep_empty: Annotated[bool | None, "Keep a record that has no value there, as one row."] = None
    mode: Annotated[Literal["extract", "split"] | None, "Whether each value's fields are lifted."] = None
    position_column: Annotated[Text | None, "A column that numbers the values; `~` for none."] = None


class ValueSplitPatch(Section):
    """Adds or changes an entry of `split_values`."""

    delimiter: Annotated[Text | None, "What separates the values; `~` for the default."] = None


class NestedSectionPatch(Section):
    """Adds or changes an inner header of an X12 interchange."""

    typing = Typing.BY_SCALAR
    name: Annotated[Text | None, "Its name under `$doc`. A new one needs it."] = None
    fields: Annotated[
        dict[Text, Literal[FieldType, Remove]], "The type of each element, or `remove`.", NOT_NULL
    ] = NO_KEYS


class FieldSplitPatch(Section):
    """Adds or changes the split of an HL7 field."""

    typing = Typing.BY_SCALAR
    components: Annotated[int | None, "How many components it has. A new split needs it."] = None
    subcomponents: Annotated[int | None, "How many subcomponents each component has."] = None
    repetitions: Annotated[int | None, "How many times it may repeat."] = None


class RecordTypeAttributes(Section):
    typing = Typing.BY_SCALAR
    description: Annotated[Text | None, "A note for readers."] = None
    parent: Annotated[Text | None, "The `id` of the kind of record that it belongs to."] = None
    join_key: Annotated[Text | None, "The column that ties it to its parent."] = None


class NewRecordType(RecordTypeAttributes):
    """A kind of record that only this tenant's files have."""

    tag: Annotated[Text, "What the discriminator reads in a line of this kind."]
    columns: Annotated[tuple[ColumnConfig, ...], "Its columns."]


class RecordTypePatch(RecordTypeAttributes):
    """A change to one kind of record: `add` it, or give the attributes that differ."""

    tag: Annotated[Text | None, "What the discriminator reads in a line of this kind."] = None
    columns: Annotated[ColumnPatches, "Changes to its columns, by name."] = NO_KEYS
    add: Annotated[NewRecordType | None, "Declares it."] = None


class SourcePatch(Section):
    """How one tenant's files differ from what a source declares."""

    schema: Annotated[
        ColumnPatches,
        "Changes to its columns, by name.",
        "schema:\n  qty: {source_name: Quantity}\n  note: remove",
    ] = NO_KEYS
    options: Annotated[
        dict[Text, YamlNode], "Options of its format that differ.", 'options: {delimiter: ";"}'
    ] = NO_KEYS
    split_to_rows: Annotated[dict[Text, Remove | RowSplitPatch], "Changes to it, by field."] = NO_KEYS
    split_values: Annotated[dict[Text, Remove | ValueSplitPatch], "Changes to it, by field."] = NO_KEYS
    records: Annotated[dict[Text, Remove | RecordTypePatch], "Changes to its kinds of record, by `id`."] = (
        NO_KEYS
    )
    discriminator: Annotated[Discriminator | None, "The keys of its discriminator that differ."] = None
    group_section: Annotated[Remove | NestedSectionPatch | None, "X12: a change to the `GS` header."] = None
    set_section: Annotated[Remove | NestedSectionPatch | None, "X12: a change to the `ST` header."] = None
    split_fields: Annotated[
        dict[Text, Remove | FieldSplitPatch], "HL7: changes to its splits, by a field such as `f08`."
    ] = NO_KEYS

    retired: ClassVar = {
        "path": Retired("a patch cannot change which file is read; bind a `resource` of a composition")
    }
