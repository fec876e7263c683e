"""A `.comp.yaml` file: nodes that pipelines call as one step."""

from typing import Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    InputName,
    OutputPortName,
    PortName,
    Section,
    Text,
    VariableName,
)
from clinker_engine.config.model.common import VariableType
from clinker_engine.config.model.nodes import AnyNode
from clinker_engine.config.model.schema import ColumnConfig
from clinker_engine.config.model.traits import ROW_BY_ROW
from clinker_engine.config.tree import YamlNode

Description = Annotated[Text | None, "A note for those who call it."]
Required = Annotated[bool, "Whether every call must give it.", NOT_NULL]


class InputPort(Section):
    """A stream that the caller supplies. The nodes read it by the port's name."""

    traits = ROW_BY_ROW
    schema: Annotated[
        tuple[ColumnConfig, ...] | None, "Its columns. List all that the caller has, in order."
    ] = None
    required: Required = False
    description: Description = None


class OutputPort(Section):
    """A stream that the caller gets."""

    shorthand = "ref"
    ref: Annotated[InputName, "The node whose rows leave here."]
    description: Description = None


class CompositionParameter(Section):
    """A value that the caller sets in `config`, read in CXL as `$config.NAME`."""

    type: Annotated[Literal["string", "int", "float", "bool", "path"], "Its type."]
    required: Required = False
    default: Annotated[YamlNode | None, "Its value when a call gives none."] = None
    enum: Annotated[tuple[YamlNode, ...] | None, "The values that it is meant to take."] = None
    range: Annotated[tuple[float, float] | None, "Its least and its greatest value.", "range: [0, 1]"] = None
    description: Description = None


class ResourceSlot(Section):
    """A file that the caller supplies, for a source among the nodes."""

    kind: Annotated[Literal["file"], "The kind of resource."]
    required: Required = False
    description: Description = None


class SharedVariable(Section):
    """A variable of the caller that the nodes may read."""

    type: Annotated[VariableType, "Its type, as the caller declares it."]


class SharedVariables(Section):
    """The caller's variables that the nodes may read, by scope."""

    pipeline: Annotated[dict[VariableName, SharedVariable], "Those read as `$pipeline.NAME`."] = NO_KEYS
    source: Annotated[dict[VariableName, SharedVariable], "Those read as `$source.NAME`."] = NO_KEYS
    record: Annotated[dict[VariableName, SharedVariable], "Those read as `$record.NAME`."] = NO_KEYS


class CompositionSignature(Section):
    """What a composition takes and gives."""

    name: Annotated[Text, "The composition's name."]
    inputs: Annotated[dict[PortName, InputPort], "The streams that it reads, by port."] = NO_KEYS
    outputs: Annotated[
        dict[OutputPortName, OutputPort], "The streams that it gives.", "outputs: {out: clean}"
    ] = NO_KEYS
    config_schema: Annotated[
        dict[VariableName, CompositionParameter],
        "Its parameters.",
        "config_schema:\n  limit: {type: int, default: 100}",
    ] = NO_KEYS
    resources_schema: Annotated[dict[Text, ResourceSlot], "The files that a call supplies, by slot."] = (
        NO_KEYS
    )
    scoped_vars: Annotated[SharedVariables, "The caller's variables that it reads."] = SharedVariables()


class Composition(Section):
    """A Clinker composition: nodes that pipelines call as one step."""

    _compose: Annotated[CompositionSignature, "What the composition takes and gives."]
    nodes: Annotated[tuple[AnyNode, ...], "Its steps. They read its input ports by name."] = ()

    @property
    def signature(self) -> CompositionSignature:
        return self._compose
