"""Answers about the items of a list, which its next version takes over for the items that it still has."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import Any, Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)
Answer = TypeVar("Answer")


class ListMemo(Generic[Item]):
    """One version of a list of immutable items. A question runs only for the items that `earlier` lacks.

    A question is known by its function, which must look at nothing but its item. A function that is made
    anew, as a closure is, finds no earlier answers.
    """

    def __init__(self, items: Sequence[Item] = (), earlier: "ListMemo[Item] | None" = None) -> None:
        self.items = items
        self.positions: dict[Item, int] = dict(zip(items, count(), strict=False))
        known = earlier.positions if earlier else {}
        self.added = set(self.positions).difference(known)
        self.removed = set(known).difference(self.positions)
        self._selected: dict[object, list[Item]] = {}
        self._mapped: dict[object, dict[Item, Any]] = {}
        # Not `earlier` itself, which would keep every version alive.
        self._selected_before = earlier._selected if earlier else {}
        self._mapped_before = earlier._mapped if earlier else {}

    def where(self, test: Callable[[Item], object]) -> Sequence[Item]:
        """The items that pass a test, in order."""
        if (found := self._selected.get(test)) is None:
            if (before := self._selected_before.get(test)) is None:
                found = list(filter(test, self.items))
            else:
                found = self.in_order(
                    [*filter(self.positions.__contains__, before), *filter(test, self.added)]
                )
            self._selected[test] = found
        return found

    def map(self, function: Callable[[Item], Answer]) -> list[Answer]:
        """The answer for each item, in order."""
        if (answers := self._mapped.get(function)) is None:
            before = self._mapped_before.get(function)
            answers = dict(before or {})
            for item in self.removed:
                answers.pop(item, None)
            answers.update((item, function(item)) for item in (self.items if before is None else self.added))
            self._mapped[function] = answers
        return list(map(answers.__getitem__, self.items))

    def in_order(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=self.positions.__getitem__)
