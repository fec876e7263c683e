"""The ops by which an overlay or a group changes a pipeline's nodes."""

from typing import ClassVar, Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    Argument,
    Cxl,
    FilePath,
    InputName,
    NameKind,
    NodeName,
    NodeReference,
    Rejected,
    Section,
    Tagged,
    Text,
    Typing,
)
from clinker_engine.config.model.nodes import AnyNode
from clinker_engine.config.model.patches import ColumnPatches
from clinker_engine.config.tree import YamlNode

# Clinker's code for an op that it can read, but cannot apply.
CANNOT_APPLY = "E114"

_OP = "What it does."
Target = Annotated[NodeReference, "The node that it changes."]


class Op(Section):
    """One change to a pipeline's nodes."""

    op: Annotated[str, _OP]

    # An op may have the keys of any other, as long as they say nothing.
    null_keys: ClassVar = (
        "node",
        "composition",
        "alias",
        "after",
        "before",
        "input",
        "target",
        "field",
        "value",
    )
    empty_keys: ClassVar = ("config", "rewire", "schema")


class AddOp(Op):
    """Adds a `node`, or a call of a `composition`, at one of `after`, `before` and `input`."""

    op: Annotated[Literal["add"], _OP]
    after: Annotated[NodeReference | None, "It reads this node, whose readers then read it."] = None
    before: Annotated[NodeReference | None, "It reads this node's input, and this node reads it."] = None
    input: Annotated[InputName | None, "It reads this node or port, and no reader moves."] = None
    node: Annotated[AnyNode | None, "The node, as in a pipeline. An anchor overrides its `input`."] = None
    composition: Annotated[FilePath | None, "The composition's file, relative to the pipeline."] = None
    alias: Annotated[NodeName | None, "With `composition`: the name of the call."] = None
    config: Annotated[dict[Argument, YamlNode], "With `composition`: its parameters."] = NO_KEYS


class RemoveOp(Op):
    """Removes a node. Each of its readers needs a new input in `rewire`."""

    op: Annotated[Literal["remove"], _OP]
    target: Target
    rewire: Annotated[
        dict[Annotated[Text, NameKind.READER], InputName],
        "The new input of each reader, as `NODE.input`.",
        "rewire: {out.input: tidy}",
    ] = NO_KEYS


class ReplaceOp(Op):
    """Puts another node, of the same name, in a node's place. Its readers stay."""

    op: Annotated[Literal["replace"], _OP]
    target: Target
    node: Annotated[AnyNode, "The new node, as in a pipeline."]


class SetOp(Op):
    """Gives a transform, an aggregate or a combine other CXL."""

    op: Annotated[Literal["set"], _OP]
    target: Target
    field: Annotated[Literal["config.cxl"], "The key that is set.", Rejected(CANNOT_APPLY)]
    value: Annotated[Cxl, "The whole new CXL.", Typing.BY_SCALAR, Rejected(CANNOT_APPLY)]


class BypassOp(Op):
    """Removes a node that has one input and one reader, and joins the two."""

    op: Annotated[Literal["bypass"], _OP]
    target: Target


class PatchSchemaOp(Op):
    """Adds, renames, changes or removes columns of a source."""

    op: Annotated[Literal["patch_schema"], _OP]
    target: Target
    schema: Annotated[ColumnPatches, "The changes, by column.", "schema:\n  qty: {type: float}"]


AnyOp = Annotated[AddOp | RemoveOp | ReplaceOp | SetOp | BypassOp | PatchSchemaOp, Tagged("op")]
