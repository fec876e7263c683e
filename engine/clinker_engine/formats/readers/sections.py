"""The `$doc` sections of a JSON or XML file. They may follow the rows, so are read by themselves."""

from collections.abc import Iterator
from typing import BinaryIO

from clinker_engine.formats.coercion import Misfit, convert, shown
from clinker_engine.formats.documents import Sections, bad_field, json_keys, typed_fields, xml_steps
from clinker_engine.formats.errors import BadSection
from clinker_engine.formats.options import Field, ReadOptions, SectionOptions
from clinker_engine.formats.readers import json_values, xml
from clinker_engine.formats.text import as_text
from clinker_engine.values.types import Kind
from clinker_engine.values.values import Value, parse_float, saturated, to_text

# How Clinker weighs a section against `max_index_bytes`: so much for each field, and longer texts on top.
_FIELD_BYTES, _INLINE_BYTES = 64, 23


def of_json(file: BinaryIO, read_options: ReadOptions) -> Sections:
    """Those that the file has. Of two at one place the last counts. Raises `DataError`."""
    paths = {section: json_keys(_place(section, "json_pointer")) for section in read_options.sections}
    found, size = {}, 0
    for path, line, value in json_values.Scanner(as_text(file, newline="\n")).values_at({*paths.values()}):
        found[path] = line, value
        _require_room(size := size + sum(map(_bytes, _texts_in(value))), read_options, line)
    sections = {
        section.name: _json_fields(section, *found[path]) for section, path in paths.items() if path in found
    }
    return _weighed(sections, read_options)


def of_xml(file: BinaryIO, read_options: ReadOptions) -> Sections:
    """Those that the file has. The last element at a path counts, but in it the first child of a name."""
    paths = {section: xml_steps(_place(section, "xml_path")) for section in read_options.sections}
    names = frozenset(field.name for section in paths for field in section.fields)
    sections, size = {}, 0
    for path, element in xml.elements_at(file, {*paths.values()}, read_options, names):
        size += sum(_bytes(name + text) for _, name, text in element.pieces)
        _require_room(size, read_options, element.line)
        texts = {name: text for _, name, text in reversed(element.pieces)}
        for section in (section for section, own in paths.items() if own == path):
            sections[section.name] = typed_fields(section, texts, element.line)
    return _weighed(sections, read_options)


def _place(section: SectionOptions, key: str) -> str:
    place: str | None = getattr(section, key)
    if place is None:
        raise BadSection(f"in this format, the `extract` of the section `{section.name}` needs `{key}`")
    return place


def _json_fields(section: SectionOptions, line: int, value: Value) -> dict[str, Value]:
    if type(value) is not dict:
        message = f"the section `{section.name}` must be an object, but its pointer leads to {shown(value)}"
        raise BadSection(message, line)
    fields = {}
    for field in section.fields:
        if (given := value.get(field.name)) is not None:
            try:
                fields[field.name] = _json_field(given, field)
            except Misfit as problem:
                raise bad_field(section, field, problem, line) from None
    return fields


def _json_field(value: Value, field: Field) -> Value:
    """Laxer than for a column: anything can be a string, and a number may lose digits."""
    kind, held = field.type.kind, type(value)
    if kind is Kind.STRING:
        return to_text(value)
    if kind is Kind.INT and held is float:
        return saturated(value)
    if kind is Kind.FLOAT and held in (int, str):
        number = float(value) if held is int else parse_float(value)
        if number is not None:
            return number
    return convert(value, field)


def _texts_in(value: Value) -> Iterator[str]:
    if type(value) is dict:
        yield from _texts_in([*value, *value.values()])
    elif type(value) is list:
        for item in value:
            yield from _texts_in(item)
    elif type(value) in (str, float):
        yield to_text(value)


def _weighed(sections: Sections, read_options: ReadOptions) -> Sections:
    size = 0
    for section in read_options.sections:
        if (fields := sections.get(section.name)) is not None:
            lengths = (_bytes(value) for value in fields.values() if type(value) is str)
            size += _bytes(section.name + "".join(fields)) + _FIELD_BYTES * (
                len(section.fields) + section.unread
            )
            size += sum(length for length in lengths if length > _INLINE_BYTES)
    _require_room(size, read_options, None)
    return sections


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _require_room(size: int, read_options: ReadOptions, line: int | None) -> None:
    if size > read_options.max_index_bytes:
        message = f"the sections take more than the {read_options.max_index_bytes:,} of `max_index_bytes`"
        raise BadSection(message, line)
