"""Small helpers for the wording of messages."""

import itertools
from collections.abc import Iterable, Iterator
from operator import eq

# Spaces and joiners that ordinary text and emoji hold, though Python does not call them printable.
_HARMLESS = "\u00a0\u200c\u200d\u202f\u3000"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` most likely misspells, if any is close."""
    wanted = _folded(name)
    best, least = None, max(len(wanted), 3) // 3 + 1
    for candidate in known:
        folded = _folded(candidate)
        if candidate != name and abs(len(folded) - len(wanted)) < least:
            distance = _distance(wanted, folded, least)
            # Replacing every character of a short name is not a typo.
            if distance < min(least, max(len(wanted), len(folded), 1)):
                best, least = candidate, distance
    return best


def _folded(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def _distance(a: str, b: str, limit: int) -> int:
    """The edit distance from `a` to `b`, counting a swap of neighbours as one, capped at `limit`."""
    # Names of one family begin alike, and that part costs no edits.
    same = sum(itertools.takewhile(bool, map(eq, a, b)))
    a, b = a[same:], b[same:]
    older: list[int] = []
    above = list(range(len(b) + 1))
    for i, x in enumerate(a):
        row = [i + 1]
        for j, y in enumerate(b):
            cost = min(above[j + 1] + 1, row[j] + 1, above[j] + (x != y))
            if i and j and x == b[j - 1] and a[i - 1] == y:
                cost = min(cost, older[j - 1] + 1)
            row.append(cost)
        if min(row) >= limit:
            return limit
        older, above = above, row
    return above[-1]


def listed(names: Iterable[str], conjunction: str = "and", most: int = 8) -> str:
    """Names as a list in prose: `a`, `b` and `c`."""
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def an(name: object) -> str:
    """A quoted name with its article: a `float`, an `int`."""
    return f"{'an' if str(name).startswith((*'aeio', 'x', 'hl7')) else 'a'} `{name}`"


def numbered(name: str) -> Iterator[str]:
    """`name`, `name_2`, `name_3` and so on: take the first that is free."""
    yield name
    yield from (f"{name}_{number}" for number in itertools.count(2))


def counted(count: int, noun: str) -> str:
    """A count with its noun: 1 row, 1,200 rows."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def visible(text: str) -> str:
    """`text` on one line, with control characters escaped so that no terminal or editor obeys them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
