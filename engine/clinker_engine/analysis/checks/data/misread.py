"""Files that Clinker reads without complaint, but not as they are meant."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from clinker_engine.analysis.checks.data.issue import Change, DataIssue, named, on_line
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.positions import extent
from clinker_engine.formats.sampling import HEAD_ROWS, Head, sample_of
from clinker_engine.formats.text import as_text
from clinker_engine.values.types import Kind


def shifted_fields(head: Head, read_options: ReadOptions) -> DataIssue | None:
    """Positions that count from 1, or an `end` that is meant to be the field's last byte."""
    if not read_options.traits.positional or read_options.line_separator == "none":
        return None
    try:
        places = sorted(
            ((extent(field), field) for field in read_options.fields), key=lambda one: one[0].start
        )
    except DataError:
        return None
    lines = head.data.removeprefix(b"\xef\xbb\xbf").splitlines()[: None if head.whole else -1]
    if not (places and (lines := [line for line in lines[:HEAD_ROWS] if line])):
        return None
    (first, field), (last, last_field) = places[0], places[-1]
    has_ends = all(one.end for _, one in places)
    gaps = [left.stop for (left, _), (right, _) in pairwise(places) if right.start == left.stop + 1]
    # The first byte may be a marker that is skipped on purpose, so the lines must end one byte early too.
    ends_early = max(len(line.rstrip()) for line in lines) == last.stop - 1 and (
        last_field.type.kind is not Kind.STRING
        or len({line[0] for line in lines}) > 1
        or all(len(line) < last.stop for line in lines)
    )
    if first.start == 1 and not has_ends and ends_early and all(line[:1].strip() for line in lines):
        message = (
            f"`start` counts from 0, so each field of {named(head)} is read one byte late, and "
            f"`{field.name}` loses its first character; take 1 off each `start`"
        )
        changes = tuple(Change(one.name, "start", str(place.start - 1)) for place, one in places)
        return DataIssue(codes.SHIFTED_FIELDS, message, 1, "", (field.name,), "start", changes)
    skipped = [gap for gap in gaps if any(line[gap : gap + 1].isalnum() for line in lines)]
    if has_ends and 0 < len(skipped) == len(places) - 1:
        key = "start" if first.start == 1 else "end"
        advice = "take 1 off each `start`" if first.start == 1 else "add 1 to each `end`"
        message = (
            f"`start` counts from 0 and `end` is the byte after a field, so a character of {named(head)} "
            f"is skipped between each two fields; {advice}"
        )
        return DataIssue(codes.SHIFTED_FIELDS, message, 1, "", (field.name,), key)
    return None


def misread_rows(head: Head, read_options: ReadOptions) -> Iterator[DataIssue]:
    yield from _rounded_floats(head, read_options)
    if read_options.traits.markup:
        yield from _other_elements(head, read_options)
    elif read_options.record_path:
        yield from _later_documents(head, read_options)
    elif read_options.traits.delimited and not read_options.positional:
        yield from _repeated_header(head, read_options)
        yield from _open_quote(head, read_options)


def _rounded_floats(head: Head, read_options: ReadOptions) -> Iterator[DataIssue]:
    sample = sample_of(head, read_options)
    for field in read_options.fields if not read_options.positional else ():
        cells = sample.cells(field.key) if field.type.kind is Kind.FLOAT else ()
        for line, cell in zip(sample.lines, cells, strict=False):
            is_long = type(cell) is str and 15 < len(cell) < 30 and cell.isascii() and cell.isdigit()
            if is_long and float(cell) != int(cell):
                message = (
                    f"on {on_line(head, line)}, Clinker reads {shown(cell)} as {float(cell):.0f}, since a "
                    "float keeps about 16 digits; declare it `string` or `decimal`"
                )
                yield DataIssue(codes.CELL_CHANGED, message, line, cell, (field.name,), "type")
                break


