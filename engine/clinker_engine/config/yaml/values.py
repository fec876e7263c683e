"""What the text of a scalar means to Clinker, which follows neither YAML 1.1 nor 1.2 to the letter."""

import re
from itertools import product

Plain = None | bool | int | float | str

NULLS = frozenset({"", "~", *map("".join, product("nN", "uU", "lL", "lL"))})
BOOLEANS = dict.fromkeys(("true", "yes", "on", "y"), True) | dict.fromkeys(("false", "no", "off", "n"), False)

_INTEGER = r"([-+]?)(?:0[xX]([0-9a-fA-F_]+)|0[oO]([0-7_]+)|0[bB]([01_]+)|([0-9_]+))"
_FLOAT = r"(?i)[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|\.?inf|infinity|\.?nan)"


def boolean(text: str) -> bool | None:
    return BOOLEANS.get(text.strip().lower())


def integer(text: str) -> int | None:
    found = re.fullmatch(_INTEGER, text.strip())
    if not found or not found.lastindex or len(text) > 1000:
        return None
    digits = found[found.lastindex].replace("_", "")
    return int(found[1] + digits, (16, 8, 2, 10)[found.lastindex - 2]) if digits else None


def number(text: str) -> float | None:
    text = text.strip().lower()
    return float(text.replace(".inf", "inf").replace(".nan", "nan")) if re.fullmatch(_FLOAT, text) else None


def untyped(text: str) -> Plain:
    """The value of an unquoted scalar, with its type inferred from its text."""
    if text in NULLS:
        return None
    if (truth := boolean(text)) is not None:
        return truth
    if text[0] not in "0123456789+-._":
        return text
    whole = integer(text)
    if whole is not None and -(2**63) <= whole < 2**64:
        return whole
    # Infinity and NaN stay text.
    real = number(text)
    return real if real is not None and real - real == 0 else text
