"""Finding rows by a key that no source has, with a pass over the nodes that compute it."""

from collections.abc import Collection, Hashable
from itertools import compress

from clinker_engine.run.origins import row_number
from clinker_engine.run.rows import Batch, Port, origin_of
from clinker_engine.run.slices.links import ComputedKey, KeyValue, LinkKey, key_values
from clinker_engine.run.slices.scan import Index, Limit
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest


class Searcher:
    """It keeps what it has found until an edit changes the key, or which rows reach it."""

    def __init__(self) -> None:
        # By plan node, port and key: what the rows found depend on, and those rows.
        self._indexes: dict[Hashable, tuple[list[object], Index]] = {}
        # Where a row failed on the way. Then any edit upstream may bring it back.
        self._failed: set[Hashable] = set()

    def find(
        self,
        request: RunRequest,
        node: Recording,
        port: Port,
        key: LinkKey,
        values: Collection[KeyValue],
        limit: Limit,
    ) -> set[int]:
        """`$source.row` of each row that leaves `port` with one of `values`. Raises `TooMany`."""
        where, schema = (node.key, port, *map(str, key)), node.operator.schemas.get(port)
        if schema is None:
            return set()

        def search(new: frozenset[KeyValue]) -> list[tuple[KeyValue, int]]:
            found: list[tuple[KeyValue, int]] = []

            def watch(rows: Batch) -> None:
                matches = list(compress(rows, map(new.__contains__, key_values(key, schema, rows))))
                numbers = (row_number(origin_of(row)) for row in matches)
                found.extend(zip(key_values(key, schema, matches), numbers, strict=True))
                limit.check(len(found))

            run = RecordedRun(request._replace(kept=0, tracing=False))
            run.nodes[node.key].watchers[port].append(watch)
            run.finish(lambda _: limit.check(0), only=run.nodes[node.key].upstream())
            if run.policy.noticed:
                self._failed.add(where)
                self._indexes[where] = _decided_by(node, None), self._indexes[where][1]
            return found

        columns = {
            name for part in key for name in (part.columns if isinstance(part, ComputedKey) else [part])
        }
        decided_by = _decided_by(node, None if where in self._failed else columns)
        if where not in self._indexes or self._indexes[where][0] != decided_by:
            self._indexes[where] = decided_by, Index()
        return self._indexes[where][1].find(values, limit, search)


def _decided_by(last: Recording, columns: set[str] | None) -> list[object]:
    """All in the pipeline that decides a plan node's rows, and their `columns`: None for every one."""
    needs, found = {last: columns}, list[object]()
    for node in reversed(last.upstream()):
        own, reads = node.operator.decided_by(needs[node])
        found.append((own, [caller.node.model for caller in node.step.callers]))
        for feed, _ in map(node.feed, range(len(node.feeds))):
            before = needs.get(feed, set())
            needs[feed] = None if reads is None or before is None else before | reads
    return found
