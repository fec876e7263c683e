"""The values of literal tokens."""

import re

from clinker_engine.values.dates import Date

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


def string_value(text: str) -> str:
    value = text[1:-1]
    if "\\" in value:
        value = re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), value)
    # Clinker makes a character of each byte.
    return value if value.isascii() else value.encode(errors="replace").decode("latin-1")


def quoted(text: str, quote: str = '"') -> str:
    """The string literal for `text`."""
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def date_value(text: str) -> tuple[int, int, int] | None:
    """The year, month and day of a date literal, or None if there is no such day."""
    found = re.fullmatch(r"#([0-9]{1,4})-\s*([0-9]{1,2})-\s*([0-9]{1,2})#", text)
    if not found:
        return None
    year, month, day = map(int, found.groups())
    return None if Date.of(year, month, day) is None else (year, month, day)
