"""Colour and width on a terminal, and how paths and places are shown."""

import os
import re
import sys
from pathlib import Path
from typing import TextIO
from unicodedata import category, east_asian_width

from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_engine.workspace.paths import is_inside

_STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "1;31",
    "green": "32",
    "yellow": "1;33",
    "blue": "1;34",
    "cyan": "36",
}
_STYLED = re.compile(r"\x1b\[[\d;]*m")


def takes_escapes(stream: TextIO) -> bool:
    """Whether a stream is a terminal that obeys escape sequences."""
    if sys.platform == "win32":
        from clinker_engine.workspace.windows import enable_escapes

        return stream.isatty() and enable_escapes(stream.fileno())
    return stream.isatty()


class Paint:
    """Styles text for a stream, or leaves it plain where colour is not wanted."""

    def __init__(self, stream: TextIO) -> None:
        wanted = os.environ.get("FORCE_COLOR") or (takes_escapes(stream) and os.environ.get("TERM") != "dumb")
        self.enabled = bool(wanted) and not os.environ.get("NO_COLOR")

    def __call__(self, text: str, style: str | None) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.enabled and style and text else text


def width(text: str) -> int:
    """The number of terminal cells that `text` takes."""
    text = _STYLED.sub("", text)
    return len(text) if text.isascii() else sum(map(_cells, text))


def clipped(text: str, most: int) -> str:
    """Cuts unstyled `text` to at most `most` cells, ending it with an ellipsis."""
    if width(text) <= most:
        return text
    used = 0
    for index, character in enumerate(text):
        used += _cells(character)
        if used >= most:
            return text[:index] + "…"
    return text


def _cells(character: str) -> int:
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1


def shown_path(path: Path | None) -> str:
    """A path for display: relative if it is below the current folder."""
    if path is None:
        return "-"
    text, here = str(path), os.getcwd()
    return (text[len(here) :].lstrip(os.sep) or "." if is_inside(path, here) else text).replace(os.sep, "/")


class Location(Record):
    """A range in a file. Lines and columns count from 1, in code points; the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    @staticmethod
    def of(source: SourceText, span: Span) -> "Location":
        start, end = source.position(span.start), source.position(span.end)
        return Location(
            shown_path(source.path), start.line + 1, start.column + 1, end.line + 1, end.column + 1
        )

    def __str__(self) -> str:
        return f"{visible(self.path)}:{self.line}:{self.column}"
