"""Cuts the bytes of an EDI file into segments, and a segment into elements.

Delimiters are single bytes, whatever the encoding. So a file is first read as Latin-1, in which each
character stands for one byte, and a segment is decoded only once it has been cut out.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from clinker_engine.formats.coercion import shown
from clinker_engine.formats.errors import DataError
from clinker_engine.formats.text import BLOCK

BYTES = "latin-1"
LINE_ENDS = "\r\n"
# No text holds these, so they can stand in for what has been released.
_RELEASE, _SEPARATOR = "\ud800", "\ud801"


class Syntax(NamedTuple):
    """How the segments of one file end."""

    terminator: str
    # The longest segment that Clinker reads, in KiB.
    limit: int
    # The character that makes the next one plain data.
    release: str = ""
    # Whether the last segment may go without its terminator.
    may_end_open: bool = False


def segments(file: BinaryIO, syntax: Syntax, start: str = "", line: int = 1) -> Iterator[tuple[int, str]]:
    """Each segment with its line, not yet decoded. `start` has been read already, and begins on `line`."""
    terminator, most = syntax.terminator, syntax.limit * 1024
    line_end = "\r" if terminator == "\r" else "\n"
    ends_line = terminator == line_end
    rest, is_last = start, False
    while not is_last:
        block = file.read(BLOCK).decode(BYTES)
        *pieces, rest = split(rest + block, terminator, syntax.release)
        if (is_last := not block) and syntax.may_end_open:
            pieces, rest = [*pieces, rest], ""
        for piece in pieces:
            text = piece.lstrip(LINE_ENDS)
            line += piece.count(line_end, 0, len(piece) - len(text))
            if len(text) > most:
                raise _too_long(text, syntax, line)
            if text or not ends_line:
                yield line, text.rstrip(LINE_ENDS)
            line += 1 if ends_line else text.count(line_end)
        piece, rest = rest, rest.lstrip(LINE_ENDS)
        line += piece.count(line_end, 0, len(piece) - len(rest))
        if len(rest) > most:
            raise _too_long(rest, syntax, line)
    if rest:
        what = shown(rest) if rest.strip() else "spaces"
        raise DataError(f"the file ends with {what}, which no {shown(terminator)} closes as a segment", line)


def _too_long(text: str, syntax: Syntax, line: int) -> DataError:
    message = (
        f"the segment {shown(text)} has no {shown(syntax.terminator)} to end it within {syntax.limit} KiB, "
        "which is Clinker's limit"
    )
    return DataError(message, line)


def split(text: str, separator: str, release: str = "") -> list[str]:
    """Cuts at each `separator` that is not released. The parts keep their release characters."""
    if not release or release + separator not in text:
        return text.split(separator)
    masked = text.replace(release * 2, _RELEASE).replace(release + separator, _SEPARATOR)
    return [
        part.replace(_RELEASE, release * 2).replace(_SEPARATOR, release + separator)
        for part in masked.split(separator)
    ]


def unreleased(text: str, release: str) -> str:
    """Drops the release character, before whatever it stands."""
    return re.sub(f"(?s){re.escape(release)}(.)", r"\1", text) if release in text else text
