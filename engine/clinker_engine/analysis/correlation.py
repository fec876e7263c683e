"""What a correlation key does to the rows below an aggregate, and to the order of a sink.

Clinker works out each node's columns, and only then changes an aggregate's rows in one of two ways:

- Grouped by the key, they gain a hidden column that holds it.
- Grouped across the key, they wait for the end of the run, and keep only the columns that Clinker sees used.

The nodes below still expect the columns as first worked out, and most end the run if a row has others.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from clinker_engine.analysis.binding.calls import result_of
from clinker_engine.analysis.columns import CORRELATION, GROUP_INDEX
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import AggregateNode, SinkNode, SourceNode
from clinker_engine.config.model.route_merge_combine import NamedKeys
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked, ColumnRef
from clinker_engine.text.wording import listed

# A node after the composition nodes that lead to it, outermost first.
NodePath = tuple[Node[Any], ...]

# These take rows of any shape, and read a missing column as null.
_LENIENT = ("reshape", "cull", "envelope")


class KeyedAggregate(NamedTuple):
    """An aggregate of rows that have a correlation key."""

    path: NodePath
    # The columns of the key that it groups by, and that its rows therefore carry on.
    kept_keys: tuple[str, ...]
    # Whether its groups cut across the key.
    regroups: bool
    # Its own columns that Clinker takes off its rows.
    dropped: tuple[str, ...]


class Harm(NamedTuple):
    """A node at which Clinker fails or reads nulls, because of an aggregate above it."""

    cause: KeyedAggregate
    path: NodePath
    input: int
    # `misfit`: the first row ends the run. `no input`: the run ends, with or without rows. `needs rows`: it
    # ends if this input has none.
    effect: Literal["misfit", "no input", "needs rows", "nulls"]

    @property
    def message(self) -> str:
        aggregate, reader = (f"`{path[-1].name}`" for path in (self.cause.path, self.path))
        if self.effect == "no input":
            return (
                f"{aggregate} groups across the correlation key, and Clinker then cannot run the "
                f"{self.path[-1].kind} {reader}; move that to another pipeline, or remove the "
                "`correlation_key`"
            )
        if self.effect == "needs rows":
            return (
                f"{aggregate} groups across the correlation key, and Clinker then fails if another input of "
                f"{reader} has no rows; remove the `correlation_key`"
            )
        if not self.cause.dropped:
            return (
                f"{aggregate} groups by the correlation key, which adds a hidden column that {reader} does "
                "not expect, so Clinker fails there (E314); write the totals straight to a sink, or remove "
                "the `correlation_key`"
            )
        result = f"{reader} reads null" if self.effect == "nulls" else f"fails at {reader} (E314)"
        return (
            f"{aggregate} groups across the correlation key, so Clinker drops {listed(self.cause.dropped)} "
            f"from its rows and {result}; remove the `correlation_key`, or let the aggregate stand in the "
            "pipeline's own file, before a sink that writes all its columns"
        )


class _Rows(NamedTuple):
    """The rows that leave a node."""

    # The columns that the next node expects, and those that the rows have. Hidden ones count.
    expected: list[str]
    actual: list[str]
    # The key as Clinker's planner tracks it. It can name columns that the rows no longer carry.
    keys: frozenset[str] = frozenset()
    # The aggregate that is to blame if the columns differ.
    cause: KeyedAggregate | None = None
    # The aggregate that holds the rows back until the end of the run.
    held_by: KeyedAggregate | None = None


class Correlation:
    """The keyed aggregates of a pipeline and of the compositions that it calls, and the harm that they do."""

    def __init__(self, graph: Graph) -> None:
        self.aggregates: dict[NodePath, KeyedAggregate] = {}
        self.harms: list[Harm] = []
        # The pipeline's own nodes that run last, each with the aggregate that it waits for.
        self.held: dict[Node[Any], KeyedAggregate] = {}
        if any(source.model.config.correlation_key for source in graph.of(SourceNode)):
            self._follow(graph, (), frozenset())

    def _follow(self, graph: Graph, callers: NodePath, used_outside: frozenset[str]) -> dict[str, _Rows]:
        leaving: dict[str, _Rows] = {}
        for node in graph.nodes:
            path, layout = (*callers, node), node.outgoing.layout
            arriving = [leaving[edge.node] for edge in node.inputs if edge.node in leaving]
            if not node.outgoing.complete or len(arriving) < len(node.inputs):
                continue
            if not arriving:
                keys = frozenset(node.outgoing.correlation_keys)
                leaving.setdefault(node.name, _Rows(layout, layout, keys))
                continue
            first, held_by = arriving[0], next(filter(None, (rows.held_by for rows in arriving)), None)
            if held_by and not callers:
                self.held[node] = held_by
                self.harms += _lost_inputs(node, arriving, held_by)
            self.harms += _misfits(path, arriving)
            rows = _Rows(layout, layout, _planned_keys(node, graph, arriving), held_by=held_by)
            match node.kind:
                case "aggregate" if keys := _keys_into(node, first, callers):
                    rows = self._aggregate(path, keys, first, _used_below(node, graph, used_outside))
                case "route":
                    rows = first
                case "cull" | "envelope":
                    rows = first._replace(expected=layout)
                case "transform":
                    added = [name for name in node.outgoing if name not in first.actual]
                    rows = first._replace(expected=layout, actual=[*first.actual, *added])
                case "composition" if node.body and (result := result_of(node.body)):
                    body = self._follow(node.body, path, _read_after_call(node, graph) | used_outside)
                    if inner := body.get(result.name):
                        rows = rows._replace(
                            actual=inner.actual, cause=inner.cause, held_by=held_by or inner.held_by
                        )
            leaving.setdefault(node.name, rows)
        return leaving

    def _aggregate(self, path: NodePath, keys: frozenset[str], given: _Rows, used: set[str]) -> _Rows:
        node: Node[AggregateNode] = path[-1]
        group_by, layout = node.model.config.group_by, node.outgoing.layout
        kept = tuple(key for key in sorted(keys) if key in group_by and key in node.incoming.correlation_keys)
        regroups = not keys <= set(group_by)
        dropped = tuple(name for name in node.outgoing if name not in used) if regroups else ()
        self.aggregates[path] = found = KeyedAggregate(path, kept, regroups, dropped)
        expected = [*layout, *(CORRELATION + key for key in kept)]
        if not regroups:
            return _Rows(expected, expected, keys, found, given.held_by)
        actual = [name for name in layout if name not in dropped]
        return _Rows(expected, actual, keys.intersection(group_by) | {GROUP_INDEX + node.name}, found, found)


def written_columns(sink: Node[SinkNode], graph: Graph) -> dict[str, str]:
    """The declared column behind each name that a sink writes. Under a correlation key it sorts by these."""
    config, root = sink.model.config, graph.stream_into(sink).root
    mapped = {str(name): str(column) for name, column in config.mapped}
    rest: Iterable[str] = sink.incoming
    if config.mapping is not None and not config.include_unmapped:
        rest = ()
    elif not config.include_unmapped and root and root.kind == "transform" and root.program:
        rest = root.program.checked.emits or rest
    return {name: name for name in rest if name not in (*config.exclude, *mapped.values())} | mapped


def _misfits(path: NodePath, arriving: list[_Rows]) -> Iterator[Harm]:
    node = path[-1]
    for number, rows in enumerate(arriving):
        # A merge compares with its own columns, and others with those of the node above.
        expected = node.outgoing.layout if node.kind == "merge" else rows.expected
        if rows.cause and node.kind not in _LENIENT and rows.actual != expected:
            if rows.actual != node.inputs[number].columns.layout or rows.cause.kept_keys:
                yield Harm(rows.cause, path, number, "misfit")
        elif rows.cause and node.kind == "reshape" and rows.cause.dropped:
            yield Harm(rows.cause, path, number, "nulls")


def _lost_inputs(node: Node[Any], arriving: list[_Rows], held_by: KeyedAggregate) -> Iterator[Harm]:
    """A node that runs last may find that the rows it was to read are gone."""
    in_pipeline = len(held_by.path) == 1
    for number, rows in enumerate(arriving):
        if node.kind == "aggregate" or (
            in_pipeline and (node.kind == "composition" or rows.held_by not in (None, held_by))
        ):
            yield Harm(held_by, (node,), number, "no input")
        elif in_pipeline and not rows.held_by:
            yield Harm(held_by, (node,), number, "needs rows")


def _keys_into(aggregate: Node[Any], given: _Rows, callers: NodePath) -> frozenset[str]:
    """In a composition Clinker goes by the hidden columns alone."""
    return frozenset(aggregate.incoming.correlation_keys) if callers else given.keys


def _planned_keys(node: Node[Any], graph: Graph, arriving: list[_Rows]) -> frozenset[str]:
    keys = [rows.keys for rows in arriving]
    if node.kind == "merge":
        return frozenset.intersection(*keys)
    if node.kind != "combine":
        return keys[0]
    every, wanted = frozenset().union(*keys), node.model.config.propagate_ck
    if isinstance(wanted, NamedKeys):
        taken = every.intersection(wanted.named)
    elif wanted == "all":
        taken = every
    else:
        # Not the driver's, but those of the last input, or of one that is a source with a key.
        direct = (own for own, one in zip(keys, graph.producers(node), strict=True) if one.kind == "source")
        taken = next(filter(None, direct), keys[-1])
    return taken | {key for key in every if key.startswith(GROUP_INDEX)}


def _used_below(aggregate: Node[Any], graph: Graph, used_outside: frozenset[str]) -> set[str]:
    """The columns that Clinker believes are used. It overlooks routes, joins, rules and plain arguments."""
    below = graph.downstream(aggregate)
    used: dict[str, set[str]] = {name: set() for name in below}
    if graph.signature and (result := result_of(graph)) and result.name in below:
        used[result.name] |= used_outside
    for node in reversed(graph.nodes):
        if node.name not in below or node is aggregate:
            continue
        names, model = used[node.name], node.model
        if graph.signature and not graph.readers[node.name]:
            names = names | _read_by(node)
        match node.kind:
            case "unknown":
                names = set(node.incoming)
            case "sink" if model.config.mapping is None and not model.config.include_unmapped:
                names = set(node.incoming)
            case "sink":
                config = model.config
                names = {column for _, column in config.mapped}
                names = names.union(node.incoming if config.include_unmapped else ()) - set(config.exclude)
            case "transform":
                names = names.difference(node.definitions) | _read_by(node)
            case "reshape" | "cull":
                names = names.union(model.config.partition_by, (key.field for key in model.config.order_by))
            case _:
                names = names | _read_by(node)
        for edge in node.inputs:
            if edge.node in below:
                used[edge.node] |= names
    return used[aggregate.name]


def _read_after_call(call: Node[Any], graph: Graph) -> frozenset[str]:
    """Of the nodes below a composition Clinker asks only the transforms, as far as the next aggregate."""
    reached, read = {call.name}, set[str]()
    for node in graph.nodes:
        if node.kind != "aggregate" and any(edge.node in reached for edge in node.inputs):
            reached.add(node.name)
            read |= _read_by(node)
    return frozenset(read)


def _read_by(node: Node[Any]) -> set[str]:
    if node.kind not in ("transform", "aggregate") or not node.program:
        return set()
    checked = node.program.checked
    columns = {part: to.name for part, to in checked.references.items() if isinstance(to, ColumnRef)}
    if node.kind == "transform":
        return set(columns.values())
    computed = (name for part, name in columns.items() if not _is_plain_argument(part, checked))
    return {*node.model.config.group_by, *computed}


def _is_plain_argument(part: syntax.SyntaxNode, checked: Checked) -> bool:
    return isinstance(checked.parents.get(part), syntax.AggregateCall)
