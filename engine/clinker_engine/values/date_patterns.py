"""Date patterns such as `%Y-%m-%d`, read and written as Rust's chrono does."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from clinker_engine.values.dates import NANOS, SECONDS_A_DAY, Date, DateTime, fraction_text

# What a conversion without a pattern reads. A space matches any white space, or none.
ISO_DATE = "%Y -%m -%d "
ISO_DATE_TIME = "%Y -%m -%d T%H :%M :%S%.f "

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


class _Number(NamedTuple):
    """A numeric `%` code, with the width, padding and range of the field of the same letter."""

    width: int
    pad: str = "0"
    least: int = 0
    most: int = 2**63 - 1


_NUMBERS = {
    "Y": _Number(4, least=-(2**31), most=2**31 - 1),
    "G": _Number(4, least=-(2**31), most=2**31 - 1),
    "C": _Number(2),
    "y": _Number(2),
    "g": _Number(2),
    "q": _Number(1, least=1, most=4),
    "m": _Number(2, least=1, most=12),
    "d": _Number(2, least=1, most=31),
    "j": _Number(3, least=1, most=366),
    "U": _Number(2, most=53),
    "W": _Number(2, most=53),
    "V": _Number(2, least=1, most=53),
    "w": _Number(1, most=6),
    "u": _Number(1, least=1, most=7),
    "H": _Number(2, most=23),
    "I": _Number(2, least=1, most=12),
    "M": _Number(2, most=59),
    "S": _Number(2, most=60),
    "f": _Number(9),
    "s": _Number(9, pad="-"),
}
_SPACE_PADDED = {"e": "d", "k": "H", "l": "I"}
_SHORTHANDS = {
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "v": "%e-%b-%Y",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "r": "%I:%M:%S %p",
    "c": "%a %b %e %H:%M:%S %Y",
    "h": "%b",
    "n": "\n",
    "t": "\t",
}

_SPACE = r"[^\S\x1c-\x1f]"
_OFFSET = rf"[-+−][0-9]{{2}}(?::|{_SPACE})*+"
_MINUTES = "[0-5][0-9]"


class _Word(NamedTuple):
    """A `%` code that is not a plain number. A time zone's has no field: it is skipped, and never written."""

    regex: str
    field: str = ""
    read: Callable[[str], int] = int
    write: Callable[[int], str] = str


def _name(field: str, names: tuple[str, ...], first: int, *, long: bool) -> _Word:
    short = [name[:3].lower() for name in names]
    choices = "|".join(f"{name[:3]}(?:{name[3:] * long})?+" for name in names)
    return _Word(
        f"((?ai:{choices}))",
        field,
        lambda text: short.index(text[:3].lower()) + first,
        lambda number: names[number - first][: None if long else 3],
    )


def _half_of_day(*names: str) -> _Word:
    return _Word("([aApP][mM])", "p", lambda text: text[0] in "pP", names.__getitem__)


def _nanos(digits: str) -> int:
    return int(digits[:9].ljust(9, "0"))


def _fraction(dot: str, digits: int) -> _Word:
    regex = rf"(?:\.([0-9]{{{digits}}})|(?!\.))" if dot else f"([0-9]{{{digits}}})"
    return _Word(regex, "f", _nanos, lambda nanos: dot + f"{nanos:09}"[:digits])


_WORDS = {
    "b": _name("m", _MONTHS, 1, long=False),
    "B": _name("m", _MONTHS, 1, long=True),
    "a": _name("w", _WEEKDAYS, 0, long=False),
    "A": _name("w", _WEEKDAYS, 0, long=True),
    "p": _half_of_day("AM", "PM"),
    "P": _half_of_day("am", "pm"),
    ".f": _Word(r"(?:\.([0-9]++)|(?!\.))", "f", _nanos, fraction_text),
    **{f"{dot}{digits}f": _fraction(dot, digits) for dot in ("", ".") for digits in (3, 6, 9)},
    **{f"{':' * colons}z": _Word(f"{_SPACE}*+{_OFFSET}{_MINUTES}") for colons in range(4)},
    "#z": _Word(rf"{_SPACE}*+(?:[zZ]|{_OFFSET}(?:{_MINUTES}|\Z))"),
    "Z": _Word(r"\S*+"),
    # The parts of `%+` that no code spells.
    "+T": _Word("[tT ]"),
    "+z": _Word(f"(?:(?ai:utc|z)|{_OFFSET}{_MINUTES})"),
}
_TIME_FIELDS = frozenset("HIMSfps")


class _Item(NamedTuple):
    """One part of a pattern: literal text, or a `%` code."""

    text: str
    code: str | None = None
    pad: str = ""

    @property
    def field(self) -> str:
        return self.code if self.code in _NUMBERS else _WORDS[self.code].field if self.code in _WORDS else ""

    @property
    def unknown(self) -> bool:
        return self.code is not None and self.code not in _NUMBERS and self.code not in _WORDS


