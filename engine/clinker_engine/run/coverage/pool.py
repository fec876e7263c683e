"""The source rows that some witnesses may need, and which of them need which."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import compress

from clinker_engine.run.coverage.branches import BranchId
from clinker_engine.run.origins import file_number, row_number
from clinker_engine.run.rows import Row, origin_of
from clinker_engine.run.slices.links import ROW, LinkKey, key_values, row_numbers
from clinker_engine.run.slices.scan import Limit
from clinker_engine.run.slices.slice import Slice
from clinker_engine.run.slices.slicer import Slicer
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest

# The name of a source's step, and `$source.row`.
SourceRow = tuple[str, int]

# A group or a lookup that takes more rows than this from a source is not completed.
MOST_ROWS = 10_000
_MOST_CELLS_HELD = 4_000_000
# Where a key has more lookup rows than this, as in a range join, few of them may be needed.
_FEW_MATCHES = 2


class Pool:
    def __init__(
        self, request: RunRequest, witnesses: Collection[SourceRow], stops: Collection[BranchId]
    ) -> None:
        """`stops` are the branches that end a row's way. To show, it must be able to go on without them."""
        self._request = request
        self._slicer = slicer = Slicer(request, RecordedRun(request, only_sources=True).sources)
        # By the number of each file. A total is of no file.
        self._sources = ["", *(name for name, scanner in slicer.scanners.items() for _ in scanner.files)]
        # The rows that each row looks up, and those of each group that it is in.
        self._matches = defaultdict[SourceRow, list[set[SourceRow]]](list)
        self._groups = defaultdict[SourceRow, list[set[SourceRow]]](list)
        seeds, numbers = {}, {number for _, number in witnesses}
        for name, scanner in slicer.scanners.items():
            scanner.hold(_MOST_CELLS_HELD)
            seeds[name] = scanner.find((ROW,), {(n,) for source, n in witnesses if source == name}, Limit())
        self.rows: set[SourceRow] = set()
        for altered in dict.fromkeys((frozenset(), frozenset(stops))):
            slicer.start(request._replace(altered=altered), seeds)
            slicer.complete(
                lambda rows: list(compress(rows, map(numbers.__contains__, row_numbers(rows)))),
                Limit(MOST_ROWS),
                approximate=True,
            )
            # The rest of a witness's group goes on too, and has its own rows to look up.
            slicer.complete(list, Limit(MOST_ROWS), approximate=False)
            self.rows |= {(name, n) for name, rows in slicer.slice.sources.items() for n in rows.numbers}
            for node in slicer.run.nodes.values():
                self._note_links(node)

    def with_matches(self, rows: Iterable[SourceRow]) -> frozenset[SourceRow]:
        """These rows, those that they look up, and so on."""
        found, pending = set(), list(rows)
        while pending:
            if (row := pending.pop()) not in found:
                found.add(row)
                pending += (match for matches in self._matches.get(row, ()) for match in matches)
        return frozenset(found)

    def among_many(self, rows: Iterable[SourceRow]) -> set[SourceRow]:
        """The lookup rows of these that are one of many for their key."""
        sets = (matches for row in rows for matches in self._matches.get(row, ()))
        return {match for matches in sets if len(matches) > _FEW_MATCHES for match in matches}

    def groups_of(self, row: SourceRow) -> list[set[SourceRow]]:
        """Those of the row and of what it looks up, the smallest first."""
        return sorted(
            (group for one in self.with_matches([row]) for group in self._groups.get(one, ())), key=len
        )

    def run(self, rows: Collection[SourceRow], altered: Collection[BranchId] = ()) -> RecordedRun:
        """The pipeline, run as if its files had only these rows."""
        sources = {
            name: scanner.rows(frozenset(n for source, n in rows if source == name)).replace(whole=True)
            for name, scanner in self._slicer.scanners.items()
        }
        whole = self._slicer.slice
        slice = Slice(sources, {}, frozenset(), whole.files, whole.lines)
        return RecordedRun(self._request._replace(altered=frozenset(altered)), slice).finish()

    def _note_links(self, node: Recording) -> None:
        for link in node.links.values():
            if link.other is not None:
                others = self._by_key(node, link.other, link.other_key)
                noted = self._groups if link.other == link.input else self._matches
                for value, rows in self._by_key(node, link.input, link.key).items():
                    for row in rows if value in others else ():
                        noted[row].append(others[value])

    def _by_key(self, node: Recording, input: int, key: LinkKey) -> dict[Hashable, set[SourceRow]]:
        rows, found = node.arrived(input), defaultdict[Hashable, set[SourceRow]](set)
        for value, row in zip(key_values(key, node.operator.inputs[input], rows), rows, strict=True):
            found[value].update(self._source_rows(row))
        return found

    def _source_rows(self, row: Row) -> Iterable[SourceRow]:
        """A total keeps the number of its first row, but not its source."""
        source, number = self._sources[file_number(origin_of(row))], row_number(origin_of(row))
        names = [source] if source else self._slicer.scanners
        return [(name, number) for name in names if (name, number) in self.rows]
