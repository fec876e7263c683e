"""The `options` of each format, for reading and for writing."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    Section,
    Text,
)
from clinker_engine.config.model.common import Bytes, FieldType

FormatName = Literal["csv", "json", "xml", "fixed_width", "edifact", "x12", "hl7", "swift"]
# How many numbered columns a segment has, unless `max_elements` or `max_fields` says.
EDI_ELEMENTS, HL7_FIELDS = 32, 64

LineSeparator = Annotated[Literal["lf", "cr_lf", "none"], "What ends a record."]
Encoding = Annotated[Text | None, "The file's encoding: `utf-8`, or `iso-8859-1`.", "encoding: iso-8859-1"]
Delimiter = Annotated[
    Text | None, "The one ASCII character between cells; a comma if left out.", 'delimiter: "\\t"'
]
AttributePrefix = Annotated[Text | None, "What marks a column as an attribute; `@` if left out."]
IndexLimit = Annotated[Bytes | None, "The most memory that the envelope's sections may take."]
MaxElements = Annotated[int | None, "How many element columns a segment has: `e01`, `e02` and so on."]
SegmentNewline = Annotated[bool | None, "Write a line break after each segment."]
HeaderElements = Annotated[tuple[Text, ...] | None, "The elements of the interchange header."]
InterchangeFromDoc = Annotated[Text | None, "The `$doc` section to copy the interchange header from."]


class FormatOptions(Section):
    """The options of one format."""

    # The `type` of the sources or sinks that take them. An option may be called `format`.
    of: ClassVar[str]


class CsvReading(FormatOptions):
    """How a CSV file is read."""

    of = "csv"
    delimiter: Delimiter = None
    quote_char: Annotated[Text | None, 'The one ASCII character that quotes a cell; `"` if left out.'] = None
    has_header: Annotated[
        bool, "Whether the first line names the columns. If not, they are `col_0`, `col_1` and so on."
    ] = True
    encoding: Encoding = None


class JsonReading(FormatOptions):
    """How a JSON file is read."""

    of = "json"
    format: Annotated[
        Literal["array", "ndjson", "object"] | None,
        "An `array` of records, one record a line, or an `object` that holds them. Detected if left out.",
    ] = None
    record_path: Annotated[
        Text | None, "The keys that lead to the array of records, joined by dots.", "record_path: data.items"
    ] = None
    max_index_bytes: IndexLimit = None


class XmlReading(FormatOptions):
    """How an XML file is read."""

    of = "xml"
    record_path: Annotated[
        Text | None, "The elements from the root down to a record, joined by `/`.", "record_path: Shop/Order"
    ] = None
    attribute_prefix: AttributePrefix = None
    namespace_handling: Annotated[
        Literal["strip", "qualify"], "Whether names lose their namespace prefix or keep it."
    ] = "strip"
    max_index_bytes: IndexLimit = None


class FixedWidthReading(FormatOptions):
    """How a fixed-width file is read."""

    of = "fixed_width"
    line_separator: LineSeparator = "lf"


class EdifactReading(FormatOptions):
    """How an EDIFACT interchange is read."""

    of = "edifact"
    max_elements: MaxElements = None


class NestedSection(Section):
    """An inner header of an X12 interchange, read in CXL as `$doc.NAME.FIELD`."""

    name: Annotated[Text, "Its name under `$doc`."]
    fields: Annotated[
        dict[Text, FieldType], "The type of each element that is read.", "fields: {e06: int}", NOT_NULL
    ] = NO_KEYS


class X12Reading(FormatOptions):
    """How an X12 interchange is read."""

    of = "x12"
    max_elements: MaxElements = None
    encoding: Encoding = None
    group_section: Annotated[NestedSection | None, "A name and types for the `GS` header."] = None
    set_section: Annotated[NestedSection | None, "A name and types for the `ST` header."] = None


class FieldSplit(Section):
    """An HL7 field that is read as one column for each of its parts."""

    field: Annotated[Text, "The field's column.", "field: f08"]
    components: Annotated[int, "How many components it has; at least 1."]
    subcomponents: Annotated[int, "How many subcomponents each component has; at least 1.", NOT_NULL] = 1
    repetitions: Annotated[int, "How many times it may repeat; at least 1.", NOT_NULL] = 1


class Hl7Reading(FormatOptions):
    """How HL7 v2 messages are read."""

    of = "hl7"
    max_fields: Annotated[int | None, "How many field columns a segment has: `f01`, `f02` and so on."] = None
    split_fields: Annotated[tuple[FieldSplit, ...], "Fields to split into their components."] = ()


class SwiftReading(FormatOptions):
    """How SWIFT MT messages are read."""

    of = "swift"
    max_fields: Annotated[int | None, "The most fields that a message may have."] = None


class Framing(Section):
    """A header and a footer around each document's rows. It needs `reconstruct_envelope: true`."""

    header_from_doc: Annotated[Text | None, "The `$doc` section that is written before the rows."] = None
    footer_from_doc: Annotated[Text | None, "The `$doc` section that is written after the rows."] = None
    footer_record_count_field: Annotated[
        Text | None, "A field of the footer that gets the count of rows."
    ] = None