def _later_documents(head: Head, read_options: ReadOptions) -> Iterator[DataIssue]:
    """JSON with a `record_path`, of which Clinker reads only the first document."""
    import json

    text, lines = head.source.text, sample_of(head, read_options).lines
    try:
        _, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    except (ValueError, RecursionError):
        return
    rest = text[end:].lstrip()
    line = head.source.position(len(text) - len(rest)).line + 1
    if rest.startswith("{") and lines and lines[-1] < line and len(lines) < HEAD_ROWS:
        message = (
            f"with a `record_path` Clinker reads only the first document, and skips the one on "
            f"{on_line(head, line)}; remove it, and list {shown(read_options.record_path)} in `split_to_rows`"
        )
        yield DataIssue(codes.SKIPPED_RECORDS, message, line, key="record_path")


def _repeated_header(head: Head, read_options: ReadOptions) -> Iterator[DataIssue]:
    """Where the header does not fit the columns' types, it is reported as a row that fails."""
    sample = sample_of(head, read_options)
    if not read_options.has_header or len(header := sample.header or ()) < 2:
        return
    for rows in sample.rows:
        for index, cell in enumerate(rows.raw.column(header[-1])):
            if cell == header[-1] and index not in rows.bad:
                cells = rows.raw.record(index).items()
                if all(name == str(cell).lstrip("\ufeff") for name, cell in cells):
                    line = rows.raw.lines[index]
                    message = f"{on_line(head, line)} repeats the header, and Clinker reads it as a row"
                    blamed = tuple(field.name for field in read_options.fields[:1])
                    yield DataIssue(codes.MALFORMED_DATA, message, line, columns=blamed)
                    return


def _open_quote(head: Head, read_options: ReadOptions) -> Iterator[DataIssue]:
    sample, quote = sample_of(head, read_options), read_options.quote_char
    if not (head.whole and sample.header and 0 < len(sample.lines) < HEAD_ROWS) or sample.error:
        return
    cell = sample.cells(sample.header[-1])[-1]
    if isinstance(cell, str) and "\n" in cell.strip() and not head.source.text.rstrip().endswith(quote):
        line = sample.lines[-1]
        message = (
            f"a {shown(quote)} on {on_line(head, line)} is never closed, so Clinker reads the rest of the "
            "file as one cell"
        )
        yield DataIssue(codes.SKIPPED_RECORDS, message, line)


def _other_elements(head: Head, read_options: ReadOptions) -> Iterator[DataIssue]:
    """XML elements that `record_path` names but Clinker skips, or that it does not name but Clinker reads."""
    from clinker_engine.formats.readers.xml import local_name
    from clinker_engine.formats.readers.xml_tokens import Markup, tokens

    path, lines = (read_options.record_path or "").split("/"), sample_of(head, read_options).lines
    if len(path) < 2 or not 0 < len(lines) < HEAD_ROWS:
        return
    opened: list[str] = []
    has_begun = has_ended = False
    with suppress(DataError):
        for _, kind, name, _, line in tokens(as_text(head.stream())):
            if kind is Markup.END:
                has_ended |= has_begun and opened == path[:-1]
                opened.pop()
            elif kind is Markup.START:
                opened.append(local_name(name, read_options))
                has_begun |= opened == path
                if has_ended and opened == path and line not in lines[1:]:
                    message = (
                        f"Clinker reads only the records of the first {shown(path[-2])}, and skips the one "
                        f"on {on_line(head, line)}; make {shown('/'.join(path[:-1]))} the `record_path`, "
                        f"and list {shown(path[-1])} in `split_to_rows`"
                    )
                    yield DataIssue(codes.SKIPPED_RECORDS, message, line, key="record_path")
                    return
                if has_begun and not has_ended and opened[:-1] == path[:-1] and opened != path:
                    message = (
                        f"after the first {shown(path[-1])} Clinker takes every element beside it for a "
                        f"record, even the {shown(opened[-1])} on {on_line(head, line)}"
                    )
                    yield DataIssue(codes.WRONG_RECORD_PATH, message, line, key="record_path")
                    return
