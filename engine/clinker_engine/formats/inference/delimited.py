"""Inference for CSV: its delimiter, quotes, header and encoding."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from clinker_engine.config.edits import Data
from clinker_engine.config.yaml.styles import quoted
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.errors import NotUtf8
from clinker_engine.formats.inference.model import CannotInfer, Inferred, Note, Subject
from clinker_engine.formats.inference.scan import explained, original_names, scan
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.readers.csv import decoded
from clinker_engine.formats.sampling import EndOfHead, Head
from clinker_engine.formats.text import WINDOWS_1252_IS_GARBLED, encoding_named
from clinker_engine.text.wording import counted

NumberedRows = list[tuple[int, list[str]]]

# These count only where they cut every row alike, and no usual delimiter cuts any.
_RARE_DELIMITERS = "^~:\x01\x1f"
_FIRST_ROWS = 50
_NUMBER_OR_DATE = re.compile(r" *[-+$€£]?[0-9][-0-9.,:/ TZ%]*")
_YEAR = re.compile("(19|20)[0-9]{2}")
_UTF8_LETTER = rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}"


def infer(subject: Subject, declared: ReadOptions) -> Inferred:
    reading, notes = _dialect(subject, declared)
    rows = _first_rows(subject.head, reading)
    if "has_header" not in subject.settled and _begins_with_data(rows):
        reading = reading._replace(has_header=False)
        notes.append(Note("line 1 looks like data, so it is read as a row and not as a header", True))
    if reading.has_header:
        _refuse_title(rows)
    found, obstacle = scan(subject, reading), None
    if isinstance(found.error, NotUtf8):
        line = found.error.line
        obstacle, example = _beyond_latin_1(subject)
        reading = reading._replace(encoding="latin-1")
        found = scan(subject, reading)
        if obstacle:
            obstacle, reading = f"line {line} is not UTF-8. {obstacle}", reading._replace(encoding="utf-8")
        else:
            text = (
                f"line {line} is not UTF-8, so the file is read as Latin-1; if {shown(example)} looks wrong"
            )
            notes.append(Note(f"{text}, convert the file to UTF-8", True))
    if found.error and not found.rows:
        raise CannotInfer(_stray_quote(subject, reading) or explained(found.error))
    if reading.has_header:
        obstacle = obstacle or _repeated_name(rows)
        notes += _about_unnamed(rows[0][1])
    obstacle = obstacle or _stray_quote(subject, reading) or found.obstacle
    if not found.rows:
        notes.append(Note("there are no rows, so every column is taken for text", True))
    keys = ("delimiter", "quote_char", "has_header", "encoding")
    options = {key: getattr(reading, key) for key in keys if getattr(reading, key) != getattr(declared, key)}
    sink: dict[str, Data] = {} if reading.delimiter == "," else {"options": {"delimiter": reading.delimiter}}
    sink |= original_names(found.columns) if reading.has_header else {"include_header": False}
    return Inferred(found.columns, options, sink, tuple(notes), obstacle)


def _first_rows(head: Head, reading: ReadOptions) -> NumberedRows:
    return sniffing.first_records(head, reading, _FIRST_ROWS)


def _dialect(subject: Subject, declared: ReadOptions) -> tuple[ReadOptions, list[Note]]:
    """The delimiter and the quote that cut most of the first rows into one number of cells."""

    def evenness(reading: ReadOptions) -> tuple[float, int]:
        widths = [len(row) for _, row in _first_rows(head, reading)]
        width, count = max(Counter(widths).items(), key=lambda one: one[::-1], default=(0, 0))
        if widths and widths[0] > 1 and count * 2 <= len(widths):
            width, count = widths[0], widths.count(widths[0])
        return (count / len(widths), width) if width > 1 else (0, 0)

    head, notes = subject.head, []
    if encoding_named(declared.encoding) == "latin-1" and sniffing.is_utf8(head) and not head.data.isascii():
        declared = declared._replace(encoding="utf-8")
    cell_in = r"(?m)(^|[,;\t|]){0}[^{0}\n]*{0}([,;\t|]|\r?$)"
    singles, doubles = (len(re.findall(cell_in.format(mark), head.source.text[:8000])) for mark in "'\"")
    if "quote_char" not in subject.settled and singles and not doubles:
        declared = declared._replace(quote_char="'")
        notes.append(Note("`'` is read as the quote around a cell, and not as part of its text", True))
    marks = dict.fromkeys([declared.delimiter, *sniffing.DELIMITERS])
    scores = {mark: evenness(declared._replace(delimiter=mark)) for mark in marks}
    if not any(share for share, _ in scores.values()):
        rare = {mark: evenness(declared._replace(delimiter=mark)) for mark in _RARE_DELIMITERS + " "}
        scores |= {mark: score for mark, score in rare.items() if score[0] == 1}
    # A space is in too many names and values to be chosen.
    best = max((mark for mark in scores if mark != " "), key=scores.__getitem__)
    rival = next((mark for mark in scores if mark != best and scores[mark][0] == 1), None)
    if rival and "delimiter" not in subject.settled:
        text = f"cells are read as separated by `{quoted(best)}`, but `{quoted(rival)}` fits too"
        notes.append(
            Note(f"{text}; if that is meant, set it as the `delimiter` and write the schema again", True)
        )
    return declared._replace(delimiter=best), notes


def _begins_with_data(rows: NumberedRows) -> bool:
    """Whether the first row has a number or a date wherever the rest do. Years may well be headings."""
    if len(rows) < 2 or len({len(row) for _, row in rows}) > 1:
        return False
    columns = zip(*(row for _, row in rows), strict=True)
    tops = [top for top, *rest in columns if top and any(rest) and all(map(_is_data, filter(None, rest)))]
    return all(map(_is_data, tops)) and not all(map(_YEAR.fullmatch, tops))


def _is_data(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell))


def _refuse_title(rows: NumberedRows) -> None:
    """Raises `CannotInfer` if the header seems to be below the first line."""
    if len(rows) < 2:
        return
    first = rows[0][1]
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    filled = sum(map(bool, first))
    # A spreadsheet fills a title's line up with blank cells.
    if len(first) < width or (not first[-1] and filled <= max(1, width // 2)):
        for line, row in rows[1:10]:
            names = [cell for cell in row if cell and (_YEAR.fullmatch(cell) or not _is_data(cell))]
            is_header = len(row) == width and len(names) > filled and len(names) == sum(map(bool, row))
            if is_header and (len(first) < width or len(names) >= width - 1):
                raise CannotInfer(
                    f"line {rows[0][0]} has {counted(filled, 'name')} for {width} columns, so the header "
                    f"seems to be on line {line}. Clinker takes the first line for it and cannot skip any; "
                    "remove what stands above the header, or name each column in the first line"
                )


def _repeated_name(rows: NumberedRows) -> str | None:
    header = rows[0][1]
    for at, name in enumerate(header):
        if name in header[at + 1 :] and (name or any(any(row[at : at + 1]) for _, row in rows)):
            what = shown(name) if name else "an empty name"
            return f"the header has {what} twice, and Clinker keeps only the last such column; rename one"
    return None


def _about_unnamed(header: list[str]) -> Iterator[Note]:
    if count := header.count(""):
        lost = "; Clinker keeps only the last of them" if count > 1 else ""
        yield Note(f"the header gives no name to {counted(count, 'column')}, so one is made up{lost}")


def _beyond_latin_1(subject: Subject) -> tuple[str | None, str]:
    """Why Latin-1 would garble a file that is not UTF-8, if it would; and a word to judge it by."""
    example, is_windows = "", False
    for block in subject.blocks():
        if re.search(_UTF8_LETTER, block):
            return "Other lines may be, so Latin-1 would garble them; save the whole file as UTF-8", ""
        is_windows |= bool(re.search(rb"[\x80-\x9f]", block))
        if not example and (word := re.search(rb"\w{0,20}[\xa0-\xff][\w\xa0-\xff]{0,20}", block)):
            example = word[0].decode("latin-1")
    return WINDOWS_1252_IS_GARBLED if is_windows else None, example


def _stray_quote(subject: Subject, reading: ReadOptions) -> str | None:
    """Clinker reads past a quote that is not doubled or never closed, and so changes or swallows cells."""
    quote, line = reading.quote_char, 0
    if not any(quote.encode() in block for block in subject.blocks()):
        return None
    with subject.open() as file, suppress(EndOfHead):
        rows = csv.reader(decoded(file, reading), delimiter=reading.delimiter, quotechar=quote, strict=True)
        try:
            for _ in rows:
                line = rows.line_num
        except csv.Error:
            return (
                f"on line {line + 1}, a cell in quotes does not end at its closing quote, so Clinker "
                f"misreads it; close it, and write a quote inside it as `{quote * 2}`"
            )
    return None
