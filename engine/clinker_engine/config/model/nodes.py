"""The kinds of node. Each doc string is what an editor shows for its `type`."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    Argument,
    CalledPort,
    FilePath,
    InputName,
    NameKind,
    NodeName,
    Notes,
    Qualifier,
    Retired,
    Section,
    Tagged,
    Text,
)
from clinker_engine.config.model.groups import AggregateConfig, CullConfig, ReshapeConfig
from clinker_engine.config.model.route_merge_combine import (
    CombineConfig,
    EnvelopeConfig,
    MergeConfig,
    RouteConfig,
)
from clinker_engine.config.model.sink import SinkConfig
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.config.model.traits import ROW_BY_ROW, Traits
from clinker_engine.config.model.transform import TransformConfig
from clinker_engine.config.tree import YamlNode

_TYPE = "The kind of node."
OneInput = Annotated[InputName, "The node to read, or one of its ports as `node.port`.", "input: orders"]


class NodeConfig(Section):
    """One step of a pipeline."""

    # As `type`, but `sink` for both its spellings.
    kind: ClassVar[str]
    traits: ClassVar[Traits]

    type: Annotated[str, _TYPE]
    name: Annotated[NodeName, "The name that other nodes read it by: unique, and without a dot."]
    description: Annotated[Text | None, "A note for readers."] = None
    _notes: Notes = None


class SourceNode(NodeConfig):
    """Reads rows from files, and gives them the columns and types of its `schema`."""

    kind = "source"
    traits = ROW_BY_ROW
    type: Annotated[Literal["source"], _TYPE]
    config: Annotated[SourceConfig, "What to read, and its columns."]


class TransformNode(NodeConfig):
    """Runs CXL on each row, to compute columns and to filter. It streams, and passes every column on."""

    kind = "transform"
    traits = ROW_BY_ROW
    type: Annotated[Literal["transform"], _TYPE]
    input: OneInput
    config: Annotated[TransformConfig, "The CXL to run."]


class ReshapeNode(NodeConfig):
    """Changes rows and adds new ones, group by group.

    It is blocking: it holds all its input, grouped by `partition_by`, before any row leaves. Each rule tests
    each original row, and may `mutate` it and `synthesize` another. Nothing cascades: no rule sees what a
    rule changed or added, so chain a second reshape to build on the result.
    """

    kind = "reshape"
    traits = Traits(
        keeps_order=False,
        keeps_files=False,
        keeps_documents=True,
        holds_input=True,
        fills_windows=False,
        streams_to_sink=False,
    )
    type: Annotated[Literal["reshape"], _TYPE]
    input: OneInput
    config: Annotated[ReshapeConfig, "The groups and the rules."]


class CullNode(NodeConfig):
    """Removes whole groups of rows, and sends them to a side port.

    It is blocking: it holds all its input, grouped by `partition_by`, and tests each group with aggregates.
    Kept groups are read as `NODE`, removed ones as `NODE.PORT`, where `removed_to` names the port. That port
    is not the dead-letter queue: its rows are valid and unchanged, and are lost unless a node reads them.
    """

    kind = "cull"
    traits = Traits(
        keeps_order=False,
        keeps_files=True,
        keeps_documents=True,
        holds_input=True,
        fills_windows=False,
        streams_to_sink=False,
    )
    type: Annotated[Literal["cull"], _TYPE]
    input: OneInput
    config: Annotated[CullConfig, "The groups, the rules and the side port."]


class AggregateNode(NodeConfig):
    """Makes one row of each group: its keys, then what the CXL emits. It groups each input file apart."""

    kind = "aggregate"
    traits = Traits(
        keeps_order=False,
        keeps_files=False,
        keeps_documents=False,
        holds_input=True,
        fills_windows=True,
        streams_to_sink=False,
    )
    type: Annotated[Literal["aggregate"], _TYPE]
    input: OneInput
    config: Annotated[AggregateConfig, "The groups, and what to compute of each."]


class RouteNode(NodeConfig):
    """Sends each row down a branch, by CXL tests. Each branch is a port, read as `NODE.BRANCH`."""

    kind = "route"
    traits = Traits(
        keeps_order=True,
        keeps_files=True,
        keeps_documents=True,
        holds_input=False,
        fills_windows=True,
        streams_to_sink=True,
    )
    type: Annotated[Literal["route"], _TYPE]
    input: OneInput
    config: Annotated[RouteConfig, "The branches."]


class MergeNode(NodeConfig):
    """Makes one stream of several that have the same columns, in the same order."""

    kind = "merge"
    traits = Traits(
        keeps_order=False,
        keeps_files=True,
        keeps_documents=True,
        holds_input=False,
        fills_windows=True,
        streams_to_sink=True,
    )
    type: Annotated[Literal["merge"], _TYPE]
    inputs: Annotated[tuple[InputName, ...], "The nodes or ports to read, in order.", "inputs: [east, west]"]
    config: Annotated[MergeConfig, "The order of the rows."] = MergeConfig()


class CombineNode(NodeConfig):
    """Joins the rows of two to eight inputs. The first input drives, and the others are looked up."""

    kind = "combine"
    traits = Traits(
        keeps_order=False,
        keeps_files=True,
        keeps_documents=False,
        holds_input=True,
        fills_windows=True,
        streams_to_sink=True,
    )
    type: Annotated[Literal["combine"], _TYPE]
    input: Annotated[
        dict[Qualifier, InputName],
        "The nodes to join, each under the qualifier that the CXL calls it by.",
        "input: {orders: clean_orders, products: catalogue}",
    ]
    config: Annotated[CombineConfig, "How rows match, and the columns of a match."]


class EnvelopeNode(NodeConfig):
    """Frames rows as documents, each with a header and a footer. The rows themselves are unchanged."""

    kind = "envelope"
    traits = Traits(
        keeps_order=True,
        keeps_files=True,
        keeps_documents=True,
        holds_input=False,
        fills_windows=False,
        streams_to_sink=False,
    )
    type: Annotated[Literal["envelope"], _TYPE]
    body: Annotated[InputName, "The node whose rows are framed."]
    header: Annotated[InputName | None, "A node whose rows replace each document's header."] = None
    config: Annotated[EnvelopeConfig, "How documents are framed."]

    retired: ClassVar = {
        "trailer": Retired(
            "Clinker cannot read a trailer from a node; compute one in `config.footer`", null_passes=True
        )
    }


class CompositionNode(NodeConfig):
    """Calls the nodes of a `.comp.yaml` file as one step. It has no `config` block of the usual kind."""

    kind = "composition"
    traits = Traits(
        keeps_order=True,
        keeps_files=False,
        keeps_documents=False,
        holds_input=False,
        fills_windows=True,
        streams_to_sink=False,
    )
    type: Annotated[Literal["composition"], _TYPE]
    input: OneInput
    use: Annotated[FilePath, "The composition's file, relative to this one.", "use: clean.comp.yaml"]
    inputs: Annotated[
        dict[CalledPort, InputName], "The node that feeds each of its ports.", "inputs: {rows: orders}"
    ] = NO_KEYS
    config: Annotated[
        dict[Argument, YamlNode], "The value of each of its parameters.", "config: {limit: 100}"
    ] = NO_KEYS
    resources: Annotated[
        dict[Text, Annotated[Text, NameKind.RESOURCE_ID]],
        "For each of its slots, a resource that `clinker.toml` lists.",
    ] = NO_KEYS

    retired: ClassVar = {
        "alias": Retired("the node's `name` already names this call", "E377", null_passes=True),
        "outputs": Retired(
            "the composition's file declares its ports, which are read as `NODE.PORT`",
            "E377",
            null_passes=True,
        ),
    }


class SinkNode(NodeConfig):
    """Writes its input to a file. Older Clinker calls it `output`, and current Clinker `sink`."""

    kind = "sink"
    traits = ROW_BY_ROW
    type: Annotated[Literal["sink", "output"], _TYPE]
    input: OneInput
    config: Annotated[SinkConfig, "What to write, and where."]


class UnknownNode(NodeConfig):
    """A node whose `type` is missing or wrong. It keeps its name and inputs, so no more errors follow."""

    kind = "unknown"
    traits = ROW_BY_ROW
    input: Annotated[InputName | dict[Text, InputName] | None, "What it reads."] = None
    inputs: Annotated[tuple[InputName, ...] | dict[Text, InputName], "What it reads."] = ()
    body: Annotated[InputName | None, "What it reads."] = None


AnyNode = Annotated[
    SourceNode
    | TransformNode
    | ReshapeNode
    | CullNode
    | AggregateNode
    | RouteNode
    | MergeNode
    | CombineNode
    | EnvelopeNode
    | CompositionNode
    | SinkNode
    | UnknownNode,
    Tagged("type", otherwise=UnknownNode),
]
