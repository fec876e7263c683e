"""HL7 v2: messages (`MSH`), which may stand in batches (`BHS`) and a file (`FHS`)."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from clinker_engine.formats.chunks import Opened
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import DELIMITERS, RAW_ELEMENTS, DataDocument, Sections
from clinker_engine.formats.edi.columns import MOST_COLUMNS, FieldParts, element_name
from clinker_engine.formats.edi.headers import Hl7Delimiters
from clinker_engine.formats.edi.reader import Segment, SegmentReader, SegmentRow, element, wrong_start
from clinker_engine.formats.edi.segments import Syntax, segments
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.options import ReadOptions
from clinker_engine.values.values import WHITESPACE

_SYNTAX = Syntax("\r", 256, may_end_open=True)
# Their first field lists the delimiters.
_HEADERS = ("MSH", "FHS", "BHS")


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    return _Reader(file, read_options).opened()


class _Reader(SegmentReader):
    part = "field"
    _delimiters = Hl7Delimiters()
    # The message that is open, and the cells that each of its rows has after the tag.
    _message: DataDocument | None = None
    _leading = ("", "")
    # The section of the batch that is open, and how many messages it has so far.
    _batch: Sections | None = None
    _messages = _batches = 0

    def rows(self) -> Iterator[SegmentRow]:
        texts = self._texts()
        for text in texts:
            segment = self._fields(text)
            if segment[0] in self.edi.service_tags:
                self._envelope(segment)
                if segment[0] == "FTS":
                    break
                continue
            if len(segment) > self.widest + 1:
                raise self.too_wide(segment)
            cells = self._with_parts(segment, text) if self.options.split_fields else segment[1:]
            if segment[0] == "MSH":
                self._open_message(segment)
            elif self._message is None:
                raise self.error(segment, "is in no message, as no `MSH` comes before it")
            yield self.line, self._message, [segment[0], *self._leading, *cells]
        for text in texts:
            raise self.error(self._fields(text), "follows `FTS`, which must end the file")
        self._end_message()
        self.ended += self._batch is not None

    def _open_message(self, header: Segment) -> None:
        self._end_message()
        self._messages += 1
        self._leading = element(header, 9), element(header, 8)
        own = self.by_position(header) | {RAW_ELEMENTS: header[1:], DELIMITERS: "".join(self._delimiters)}
        sections = {**self.file_sections, **(self._batch or {}), "transaction_set": own}
        self._message = DataDocument(sections, self.ended + 1, self.ended + 1)

    def _end_message(self) -> None:
        self.ended += self._message is not None
        self._message = None

    def _envelope(self, segment: Segment) -> None:
        """Takes a header or a trailer. No trailer is needed, nor its count."""
        tag, is_counted = segment[0], element(segment, 1).strip(WHITESPACE)
        self._end_message()
        if tag == "FHS":
            if self.number > 1:
                raise self.error(segment, "is a file header, which must be the first segment")
            self.header, self.header_line = segment, self.line
        elif tag == "BTS":
            if self._batch is None:
                raise self.error(segment, "ends a batch that no `BHS` has begun")
            if is_counted:
                self.check_count(segment, self._messages, "messages", "the batch")
            self._batch = None
            self.ended += 1
        elif self._batch is not None:
            raise self.error(segment, "comes before the `BTS` that must end the batch")
        elif tag == "BHS":
            self._batch, self._messages = {"batch": self.by_position(segment)}, 0
            self._batches += 1
        elif is_counted:
            self.check_count(segment, self._batches, "batches", "the file")

    def _texts(self) -> Iterator[str]:
        """The first segment fixes the delimiters of the whole file."""
        texts = segments(self.file, _SYNTAX)
        line, first = next(texts, (1, ""))
        if not first.startswith(_HEADERS):
            raise wrong_start(first, "`MSH`, `BHS` or `FHS`")
        if len(set(first[3:8])) < 5 or first[8:9] not in ("", first[3]):
            message = (
                f"`{first[:3]}` must be followed by five different delimiters, as in `|^~\\&|`, "
                f"but has {shown(first[3:9]) if first[3:] else 'none'}"
            )
            raise DataError(message, line)
        self._delimiters = Hl7Delimiters(*first[3:8])
        return self.decoded(chain([(line, first)], texts))

    def _fields(self, text: str) -> Segment:
        fields = text.split(self._delimiters.field)
        if self._delimiters.escape in text:
            first = 2 if text.startswith(_HEADERS) else 1
            fields[first:] = map(self._unescaped, fields[first:])
        return fields

    def _unescaped(self, text: str) -> str:
        """Decodes the escapes of delimiters and of bytes. Any other stays as it is."""
        if self._delimiters.escape not in text:
            return text
        plain = {code: mark.encode() for code, mark in zip(b"FSRET", self._delimiters, strict=True)}
        decoded = re.sub(
            b"%(mark)b([FSRET]|X(?:[0-9A-Fa-f]{2})+)%(mark)b" % {b"mark": re.escape(plain[ord("E")])},
            lambda found: plain.get(found[1][0]) or bytes.fromhex(found[1][1:].decode()),
            text.encode(),
        )
        return decoded.decode(errors="replace")

    def _with_parts(self, segment: Segment, text: str) -> list[str]:
        """A segment's fields, with each that is split replaced by its parts."""
        cells, raw = segment[1:], text.split(self._delimiters.field)
        for split in reversed(self.options.split_fields):
            if split.position < len(segment):
                cells[split.position - 1 : split.position] = self._parts(raw[split.position], split, segment)
        return cells

    def _parts(self, text: str, split: FieldParts, segment: Segment) -> list[str]:
        parts, marks = [text], self._delimiters
        for key, separator in zip(
            split._fields[1:], (marks.repetition, marks.component, marks.subcomponent), strict=True
        ):
            count, wholes, parts = getattr(split, key), parts, []
            for whole in wholes:
                if len(own := whole.split(separator)) > count:
                    column = element_name(self.edi.letter, split.position)
                    cause = f"has {len(own)} {key} in `{column}`, but its split has `{key}: {count}`"
                    raise self.error(segment, cause)
                parts += own + [""] * min(count - len(own), MOST_COLUMNS - len(parts))
        return list(map(self._unescaped, parts))
