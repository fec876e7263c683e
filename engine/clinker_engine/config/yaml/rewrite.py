"""Tracks the changes made to a text before parsing, to map offsets back to what the author wrote."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from clinker_engine.text.source import Span


class _Change(NamedTuple):
    new: Span
    old: Span


class Rewritten(NamedTuple):
    text: str
    # One round of changes after another, each in the order of the text.
    rounds: tuple[tuple[_Change, ...], ...] = ()

    def changed(self, changes: Iterable[tuple[Span, str]]) -> "Rewritten":
        """A copy with each span replaced. The spans must be in order, and not overlap."""
        parts, made, done, shift = [], [], 0, 0
        for old, text in changes:
            parts += [self.text[done : old.start], text]
            made.append(_Change(Span(old.start + shift, old.start + shift + len(text)), old))
            done, shift = old.end, shift + len(text) - (old.end - old.start)
        if not made:
            return self
        return Rewritten("".join(parts) + self.text[done:], (*self.rounds, tuple(made)))

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Maps a range back to the original text. Part of a replacement maps to all that it replaced."""
        for changes in reversed(self.rounds):
            first = _start_before(changes, start)
            start, end = first, max(first, _end_before(changes, end))
        return start, end

    def rewritten(self, offset: int) -> int:
        """Where an offset of the original text has gone."""
        for changes in self.rounds:
            index = bisect_left(changes, offset, key=lambda change: change.old.start)
            if index:
                new, old = changes[index - 1]
                offset = new.end + max(offset - old.end, 0)
        return offset

    def is_rewritten(self, span: Span) -> bool:
        """Whether any of `span` is not the author's own text."""
        start, end = span
        for changes in reversed(self.rounds):
            if any(new.start < end and start < new.end for new, _ in changes):
                return True
            start, end = _start_before(changes, start), _end_before(changes, end)
        return False


def _start_before(changes: tuple[_Change, ...], offset: int) -> int:
    index = bisect_right(changes, offset, key=lambda change: change.new.start)
    if not index:
        return offset
    new, old = changes[index - 1]
    return old.start if offset < new.end else old.end + offset - new.end


def _end_before(changes: tuple[_Change, ...], offset: int) -> int:
    index = bisect_left(changes, offset, key=lambda change: change.new.start)
    if not index:
        return offset
    new, old = changes[index - 1]
    return old.end + max(offset - new.end, 0)
