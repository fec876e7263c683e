"""CXL values as people and JSON see them."""

from collections.abc import Iterable
from math import isfinite
from typing import Any

from clinker_engine.text.wording import shortened, visible
from clinker_engine.values.dates import DateTime
from clinker_engine.values.values import Value, to_literal, to_text

# JavaScript rounds larger integers.
_EXACT = 2**53
_MOST_CHARACTERS = 40


def as_json(value: Value) -> Any:
    """Whatever JSON cannot carry exactly is a string."""
    held = type(value)
    if value is None or held in (str, bool) or (held is int and abs(value) <= _EXACT):
        return value
    if held is float and isfinite(value):
        return value
    if held is list:
        return list(map(as_json, value))
    if held is dict:
        return {key: as_json(item) for key, item in value.items()}
    return DateTime.text(value, "T") if held is DateTime else to_text(value)


def brief(value: Value) -> str:
    """Short, and spelt so that its type shows."""
    return shortened(to_literal(value), _MOST_CHARACTERS)


def bare(value: Value, most: int = _MOST_CHARACTERS) -> str:
    """A table's cell: on one line, and without quotes where that leaves no doubt."""
    if type(value) in (int, float) and isfinite(value):
        return repr(value)
    shown = value if type(value) is str else as_json(value)
    plain = isinstance(shown, str) and shown == shown.strip() and shown not in ("", "null")
    return shortened(visible(shown[: most + 1]) if plain else to_literal(value), most)


def assignments(cells: Iterable[tuple[str, Value]], most: int = 6) -> str:
    """`qty = 2, price = 9.5`."""
    pairs = list(cells)
    return ", ".join(
        [f"{name} = {brief(value)}" for name, value in pairs[:most]] + ["…"] * (len(pairs) > most)
    )
