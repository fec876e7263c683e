"""Answers about the items of a list, which its next version takes over for the items that it still has."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class ListMemo(Generic[Item]):
    """One version of a list of immutable items. A question is run only for the items that have changed.

    A question is known by its function, which must look at nothing but its item. A function that is made
    anew, as a closure is, finds no earlier answers.
    """

    def __init__(self, items: Sequence[Item] = (), earlier: "ListMemo[Item] | None" = None) -> None:
        self.items = items
        self._answers: dict[object, list[Any]] = {}
        self._selected: dict[object, list[Item]] = {}
        # Not `earlier` itself, which would keep every version alive.
        old, self._earlier_answers = (earlier.items, earlier._answers) if earlier else ((), {})
        # Where items were added or removed: between the longest start and end that both versions share.
        self._head = len(items) if len(old) == len(items) else _same_start(old, items)
        self._tail = _same_start(old[self._head :][::-1], items[self._head :][::-1])
        # The positions whose items are not the earlier version's.
        self.changed = list(compress(count(), map(is_not, items, self._aligned(old))))

    def map(self, function: Callable[[Item], Answer]) -> Sequence[Answer]:
        """The answer for each item."""
        if (answers := self._answers.get(function)) is None:
            if (before := self._earlier_answers.get(function)) is None:
                answers = list(map(function, self.items))
            else:
                answers = self._aligned(before)
                for position in self.changed:
                    answers[position] = function(self.items[position])
            self._answers[function] = answers
        return answers

    def where(self, test: Callable[[Item], object]) -> Sequence[Item]:
        """The items that pass a test, in order."""
        if test not in self._selected:
            self._selected[test] = list(compress(self.items, self.map(test)))
        return self._selected[test]

    def _aligned(self, earlier: Sequence[Any]) -> list[Any]:
        """A list in step with the earlier items, brought in step with these. What is new gets None."""
        gap = [None] * (len(self.items) - self._head - self._tail)
        return [*earlier[: self._head], *gap, *earlier[len(earlier) - self._tail :]]


def _same_start(one: Sequence[object], other: Sequence[object]) -> int:
    return next(compress(count(), map(is_not, one, other)), min(len(one), len(other)))
