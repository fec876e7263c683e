"""Dates and times. Python's own lack nanoseconds, leap seconds and years outside 1 to 9999.

Both classes are integers underneath, so they sort and hash at C speed. Tell them from a CXL int with
`type(value) is int`, never with `isinstance`.
"""

from datetime import date
from time import time_ns

MIN_YEAR, MAX_YEAR = -262143, 262142
SECONDS_A_DAY = 86_400
NANOS = 1_000_000_000

# The calendar repeats every 400 years, so any year can borrow Python's arithmetic.
_DAYS_A_CYCLE = 146_097
_EPOCH = date(1970, 1, 1).toordinal()
# A leap second is a 59th second that lasts twice as long.
_TICKS_A_SECOND = 2 * NANOS


def _days(year: int, month: int, day: int) -> int:
    cycles, rest = divmod(year - 1, 400)
    return date(rest + 1, month, day).toordinal() - _EPOCH + cycles * _DAYS_A_CYCLE


_FIRST_DAY, _LAST_DAY = _days(MIN_YEAR, 1, 1), _days(MAX_YEAR, 12, 31)


class Date(int):
    """Days since 1970-01-01. Prints as `2025-01-31`."""

    __slots__ = ()

    @staticmethod
    def of(year: int, month: int, day: int) -> "Date | None":
        """The date of a year, month and day, or None if there is no such day."""
        try:
            return Date.at(_days(year, month, day))
        except (ValueError, OverflowError):
            return None

    @staticmethod
    def at(days: int) -> "Date | None":
        return Date(days) if _FIRST_DAY <= days <= _LAST_DAY else None

    def parts(self) -> tuple[int, int, int]:
        """Year, month and day."""
        years, equivalent = self.equivalent()
        return equivalent.year + years, equivalent.month, equivalent.day

    def equivalent(self) -> tuple[int, date]:
        """A Python date with the same month, day and weekday, and the years to add to it."""
        cycles, rest = divmod(self + _EPOCH - 1, _DAYS_A_CYCLE)
        return cycles * 400, date.fromordinal(rest + 1)

    def midnight(self) -> "DateTime":
        return DateTime(self * SECONDS_A_DAY * _TICKS_A_SECOND)

    def __str__(self) -> str:
        years, equivalent = self.equivalent()
        year = equivalent.year + years
        return (f"{year:04}" if 0 <= year <= 9999 else f"{year:+05}") + equivalent.isoformat()[4:]

    def __repr__(self) -> str:
        return f"#{self}#"


class DateTime(int):
    """A time without a zone, whose integer is good only for ordering. Prints as `2025-01-31T09:30:00.500`."""

    __slots__ = ()

    @staticmethod
    def at(seconds: int, nanosecond: int = 0) -> "DateTime | None":
        """The time at `seconds` since 1970. `nanosecond` passes a whole second only in a leap second."""
        if _FIRST_DAY <= seconds // SECONDS_A_DAY <= _LAST_DAY:
            return DateTime(seconds * _TICKS_A_SECOND + nanosecond)
        return None

    @staticmethod
    def now() -> "DateTime":
        seconds, nanosecond = divmod(time_ns(), NANOS)
        return DateTime(seconds * _TICKS_A_SECOND + nanosecond)

    @property
    def seconds(self) -> int:
        return self // _TICKS_A_SECOND

    @property
    def nanosecond(self) -> int:
        return self % _TICKS_A_SECOND

    @property
    def epoch_nanos(self) -> int:
        return self.seconds * NANOS + self.nanosecond

    def shifted(self, seconds: int) -> "DateTime | None":
        """Adds seconds. A leap second counts as :59 going forward, and as the next :00 going back."""
        leap, nanosecond = divmod(self.nanosecond, NANOS)
        return DateTime.at(self.seconds + seconds + leap * (seconds < 0), nanosecond) if seconds else self

    def date(self) -> Date:
        return Date(self.seconds // SECONDS_A_DAY)

    def clock(self) -> tuple[int, int, int]:
        """Hour, minute and second; a leap second counts as 59."""
        minutes, second = divmod(self.seconds % SECONDS_A_DAY, 60)
        return minutes // 60, minutes % 60, second

    def text(self, separator: str) -> str:
        hour, minute, second = self.clock()
        leap, nanosecond = divmod(self.nanosecond, NANOS)
        return f"{self.date()}{separator}{hour:02}:{minute:02}:{second + leap:02}{fraction_text(nanosecond)}"

    def __str__(self) -> str:
        return self.text("T")

    def __repr__(self) -> str:
        return f"#{self}#"


def fraction_text(nanosecond: int) -> str:
    """The fraction of a second as it is printed: nothing, or a dot and 3, 6 or 9 digits."""
    if not nanosecond:
        return ""
    return f".{nanosecond:09}".removesuffix("000").removesuffix("000")
