"""Counting, in a preview, the rows for which a join finds no match or several."""

from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from clinker_engine.run.join.table import Pair
from clinker_engine.run.rows import Row, batches
from clinker_engine.run.trace.model import NearMiss, TracedLookup
from clinker_engine.values.values import Value, to_literal

_KEYS_SHOWN = 5
# A likely cause is looked for in the keys of this many misses.
_MISSES_READ = 200

LookupKey = tuple[Value, ...]


class LookupCounter:
    """Of one lookup input."""

    def __init__(self, input: str, key_of: Callable[[Row], LookupKey]) -> None:
        self._input, self._key_of = input, key_of
        self._misses = self._several = 0
        # By their text, as a key may hold an array.
        self._keys: dict[str, LookupKey] = {}
        self._near: NearMiss | None = None

    def counting(self, pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
        """The same pairs, in batches."""
        for batch in batches(pairs, 256):
            sizes = list(map(len, map(itemgetter(1), batch)))
            misses = sizes.count(0)
            if misses and self._misses < _MISSES_READ:
                keys = (self._key_of(row) for row, matches in batch if not matches)
                self._keys |= {to_literal(list(key)): key for key in keys}
            self._misses += misses
            self._several += len(sizes) - misses - sizes.count(1)
            yield batch

    def compare(self, offered: Iterable[LookupKey]) -> None:
        """Look among the lookup's keys for one that is a missed key, but for how it is spelt."""
        missed = {_plain(key): key for key in reversed(self._keys.values()) if str in map(type, key)}
        for other in offered if missed else ():
            key = missed.get(_plain(other), other)[: len(other)]
            if key != other:
                self._near = NearMiss(key, other, _difference(key, other))
                return

    def traced(self) -> TracedLookup:
        keys = tuple(self._keys.values())[:_KEYS_SHOWN]
        return TracedLookup(
            self._input, self._misses, keys, len(self._keys) > len(keys), self._several, self._near
        )


def _plain(key: LookupKey) -> tuple[str, ...]:
    return tuple([_plain_text(part) if type(part) is str else to_literal(part) for part in key])


def _plain_text(text: str) -> str:
    text = text.strip()
    return (text.lstrip("0") or "0") if text.isdecimal() else text.casefold()


def _difference(key: LookupKey, other: LookupKey) -> str:
    one, two = next((str(a).strip(), str(b).strip()) for a, b in zip(key, other, strict=True) if a != b)
    return "padding" if one == two else "case" if one.casefold() == two.casefold() else "leading zeros"
