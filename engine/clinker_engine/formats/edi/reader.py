"""What every reader of segments does: it checks the envelopes, and makes columns of the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import BinaryIO, ClassVar

from clinker_engine.formats.chunks import Opened, Table
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import DataDocument, Sections, typed_fields
from clinker_engine.formats.edi.columns import element_name, row_columns
from clinker_engine.formats.edi.segments import BYTES
from clinker_engine.formats.errors import BadSection, BrokenDocument, DataError, NotInEncoding, TooWide
from clinker_engine.formats.options import ReadOptions, SectionOptions
from clinker_engine.lazy import cached_property
from clinker_engine.text.wording import counted
from clinker_engine.values.values import WHITESPACE, Value

# A segment as a list: its tag, and then its elements, so that each has the index that its standard gives it.
Segment = list[str]
# Its line, its document, and its cells up to the last that the file has. A blank cell stands for null.
SegmentRow = tuple[int, DataDocument | None, Sequence[str]]

_CHUNK_ROWS = 512


def element(segment: Sequence[str], position: int) -> str:
    return segment[position] if position < len(segment) else ""


def tables(names: Sequence[str], rows: Iterable[SegmentRow]) -> Iterator[Table]:
    """Chunks of rows that come one by one."""
    held: list[SegmentRow] = []
    try:
        for row in rows:
            held.append(row)
            if len(held) == _CHUNK_ROWS:
                yield _table(names, held)
                held = []
    except DataError:
        if held:
            yield _table(names, held)
        raise
    if held:
        yield _table(names, held)


def _table(names: Sequence[str], rows: list[SegmentRow]) -> Table:
    lines, documents, cells = zip(*rows, strict=True)
    first, *others = zip_longest(*cells)
    # The first column, the tag, is never null.
    filled = [first, *([cell or None for cell in column] for column in others)]
    columns: dict[str, Sequence[Value]] = dict.fromkeys(names, (None,) * len(rows))
    columns.update(zip(names, filled, strict=False))
    return Table(columns, lines, documents if documents[0] else ())


class SegmentReader:
    """Reads one file. A format says in `rows` what each segment does."""

    # What the format calls the parts of a segment.
    part: ClassVar[str] = "element"

    def __init__(self, file: BinaryIO, read_options: ReadOptions) -> None:
        assert read_options.traits.edi
        self.file, self.options, self.edi = file, read_options, read_options.traits.edi
        self.widest = self.edi.limit(getattr(read_options, self.edi.limit_key))
        self.encoding = "utf-8"
        # The segment that declared sections are made from.
        self.header: Segment = []
        self.header_line = 1
        # The line and the number of the segment that is being read.
        self.line, self.number = 1, 0
        # How many documents inside the file have ended.
        self.ended = 0

    def opened(self) -> Opened:
        """Every file has the same columns, so nothing is read before the first row is asked for."""
        names = row_columns(self.edi, self.widest, self.options.split_fields)
        return Opened(tuple(names), tables(names, self.rows()), lambda: self.ended)

    def rows(self) -> Iterator[SegmentRow]:
        raise NotImplementedError

    def decoded(self, segments: Iterable[tuple[int, str]]) -> Iterator[str]:
        """The text of each segment, which becomes the one that errors name."""
        for self.line, text in segments:
            self.number += 1
            yield text if text.isascii() else self.decode(text)

    def decode(self, text: str) -> str:
        try:
            return text.encode(BYTES).decode(self.encoding)
        except UnicodeDecodeError as error:
            name = self.encoding.upper()
            message = (
                f"{self._name(text[:3])} has the byte 0x{ord(text[error.start]):02X}, so it is not {name}"
            )
            raise NotInEncoding(message, self.line) from None

    def error(self, segment: Segment, cause: str, kind: type[DataError] = DataError) -> DataError:
        return kind(f"{self._name(segment[0])} {cause}", self.line)

    def _name(self, tag: str) -> str:
        return f"segment {self.number} ({shown(tag) if tag else 'with no tag'})"

    def cut_short(self, trailer: str) -> DataError:
        return DataError(f"the file ends after segment {self.number}, without its `{trailer}`", self.line)

    def too_wide(self, segment: Segment) -> DataError:
        count, key = len(segment) - 1, self.edi.limit_key
        message = f"{self._name(segment[0])} has {counted(count, self.part)}, but `{key}` is {self.widest}"
        return TooWide(message, self.line, count)

    def check_count(self, trailer: Segment, actual: int, things: str, whole: str) -> None:
        """A trailer's first element counts what its envelope holds. Only a wrong number is survivable."""
        claimed = element(trailer, 1)
        if not (digits := re.fullmatch(r"\+?0*([0-9]{1,20})", claimed.strip(WHITESPACE))):
            raise self.error(trailer, f"has {_described(claimed)} where it must count the {things}")
        if int(digits[1]) != actual:
            cause = f"gives {int(digits[1]):,} as the count of {things}, but {whole} has {actual:,}"
            raise self.error(trailer, cause, BrokenDocument)

    def check_control(self, trailer: Segment, expected: str, header: str) -> None:
        """A trailer's second element repeats its header's control number, letter for letter."""
        if (given := element(trailer, 2)) != expected:
            cause = (
                f"has {_described(given)} for its control number, but `{header}` has {_described(expected)}"
            )
            raise self.error(trailer, cause)

    def by_position(self, segment: Segment) -> dict[str, Value]:
        """A header as a section that is not declared: every element, as text."""
        return {element_name(self.edi.letter, at): text or None for at, text in enumerate(segment) if at}

    def declared(self, section: SectionOptions, segment: Segment, line: int) -> dict[str, Value]:
        """A header as a declared section. Raises `BadSection`."""
        return typed_fields(section, self.by_position(segment), line)

    def header_extras(self) -> Mapping[str, Value]:
        """What each of the file's sections holds besides its declared fields."""
        return {}

    @cached_property
    def file_sections(self) -> Sections:
        """The source's declared sections. Clinker loads them only once it has read a row."""
        tag, sections = self.edi.file_header, {}
        for section in self.options.sections:
            if section.segment != tag or not self.header:
                raise missing(section, f"`{tag}`")
            sections[section.name] = {
                **self.declared(section, self.header, self.header_line),
                **self.header_extras(),
            }
        return sections


def missing(section: SectionOptions, what: str) -> BadSection:
    error = BadSection(f"there is no {what} for `$doc.{section.name}`", 1)
    error.doc_field = section.name, ""
    return error


def _described(text: str) -> str:
    return shown(text) if text else "nothing"


def wrong_start(start: str, expected: str) -> DataError:
    """The error for a file whose first bytes, `start`, are not the header that it needs."""
    if not start:
        return DataError(f"the file is empty, but must begin with {expected}")
    found = "a byte order mark" if start.startswith("\xef\xbb\xbf") else shown(start[:10])
    return DataError(f"the file begins with {found}, not with {expected}", 1)
