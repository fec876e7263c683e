"""The values of literal tokens."""

import re

MAX_INT = 2**63 - 1
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_DAYS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


def int_value(text: str) -> int | None:
    """None past 64 bits."""
    digits = text.lstrip("0") or "0"
    return int(digits) if len(digits) <= 19 and int(digits) <= MAX_INT else None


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
    """None unless it is a real day."""
    found = re.fullmatch(r"#([0-9]{1,4})-\s*([0-9]{1,2})-\s*([0-9]{1,2})#", text)
    if not found:
        return None
    year, month, day = map(int, found.groups())
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    real = 1 <= month <= 12 and 1 <= day <= _DAYS[month - 1] and (leap or (month, day) != (2, 29))
    return (year, month, day) if real else None
