"""Runs two versions of a pipeline on the same data, and compares their rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from clinker_engine.analysis.concealment import concealed, secrets_of
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.collector import without_collector
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.config.tree import plain
from clinker_engine.record import Record
from clinker_engine.run.clock import stopped_clock
from clinker_engine.run.context import refusal_of
from clinker_engine.run.diff.recorded import FileNumbers, NodePort, Version
from clinker_engine.run.diff.rows import Changes, ComparedTable, RowChange, combined, compare_rows
from clinker_engine.run.diff.versions import untouched_nodes
from clinker_engine.run.errors import RunError
from clinker_engine.run.outcome import Progress
from clinker_engine.run.rows import Port
from clinker_engine.run.trace.recording import RunRequest

# The keys of a sink that change its file, though not its rows.
_FORM = ("type", "path", "options", "include_header", "preserve_nulls", "sort_order", "split", "join_values")
# A port that has spilled is compared in parts of about this many rows.
_ROWS_OF_A_PART = 100_000


class Failure(NamedTuple):
    """Why one side cannot run."""

    is_old: bool
    error: RunError
    # In that version of the pipeline's file, from 1.
    line: int | None


class NodeChanges(Record):
    name: str
    is_sink: bool
    # The `origin` of each row that is kept is its `Line`, if it has one.
    ports: Mapping[Port, Changes]
    is_new: bool = False
    is_gone: bool = False
    # Of a sink: the keys of its `config` that now say to write the rows in another way.
    form: tuple[str, ...] = ()

    @property
    def differs(self) -> bool:
        return any(self.ports.values())


class Comparison(Record):
    # In run order, and then the sinks that only the old version has.
    nodes: tuple[NodeChanges, ...] = ()
    # The nodes whose rows differ, though those of no node above them do.
    first_differs: tuple[str, ...] = ()
    # How many each side has: the old, then the new.
    dead_letters: tuple[int, int] = (0, 0)
    failure: Failure | None = None

    @property
    def sinks(self) -> list[NodeChanges]:
        return [node for node in self.nodes if node.is_sink]

    @property
    def differs(self) -> bool:
        """Whether any output row does."""
        return any(sink.differs for sink in self.sinks) or self.dead_letters[0] != self.dead_letters[1]


@without_collector()
def compare_versions(
    old: Analysis | None,
    new: Analysis | None,
    *,
    fixtures: Mapping[str, Path] = MappingProxyType({}),
    kept: int = 5,
    in_editor: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Comparison:
    """A side that is None has no rows. Each port keeps its first `kept` changes of each kind.

    Below the first nodes that differ, only sinks are compared. `in_editor` compares all, and never spills.
    """
    sides = [(is_old, one) for is_old, one in ((False, new), (True, old)) if one]
    for is_old, analysis in sides:
        if refusal := refusal_of(analysis):
            return _failed(is_old, analysis, refusal)
    clock, files, versions = stopped_clock(), FileNumbers(), dict[bool, Version]()
    untouched = untouched_nodes(old, new) if old and new else set()
    # A node that is put in is compared with the one that it reads.
    edges = (
        (edge for node in new.nodes if node.name not in old.by_name for edge in node.inputs)
        if old and new
        else ()
    )
    untouched -= {edge.node for edge in edges}
    with ExitStack() as stack:
        for is_old, analysis in sides:
            request = RunRequest(analysis, analysis.workspace, fixtures, clock=clock, spills=not in_editor)
            versions[is_old] = version = Version(request, files, untouched, progress)
            stack.enter_context(closing(version.context.memory))
            if version.failure:
                return _failed(is_old, analysis, version.failure)
        return _Comparer(versions.get(True), versions.get(False), kept).compare(
            untouched, every_node=in_editor
        )


def _failed(is_old: bool, analysis: Analysis, error: RunError) -> Comparison:
    line = analysis.source.position(error.span.start).line + 1 if error.span else None
    message = concealed(error.message, secrets_of(analysis.source, analysis.workspace.environment))
    return Comparison(failure=Failure(is_old, error.replace(message=message), line))


class _Comparer:
    def __init__(self, old: Version | None, new: Version | None, kept: int) -> None:
        self._old, self._new, self._kept = old, new, kept
        self._old_nodes, self._new_nodes = (
            {node.name: node for node in side.request.analysis.nodes} if side else {} for side in (old, new)
        )
        # The old name of each node that both have.
        self._was = dict(self._partners())
        # For a port of a node that was put in or renamed: the one that its readers used to read.
        self._replaced: dict[NodePort, NodePort] = {}
        for name, node in reversed(self._new_nodes.items()):
            before = self._old_nodes[self._was[name]].inputs if name in self._was else ()
            for edge, old_edge in zip(node.inputs, before, strict=False):
                if edge.node and old_edge.node and edge.node not in self._old_nodes:
                    self._replaced[edge.node, edge.port] = old_edge.node, old_edge.port
                    if old_edge.node not in self._new_nodes:
                        self._was[edge.node] = old_edge.node

    def compare(self, untouched: set[str], *, every_node: bool) -> Comparison:
        nodes, first, reached = [], [], set[str]()
        for name, node in self._new_nodes.items():
            is_reached = any(edge.node in reached for edge in node.inputs)
            if name not in untouched and (every_node or node.kind == "sink" or not is_reached):
                nodes.append(self._node(node))
                first += [str(name)] if nodes[-1].differs and not is_reached else []
            reached |= {name} if is_reached or name in first else set()
        for name, node in self._old_nodes.items():
            if node.kind == "sink" and name not in self._was.values():
                nodes.append(
                    NodeChanges(str(name), True, {None: self._port((name, None), None)}, is_gone=True)
                )
        old, new = (side.policy.count if side else 0 for side in (self._old, self._new))
        return Comparison(tuple(nodes), tuple(first) if self._old else (), (old, new))

    def _partners(self) -> Iterator[tuple[str, str]]:
        """Nodes pair by name. A sink that was renamed is known by the file that it writes."""
        left = dict(self._old_nodes)
        for name, node in self._new_nodes.items():
            if name in left and (left[name].kind == "sink") == (node.kind == "sink"):
                yield name, left.pop(name).name
        paths = {_file_of(node): name for name, node in left.items() if _file_of(node)}
        for name, node in self._new_nodes.items():
            if name not in self._old_nodes and _file_of(node) in paths:
                yield name, paths.pop(_file_of(node))

    def _node(self, node: Node[Any]) -> NodeChanges:
        assert self._new
        name, was, is_sink = node.name, self._was.get(node.name), node.kind == "sink"
        ports: dict[Port, Changes] = {}
        for port in self._new.ports(name):
            same = (was, port) if self._old and was and port in self._old.ports(was) else None
            ports[port and str(port)] = self._port(same or self._replaced.get((name, port)), (name, port))
        for port in self._old.ports(was) if self._old and was else ():
            if was and port not in ports and (was, port) not in self._replaced.values():
                ports[port and str(port)] = self._port((was, port), None)
        form = _other_form(self._old_nodes[was], node) if is_sink and was else ()
        return NodeChanges(str(name), is_sink, ports, is_new=not was, form=form)

    def _port(self, old: NodePort | None, new: NodePort | None) -> Changes:
        old = old if self._old and old in self._old.rows else None
        sides = [(side, port) for side, port in ((self._old, old), (self._new, new)) if side and port]
        spilled = any(side.context.memory.spilled_bytes for side, _ in sides)
        count = max(side.rows[port].count for side, port in sides) // _ROWS_OF_A_PART + 1 if spilled else 1
        parts = []
        for tables in zip(*(side.parts(*port, count) for side, port in sides), strict=True):
            nothing = ComparedTable(tables[0].columns, [], [])
            parts.append(
                compare_rows(tables[0] if old else nothing, tables[-1] if new else nothing, self._kept)
            )
        changes = combined(parts, self._kept)
        return changes.replace(rows=tuple(map(self._located, changes.rows)))

    def _located(self, row: RowChange) -> RowChange:
        side = self._old if row.new is None else self._new
        return row._replace(origin=side.line(row.origin) if side and isinstance(row.origin, int) else None)


def _file_of(node: Node[Any]) -> str | None:
    return str(node.model.config.path) if isinstance(node.model, SinkNode) else None


def _other_form(old: Node[SinkNode], new: Node[SinkNode]) -> tuple[str, ...]:
    def written(sink: Node[SinkNode], key: str) -> object:
        value = sink.model.config.yaml.get(key)
        return value and plain(value)

    return tuple(key for key in _FORM if written(old, key) != written(new, key))