def _split(pattern: str) -> Iterator[_Item]:
    for found in re.finditer(r"(?s)%([-0_]?)(#z|:{1,3}z|\.?[369]f|\.f|.?)|[^%]+", pattern):
        text, pad, code = found[0], found[1], found[2]
        if code is None or text == "%%":
            yield _Item(text[:1] if code else text)
        elif code in _NUMBERS:
            yield _Item(text, code, pad or _NUMBERS[code].pad)
        elif code in _SPACE_PADDED:
            yield _Item(text, _SPACE_PADDED[code], pad or "_")
        elif pad:
            yield _Item(text, "")
        elif code in _SHORTHANDS:
            yield from (item._replace(text=text) if item.code else item for item in _split(_SHORTHANDS[code]))
        elif code == "+":
            yield from (
                *_split("%Y -%m -%d"),
                _Item(text, "+T"),
                *_split("%H :%M :%S%.f "),
                _Item(text, "+z"),
            )
        else:
            yield _Item(text, code)


@lru_cache(maxsize=256)
def _items(pattern: str) -> tuple[_Item, ...]:
    return tuple(_split(pattern))


def has_codes(pattern: str) -> bool:
    return any(item.code is not None for item in _items(pattern))


@lru_cache(maxsize=256)
def format_problem(pattern: str, has_time: bool) -> str | None:
    """Why Clinker aborts when it writes a date, or a date_time, with this pattern."""
    for item in _items(pattern):
        if item.unknown:
            return f"`{item.text}` is not a date code"
        if item.code is not None and not item.field:
            return f"`{item.text}` needs a time zone, which no value has"
        if item.field in _TIME_FIELDS and not has_time:
            return f"`{item.text}` needs a time of day, which a date does not have"
    return None


def parse_problem(pattern: str, has_time: bool) -> str | None:
    """Why this pattern can never read a date, or a date_time."""
    for item in _items(pattern):
        if item.unknown:
            return f"`{item.text}` is not a date code"
    fields = {item.field.replace("u", "w") for item in _items(pattern)}
    if has_time and "s" in fields:
        return None
    if not fields & set("YyGg"):
        return "it has no year (`%Y`)"
    if not any(fields >= set(way) for way in ("md", "j", "Uw", "Ww", "Vw")):
        return "it has no day (`%d`)" if "m" in fields else "it has no month (`%m`)"
    if has_time and "H" not in fields and not fields >= {"I", "p"}:
        return "`%I` needs `%p` to tell morning from afternoon" if "I" in fields else "it has no hour (`%H`)"
    return "it has no minutes (`%M`)" if has_time and "M" not in fields else None


