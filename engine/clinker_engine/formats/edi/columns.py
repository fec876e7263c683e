"""The columns of an EDI row, which `schema: {generated: {}}` declares. All are strings."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from clinker_engine.config.model.formats import FieldSplit
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.formats.registry import FORMATS, Edi

# A count that is being typed must not stall the editor.
MOST_COLUMNS = 20_000
_POSITION = "0*([1-9][0-9]{0,18})"


class FieldParts(NamedTuple):
    """An HL7 field that is read as a column for each of its parts."""

    position: int
    repetitions: int
    components: int
    subcomponents: int

    def suffixes(self) -> Iterator[str]:
        counts = (range(1, min(count, MOST_COLUMNS) + 1) for count in self[1:])
        for repetition, component, sub in product(*counts):
            repeated = f"_r{repetition}" if self.repetitions > 1 else ""
            yield f"{repeated}_c{component}" + (f"_s{sub}" if self.subcomponents > 1 else "")


def field_parts(splits: Iterable[FieldSplit]) -> tuple[FieldParts, ...]:
    """What `split_fields` asks for, in the order of the fields. Of two splits of one, the first counts."""
    parts: dict[int, FieldParts] = {}
    for split in splits:
        if position := element_position(split.field, "f"):
            counts = (max(count, 1) for count in (split.repetitions, split.components, split.subcomponents))
            parts.setdefault(position, FieldParts(position, *counts))
    return tuple(sorted(parts.values()))


def element_name(letter: str, position: int) -> str:
    return f"{letter}{position:02}"


def element_position(name: str, letter: str) -> int | None:
    """The position at which a sink writes a column. Unlike a source, it takes `e7` for `e07`."""
    found = re.fullmatch(letter + _POSITION, name) if letter else None
    return int(found[1]) if found else None


def part_position(name: str) -> tuple[int, ...] | None:
    """The field, repetition, component and subcomponent that an HL7 column such as `f03_r2_c1` means."""
    found = re.fullmatch(f"f{_POSITION}(?:_r{_POSITION})?_c{_POSITION}(?:_s{_POSITION})?", name)
    return tuple(map(int, found.groups("1"))) if found else None


def is_writable(name: str, edi: Edi) -> bool:
    """Whether a sink takes a column. One without numbered columns ignores those that it does not know."""
    if not edi.letter or name.startswith("$") or name in (*edi.leading_columns, *edi.sink_columns):
        return True
    return bool(element_position(name, edi.letter) or (edi.letter == "f" and part_position(name)))


def row_columns(edi: Edi, limit: int | None, splits: Iterable[FieldParts] = ()) -> list[str]:
    """The names of a row's columns, where `limit` is the source's `max_elements` or `max_fields`."""
    split_at = {split.position: split for split in splits}
    numbered = (
        element_name(edi.letter, position) + suffix
        for position in (range(1, edi.limit(limit) + 1) if edi.letter else ())
        for suffix in (split_at[position].suffixes() if position in split_at else [""])
    )
    return [*edi.leading_columns, *islice(numbered, MOST_COLUMNS)]


def generated_columns(config: SourceConfig) -> list[str]:
    """The names of a source's generated columns. Only an EDI format has any."""
    if (edi := FORMATS[config.type].edi) is None:
        return []
    splits = field_parts(getattr(config.options, "split_fields", ()))
    return row_columns(edi, getattr(config.options, edi.limit_key, None), splits)