class FramedWriting(FormatOptions):
    """The options of a format that has no envelope of its own."""

    envelope: Annotated[Framing | None, "A header and a footer around each document's rows."] = None


class CsvWriting(FramedWriting):
    """How a CSV file is written."""

    of = "csv"
    delimiter: Delimiter = None


class JsonWriting(FramedWriting):
    """How a JSON file is written."""

    of = "json"
    format: Annotated[Literal["array", "ndjson"], "One `array`, or one record a line."] = "array"
    pretty: Annotated[bool, "Indent each record."] = False


class XmlWriting(FramedWriting):
    """How an XML file is written."""

    of = "xml"
    root_element: Annotated[Text | None, "The element around all records; `Root` if left out."] = None
    record_element: Annotated[Text | None, "The element of one record; `Record` if left out."] = None
    attribute_prefix: AttributePrefix = None


class FixedWidthWriting(FramedWriting):
    """How a fixed-width file is written. The sink's `schema` gives the widths."""

    of = "fixed_width"
    line_separator: LineSeparator = "lf"


class EdifactWriting(FormatOptions):
    """How an EDIFACT interchange is written."""

    of = "edifact"
    interchange: HeaderElements = None
    interchange_from_doc: InterchangeFromDoc = None
    message_type: Annotated[Text | None, "The type of a message whose rows give none."] = None
    write_una: Annotated[bool, "Begin with a `UNA` segment."] = False
    segment_newline: SegmentNewline = None


class X12Writing(FormatOptions):
    """How an X12 interchange is written."""

    of = "x12"
    interchange: HeaderElements = None
    interchange_from_doc: InterchangeFromDoc = None
    group_header: Annotated[tuple[Text, ...] | None, "The elements of the `GS` header."] = None
    set_type: Annotated[Text | None, "The type of a transaction set whose rows give none."] = None
    segment_newline: SegmentNewline = None
    encoding: Encoding = None


class Hl7Writing(FormatOptions):
    """How HL7 v2 messages are written."""

    of = "hl7"
    file_header: Annotated[tuple[Text, ...] | None, "The fields of the `FHS` header."] = None
    file_header_from_doc: Annotated[Text | None, "The `$doc` section to copy the `FHS` header from."] = None
    batch_header: Annotated[tuple[Text, ...] | None, "The fields of the `BHS` header."] = None
    segment_newline: SegmentNewline = None


class SwiftWriting(FormatOptions):
    """How a SWIFT MT message is written."""

    of = "swift"
    basic_header: Annotated[Text | None, "The text of block 1."] = None
    basic_header_from_doc: Annotated[Text | None, "The `$doc` section to copy block 1 from."] = None
    app_header: Annotated[Text | None, "The text of block 2."] = None
    app_header_from_doc: Annotated[Text | None, "The `$doc` section to copy block 2 from."] = None
    user_header: Annotated[Text | None, "The text of block 3."] = None
    user_header_from_doc: Annotated[Text | None, "The `$doc` section to copy block 3 from."] = None
    trailer: Annotated[Text | None, "The text of block 5."] = None
    trailer_from_doc: Annotated[Text | None, "The `$doc` section to copy block 5 from."] = None


Reading = (
    CsvReading
    | JsonReading
    | XmlReading
    | FixedWidthReading
    | EdifactReading
    | X12Reading
    | Hl7Reading
    | SwiftReading
)
Writing = (
    CsvWriting
    | JsonWriting
    | XmlWriting
    | FixedWidthWriting
    | EdifactWriting
    | X12Writing
    | Hl7Writing
    | SwiftWriting
)
