"""The files that change a pipeline for a tenant: a channel's manifest, its overlays, and groups."""

from typing import ClassVar

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NO_KEYS,
    NOT_NULL,
    Between,
    NameKind,
    NodeReference,
    Retired,
    Section,
    Text,
)
from clinker_engine.config.model.common import VariableType
from clinker_engine.config.model.ops import AnyOp
from clinker_engine.config.model.patches import SourcePatch
from clinker_engine.config.tree import YamlNode

PipelineId = Annotated[Text, NameKind.PIPELINE_ID]
Overridden = Annotated[Text, NameKind.OVERRIDDEN_VARIABLE]
FixedFlag = Annotated[bool, "Whether higher layers are kept from changing it."]
# An op whose `op` is broken decodes as None.
Ops = Annotated[tuple[AnyOp | None, ...], "Changes to the nodes, applied in order."]


class ParameterValue(Section):
    """A value for a parameter of a composition."""

    value: Annotated[YamlNode, "The value, of the parameter's type."]
    fixed: FixedFlag = False


class ResourceValue(Section):
    """A file for a resource slot of a composition."""

    value: Annotated[Text, "A resource that `clinker.toml` lists.", NameKind.RESOURCE_ID]
    fixed: Annotated[FixedFlag, "Whether it holds against higher layers.", NOT_NULL] = False


class VariableValue(Section):
    """Another default for a variable that the pipeline declares."""

    type: Annotated[VariableType, "Its type, as the pipeline declares it."]
    default: Annotated[YamlNode | None, "Its value. Without one the lower layer's value stays."] = None
    fixed: FixedFlag = False


class VariableValues(Section):
    """Other defaults for the pipeline's variables, by scope."""

    static: Annotated[dict[Overridden, VariableValue], "Those read as `$vars.NAME`."] = NO_KEYS
    pipeline: Annotated[dict[Overridden, VariableValue], "Those read as `$pipeline.NAME`."] = NO_KEYS
    source: Annotated[
        dict[NodeReference, dict[Overridden, VariableValue]], "Those read as `$source.NAME`, for each source."
    ] = NO_KEYS
    record: Annotated[dict[Overridden, VariableValue], "Those read as `$record.NAME`."] = NO_KEYS


class Layer(Section):
    """What every layer may set. Groups come first, then the manifest, then the overlay; the last wins."""

    config: Annotated[
        dict[Annotated[Text, NameKind.CALL_ARGUMENT], ParameterValue],
        "Parameters of compositions, as `CALL.PARAMETER`.",
        "config:\n  grade.limit: {value: 30}",
    ] = NO_KEYS
    vars: Annotated[
        VariableValues,
        "Other defaults for the pipeline's variables.",
        "vars:\n  static:\n    currency: {type: string, default: CHF}",
    ] = VariableValues()
    resources: Annotated[
        dict[Annotated[Text, NameKind.CALL_SLOT], ResourceValue],
        "The files that compositions read, as `CALL.SLOT`.",
        "resources:\n  lookup.rates: {value: acme_rates}",
        NOT_NULL,
    ] = NO_KEYS

    retired: ClassVar = {"fixed": Retired("write `fixed: true` beside the `value` that it fixes")}


class ManifestHeader(Section):
    """The channel's name, and the pipelines that it runs."""

    name: Annotated[Text, "Its id in `[catalog.channels]` of `clinker.toml`.", NameKind.CHANNEL_ID]
    targets: Annotated[
        tuple[PipelineId, ...], "The ids of its pipelines. Each needs one overlay in this folder."
    ] = ()


class Manifest(Layer):
    """A Clinker channel: one tenant's name, labels, and values for all its pipelines."""

    channel: Annotated[
        ManifestHeader, "Its name and pipelines.", "channel:\n  name: tenant.acme\n  targets: [sales.orders]"
    ]
    labels: Annotated[
        dict[Text, YamlNode], "What the selectors of groups read.", "labels: {plan: gold, seats: 40}"
    ] = NO_KEYS

    retired: ClassVar = Layer.retired | {
        "overrides": Retired("ops belong in the overlay of the pipeline that they change"),
        "sources": Retired("patches belong in the overlay of the pipeline that they change"),
    }


class OverlayHeader(Section):
    """The pipeline that an overlay changes."""

    target: Annotated[PipelineId, "Its id in `[catalog.pipelines]` of `clinker.toml`."]


class Overlay(Layer):
    """A Clinker overlay: how one pipeline differs for one tenant."""

    channel: Annotated[OverlayHeader, "The pipeline that it changes.", "channel:\n  target: sales.orders"]
    sources: Annotated[
        dict[Annotated[Text, NameKind.PATCHED_SOURCE], SourcePatch],
        "Changes to sources, by name; inside a composition, as `CALL.SOURCE`.",
    ] = NO_KEYS
    overrides: Ops = ()


class GroupTargets(Section):
    """What a group can apply to. It needs at least one id."""

    pipelines: Annotated[tuple[PipelineId, ...], "Ids of `[catalog.pipelines]`."] = ()
    compositions: Annotated[
        tuple[Annotated[Text, NameKind.COMPOSITION_ID], ...],
        "Ids of `[catalog.compositions]`: it applies to the pipelines that call them.",
    ] = ()


class GroupHeader(Section):
    """The group's name, and where it applies."""

    name: Annotated[Text, "What `--group` calls it."]
    targets: Annotated[GroupTargets, "What it can apply to.", "targets: {pipelines: [sales.orders]}"] = (
        GroupTargets()
    )
    match: Annotated[
        Text | None,
        "A CXL test of a channel's labels. Without one, only `--group` applies it.",
        'match: plan == "gold"',
    ] = None
    priority: Annotated[
        int, "Of two groups, the higher wins; then the later name.", Between(-(2**63), 2**63 - 1), NOT_NULL
    ] = 0


class Group(Layer):
    """A Clinker group: values and ops that several tenants share."""

    group: Annotated[GroupHeader, "Its name, and where it applies."]
    overrides: Ops = ()

    retired: ClassVar = Layer.retired | {
        "sources": Retired("only an overlay patches sources; a group can use the op `patch_schema`")
    }
