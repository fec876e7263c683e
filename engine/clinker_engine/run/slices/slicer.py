"""Working out a slice.

Start from some source rows and run them. Each link that they reach asks for the rows with the same key on its
other side. That demand goes up through the operators that copy the key, to a source that can be scanned for
it; a key that is computed on the way is searched for with a pass. Run again, until nothing more is asked for.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import compress
from typing import NamedTuple

from clinker_engine.run.operators.source import Source
from clinker_engine.run.origins import SourceFile
from clinker_engine.run.rows import Batch, Port
from clinker_engine.run.slices.links import CORRELATION_KEY, ROW, KeyValue, Link, LinkKey, key_values
from clinker_engine.run.slices.scan import Limit, SourceScanner, TooMany
from clinker_engine.run.slices.search import Searcher
from clinker_engine.run.slices.slice import LinkId, Slice, SourceRows
from clinker_engine.run.trace.recording import RecordedRun, Recording, RunRequest

# Picks, from the rows that reach a link, those that the slice is made for.
Wanted = Callable[[Batch], Batch]

# A link that asks for too many rows tries again with this share of its keys, while it has enough of them.
_FEWER, _FEWEST_KEYS = 8, 16
# A key is followed by some of its parts alone, if they have at least this share of its distinct values.
_SELECTIVE = 1 / 4
_NONE = frozenset[KeyValue]()


class Demand(NamedTuple):
    """For every row of the whole run that leaves a plan node's `port` with one of `values` in its `key`."""

    node: Recording
    port: Port
    key: LinkKey
    values: frozenset[KeyValue]


