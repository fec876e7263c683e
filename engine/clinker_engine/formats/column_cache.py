"""Most columns hold the same few values again and again, so each need be read or printed only once."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from clinker_engine.values.values import Value


class ColumnCache:
    """Converts the batches of one column, and remembers each cell until there are too many for that to pay.

    Equal cells then share one result, which also saves memory. So they must be all of one class.
    """

    def __init__(self, convert: Callable[[Sequence[Value]], Sequence[Value]], most: int = 4096) -> None:
        self._convert, self._most = convert, most
        self._known: dict[Value, Value] | None = {}

    def __call__(self, cells: Sequence[Value]) -> Sequence[Value]:
        if (known := self._known) is None or len(cells) < 2:
            return self._convert(cells)
        look_up: Callable[[dict[Value, Value]], Sequence[Value]] = itemgetter(*cells)
        try:
            return look_up(known)
        except KeyError:
            new = list(set(cells).difference(known))
        known.update(zip(new, self._convert(new), strict=True))
        if len(known) > self._most:
            self._known = None
        return look_up(known)
