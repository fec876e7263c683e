"""Chooses a column's type. A type is ruled out by one value that would not survive it."""

import re
from collections.abc import Callable, Collection, Sequence

from clinker_engine.config.yaml.styles import quoted
from clinker_engine.formats import sniffing
from clinker_engine.formats.coercion import DATE_PATTERNS, DATE_TIME_PATTERNS, convert, fits, shown
from clinker_engine.formats.inference.model import InferredColumn, Note
from clinker_engine.formats.options import Field
from clinker_engine.formats.registry import Format
from clinker_engine.formats.spellings import SPELLINGS, Spelling
from clinker_engine.values.types import Kind, Type
from clinker_engine.values.values import Value, float_text, kind_of, parse_int, to_text

_INT = re.compile(r"0|-?[1-9][0-9]*")
_NUMBER = re.compile(r"(?!-0(\.0*)?\Z)-?(0|[1-9][0-9]*)(\.[0-9]+)?")
# `1.234` is one thousand and more in much of the world.
_MAY_BE_THOUSANDS = re.compile(r"0|-?[1-9][0-9]{0,2}(\.[0-9]{3})?")
_DECIMAL_DIGITS = 28
_TRUTHS = ({"true", "false"}, {"yes", "no"})

# The texts that Clinker writes back just as they came. `007`, `+49` and `1e5` are none of them.
_SURVIVES: dict[Kind, Callable[[str], object]] = {
    Kind.INT: lambda text: _INT.fullmatch(text) and (len(text) < 19 or parse_int(text) is not None),
    Kind.FLOAT: lambda text: _NUMBER.fullmatch(text) and len(text) < 17 and float_text(float(text)) == text,
    Kind.DECIMAL: lambda text: _NUMBER.fullmatch(text) and len(text) <= _DECIMAL_DIGITS,
}


