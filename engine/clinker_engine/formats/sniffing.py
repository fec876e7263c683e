"""How a file seems to be written, whatever its source declares."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.registry import load
from clinker_engine.formats.sampling import Head
from clinker_engine.formats.text import as_text
from clinker_engine.values.date_patterns import parse_date, parse_datetime
from clinker_engine.values.values import Value

DELIMITERS = ",;\t|"

_SIGNATURES = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1\x15": "Parquet",
}
# Where several fit, the first wins: so month-first with slashes, as in Clinker, but day-first with dots.
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%Y%m%d"),
    *("%m/%d/%y", "%d/%m/%y", "%m-%d-%y", "%d-%m-%y", "%d.%m.%y", "%d-%b-%y", "%d %b %y"),
)
_CLOCKS = (
    *(" %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f"),
    *(" %I:%M:%S %p", " %I:%M %p"),
)


def foreign_form(head: Head) -> str | None:
    """What a file is, such as UTF-16 or a workbook, if no option can make Clinker read it."""
    for signature, form in _SIGNATURES.items():
        if head.data.startswith(signature):
            return form
    start = head.data[:16]
    return "UTF-16" if len(start) > 3 and not (any(start[::2]) and any(start[1::2])) else None


def is_utf8(head: Head) -> bool:
    try:
        codecs.utf_8_decode(head.data, "strict", head.whole)
    except UnicodeDecodeError:
        return False
    return True


def first_records(head: Head, read_options: ReadOptions, count: int = 20) -> list[tuple[int, list[str]]]:
    """Rows of CSV, whatever their lengths, each with its line."""
    from clinker_engine.formats.readers import csv

    found = []
    with suppress(DataError):
        for record in islice(csv.records(csv.decoded(head.stream(), read_options), read_options), count):
            found.append(record)
    return found


def delimiter(head: Head, read_options: ReadOptions) -> str:
    """The likeliest delimiter: it gives most rows the first row's width, and on a tie the most cells."""

    def evenness(candidate: str) -> tuple[int, int]:
        widths = [len(row) for _, row in first_records(head, read_options._replace(delimiter=candidate))]
        return (widths.count(widths[0]), widths[0]) if widths and widths[0] > 1 else (0, 0)

    return max([read_options.delimiter, *DELIMITERS], key=evenness)


def record_paths(head: Head, read_options: ReadOptions) -> list[str]:
    """Where the records of JSON or XML may be, the likeliest first."""
    found = Counter[str]()
    with suppress(DataError):
        for path in load(read_options.traits.record_finder)(head, read_options):
            found[path] += 1
    # Of elements that repeat, the outermost.
    return sorted(
        found, key=lambda path: (found[path] < 2, path.count("/") * (1 if found[path] > 1 else -1))
    )[:8]


def json_arrays(head: Head, read_options: ReadOptions) -> Iterator[str]:
    """The keys down to each array of objects. The text may be cut short, so it is only skimmed."""
    from clinker_engine.formats.readers.json_values import MAX_DEPTH

    keys: list[str | None] = []
    key = None
    marks = r'"((?:[^"\\]|\\.)*+)"?(\s*:)?|(\[(?=\s*\{))|([{\[])|[}\]]'
    for name, colon, records, opening in re.findall(marks, head.source.text):
        if colon:
            key = name
        elif records or opening:
            keys.append(key)
            if len(keys) > MAX_DEPTH:
                return
            if records and len(keys) > 1 and None not in keys[1:]:
                yield ".".join(filter(None, keys))
            key = None
        elif not name:
            del keys[-1:]
            key = None


def xml_parents(head: Head, read_options: ReadOptions) -> Iterator[str]:
    """The path of each element that has children or attributes."""
    from clinker_engine.formats.readers.xml import local_name
    from clinker_engine.formats.readers.xml_tokens import Markup, tokens

    path: list[str] = []
    has_fields = False
    for _, kind, name, attributes, _ in tokens(as_text(head.stream())):
        if kind in (Markup.START, Markup.EMPTY):
            path.append(local_name(name, read_options))
            has_fields = bool(attributes.strip())
        if kind in (Markup.END, Markup.EMPTY):
            if has_fields and len(path) < 8:
                yield "/".join(path)
            path.pop()
            has_fields = True


def date_patterns(*, has_time: bool) -> Sequence[str]:
    """The date formats that people write, the likeliest first."""
    return [day + clock for day in _DAYS for clock in _CLOCKS] if has_time else _DAYS


def date_pattern(cells: Sequence[Value], *, has_time: bool) -> str | None:
    """A date format that reads every cell. It has `%Y` only if each cell has a year of four digits."""
    if not cells or set(map(type, cells)) != {str}:
        return None
    texts = list(dict.fromkeys(cells))
    parse = parse_datetime if has_time else parse_date
    has_century = all(re.search(r"[0-9]{4}", text) for text in texts)
    patterns = [one for one in date_patterns(has_time=has_time) if has_century or "%y" in one]
    return next((one for one in patterns if all(parse(text, one) is not None for text in texts)), None)