class Slicer:
    """Makes slices of one pipeline. It keeps what it has read, so a changed source needs a new one."""

    def __init__(self, request: RunRequest, sources: Mapping[str, Source]) -> None:
        self._lines: dict[int, int] = {}
        self._files: list[SourceFile] = []
        self.scanners: dict[str, SourceScanner] = {}
        for name, source in sources.items():
            self.scanners[name] = SourceScanner(source, self._files, self._lines)
            self._files += self.scanners[name].files
        self._searcher = Searcher()
        self._rows: dict[str, SourceRows] = {}
        # The slice so far, and the run on it.
        self._numbers: dict[str, frozenset[int]] = {}
        self._complete: dict[LinkId, frozenset[KeyValue]] = {}
        self._approximate: set[LinkId] = set()
        self._most_keys: dict[LinkId, int] = {}
        self._request, self._limit = request, Limit()
        self._run: RecordedRun | None = None

    @property
    def run(self) -> RecordedRun:
        """The pipeline run on the slice so far."""
        assert self._run
        return self._run

    @property
    def slice(self) -> Slice:
        assert self.run.slice
        return self.run.slice

    def start(self, request: RunRequest, numbers: Mapping[str, Collection[int]]) -> None:
        """Begin a slice with these rows of each source."""
        self._request = request
        self._numbers = {name: frozenset(numbers.get(name, ())) for name in self.scanners}
        self._complete, self._approximate, self._most_keys = {}, set(), {}
        self._rerun()

    def resume(
        self, request: RunRequest, numbers: Mapping[str, Collection[int]], wanted: Wanted, limit: Limit
    ) -> bool:
        """Run an edited pipeline on the last slice. False if it needs another one."""
        if not (self._run and self._run.slice):
            return False
        last = self._run.slice
        self._request, self._limit = request, limit
        self._run = RecordedRun(request, last, self._run).finish()
        self._numbers = {name: frozenset(numbers.get(name, ())) for name in self.scanners}
        self._complete, self._approximate = {}, set(last.approximate)
        try:
            for name, link_id in self._link_ids():
                self._follow(name, link_id, wanted)
                if not self._is_within(last):
                    return False
            # The run has let in other keys too, so those must still be complete.
            for node in self.run.nodes.values():
                for link_id in node.gates:
                    rest = last.complete.get(link_id, _NONE) - self._complete.get(link_id, _NONE)
                    self._meet(self._ask(node, link_id, rest))
        except TooMany:
            return False
        return self._is_within(last)

    def include(self, node: str, port: Port, number: int, limit: Limit) -> None:
        """Add all that decides the rows at a node's port whose `$source.row` is `number`."""
        self._limit = limit
        self._settle(lambda: self._meet([Demand(self.run.exits[node], port, (ROW,), frozenset({(number,)}))]))

    def include_inputs(self, key: str, numbers: Collection[int]) -> None:
        """Like `include`, for the rows that come to a plan node."""
        self._limit, values = Limit(), frozenset((number,) for number in numbers)
        self._settle(lambda: self._meet([Demand(*self.run.nodes[key].feed(0), (ROW,), values)]))

    def include_askers(self, wanted: Wanted, limit: Limit) -> Batch:
        """Add the rows that look up the `wanted` rows, where they are few enough. Gives them."""
        self._limit, askers = limit, []
        for name, link_id in self._link_ids():
            node = self.run.nodes[name]
            link = node.links[link_id]
            if link.other is None or link.other == link.input:
                continue
            values = frozenset(_keys(node, link.other, link.other_key, wanted(node.arrived(link.other))))
            if self._attempt(partial(self._include, name, link.input, link.key, values)):
                askers += _matching(self.run.nodes[name], link.input, link.key, values)
        return askers

    def complete(
        self, wanted: Wanted, limit: Limit, *, approximate: bool, nodes: Collection[str] | None = None
    ) -> None:
        """Add what the `wanted` rows need at each link that they reach, or only in some `nodes`.

        Where that passes the limit they are held back, or else the link becomes `approximate`.
        """
        self._limit = limit
        for name, link_id in self._link_ids():
            if nodes is not None and self.run.nodes[name].step.outermost.node.name not in nodes:
                continue
            while not self._attempt(partial(self._follow, name, link_id, wanted)):
                count = len(self._asked(self.run.nodes[name], link_id, wanted))
                if count >= _FEWEST_KEYS:
                    self._most_keys[link_id] = count // _FEWER
                    continue
                if approximate:
                    self._approximate.add(link_id)
                    self._rerun()
                break

    def _is_within(self, other: Slice) -> bool:
        return all(numbers <= other.sources[name].numbers for name, numbers in self._numbers.items()) and all(
            values <= other.complete.get(link_id, _NONE) for link_id, values in self._complete.items()
        )

    def _link_ids(self) -> list[tuple[str, LinkId]]:
        """Upstream first, and last those that depend on the whole pipeline."""
        links = [
            (link.other is None, name, link_id)
            for name, node in self.run.nodes.items()
            for link_id, link in node.links.items()
        ]
        return [(name, link_id) for _, name, link_id in sorted(links, key=lambda link: link[0])]

    def _attempt(self, ask: Callable[[], None]) -> bool:
        """Settle, or leave the slice as it was."""
        before = dict(self._numbers), dict(self._complete), self._run
        try:
            self._settle(ask)
        except TooMany:
            self._numbers, self._complete, self._run = before
            return False
        return True

    def _settle(self, ask: Callable[[], None]) -> None:
        ask()
        while self._slice() != self.slice:
            self._rerun()
            ask()

    def _rerun(self) -> None:
        self._run = RecordedRun(self._request, self._slice(), self._run).finish()

    def _slice(self) -> Slice:
        for name, numbers in self._numbers.items():
            if name not in self._rows or self._rows[name].numbers != numbers:
                self._rows[name] = self.scanners[name].rows(numbers)
        complete = {link_id: values for link_id, values in self._complete.items() if values}
        return Slice(
            dict(self._rows), complete, frozenset(self._approximate), tuple(self._files), self._lines
        )

    def _include(self, name: str, input: int, key: LinkKey, values: frozenset[KeyValue]) -> None:
        self._meet(self._admit(self.run.nodes[name], input, key, values))

    def _asked(self, node: Recording, link_id: LinkId, wanted: Wanted) -> list[KeyValue]:
        link = node.links[link_id]
        values = dict.fromkeys(_keys(node, link.input, link.key, wanted(node.arrived(link.input))))
        return list(values)[: self._most_keys.get(link_id)]

    def _follow(self, name: str, link_id: LinkId, wanted: Wanted) -> None:
        node = self.run.nodes[name]
        if link_id in node.gates:
            link = node.links[link_id]
            # A total depends on every row, though none has come; a sample does not try for that.
            if not link.key and link.other in (link.input, None):
                raise TooMany
            self._meet(self._ask(node, link_id, frozenset(self._asked(node, link_id, wanted))))

    def _meet(self, demands: Iterable[Demand]) -> None:
        # In the order asked, so that a lookup with too many rows is found out before its drivers are scanned.
        pending = deque(demands)
        met: defaultdict[Hashable, frozenset[KeyValue]] = defaultdict(frozenset)
        while pending:
            node, port, key, values = pending.popleft()
            values -= met[node, port, key]
            if not values or not node.sampled or not node.prepared:
                continue
            if node.approximate:
                raise TooMany
            met[node, port, key] |= values
            if node.step.name in self.scanners and not node.feeds:
                name = node.step.name
                self._numbers[name] |= self.scanners[name].find(key, values, self._limit)
                if len(self._numbers[name]) > self._limit.rows:
                    raise TooMany
            else:
                pending += self._upstream(Demand(node, port, key, values))

    def _upstream(self, demand: Demand) -> Iterator[Demand]:
        """What a demand on a plan node asks of those that feed it."""
        node, port, key, values = demand
        pushed = _pushed(demand)
        if pushed is None:
            numbers = self._searcher.find(self._request, node, port, key, values, self._limit)
            pushed = [(input, (ROW,), frozenset((n,) for n in numbers)) for input in node.operator.driving]
        for input, key, values in pushed:
            # Rows that are picked by a lookup's column are those that look it up.
            while input not in node.operator.driving:
                yield Demand(*node.feed(input), key, values)
                link = next(link for link in node.links.values() if link.other == input)
                values = frozenset(_keys(node, input, link.other_key, _matching(node, input, key, values)))
                input, key = link.input, link.key
            yield from self._admit(node, input, key, values)

    def _admit(
        self, node: Recording, input: int, key: LinkKey, values: frozenset[KeyValue]
    ) -> Iterator[Demand]:
        """Demand some rows of an input, and all that its links make them depend on."""
        yield Demand(*node.feed(input), key, values)
        for link_id in node.gates:
            if (link := node.links[link_id]).input == input:
                asked = (
                    _keys(node, input, link.key, _matching(node, input, key, values)) if link.key else [()]
                )
                yield from self._ask(node, link_id, frozenset(asked))

    def _ask(self, node: Recording, link_id: LinkId, values: frozenset[KeyValue]) -> Iterator[Demand]:
        link = node.links[link_id]
        self._complete[link_id] = self._complete.get(link_id, _NONE) | values
        if link.other is None:
            yield from self._everywhere(link, values)
        elif link.other == link.input:
            yield Demand(*node.feed(link.input), link.key, values)
        else:
            yield from self._admit(node, link.other, link.other_key, values)

    def _everywhere(self, link: Link, values: frozenset[KeyValue]) -> Iterator[Demand]:
        for node in self.run.nodes.values():
            for port, schema in node.operator.schemas.items() if node.step.node.kind != "sink" else ():
                if schema.keys or CORRELATION_KEY not in link.other_key:
                    yield Demand(node, port, link.other_key, values)


