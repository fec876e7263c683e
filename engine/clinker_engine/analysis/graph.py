"""The nodes of a file together, and everything that is known about that file."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from clinker_engine.analysis.node import Input, Node
from clinker_engine.analysis.node_table import NO_NODES, NodeTable
from clinker_engine.analysis.project_config import Catalog
from clinker_engine.analysis.properties import Stream
from clinker_engine.config.document import Document
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.composition import Composition, CompositionSignature
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.tree import Place, YamlNode
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.values.types import Type
from clinker_engine.workspace.file_kinds import KindName
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.invocation import Invocation
from clinker_engine.workspace.settings import Settings

if TYPE_CHECKING:
    from clinker_engine.analysis.channels.tenant import Tenant

Model = TypeVar("Model")


class Caller(Record):
    """The nodes and variables of the file that calls a composition."""

    nodes: Collection[str]
    # By `Variable.key`. None where a declaration is broken.
    variables: Mapping[str, Type] | None


class Graph(Record):
    """The nodes of one file and how they connect. A check of the whole file is given this."""

    source: SourceText
    # None for a `.cxl` file.
    document: Document | None
    settings: Settings
    workspace: Workspace
    table: NodeTable = NO_NODES
    catalog: Catalog = Catalog()
    # Where `use` finds modules.
    rules_folder: Path | None = None
    # For a composition's body, where it is analysed for a call.
    caller: Caller | None = None
    # The layers that were applied, if a channel or a group was asked for.
    tenant: "Tenant | None" = None

    @property
    def nodes(self) -> tuple[Node[Any], ...]:
        """In run order: each after its inputs, and otherwise as written."""
        return self.table.nodes

    @property
    def channel(self) -> str:
        """What `{channel}` stands for in a path."""
        return str((self.tenant and self.tenant.channel) or "")

    @property
    def kind(self) -> KindName:
        return self.document.kind if self.document else "module"

    @property
    def invocation(self) -> Invocation:
        return self.settings.invocation(self.workspace.invocation)

    @property
    def pipeline(self) -> Pipeline | None:
        model = self.document and self.document.model
        return model if isinstance(model, Pipeline) else None

    @property
    def signature(self) -> CompositionSignature | None:
        model = self.document and self.document.model
        return model.signature if isinstance(model, Composition) else None

    def span(self, place: Place) -> Span:
        return self.document.span(place) if self.document else Span(0, 0)

    def overridden(self, key: str) -> YamlNode | None:
        """The value that layers give a parameter or a variable, by its key in `Tenant.settings`."""
        return self.tenant.value(key) if self.tenant else None

    @property
    def by_name(self) -> Mapping[str, Node[Any]]:
        """Each node by its name. If several share one, the first."""
        return self.table.by_name

    @property
    def readers(self) -> Mapping[str, Sequence[tuple[Node[Any], Input]]]:
        """For each node's name, who reads it and through which of their inputs."""
        return self.table.readers

    def where(self, test: Callable[[Node[Any]], object]) -> Sequence[Node[Any]]:
        """The nodes that pass a test, in run order.

        Give it a function of a module that looks only at its node. After an edit, that is run for just the
        nodes that have changed.
        """
        return self.table.memo.where(test)

    def of(self, model: type[Model]) -> Sequence[Node[Model]]:
        """The nodes of one kind, in run order."""
        return self.table.of[model]

    def in_order(self, nodes: Iterable[Node[Any]]) -> list[Node[Any]]:
        """Some of the nodes, sorted into run order."""
        return sorted(nodes, key=self.table.positions.__getitem__)

    def index_of(self, node: Node[Any]) -> int:
        """Where a node is listed. A composition's input ports come first."""
        return self.table.wiring.indexes[self.table.positions[node]]

    @property
    def listed_early(self) -> list[Node[Any]]:
        """The nodes that are listed above one that they name as an input."""
        return [self.nodes[position] for position in self.table.wiring.listed_early]

    @property
    def unread(self) -> list[Node[Any]]:
        """The nodes that no later one names as an input."""
        return [self.nodes[position] for position in self.table.wiring.unread]

    def producers(self, node: Node[Any]) -> list[Node[Any]]:
        return [self.by_name[edge.node] for edge in node.inputs if edge.node is not None]

    def downstream(self, node: Node[Any]) -> set[str]:
        """The names of a node and of every node that its rows can reach."""
        names = {node.name}
        # In run order each node follows its inputs, so one pass finds them all.
        for other in self.nodes:
            if any(edge.node in names for edge in other.inputs):
                names.add(other.name)
        return names

    def stream_from(self, node: Node[Any]) -> Stream:
        """The properties of the rows that leave a node."""
        return self.table.stream(node.name)

    def stream_into(self, node: Node[Any]) -> Stream:
        """The properties of the rows that reach a node through its first input."""
        return self.table.stream(node.inputs[0].node if node.inputs else None)


# What a check takes if it is only for pipelines, and not for compositions too.
PipelineGraph = Annotated[Graph, "pipeline"]


class Analysis(Graph):
    """A graph with its diagnostics, for one version of a file. `workspace.touched` lists what it read."""

    # In order, without those that are ignored. A problem in another file is reported where that is used.
    diagnostics: tuple[Diagnostic[Span], ...] = ()
    # The diagnostics that stop a run, ignored or not.
    blocking_errors: tuple[Diagnostic[Span], ...] = ()
    # Those at which a run that has started is sure to fail, ignored or not.
    run_failures: tuple[Diagnostic[Span], ...] = ()
    # Whether the settings or a comment silence a code at a place.
    ignores: Callable[[Code, Span], bool] = staticmethod(lambda code, at: False)
    # For a `.cxl` file.
    module: Checked | None = None
    # For a manifest, an overlay or a group: a pipeline as it is for the first tenant that this applies to.
    applied: "Analysis | None" = None

    @cached_property
    def stopped(self) -> Mapping[str, Diagnostic[Span]]:
        """The nodes that cannot run, each with the first error in it, above it or outside all nodes."""
        errors = (*self.blocking_errors, *self.run_failures)
        if not (errors and self.document):
            return {}
        document = self.document
        listed = [(self.span(one.yaml.place), one) for one in document.nodes if document.owns(one.yaml.place)]
        # A node that a layer brings is shown at the name of one that is in this file.
        brought = [
            (self.span(one.yaml.place), one) for one in document.nodes if document.layer_of(one.yaml.place)
        ]
        starts = [span.start for span, _ in listed]
        own: dict[models.NodeConfig | None, Diagnostic[Span]] = {}
        for error in errors:
            index = bisect_right(starts, error.at.start) - 1
            inside = index >= 0 and listed[index][0].touches(error.at.start)
            named = [self.by_name[name].model for name in error.nodes]
            named += [model for span, model in brought if span.touches(error.at.start)]
            named += [listed[index][1]] if inside and not error.nodes else []
            for model in named or [None]:
                own.setdefault(model, error)
        stopped: dict[str, Diagnostic[Span]] = {}
        for node in self.nodes:
            inherited = (stopped.get(edge.node or "") for edge in node.inputs)
            if first := own.get(node.model) or next(filter(None, inherited), own.get(None)):
                stopped.setdefault(node.name, first)
        return stopped
