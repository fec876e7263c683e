"""Which node names which as an input, and the order to run them in. Most edits leave this as it is."""

from collections.abc import Iterable, Iterator, Sequence

from clinker_engine.lazy import cached_property

# A node's name, and the names of the nodes that it reads.
Connections = tuple[str, tuple[str, ...]]


class Wiring:
    """A node's index is its place in the file's list, and its position is its place in run order."""

    def __init__(self, listed: Sequence[Connections] = ()) -> None:
        self.listed = listed
        # The index at each position, and the position of each index.
        self.indexes = list(_run_order(listed))
        self.positions = sorted(range(len(listed)), key=self.indexes.__getitem__)
        # The position of each name. If several nodes share one, the first.
        self.named: dict[str, int] = {}
        # For each position, the later ones that name it.
        self.readers: list[list[int]] = [[] for _ in listed]
        for position, index in enumerate(self.indexes):
            name, inputs = listed[index]
            for producer in set(inputs) & self.named.keys():
                self.readers[self.named[producer]].append(position)
            self.named.setdefault(name, position)

    @cached_property
    def unread(self) -> list[int]:
        """The positions that no later one names."""
        return [position for position, readers in enumerate(self.readers) if not readers]

    @cached_property
    def listed_early(self) -> list[int]:
        """The positions of the nodes that are listed above one of their inputs."""
        pairs = zip(self.indexes, self.readers, strict=True)
        return [reader for index, readers in pairs for reader in readers if self.indexes[reader] < index]


class Worklist:
    """Gives the positions that are out of date in run order, including those that become so meanwhile."""

    def __init__(self, wiring: Wiring, positions: Iterable[int]) -> None:
        self._readers = wiring.readers
        self._due = bytearray(len(wiring.readers))
        for position in positions:
            self._due[position] = True

    def add_readers_of(self, position: int) -> None:
        for reader in self._readers[position]:
            self._due[reader] = True

    def __iter__(self) -> Iterator[int]:
        position = -1
        while (position := self._due.find(True, position + 1)) >= 0:
            yield position


def _run_order(listed: Sequence[Connections]) -> Iterator[int]:
    """The indexes of the nodes: each after its inputs, except in a cycle, and otherwise as written."""
    first = {name: index for index, (name, _) in reversed(list(enumerate(listed)))}
    seen: set[int | None] = {None}
    for start in range(len(listed)):
        if start in seen:
            continue
        seen.add(start)
        path = [(start, iter(listed[start][1]))]
        while path:
            for name in path[-1][1]:
                if (index := first.get(name)) not in seen and index is not None:
                    seen.add(index)
                    path.append((index, iter(listed[index][1])))
                    break
            else:
                yield path.pop()[0]