def _keys(node: Recording, input: int, key: LinkKey, rows: Batch) -> Iterator[KeyValue]:
    return iter(key_values(key, node.operator.inputs[input], rows))


def _matching(node: Recording, input: int, key: LinkKey, values: frozenset[KeyValue]) -> Batch:
    rows = node.arrived(input)
    return list(compress(rows, map(values.__contains__, _keys(node, input, key, rows))))


def _pushed(demand: Demand) -> list[tuple[int, LinkKey, frozenset[KeyValue]]] | None:
    """The demand in terms of the operator's inputs, if the operator copies enough of its key."""
    operator, key, values = demand.node.operator, demand.key, demand.values
    if not key:
        return [(input, key, values) for input in operator.driving]
    copies = [operator.copied_from(part) if isinstance(part, str) else {} for part in key]
    best: list[tuple[int, LinkKey, frozenset[KeyValue]]] = []
    for inputs in dict.fromkeys(tuple(copy) for copy in copies if copy):
        parts = [at for at, copy in enumerate(copies) if tuple(copy) == inputs]
        narrowed = (
            values if len(parts) == len(key) else frozenset(tuple(v[at] for at in parts) for v in values)
        )
        # Where a join finds no match, it makes up nulls that no lookup row has.
        if inputs[0] not in operator.driving and ("",) * len(parts) in narrowed:
            continue
        if len(narrowed) >= max(len(values) * _SELECTIVE, len(best[0][2]) if best else 0):
            best = [(input, tuple(copies[at][input] for at in parts), narrowed) for input in inputs]
    return best or None
