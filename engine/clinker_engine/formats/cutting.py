"""Cuts some rows out of data files, into one file of the same format. Records are copied as written."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import BinaryIO, Literal, TextIO

from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.positions import extent
from clinker_engine.formats.readers.xml_tokens import Markup, XmlToken, tokens
from clinker_engine.formats.reading import open_bytes
from clinker_engine.formats.text import as_text
from clinker_engine.values.values import WHITESPACE

# A file is the text before its records, each record, and the text after them.
Piece = tuple[Literal["head", "record", "tail"], str]

_JSON_GAP = re.compile(r"[ \t\r\n,:]*")


def can_cut(options: ReadOptions) -> bool:
    return options.traits.flat or options.traits.nested


def cut(files: Iterable[BinaryIO], options: ReadOptions, numbers: Collection[int]) -> bytes:
    """The records that give the rows with these numbers, between the first file's head and tail."""
    parts: dict[str, list[str]] = {"head": [], "record": [], "tail": []}
    traits, read, last = options.traits, 0, max(numbers, default=0)
    has_tail = bool(traits.nested or options.record_types)
    for at, file in enumerate(files):
        for role, text in _pieces(file, options):
            if role != "record":
                parts[role] += [text] * (at == 0)
            elif read < last:
                count = _rows_of(text, options) if options.split_to_rows else 1
                if any(number in numbers for number in range(read + 1, read + count + 1)):
                    parts[role].append(text)
                read += count
            elif not has_tail:
                break
    head, records, tail = parts.values()
    if options.record_types:
        tail = [_recounted(line, len(records), options) for line in tail]
    is_array = traits.nested and not traits.markup and head
    return _bytes("".join([*head, ("," if is_array else "").join(records), *tail]))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _pieces(file: BinaryIO, options: ReadOptions) -> Iterator[Piece]:
    if options.traits.markup:
        return _xml_pieces(as_text(file), options)
    if options.traits.nested:
        return _json_pieces(as_text(file).read(), options)
    if options.traits.delimited:
        lines = _csv_lines(as_text(file), options)
        head = [line for _, line in zip(range(options.has_header), lines, strict=False)]
    else:
        lines, head = _fixed_lines(as_text(file, newline="\n"), options), []
    body = _by_record_type(lines, options) if options.record_types else (("record", line) for line in lines)
    return chain((("head", line) for line in head), body)


def _rows_of(record: str, options: ReadOptions) -> int:
    """`split_to_rows` makes several rows of one record, or none."""
    alone = options._replace(record_path=None, json_format=None, sections=())
    text = record if options.traits.markup else f"[{record}]"
    return sum(len(chunk.lines) for chunk in open_bytes(io.BytesIO(_bytes(text)), alone).chunks)


def _ended(line: str) -> str:
    return line if line.endswith(("\n", "\r")) else line + "\n"


def _csv_lines(text: TextIO, options: ReadOptions) -> Iterator[str]:
    """A quoted cell may hold line breaks, so such a line goes on to the end of its row."""
    for line in text:
        taken = [line]
        if options.quote_char in line:
            next(_csv_rows(chain([line], _noting(text, taken.append)), options))
        if line.strip("\r\n"):
            yield _ended("".join(taken))


def _noting(lines: TextIO, note: Callable[[str], None]) -> Iterator[str]:
    for line in iter(lines.readline, ""):
        note(line)
        yield line


def _csv_rows(lines: Iterable[str], options: ReadOptions) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=options.delimiter, quotechar=options.quote_char)


def _fixed_lines(text: TextIO, options: ReadOptions) -> Iterator[str]:
    if options.line_separator != "none":
        return map(_ended, text)
    layouts = options.record_types.types if options.record_types else (options,)
    length = max(extent(field).stop for layout in layouts for field in layout.fields)
    return (record.decode(errors="surrogateescape") for record in iter(lambda: text.buffer.read(length), b""))


def _record_type(line: str, options: ReadOptions) -> str:
    """Its tag."""
    layout = options.record_types
    assert layout
    if options.traits.delimited:
        at = [field.name for field in layout.types[0].fields].index(layout.tag_field or "")
        return "".join(next(_csv_rows([line], options))[at : at + 1]).strip(WHITESPACE)
    return _bytes(line)[layout.tag_start :][: layout.tag_width].decode(errors="replace").strip(WHITESPACE)


