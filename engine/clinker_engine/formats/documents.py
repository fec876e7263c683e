"""Documents: the parts of a file that share their `$doc` sections."""

from collections.abc import Mapping
from typing import NamedTuple

from clinker_engine.formats.coercion import Misfit, convert
from clinker_engine.formats.errors import BadSection
from clinker_engine.formats.options import Field, SectionOptions
from clinker_engine.values.types import Kind
from clinker_engine.values.values import Value, parse_float

# What `$doc` holds: the fields of each section, by its name.
Sections = Mapping[str, Mapping[str, Value]]

# Two fields that Clinker adds to an EDI header's section, so that a sink can copy the header exactly.
RAW_ELEMENTS, DELIMITERS = "$raw", "$delims"


class DataDocument(NamedTuple):
    """The innermost document around some rows: a file, an X12 transaction set, or an HL7 message.

    A reader names each row's in `Chunk.documents`, and the source puts it in the row's tag. So it goes
    wherever the row goes, into a slice or a spill file too, and is forgotten with its last row.
    """

    # Those of the documents around it as well.
    sections: Sections
    # The documents inside a file count from 1, in the order in which they end. The file itself is 0.
    number: int = 0
    # The `number` of the document that a sink frames as one: the file, but for HL7 the message.
    # None for rows that no sink frames, such as a group's totals.
    frame: int | None = 0
    # The envelope that made it of the rows of any number of files, by the name of its step.
    joined_by: str | None = None
    # The number of the file that Clinker takes such a document for, which is that of its first row.
    first_file: int = 0


def json_keys(pointer: str) -> tuple[str, ...]:
    """The steps of a section's `json_pointer`."""
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])


def xml_steps(path: str) -> tuple[str, ...]:
    """The elements of a section's `xml_path`, from the root."""
    return tuple(path.lstrip("/").split("/"))


def typed_fields(section: SectionOptions, texts: Mapping[str, str], line: int | None) -> dict[str, Value]:
    """A section's declared fields, made from their texts. A blank one is left out. Raises `BadSection`."""
    values: dict[str, Value] = {}
    for field in section.fields:
        if text := texts.get(field.name):
            # Unlike a column, a field may be infinite.
            number = parse_float(text) if field.type.kind is Kind.FLOAT else None
            try:
                values[field.name] = convert(text, field) if number is None else number
            except Misfit as problem:
                raise bad_field(section, field, problem, line) from None
    return values


def bad_field(section: SectionOptions, field: Field, problem: Misfit, line: int | None) -> BadSection:
    error = BadSection(f"in `$doc.{section.name}.{field.name}`, {problem}", line)
    error.doc_field = section.name, field.name
    return error
