"""Methods of dates and date_times."""

from functools import partial

from clinker_engine.cxl.builtins.base import (
    ArgumentKind,
    Builtin,
    Example,
    Parameter,
    always,
    count,
    keeps,
    only_for,
    text,
    whole,
    wrapped,
)
from clinker_engine.cxl.builtins.conversions import DATE_PART
from clinker_engine.values.date_patterns import format_moment, format_problem
from clinker_engine.values.dates import SECONDS_A_DAY, Date, DateTime
from clinker_engine.values.errors import FatalError
from clinker_engine.values.types import DATE, DATE_TIME, INT, NULL, STRING, Kind
from clinker_engine.values.values import INT_MAX, Value

_MOMENT = Parameter("date", DATE, also=(Kind.DATE_TIME,), strict=True)
_NO_TIME = "a date has no time of day"
_DATE_FIRST = f"take its date first, with `{DATE_PART}`"
_EARLIER = (Parameter("earlier", DATE),)
# Clinker counts a duration in milliseconds, in 64 bits.
_MOST_DAYS = INT_MAX // 1000 // SECONDS_A_DAY


def _date_part(index: int, moment: Date | DateTime) -> int:
    return (moment.date() if isinstance(moment, DateTime) else moment).parts()[index]


def _time_part(index: int, moment: Date | DateTime) -> int | None:
    return moment.clock()[index] if isinstance(moment, DateTime) else None


def _add_days(moment: Date | DateTime, amount: Value) -> Date | DateTime | None:
    days = whole(amount) or 0
    if abs(days) > _MOST_DAYS:
        raise FatalError(f"Clinker crashes when it adds {days:,} days")
    if isinstance(moment, DateTime):
        return moment.shifted(days * SECONDS_A_DAY)
    return Date.at(moment + days)


def _add_months(months_each: int, moment: Date | DateTime, amount: Value) -> Date | None:
    if isinstance(moment, DateTime):
        return None
    year, month, day = moment.parts()
    year, month = divmod(wrapped(year * 12 + month - 1 + months_each * (whole(amount) or 0)), 12)
    while (moved := Date.of(year, month + 1, day)) is None and day > 28:
        day -= 1
    return moved


def _diff_days(later: Value, earlier: Value) -> int | None:
    return later - earlier if type(later) is Date and type(earlier) is Date else None


def _format_date(moment: Date | DateTime, pattern: str) -> str:
    if (written := format_moment(moment, pattern)) is None:
        problem = format_problem(pattern, isinstance(moment, DateTime))
        raise FatalError(f"Clinker crashes on this date pattern: {problem}")
    return written


# fmt: off
DATE_METHODS = (
    Builtin(
        "year", _MOMENT, (), INT,
        "The year.",
        Example("#2025-03-14#.year()", "2025"), partial(_date_part, 0),
    ),
    Builtin(
        "month", _MOMENT, (), INT,
        "The month, from 1 to 12.",
        Example("#2025-03-14#.month()", "3"), partial(_date_part, 1),
    ),
    Builtin(
        "day", _MOMENT, (), INT,
        "The day of the month.",
        Example("#2025-03-14#.day()", "14"), partial(_date_part, 2),
    ),
    Builtin(
        "hour", _MOMENT, (), INT,
        "The hour of a date_time, from 0 to 23. A date gives null.",
        Example('"2025-03-14T17:05:09".to_datetime().hour()', "17"),
        partial(_time_part, 0), gives=only_for(DATE_TIME, INT), null_advice=_NO_TIME,
    ),
    Builtin(
        "minute", _MOMENT, (), INT,
        "The minute of a date_time. A date gives null.",
        Example('"2025-03-14T17:05:09".to_datetime().minute()', "5"),
        partial(_time_part, 1), gives=only_for(DATE_TIME, INT), null_advice=_NO_TIME,
    ),
    Builtin(
        "second", _MOMENT, (), INT,
        "The second of a date_time. A date gives null.",
        Example('"2025-03-14T17:05:09".to_datetime().second()', "9"),
        partial(_time_part, 2), gives=only_for(DATE_TIME, INT), null_advice=_NO_TIME,
    ),
    Builtin(
        "add_days", _MOMENT, (count("days"),), DATE,
        "The date or date_time so many days later. A negative number goes back, and null counts as 0.",
        Example("#2025-02-27#.add_days(3)", "#2025-03-02#"), _add_days,
        typing=keeps(DATE_TIME), gives=lambda receiver: receiver.or_null(),
    ),
    Builtin(
        "add_months", _MOMENT, (count("months"),), DATE,
        "The date so many months later, or the last day of that month if it is shorter. "
        "A date_time gives null.",
        Example("#2025-01-31#.add_months(1)", "#2025-02-28#"),
        partial(_add_months, 1), gives=only_for(DATE, DATE.or_null()), null_advice=_DATE_FIRST,
    ),
    Builtin(
        "add_years", _MOMENT, (count("years"),), DATE,
        "The date so many years later. 29 February may become the 28th. A date_time gives null.",
        Example("#2028-02-29#.add_years(-3)", "#2025-02-28#"),
        partial(_add_months, 12), gives=only_for(DATE, DATE.or_null()), null_advice=_DATE_FIRST,
    ),
    Builtin(
        "diff_days", _MOMENT, _EARLIER, INT,
        "The days from `earlier` to this date. It gives null if either is a date_time.",
        Example("#2025-03-14#.diff_days(#2025-03-01#)", "13"), _diff_days,
        gives=only_for(DATE, INT.or_null()), null_advice=_DATE_FIRST,
    ),
    Builtin(
        "diff_months", _MOMENT, _EARLIER, INT,
        "Always null: Clinker accepts it but does not compute it. "
        "Write `(a.year() - b.year()) * 12 + a.month() - b.month()`.",
        Example("#2025-03-14#.diff_months(#2024-01-01#)", "null"), lambda *_: None, gives=always(NULL),
        null_advice="subtract the `year()` and `month()` of the two dates",
    ),
    Builtin(
        "diff_years", _MOMENT, _EARLIER, INT,
        "Always null: Clinker accepts it but does not compute it. Write `a.year() - b.year()`.",
        Example("#2025-03-14#.diff_years(#2020-01-01#)", "null"), lambda *_: None, gives=always(NULL),
        null_advice="subtract the `year()` of the two dates",
    ),
    Builtin(
        "format_date", _MOMENT, (text("pattern", ArgumentKind.DATE_PATTERN),), STRING,
        "The date or date_time written by a pattern of `%` codes. `%Y` is the year, `%m` the month, "
        "`%d` the day, `%b` and `%a` the short names of month and weekday, and `%H:%M:%S` the time. "
        "An unknown code, or a time code on a date, crashes Clinker.",
        Example('#2025-03-04#.format_date("%-d %b %Y")', '"4 Mar 2025"'), _format_date,
    ),
)
# fmt: on
