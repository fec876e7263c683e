"""From the bytes of a data file to text."""

import io
import re
from codecs import BOM_UTF8
from typing import BinaryIO

# How much is read at once: enough to spread the cost of a call, little enough to stay in the CPU's cache.
BLOCK = 32 * 1024

_ENCODINGS = {"utf8": "utf-8", "iso88591": "latin-1", "latin1": "latin-1", "l1": "latin-1"}


def encoding_named(name: str) -> str | None:
    """Python's name for an `encoding` option, or None if Clinker does not know it."""
    return _ENCODINGS.get(name.lower().replace("-", "").replace("_", "").replace(" ", ""))


def how_to_convert(encoding: str) -> str:
    """Advice for a file in an encoding that Clinker does not know."""
    command = f"iconv -f {encoding} -t utf-8 OLD > NEW"
    return "convert the file to UTF-8" + (
        f", as with `{command}`" if re.fullmatch(r"[\w-]+", encoding) else ""
    )


WINDOWS_1252_IS_GARBLED = (
    "As Latin-1, the `€`, curly quotes and dashes of Windows-1252 would be garbled; "
    + how_to_convert("windows-1252")
)


def skip_bom(file: BinaryIO) -> BinaryIO:
    if file.read(len(BOM_UTF8)) != BOM_UTF8:
        file.seek(0)
    return file


def as_text(file: BinaryIO, encoding: str = "utf-8", newline: str = "") -> io.TextIOWrapper:
    """Decodes a file. Bad bytes become lone surrogates, so that the rows before them are still read."""
    return io.TextIOWrapper(skip_bom(file), encoding, "surrogateescape", newline)


def is_unicode(text: str) -> bool:
    """Whether text from `as_text` had no bad bytes."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False