def _by_record_type(lines: Iterable[str], options: ReadOptions) -> Iterator[Piece]:
    layout = options.record_types
    assert layout
    trailers = {kind.tag.strip(WHITESPACE) for kind in layout.types if kind.id in dict(layout.trailers)}
    for line in filter(str.strip, lines):
        tag = _record_type(line, options)
        yield "head" if tag in layout.header_tags else "tail" if tag in trailers else "record", line


def _recounted(trailer: str, count: int, options: ReadOptions) -> str:
    """A trailer says how many records come before it."""
    layout, tag = options.record_types, _record_type(trailer, options)
    assert layout
    kind = next(kind for kind in layout.types if kind.tag.strip(WHITESPACE) == tag)
    at = [field.name for field in kind.fields].index(dict(layout.trailers)[kind.id])
    if options.traits.delimited:
        row, line = next(_csv_rows([trailer], options)), io.StringIO()
        row[at] = str(count)
        csv.writer(line, delimiter=options.delimiter, quotechar=options.quote_char).writerow(row)
        return line.getvalue().rstrip("\r\n") + trailer[len(trailer.rstrip("\r\n")) :]
    field, record = kind.fields[at], bytearray(_bytes(trailer))
    place = extent(field)
    digits = str(count).rjust(len(place), "0" if field.justify == "right" else " ")
    record[place.start : place.stop] = digits.encode()
    return record.decode(errors="surrogateescape")


def _json_pieces(text: str, options: ReadOptions) -> Iterator[Piece]:
    decoder = json.JSONDecoder()

    def after_gap(at: int) -> int:
        gap = _JSON_GAP.match(text, at)
        return gap.end() if gap else at

    at = after_gap(0)
    if options.record_path is None and (options.json_format == "ndjson" or text[at : at + 1] != "["):
        yield from (("record", line + "\n") for line in text.split("\n") if line.strip(WHITESPACE))
        return
    for wanted in options.record_path.split(".") if options.record_path is not None else ():
        key, at = decoder.raw_decode(text, after_gap(at + 1))
        while key != wanted:
            _, at = decoder.raw_decode(text, after_gap(at))
            key, at = decoder.raw_decode(text, after_gap(at))
        at = after_gap(at)
    yield "head", text[: (at := at + 1)]
    while text[(start := after_gap(at))] != "]":
        _, end = decoder.raw_decode(text, start)
        yield "record", text[at:start].rpartition(",")[2] + text[start:end]
        at = end
    yield "tail", text[at:]


def _xml_pieces(text: TextIO, options: ReadOptions) -> Iterator[Piece]:
    """As for the reader, the first record's siblings are records too, whatever their names."""
    path = options.record_path.split("/") if options.record_path else []
    stream, parents = tokens(text), list[str]()
    for token in stream:
        _, kind, name, _, _ = token
        names = [*parents, name.partition(":")[2] or name if options.namespace_handling == "strip" else name]
        if kind in (Markup.START, Markup.EMPTY) and names == (path or names):
            break
        parents = names if kind is Markup.START else parents[: len(parents) - (kind is Markup.END)]
        yield "head", _xml_text(token)
    else:
        return
    depth, record = 0, list[str]()
    for one in chain([token], stream):
        depth += (one[1] is Markup.START) - (one[1] is Markup.END)
        if depth < 0:
            yield from (("tail", _xml_text(after)) for after in chain([one], stream))
            break
        record.append(_xml_text(one))
        if not depth and one[1] in (Markup.END, Markup.EMPTY):
            yield "record", "".join(record)
            record.clear()
    yield "tail", "\n"


def _xml_text(token: XmlToken) -> str:
    """Comments and declarations are left out."""
    before, kind, name, raw, _ = token
    match kind:
        case Markup.START | Markup.EMPTY:
            return f"{before}<{name}{raw}{'/' * (kind is Markup.EMPTY)}>"
        case Markup.END:
            return f"{before}</{name}>"
        case Markup.CDATA:
            return f"{before}<![CDATA[{raw}]]>"
    return before
