"""An explanation is a tree of entries, of which as much is unfolded as fits on a screen."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import shortened
from clinker_engine.values.values import Value

_MOST_ENTRIES = 40
_MOST_SIDE_BY_SIDE = 10
_LONGEST_CXL = 100


class Where(NamedTuple):
    path: Path | None = None
    # Counts from 1.
    line: int | None = None
    # In CXL, counting from 0; and in a line of a CSV file, from 1.
    character: int | None = None
    cell: int | None = None


class Entry(Record):
    """A name, its value and what made it; or, without a name, a remark."""

    node: str
    text: str
    name: str | None = None
    value: Value = None
    where: Where = Where()
    # Whether the value was read from a data file, at `where`.
    is_read: bool = False
    # Gives the entries that explain this one.
    below: Callable[[], Iterable["Entry"]] = staticmethod(tuple)
    # Equal for entries that have the same explanation, which is then given once.
    identity: Hashable = None


def where_in(source: SourceText, offset: int) -> Where:
    position = source.position(offset)
    return Where(source.path, position.line + 1, position.column)


def one_line(cxl: str) -> str:
    return shortened(" ".join(line.strip() for line in cxl.strip().splitlines()), _LONGEST_CXL)


def unfolded(top: Entry) -> list[tuple[int, Entry]]:
    """Each entry after its depth, from the top down. The entries nearest the top are unfolded first."""
    below: dict[Entry, list[Entry]] = {}
    waiting, explained, room = deque([top]), set[Hashable](), _MOST_ENTRIES - 1
    while waiting:
        entry = waiting.popleft()
        if entry.identity is not None and entry.identity in explained:
            continue
        explained.add(entry.identity)
        entries = iter(entry.below())
        shown = list(islice(entries, _MOST_SIDE_BY_SIDE))
        if more := sum(1 for _ in entries):
            shown.append(Entry(entry.node, f"… and {more:,} more"))
        # Each waiting entry may still need a line to say that it is folded.
        if len(shown) > max(room - len(waiting), 1) or (shown and room <= 0):
            shown = [Entry(entry.node, "… the rest is folded: explain this value at its node to see it")]
        else:
            waiting += (one for one in shown if one.below is not tuple)
        below[entry], room = shown, room - len(shown)
    lines, pending = [], [(0, top)]
    while pending:
        depth, entry = pending.pop()
        lines.append((depth, entry))
        pending += ((depth + 1, one) for one in reversed(below.get(entry, ())))
    return lines
