"""SWIFT MT: one message of up to five blocks. Each field of block 4, the text, is a row."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from clinker_engine.formats.chunks import Opened
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.documents import DataDocument, Sections
from clinker_engine.formats.edi.headers import SWIFT_BLOCKS, SWIFT_TEXT, swift_block
from clinker_engine.formats.edi.reader import SegmentReader, SegmentRow, missing, wrong_start
from clinker_engine.formats.edi.segments import BYTES
from clinker_engine.formats.errors import BadSection, DataError, NotInEncoding, TooWide
from clinker_engine.formats.options import ReadOptions
from clinker_engine.text.wording import counted

# The longest block that Clinker reads, and room for five of them with spaces between.
_BLOCK_MIB, _MESSAGE_MIB = 1, 6
_BLOCK_START = re.compile(r"\{(\d*):?", re.ASCII)
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_TEXT_END = re.compile(r"(?:-|(?s:.*?)[\r\n]-)\}")
_BRACE = re.compile("[{}]")


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    return _Reader(file, read_options).opened()


class _Reader(SegmentReader):
    def rows(self) -> Iterator[SegmentRow]:
        """The trailer is a section too, so all of the message is read before its first row."""
        data = self.file.read(_MESSAGE_MIB * 2**20 + 1).decode(BYTES)
        if len(data) > _MESSAGE_MIB * 2**20:
            raise DataError(f"the file is over {_MESSAGE_MIB} MiB, more than one SWIFT message can be")
        blocks: dict[int, str] = {}
        fields: list[tuple[int, str, list[str]]] = []
        for line, number, body in _blocks(data):
            if number in blocks and (fields or number != SWIFT_TEXT):
                raise DataError(f"block {number} comes twice, but Clinker reads one message a file", line)
            blocks[number] = body
            if number == SWIFT_TEXT and len(fields := _fields(body, line)) > self.widest:
                message = f"block 4 has {counted(len(fields), 'field')}, but `max_fields` is {self.widest}"
                raise TooWide(message, line, len(fields))
        document = DataDocument(self._sections(blocks), 1, 1)
        for line, tag, lines in fields:
            yield line, document, (str(SWIFT_TEXT), tag, "\n".join(lines))
        self.ended = 1

    def _sections(self, blocks: dict[int, str]) -> Sections:
        sections = {}
        for section in self.options.sections:
            if (number := swift_block(section.segment)) is None:
                raise BadSection(f"`$doc.{section.name}` must be block 1, 2, 3 or 5")
            if number not in blocks:
                raise missing(section, f"block {number}")
            sections[section.name] = {"body": blocks[number] or None}
        return sections


def _blocks(data: str) -> Iterator[tuple[int, int, str]]:
    """The line, the number and the body of each block."""
    at, line = 0, 1
    while found := _NOT_SPACE.search(data, at):
        start = found.start()
        line += data.count("\n", at, start)
        if not (opening := _BLOCK_START.match(data, start)):
            if not at:
                raise wrong_start(data[start:], "a block such as `{1:`")
            raise DataError(f"{shown(data[start : start + 10])} stands outside every block", line)
        number = opening[1].lstrip("0")
        if not opening[0].endswith(":") or number not in map(str, (*SWIFT_BLOCKS.values(), SWIFT_TEXT)):
            raise DataError(f"{shown(data[start : start + 10])} begins none of the blocks 1 to 5", line)
        at = _end(data, start, number, line)
        body = data[opening.end() : at - 1]
        try:
            text = (body.removesuffix("-") if int(number) == SWIFT_TEXT else body).encode(BYTES).decode()
        except UnicodeDecodeError as error:
            message = f"block {number} has the byte 0x{ord(body[error.start]):02X}, so it is not UTF-8"
            raise NotInEncoding(message, line + body.count("\n", 0, error.start)) from None
        yield line, int(number), text
        line += body.count("\n")


def _end(data: str, start: int, number: str, line: int) -> int:
    """Where the block at `start` ends. Braces nest, but in the text they are data."""
    limit, closer = start + _BLOCK_MIB * 2**20, "`}`"
    if data.startswith("{4:", start):
        closer = "`-}` at the start of a line"
        if found := _TEXT_END.match(data, start + len("{4:"), limit):
            return found.end()
    else:
        depth = 0
        for found in _BRACE.finditer(data, start, limit):
            if not (depth := depth + (1 if found[0] == "{" else -1)):
                return found.end()
    within = f" within {_BLOCK_MIB} MiB, which is Clinker's limit" if len(data) > limit else ""
    raise DataError(f"block {number} has no {closer} to end it{within}", line)


def _fields(body: str, first_line: int) -> list[tuple[int, str, list[str]]]:
    """Each `:tag:value` with its line. A line that begins no field continues the value above."""
    fields: list[tuple[int, str, list[str]]] = []
    for line, ended in enumerate(re.sub(r"\r?\n\Z", "", body).split("\n"), first_line):
        text = ended.removesuffix("\r")
        if text.startswith(":"):
            tag, colon, value = text[1:].partition(":")
            if not (tag and colon):
                raise DataError(f"{shown(text)} begins with a colon, but is no `:tag:value`", line)
            fields.append((line, tag, [value]))
        elif fields:
            fields[-1][2].append(text)
        elif text:
            raise DataError(f"{shown(text)} comes before the first `:tag:` of block 4", line)
    return fields
