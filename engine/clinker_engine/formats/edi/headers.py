"""The rules of interchange headers, which readers, writers and checks must agree on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from clinker_engine.values.values import WHITESPACE

# The fixed width of each element of an X12 `ISA`.
ISA_WIDTHS = (2, 10, 2, 10, 2, 15, 2, 15, 6, 4, 1, 5, 9, 1, 1, 1)
# With its tag, its separators and its terminator.
ISA_BYTES = len("ISA") + sum(ISA_WIDTHS) + len(ISA_WIDTHS) + 1

# EDIFACT's delimiters: of components and elements, the decimal mark, release, repetition, terminator.
DEFAULT_UNA = "UNA:+.? '"
# The character sets that a `UNB` may name, with Python's name for each.
SYNTAX_LEVELS = {"UNOA": "ascii", "UNOB": "ascii", "UNOC": "latin-1", "UNOY": "utf-8"}

# The block that holds a SWIFT message's fields, and the others by the name of a sink's option for each.
SWIFT_TEXT = 4
SWIFT_BLOCKS = {"basic_header": 1, "app_header": 2, "user_header": 3, "trailer": 5}


class Hl7Delimiters(NamedTuple):
    """In the order in which a header lists them."""

    field: str = "|"
    component: str = "^"
    repetition: str = "~"
    escape: str = "\\"
    subcomponent: str = "&"


def swift_block(segment: str | None) -> int | None:
    """The block that a section's `segment` means, by its number or its name."""
    return next((number for name, number in SWIFT_BLOCKS.items() if segment in (name, str(number))), None)


def level_encoding(level: str) -> str | None:
    return SYNTAX_LEVELS.get(level.strip(WHITESPACE).upper())


def control_references(elements: Sequence[str]) -> list[str]:
    """Which elements of a `UNB` Clinker takes for its control reference. It writes the first."""
    date, time = [*elements[3:5], "", ""][:2]
    # The time belongs in the date's element, but some senders give it one of its own.
    has_own_time = re.fullmatch(r"[0-9]{6}([0-9]{2})?", date) and re.fullmatch(r"[0-9]{4}([0-9]{2})?", time)
    later = list(filter(None, elements[5 if has_own_time else 4 :]))
    return later[: 1 if date else 2]