def _date_fields(day: Date, wanted: frozenset[str]) -> dict[str, int]:
    years, equivalent = day.equivalent()
    year = equivalent.year + years
    fields = {"Y": year, "C": year // 100, "y": year % 100, "m": equivalent.month, "d": equivalent.day}
    if not wanted.isdisjoint("GgqjUWVwu"):
        iso_year, week, weekday = equivalent.isocalendar()
        ordinal = equivalent.timetuple().tm_yday
        fields |= {"G": iso_year + years, "g": iso_year % 100, "V": week, "u": weekday, "w": weekday % 7}
        fields |= {"U": (ordinal - weekday % 7 + 6) // 7, "W": (ordinal - weekday + 7) // 7}
        fields |= {"j": ordinal, "q": (equivalent.month + 2) // 3}
    return fields


def _time_fields(moment: DateTime) -> dict[str, int]:
    hour, minute, second = moment.clock()
    leap, nanos = divmod(moment.nanosecond, NANOS)
    fields = {"H": hour, "I": hour % 12 or 12, "p": hour // 12, "M": minute, "S": second + leap}
    return fields | {"f": nanos, "s": moment.seconds}


def _number_writer(item: _Item) -> Callable[[int], str]:
    def spec(width: int) -> str:
        return {"-": "", "_": f"{width}", "0": f"0{width}"}[item.pad]

    width = _NUMBERS[item.field].width
    plain, signed = spec(width), "+" + spec(width + 1)
    if item.field in "YG":
        return lambda year: format(year, plain if 0 <= year <= 9999 else signed)
    return lambda number: format(number, plain)


@lru_cache(maxsize=256)
def _writers(pattern: str) -> tuple[frozenset[str], list[tuple[str, str, Callable[[int], str]]]]:
    writers = [
        (item.text, item.field, _WORDS[item.code].write if item.code in _WORDS else _number_writer(item))
        if item.field
        else (item.text, "", str)
        for item in _items(pattern)
    ]
    return frozenset(field for _, field, _ in writers if field), writers


def format_moment(moment: Date | DateTime, pattern: str) -> str | None:
    """Writes a date or a date_time with a pattern. None if `format_problem` rejects the pattern."""
    if format_problem(pattern, isinstance(moment, DateTime)):
        return None
    wanted, writers = _writers(pattern)
    if isinstance(moment, DateTime):
        fields = _date_fields(moment.date(), wanted) | _time_fields(moment)
    else:
        fields = _date_fields(moment, wanted)
    return "".join([write(fields[field]) if field else text for text, field, write in writers])


def _regex(item: _Item) -> str:
    if item.code is None:
        return "".join(f"{_SPACE}*+" if c.isspace() else re.escape(c) for c in item.text)
    if item.code in _NUMBERS:
        digits = f"[0-9]{{1,{19 if item.code == 's' else _NUMBERS[item.code].width}}}+"
        return f"{_SPACE}*+({'[-+][0-9]{1,19}+|' if item.code in 'YG' else ''}{digits})"
    return _WORDS[item.code].regex if item.code in _WORDS else "(?!)"


@lru_cache(maxsize=256)
def _readers(pattern: str) -> tuple[re.Pattern[str], list[tuple[str, Callable[[str], int], int, int]]]:
    readers = [
        (item.field, _WORDS[item.code].read, 0, NANOS)
        if item.code in _WORDS
        else (item.field, int, _NUMBERS[item.field].least, _NUMBERS[item.field].most)
        for item in _items(pattern)
        if item.field
    ]
    return re.compile("".join(map(_regex, _items(pattern)))), readers


def _read(text: str, pattern: str) -> dict[str, int] | None:
    """The fields that the text gives, if each is in range and agrees with its repeats."""
    regex, readers = _readers(pattern)
    if not (found := regex.fullmatch(text)):
        return None
    fields: dict[str, int] = {}
    for (field, read, least, most), part in zip(readers, found.groups(), strict=True):
        if part is not None:
            number = read(part)
            if not least <= number <= most or fields.setdefault(field, number) != number:
                return None
    return fields


def _year(fields: dict[str, int], whole: str, short: str) -> int | None:
    if whole in fields or short not in fields:
        return fields.get(whole)
    return fields[short] + 100 * fields.get("C" if whole == "Y" else "", 20 if fields[short] < 70 else 19)


def _resolve_date(fields: dict[str, int]) -> Date | None:
    year, iso_year = _year(fields, "Y", "y"), _year(fields, "G", "g")
    weekday = fields.get("u", fields.get("w"))
    day = None
    if year is None and "C" in fields:
        return None
    if year is not None and "m" in fields and "d" in fields:
        day = Date.of(year, fields["m"], fields["d"])
        if len(fields) == 3:
            return day
    elif year is not None and (first := Date.of(year, 1, 1)) is not None:
        if "j" in fields:
            day = Date.at(first + fields["j"] - 1)
        elif weekday is not None and ("U" in fields or "W" in fields):
            week, start = (fields["U"], 0) if "U" in fields else (fields["W"], 1)
            day = Date.at(first + (start - _weekday(first)) % 7 + (week - 1) * 7 + (weekday - start) % 7)
    if day is None and iso_year is not None and weekday is not None and "V" in fields:
        fourth = Date.of(iso_year, 1, 4)
        if fourth is not None:
            day = Date.at(fourth - (_weekday(fourth) - 1) % 7 + (fields["V"] - 1) * 7 + (weekday - 1) % 7)
    return day if day is not None and _agrees(fields, _date_fields(day, frozenset(fields))) else None


def _weekday(day: Date) -> int:
    """The day of the week, counting Sunday as 0."""
    return (day + 4) % 7


def _agrees(given: dict[str, int], actual: dict[str, int]) -> bool:
    return all(actual.get(field, number) == number for field, number in given.items())


def parse_date(text: str, pattern: str) -> Date | None:
    fields = _read(text, pattern)
    return _resolve_date(fields) if fields else None


def parse_datetime(text: str, pattern: str) -> DateTime | None:
    """Parses a date_time with a pattern. Only the seconds may be missing. An offset is ignored."""
    if not (fields := _read(text, pattern)):
        return None
    second, nanos = fields.get("S", 0), fields.get("f", 0)
    day, hour = _resolve_date(fields), fields.get("H")
    if hour is None and "I" in fields and "p" in fields:
        hour = fields["I"] % 12 + 12 * fields["p"]
    if day is not None and hour is not None and "M" in fields and ("S" in fields or "f" not in fields):
        seconds = day * SECONDS_A_DAY + hour * 3600 + fields["M"] * 60 + min(second, 59)
        moment = DateTime.at(seconds, nanos + NANOS * (second == 60))
    else:
        moment = DateTime.at(fields["s"], nanos) if "s" in fields else None
        if moment is None or not _agrees(fields, _date_fields(moment.date(), frozenset(fields))):
            return None
    return moment if moment is not None and _agrees(fields, _time_fields(moment)) else None


def parse_rfc3339(text: str) -> DateTime | None:
    """Parses a time such as `2025-01-31T09:30:00+01:00` into UTC. The offset is required."""
    shape = r"(?a)(\d{4}-\d\d-\d\d)[tT ](\d\d:\d\d:\d\d(?:\.\d+)?)(?:[zZ]|([-+−])([01]\d|2[0-3]):([0-5]\d))"
    found = re.fullmatch(shape, text)
    if not found or (local := parse_datetime(f"{found[1]}T{found[2]}", ISO_DATE_TIME)) is None:
        return None
    offset = (int(found[4]) * 3600 + int(found[5]) * 60) * (1 if found[3] == "+" else -1) if found[3] else 0
    return DateTime.at(local.seconds - offset, local.nanosecond)
