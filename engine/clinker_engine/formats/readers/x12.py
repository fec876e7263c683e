"""X12: one interchange (`ISA`) of groups (`GS`) of transaction sets (`ST`)."""

from collections.abc import Iterator, Mapping
from typing import BinaryIO

from clinker_engine.formats.chunks import Opened
from clinker_engine.formats.documents import DELIMITERS, RAW_ELEMENTS, DataDocument, Sections
from clinker_engine.formats.edi.headers import ISA_BYTES
from clinker_engine.formats.edi.reader import Segment, SegmentReader, SegmentRow, element, wrong_start
from clinker_engine.formats.edi.segments import BYTES, Syntax, segments
from clinker_engine.formats.errors import BadSection, DataError
from clinker_engine.formats.options import ReadOptions, SectionOptions
from clinker_engine.formats.text import encoding_named
from clinker_engine.text.wording import visible
from clinker_engine.values.values import Value

_SEGMENT_KIB = 64


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    reader = _Reader(file, read_options)
    if (encoding := encoding_named(read_options.encoding)) is None:
        raise DataError(f"Clinker has no encoding `{visible(read_options.encoding)}`")
    reader.encoding = encoding
    return reader.opened()


class _Reader(SegmentReader):
    # The element separator, the component separator and the terminator.
    _delimiters = ""

    def rows(self) -> Iterator[SegmentRow]:
        body = self._segments()
        for groups, segment in enumerate(body):
            if segment[0] == "IEA":
                self.check_count(segment, groups, "groups", "the interchange")
                if len(self.header) > 13:
                    self.check_control(segment, self.header[13], "ISA")
                break
            if segment[0] != "GS":
                raise self._misplaced(segment, "`GS` or `IEA`")
            yield from self._group(segment, body)
        else:
            raise self.cut_short("IEA")
        for segment in body:
            raise self.error(segment, "follows `IEA`, but Clinker reads one interchange a file")

    def _group(self, header: Segment, body: Iterator[Segment]) -> Iterator[SegmentRow]:
        sections = self._section(header, self.options.group_section, "functional_group")
        for sets, segment in enumerate(body):
            if segment[0] == "GE":
                self.check_count(segment, sets, "transaction sets", "the group")
                self.check_control(segment, element(header, 6), "GS")
                self.ended += 1
                return
            if segment[0] != "ST":
                raise self._misplaced(segment, "`ST` or `GE`")
            yield from self._set(segment, body, sections)
        raise self.cut_short("GE")

    def _set(self, header: Segment, body: Iterator[Segment], group: Sections) -> Iterator[SegmentRow]:
        own = self._section(header, self.options.set_section, "transaction_set")
        if len(header) > self.widest + 1:
            raise self.too_wide(header)
        document = DataDocument({**self.file_sections, **group, **own}, self.ended + 1)
        leading, first = [element(header, 2), element(header, 1)], self.number
        yield self.line, document, [header[0], *leading, *header[1:]]
        for segment in body:
            if segment[0] not in self.edi.service_tags and segment[0] != "ST":
                if len(segment) > self.widest + 1:
                    raise self.too_wide(segment)
                segment[1:1] = leading
                yield self.line, document, segment
            elif segment[0] == "SE":
                self.check_count(segment, self.number - first + 1, "segments", "the transaction set")
                self.check_control(segment, element(header, 2), "ST")
                self.ended += 1
                return
            else:
                raise self.error(segment, "comes before the `SE` that must end the transaction set")
        raise self.cut_short("SE")

    def _segments(self) -> Iterator[Segment]:
        """Those after the `ISA`, whose fixed width says what the delimiters are."""
        start = self.file.read(ISA_BYTES).decode(BYTES)
        if not start.startswith("ISA"):
            raise wrong_start(start, "`ISA`")
        if len(start) < ISA_BYTES:
            raise DataError(f"the file has {len(start)} bytes, but its `ISA` alone must have {ISA_BYTES}", 1)
        self._delimiters = start[3] + start[-2:]
        self.number = 1
        self.header = self._split(self.decode(start[:-1]))
        rest = segments(self.file, Syntax(start[-1], _SEGMENT_KIB), line=1 + start.count("\n"))
        try:
            yield from map(self._split, self.decoded(rest))
        except DataError:
            self._check_header()
            raise

    def _split(self, text: str) -> Segment:
        separator = self._delimiters[0]
        if separator.isascii():
            return text.split(separator)
        # Clinker looks for that byte in the text as UTF-8, whatever the file's encoding.
        return [part.decode(errors="replace") for part in text.encode().split(separator.encode(BYTES))]

    def _check_header(self) -> None:
        """Names the likely cause where nothing after the `ISA` makes sense."""
        if self.number <= 2 and (len(self.header) != 17 or len(self.header[16]) != 1):
            message = (
                f"the `ISA` is not {ISA_BYTES} bytes long, so its delimiters are not found; "
                "each of its elements must be padded to its fixed width"
            )
            raise DataError(message, 1)

    def _section(self, header: Segment, section: SectionOptions | None, default_name: str) -> Sections:
        if section is None:
            return {default_name: self.by_position(header)}
        try:
            return {section.name: self.declared(section, header, self.line)}
        except BadSection as error:
            # It is met while reading, so it ends the run as any fault of the file does.
            fault = DataError(error.message, error.line)
            fault.doc_field = error.doc_field
            raise fault from None

    def header_extras(self) -> Mapping[str, Value]:
        return {RAW_ELEMENTS: self.header[1:], DELIMITERS: list(map(ord, self._delimiters))}

    def _misplaced(self, segment: Segment, expected: str) -> DataError:
        self._check_header()
        return self.error(segment, f"stands where Clinker takes only {expected}")
