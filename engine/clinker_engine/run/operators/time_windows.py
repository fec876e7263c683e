"""Puts an aggregate's rows in windows of event time, and turns away those that come too late.

Times are nanoseconds since 1970. A row leaves once for each of its windows, with the window before its tag.
"""

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from operator import itemgetter
from typing import NamedTuple

from clinker_engine.config.model.groups import TimeWindow
from clinker_engine.run.origins import Origins
from clinker_engine.run.rows import Batch, Row, tag_of
from clinker_engine.values import decimals
from clinker_engine.values.values import Value, group_value, kind_of, to_literal

_MILLISECOND = 1_000_000


class Period(NamedTuple):
    """One window of event time. Windows give their rows in the order in which these sort."""

    # A session belongs to one key.
    key: tuple[str, ...]
    start: int
    end: int


class TimeWindows:
    def __init__(
        self, window: TimeWindow, lateness: int, key: Callable[[Row], Row], origins: Origins
    ) -> None:
        if window.session:
            size = slide = window.session.gap
        elif window.hopping:
            size, slide = window.hopping.size, window.hopping.slide
        else:
            size = slide = window.tumbling.size if window.tumbling else 0
        self.size, self.slide, self._lateness = (time * _MILLISECOND for time in (size, slide, lateness))
        # A later row can join two sessions, so all rows must be surveyed before any is assigned.
        self.needs_survey = window.session is not None
        self._key, self._origins = key, origins
        self._sessions: defaultdict[tuple[str, ...], list[Period]] = defaultdict(list)
        self._latest: dict[str, int] = {}

    def survey(self, row: Row) -> None:
        if (time := tag_of(row).event_time) is None:
            return
        key = self._session_key(row)
        sessions, start, end = self._sessions[key], time, time + self.size
        first = last = bisect_right(sessions, end, key=itemgetter(1))
        while first and sessions[first - 1].end >= time:
            first -= 1
            start, end = min(start, sessions[first].start), max(end, sessions[first].end)
        sessions[first:last] = [Period(key, start, end)]

    def assign(self, rows: Batch, late: Callable[[Row, Period], None]) -> Iterator[Row]:
        """Each row once for each of its windows.

        A window closes once every source that has given a row is past its end and the allowed lateness.
        """
        for row in rows:
            tag = tag_of(row)
            if tag.event_time is None:
                continue
            periods = list(self._periods(row, tag.event_time))
            watermark = min(self._latest.values(), default=None)
            still_open = [one for one in periods if watermark is None or watermark < one.end + self._lateness]
            if still_open:
                source = self._origins.file(tag.origin).source
                self._latest[source] = max(self._latest.get(source, tag.event_time), tag.event_time)
                yield from ((*row[:-1], period, row[-1]) for period in still_open)
            elif periods:
                late(row, periods[0])

    def _periods(self, row: Row, time: int) -> Iterable[Period]:
        if self.needs_survey:
            sessions = self._sessions[self._session_key(row)]
            return [sessions[bisect_right(sessions, time, key=itemgetter(1)) - 1]]
        first = ((time - self.size) // self.slide + 1) * self.slide
        return (Period((), start, start + self.size) for start in range(first, time + 1, self.slide))

    def _session_key(self, row: Row) -> tuple[str, ...]:
        return tuple(_as_clinker_sorts_it(group_value(value)) for value in self._key(row))


def _as_clinker_sorts_it(value: Value) -> str:
    """Clinker orders sessions by a dump of their keys, which shows a number's bits in decimal digits."""
    if type(value) is float:
        return f"float({struct.unpack('<Q', struct.pack('<d', value))[0]})"
    if type(value) is Decimal:
        digits, scale = decimals.parts(value)
        return f"decimal({[scale, 128 * value.is_signed(), *digits.to_bytes(12, 'little')]})"
    return f"{kind_of(value)}({to_literal(value)})"
