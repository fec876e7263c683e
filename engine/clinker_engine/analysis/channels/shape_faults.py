"""The mistakes that a layer's own text shows, beyond those of its keys and types."""

from collections.abc import Iterator, Mapping
from typing import Any

from clinker_engine.analysis.channels.patches import column_fault, record_fault
from clinker_engine.analysis.node import Problem
from clinker_engine.config.edits import removal
from clinker_engine.config.model import ops
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.layers import Group, Layer, Manifest, Overlay
from clinker_engine.config.model.patches import ColumnPatch, RecordTypePatch
from clinker_engine.diagnostics.codes import channels as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic

_CREDENTIALS = frozenset({"credential", "credentials", "credential_profile", "profile", "secret", "token"})


def shape_faults(layer: Layer) -> Iterator[Problem]:
    for key in layer.resources:
        parts = key.split(".")
        if len(parts) != 2 or not all(parts):
            yield Diagnostic(codes.INVALID_OVERRIDE, key.place, "a resource is bound as `CALL.SLOT`")
        elif parts[1].lower().replace("-", "_") in _CREDENTIALS:
            yield Diagnostic(codes.INVALID_OVERRIDE, key.place, "a layer cannot choose credentials")
    if isinstance(layer, Manifest) and not (layer.channel.targets or layer.channel.broken):
        message = "a channel needs `targets`: the ids of its pipelines"
        at = (
            layer.channel.at("targets")
            if "targets" in layer.channel.yaml.entries
            else layer.key_at("channel")
        )
        yield Diagnostic(codes.INVALID_CHANNEL, at, message)
    if isinstance(layer, Group) and not layer.group.broken:
        header = layer.group
        if not (header.targets.pipelines or header.targets.compositions):
            message = "a group needs `targets`, with the ids of `pipelines` or `compositions`"
            at = header.at("targets") if "targets" in header.yaml.entries else layer.key_at("group")
            yield Diagnostic(codes.INVALID_CHANNEL, at, message)
    for op in filter(None, layer.overrides) if isinstance(layer, Overlay | Group) else ():
        yield from op_faults(op)
    for patch in layer.sources.values() if isinstance(layer, Overlay) else ():
        yield from _change_faults(patch.schema)
        yield from _change_faults(patch.records)


def op_faults(op: ops.Op) -> Iterator[Problem]:
    if isinstance(op, ops.PatchSchemaOp):
        yield from _change_faults(op.schema)
        if not (op.schema or op.broken):
            yield Diagnostic(codes.INVALID_OP, op.at("schema"), "`schema` must change at least one column")
    if not isinstance(op, ops.AddOp) or op.broken - {"node"}:
        return

    def surplus(key: str, message: str) -> Problem:
        return Diagnostic(codes.INVALID_OP, op.key_at(key), message, ops.CANNOT_APPLY, removal(op.yaml, key))

    def lacks(message: str) -> Problem:
        return Diagnostic(codes.INVALID_OP, op.at("op"), message, ops.CANNOT_APPLY)

    anchors = [key for key in op.yaml.entries if key in ("after", "before", "input") and op.has(key)]
    yield from (surplus(key, f"`{anchors[0]}` already says where the node goes") for key in anchors[1:])
    if op.node:
        given = (key for key in ("composition", "alias", "config") if getattr(op, key))
        yield from (
            surplus(key, f"`{key}` is for adding a composition, and not beside `node`") for key in given
        )
    elif not op.composition:
        yield lacks("`add` needs a `node` or a `composition`")
    elif not op.alias:
        yield lacks("an added composition needs an `alias` as its name")
    elif not anchors:
        yield lacks("an added composition needs `after`, `before` or `input`")


def _change_faults(changes: Mapping[Text, Any]) -> Iterator[Problem]:
    for name, change in changes.items():
        if isinstance(change, RecordTypePatch):
            yield from _change_faults(change.columns)
        if isinstance(change, ColumnPatch | RecordTypePatch) and not change.broken:
            fault = column_fault(change) if isinstance(change, ColumnPatch) else record_fault(change)
            if fault:
                yield Diagnostic(codes.INVALID_PATCH, name.place.to(change.place), fault)