class Evidence:
    """What the cells of one column have shown so far. It takes the same room however many there are."""

    def __init__(self, format: Format, *, has_null: bool = False) -> None:
        self._format = format
        self._has_null, self._has_blank = has_null, False
        # Of the cells, and of the items of those that are lists.
        self._kinds: set[Kind] = set()
        self._item_kinds: set[Kind] = set()
        self._fits_float = True
        # The rest is about texts. Where a file has numbers and bools of its own, a text is meant as neither.
        self._first = ""
        self._numbers = [] if format.nested else list(_SURVIVES)
        self._places: set[int] = set()
        self._padded = self._dotted = ""
        self._may_be_thousands = True
        self._words: set[str] | None = None if format.nested else set()
        self._dates: list[Field] | None = None
        self._spellings = [] if format.nested else list(SPELLINGS)
        self._signs: dict[Spelling, str] = {}

    @property
    def has_values(self) -> bool:
        return bool(self._kinds or self._first)

    def add(self, cells: Sequence[Value]) -> None:
        if self._format.nested:
            self._has_null |= None in cells
            self._kinds |= {kind_of(cell) for cell in cells if cell is not None}
            items = [item for cell in cells if type(cell) is list for item in cell]
            self._item_kinds |= set(map(kind_of, items))
            whole = [cell for cell in (*cells, *items) if type(cell) is int]
            self._fits_float &= all(float(cell) == cell for cell in whole)
            cells = [cell for cell in cells if type(cell) is str]
        texts = dict.fromkeys(cells)
        self._has_blank |= "" in texts
        texts.pop("", None)
        if texts:
            self._add_texts(texts)

    def _add_texts(self, texts: Collection[str]) -> None:
        self._first = self._first or next(iter(texts))
        if Kind.INT in self._numbers and max(map(len, texts)) < 16 and all(map(_INT.fullmatch, texts)):
            self._may_be_thousands &= all(map(_MAY_BE_THOUSANDS.fullmatch, texts))
            self._spellings = [one for one in self._spellings if one.takes_whole_numbers]
            self._dates, self._words = [], None
            return
        self._numbers = [kind for kind in self._numbers if all(map(_SURVIVES[kind], texts))]
        if self._numbers:
            dotted = [text for text in texts if "." in text]
            self._places |= {len(text) - text.index(".") - 1 for text in dotted}
            self._dotted = self._dotted or next(iter(dotted), "")
            self._padded = self._padded or next(
                (one for one in dotted if one[-1] == "0" and one[-2] != "."), ""
            )
            self._may_be_thousands &= all(map(_MAY_BE_THOUSANDS.fullmatch, texts))
        if self._words is not None:
            self._words |= set(texts)
            self._words = self._words if len(self._words) <= 6 else None
        if self._dates is None:
            self._dates = _date_fields(self._first)
        if self._dates:
            cells = list(texts)
            self._dates = [one for one in self._dates if _has_its_years(cells, one) and fits(cells, one)]
        self._spellings = [one for one in self._spellings if one.covers(texts)]
        for one in self._spellings:
            if one not in self._signs and (sign := one.example_in(texts)):
                self._signs[one] = sign

    def column(self, name: str) -> InferredColumn:
        kinds, multiple = self._kinds, self._kinds == {Kind.ARRAY}
        if multiple:
            kinds = self._item_kinds
        if kinds == {Kind.INT, Kind.FLOAT} and self._fits_float:
            kinds = {Kind.FLOAT}
        if multiple and (len(kinds) != 1 or kinds & {Kind.ARRAY, Kind.MAP, Kind.NULL}):
            if self._format.markup:
                return InferredColumn(name, Kind.ANY, multiple=True)
            return InferredColumn(name, Kind.ARRAY, self._has_null)
        if len(kinds) > 1:
            return InferredColumn(name, Kind.ANY)
        if kinds - {Kind.STRING} or multiple:
            return InferredColumn(name, next(iter(kinds)), self._has_null, multiple=multiple)
        # In JSON a blank is a value of its own, and a date would make it null.
        typed = None if self._format.nested and self._has_blank else self._typed(name)
        if typed:
            return typed._replace(nullable=self._has_null or self._has_blank)
        nullable = self._has_null or (self._format.nested and not kinds)
        return InferredColumn(name, Kind.STRING, nullable, note=self._why_text(name))

    def _typed(self, name: str) -> InferredColumn | None:
        """The type that the texts spell, if there is one."""
        if self._first and self._numbers and not self._may_be_versions:
            note = None
            if self._dotted and self._may_be_thousands:
                text = f"{shown(self._dotted)} is read as a fraction; if the dot marks thousands, "
                note = Note(text + "write `type: string`", is_guess=True)
            return InferredColumn(name, self._numbers[0], note=note)
        # One word alone, such as `NO` for Norway, shows too little.
        if self._words and {word.lower() for word in self._words} in _TRUTHS:
            other = min(self._words - _TRUTHS[0], default=None)
            text = f"{shown(other)} is read as a bool, and written as `true` or `false`"
            return InferredColumn(name, Kind.BOOL, note=Note(text) if other else None)
        return self._dated(name, self._dates) if self._dates else None

    @property
    def _may_be_versions(self) -> bool:
        """Whether `1.1` may stand beside `1.10`. As numbers the two would be equal."""
        return bool(self._padded) and len(self._places) > 1

    def _dated(self, name: str, fields: list[Field]) -> InferredColumn:
        field, first = fields[0], self._first
        pattern, value = field.format or "", convert(first, field)
        text = f"{shown(first)} is read as {value}"
        swapped = f"%d{pattern[2]}%m{pattern[5:]}"
        is_default = pattern in (*DATE_PATTERNS, *DATE_TIME_PATTERNS)
        note: Note | None
        if pattern.startswith("%m") and swapped in (one.format for one in fields):
            advice = f"if the day comes first, write `format: {quoted(swapped)}`"
            # Without a `format`, `ambiguous-dates` goes on asking too.
            note = Note(f"{text}, the month first; {advice}", is_guess=True)
            return InferredColumn(name, field.type.kind, format=None if is_default else pattern, note=note)
        if "%y" in pattern:
            note = Note(f"{text}; two digits do not tell the century, nor which part is the year", True)
        else:
            written = to_text(value) if self._format.nested else str(value)
            note = None if written == first else Note(f"{shown(first)} is read, and written, as `{written}`")
        is_plain = is_default and pattern.startswith("%Y-")
        return InferredColumn(name, field.type.kind, format=None if is_plain else pattern, note=note)

    def _why_text(self, name: str) -> Note | None:
        if self._numbers and self._may_be_versions:
            reason = f"{shown(self._padded)} beside shorter fractions may be a version"
            return Note(f"kept as text, since {reason}; if these are numbers, make it a `decimal`")
        if not (found := [one for one in self._spellings if one in self._signs]):
            return None
        what = f"{' or '.join(one.name for one in found)}, as in {shown(self._signs[found[0]])}"
        ways = " or ".join(f"`{name}{one.calls}`" for one in found)
        return Note(f"kept as text, since Clinker cannot read {what}; convert it with {ways}")


def _date_fields(text: str) -> list[Field]:
    """A field for each date format, the likeliest first. Digits alone are more often a number or a code."""
    if text.isdigit() or len(text) > 50 or not re.search("[0-9]", text):
        return []
    kind = Kind.DATE_TIME if ":" in text else Kind.DATE
    return [Field("", Type(kind), format=one) for one in sniffing.date_patterns(has_time=":" in text)]


def _has_its_years(texts: Sequence[str], field: Field) -> bool:
    """Clinker's `%Y` takes `24` for the year 24, and `1.2.10` is more often a version than a date."""
    pattern = field.format or ""
    if "%Y" in pattern:
        return all(map(re.compile("[0-9]{4}").search, texts))
    return pattern != "%d.%m.%y" or all(len(text) == 8 for text in texts)
