"""A node at its place in a run."""

from typing import Any, Generic, TypeVar

from clinker_engine.analysis.correlation import KeyedAggregate, NodePath
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import CompositionNode
from clinker_engine.config.tree import Place
from clinker_engine.record import Record
from clinker_engine.text.source import Span

Model = TypeVar("Model", covariant=True)


class Step(Record, Generic[Model]):
    """A node, and when it runs. The nodes of a composition have one step for each call of it."""

    node: Node[Model]
    # Of the file that the node is in.
    analysis: Analysis
    # The composition nodes that lead to it, outermost first.
    callers: tuple["Step[CompositionNode]", ...] = ()
    # Its position in the order in which Clinker runs nodes: see `plan/clinker_order.py`.
    rank: int = 0
    # Whether it is a transform that Clinker runs as its source reads. The two have one rank.
    fused: bool = False
    # For an aggregate of rows that have a correlation key.
    keyed: KeyedAggregate | None = None
    # Whether Clinker would run it again after a row fails in it, and then find an input gone.
    cannot_rerun: bool = False

    @property
    def path(self: "Step[Any]") -> NodePath:
        return tuple(step.node for step in (*self.callers, self))

    @property
    def outermost(self) -> "Step[Any]":
        """The step of the pipeline's own node that this one is, or lies in."""
        return self.callers[0] if self.callers else self

    @property
    def name(self) -> str:
        """Unique in the run: `call.inner`."""
        return ".".join(node.name for node in self.path)

    @property
    def version(self) -> object:
        """Equal in two analyses of a pipeline, unless the node or what it is called with has changed."""
        nodes = [(node.model, node.expressions, node.schema_file) for node in self.path]
        tenant = self.outermost.analysis.tenant
        return nodes, tenant and tenant.layers, self.cannot_rerun, self.keyed and self.keyed._replace(path=())

    def span(self: "Step[Any]", place: Place | None) -> Span:
        """Where to show `place` in the pipeline's file: at the node's name, if it is in another file."""
        if not place or self.callers or place.chunk is not self.node.model.yaml.chunk:
            place = self.outermost.node.model.name.place
        return self.outermost.analysis.span(place)
