"""EDIFACT: one interchange (`UNB`) of messages (`UNH`)."""

from collections.abc import Iterator, Mapping
from typing import BinaryIO

from clinker_engine.formats.chunks import Opened
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import RAW_ELEMENTS, DataDocument
from clinker_engine.formats.edi.headers import DEFAULT_UNA, SYNTAX_LEVELS, control_references, level_encoding
from clinker_engine.formats.edi.reader import Segment, SegmentReader, SegmentRow, element, wrong_start
from clinker_engine.formats.edi.segments import BYTES, Syntax, segments, split, unreleased
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import ReadOptions
from clinker_engine.text.wording import listed
from clinker_engine.values.values import Value

_SEGMENT_KIB = 64
_GROUP_TAGS = ("UNG", "UNE")


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    return _Reader(file, read_options).opened()


class _Reader(SegmentReader):
    def rows(self) -> Iterator[SegmentRow]:
        body = self._segments()
        for messages, segment in enumerate(body):
            if segment[0] == "UNZ":
                self.check_count(segment, messages, "messages", "the interchange")
                references = control_references(self.header[1:])
                if references and element(segment, 2) not in references:
                    self.check_control(segment, references[0], "UNB")
                break
            if segment[0] != "UNH":
                raise self.error(segment, "stands where Clinker takes only `UNH` or `UNZ`")
            yield from self._message(segment, body)
        else:
            raise self.cut_short("UNZ")
        for segment in body:
            raise self.error(segment, "follows `UNZ`, but Clinker reads one interchange a file")

    def _message(self, header: Segment, body: Iterator[Segment]) -> Iterator[SegmentRow]:
        if len(header) > self.widest + 1:
            raise self.too_wide(header)
        document = DataDocument(self.file_sections) if self.file_sections else None
        reference, first = element(header, 1), self.number
        yield self.line, document, [header[0], reference, element(header, 2), *header[1:]]
        for segment in body:
            if segment[0] not in self.edi.service_tags and segment[0] != "UNH":
                if len(segment) > self.widest + 1:
                    raise self.too_wide(segment)
                # Only the row of `UNH` has the message's type.
                segment[1:1] = reference, ""
                yield self.line, document, segment
            elif segment[0] == "UNT":
                self.check_count(segment, self.number - first + 1, "segments", "the message")
                self.check_control(segment, reference, "UNH")
                return
            else:
                raise self.error(segment, "comes before the `UNT` that must end the message")
        raise self.cut_short("UNT")

    def _segments(self) -> Iterator[Segment]:
        """Those after the `UNB`, which names their encoding."""
        start, una = self.file.read(len(DEFAULT_UNA)).decode(BYTES), DEFAULT_UNA
        if start.startswith("UNA"):
            if len(start) < len(una):
                raise DataError("the file ends inside its `UNA`, which must list six characters", 1)
            start, una = "", start
        component, separator, _, release, _, terminator = list(una[3:])

        def elements(text: str) -> Segment:
            if release not in text:
                return text.split(separator)
            return [unreleased(part, release) for part in split(text, separator, release)]

        texts = segments(self.file, Syntax(terminator, _SEGMENT_KIB, release), start, 1 + una.count("\n"))
        self.line, text = next(texts, (1, ""))
        self.number = 1
        if (header := elements(text))[0] != "UNB":
            raise wrong_start(text, "`UNB`")
        level = element(header, 1).partition(component)[0]
        if (encoding := level_encoding(level)) is None:
            cause = f"names the character set {shown(level)}, but Clinker reads only {listed(SYNTAX_LEVELS)}"
            raise self.error(header, cause)
        self.encoding = encoding
        self.header, self.header_line = elements(self.decode(text)), self.line
        for segment in map(elements, self.decoded(texts)):
            if segment[0] in _GROUP_TAGS:
                raise self.error(segment, "belongs to a group of messages, and Clinker reads no groups")
            yield segment

    def header_extras(self) -> Mapping[str, Value]:
        return {RAW_ELEMENTS: self.header[1:]}
