"""CSV and fixed-width files whose lines have several layouts, with a trailer that counts the body."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from clinker_engine.formats.chunks import Cells, Opened, RowChunk, gathered, within
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import DataDocument, typed_fields
from clinker_engine.formats.errors import BadField, BadSection, BrokenDocument, DataError, NotUtf8
from clinker_engine.formats.options import RECORD_TYPE, ReadOptions, RecordType, RecordTypes
from clinker_engine.formats.positions import extent
from clinker_engine.formats.readers import csv, fixed_width
from clinker_engine.formats.readers.fixed_width import Cutter
from clinker_engine.formats.text import encoding_named, is_unicode
from clinker_engine.text.wording import counted, listed
from clinker_engine.values.values import WHITESPACE, Value, parse_int

# Its number, its tag and its content.
Line = tuple[int, str, bytes | list[str]]
# By tag, the texts and the line of each header that comes before all other records.
Headers = dict[str, tuple[dict[str, str], int]]


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    layout = read_options.record_types
    assert layout is not None
    _vet(layout)
    is_delimited = read_options.traits.delimited
    cutters = {
        kind.id: [
            Cutter(field, range(index, index + 1) if is_delimited else extent(field))
            for index, field in enumerate(kind.fields)
        ]
        for kind in layout.types
    }
    if is_delimited:
        lines = _csv_lines(file, read_options, _tag_column(layout, read_options))
    elif layout.tag_start is None:
        raise DataError("the `discriminator` of a fixed-width file needs a `start`")
    else:
        tag = range(layout.tag_start, layout.tag_start + layout.tag_width)
        length = max(tag.stop, *(cutter.place.stop for own in cutters.values() for cutter in own), 0)
        lines = _fixed_lines(file, read_options, tag, length)
    header = tuple(field.name for field in read_options.fields)
    headers: Headers = {}
    chunks = gathered(_rows(lines, layout, cutters, headers))
    return Opened(header, _with_sections(chunks, headers, read_options) if read_options.sections else chunks)


def _with_sections(
    chunks: Iterator[RowChunk], headers: Headers, read_options: ReadOptions
) -> Iterator[RowChunk]:
    """The headers are all known once the first row has been read."""
    for first in chunks:
        sections = {}
        for section in read_options.sections:
            if section.record_type is None:
                raise BadSection(f"here the `extract` of the section `{section.name}` needs `record_type`")
            if section.record_type in headers:
                sections[section.name] = typed_fields(section, *headers[section.record_type])
        yield from within(DataDocument(sections), chain([first], chunks))


def _tag(kind: RecordType) -> str:
    return kind.tag.strip(WHITESPACE)


def _vet(layout: RecordTypes) -> None:
    ids, tags = {kind.id for kind in layout.types}, set(map(_tag, layout.types))
    if min(len(ids), len(tags)) < len(layout.types) or not all(kind.tag for kind in layout.types):
        raise DataError("each record type needs an `id` and a `tag` of its own")
    for kind in layout.types:
        names = [field.name for field in kind.fields]
        if len({RECORD_TYPE, *names}) <= len(names):
            raise DataError(f"the record type `{kind.id}` repeats a column, or has one named `{RECORD_TYPE}`")
    if unknown := {trailer for trailer, _ in layout.trailers} - ids:
        raise DataError(f"there is no record type {listed(sorted(unknown), 'or')}")
    if unknown := set(layout.header_tags) - tags:
        raise BadSection(f"no record type has the tag {listed(sorted(unknown), 'or')}, which a section names")


def _tag_column(layout: RecordTypes, read_options: ReadOptions) -> int:
    if encoding_named(read_options.encoding) != "utf-8":
        raise DataError("Clinker reads a CSV file of several record types only as UTF-8")
    places = {
        next((index for index, field in enumerate(kind.fields) if field.name == layout.tag_field), -1)
        for kind in layout.types
    }
    if len(places) != 1 or -1 in places:
        raise DataError("the `discriminator` needs a `field` that every record type has in the same place")
    return places.pop()


def _csv_lines(file: BinaryIO, read_options: ReadOptions, tag: int) -> Iterator[Line]:
    for index, (line, row) in enumerate(csv.records(csv.decoded(file, read_options), read_options)):
        if not is_unicode(joined := "".join(row)):
            raise NotUtf8(line)
        if (index or not read_options.has_header) and joined.strip(WHITESPACE):
            yield line, row[tag].strip(WHITESPACE) if tag < len(row) else "", row


def _fixed_lines(file: BinaryIO, read_options: ReadOptions, tag: range, length: int) -> Iterator[Line]:
    for line, record in fixed_width.records(file, read_options, length):
        if record.strip(b" \t\n\f\r"):
            if len(record) < tag.stop:
                raise DataError("this line is too short to hold its record type's tag", line)
            yield line, record[tag.start : tag.stop].decode(errors="replace").strip(WHITESPACE), record


def _rows(
    lines: Iterator[Line], layout: RecordTypes, cutters: dict[str, list[Cutter]], headers: Headers
) -> Iterator[tuple[int, Cells]]:
    ids = {_tag(kind): kind.id for kind in layout.types}
    counters = dict(layout.trailers)
    trailer: tuple[int, str, dict[str, str]] | None = None
    body = 0
    for line, tag, record in lines:
        if tag not in ids:
            raise BrokenDocument(f"no record type has the tag `{tag}`; the tags are {listed(ids)}", line)
        kind = ids[tag]
        if tag in layout.header_tags:
            if not (body or trailer or tag in headers):
                headers[tag] = {cutter.name: cutter.text(record, line) for cutter in cutters[kind]}, line
            continue
        if kind in counters:
            trailer = line, kind, {cutter.name: cutter.text(record, line) for cutter in cutters[kind]}
        elif trailer:
            raise BrokenDocument(f"this `{kind}` record comes after the trailer", line)
        else:
            body += 1
            values = {cutter.name: _value(cutter, record, line) for cutter in cutters[kind]}
            yield line, {RECORD_TYPE: kind, **values}
    for kind, counter in layout.trailers:
        if trailer is None or trailer[1] != kind:
            raise BrokenDocument(f"the file does not end with its `{kind}` trailer")
        claimed = trailer[2].get(counter, "")
        if parse_int(claimed.strip(WHITESPACE)) != body:
            message = (
                f"the trailer's `{counter}` is {shown(claimed)}, but the body has {counted(body, 'record')}"
            )
            raise BrokenDocument(message, trailer[0])


def _value(cutter: Cutter, record: bytes | list[str], line: int) -> Value:
    text = cutter.text(record, line)
    if not text and not cutter.field.type.may_be_null:
        raise BadField(
            f"a blank cell is not allowed by the type `{cutter.field.type}`", line, cutter.name, ""
        )
    return cutter.value(text, line)
