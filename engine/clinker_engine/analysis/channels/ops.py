"""Applies the patches, ops and resources of layers to a pipeline's nodes, in Clinker's order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from clinker_engine.analysis.channels import quirks
from clinker_engine.analysis.channels.patches import Patcher
from clinker_engine.analysis.channels.shape_faults import op_faults
from clinker_engine.analysis.channels.tenant import NodeChange, Setting
from clinker_engine.analysis.channels.trees import Implied
from clinker_engine.analysis.compositions import read_composition
from clinker_engine.analysis.edges import references_of, split
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.document import Document
from clinker_engine.config.edits import retyped
from clinker_engine.config.model import ops
from clinker_engine.config.model.base import NameKind, Text
from clinker_engine.config.model.composition import Composition, CompositionSignature
from clinker_engine.config.model.layers import Group, Overlay
from clinker_engine.config.model.nodes import CompositionNode, NodeConfig, SinkNode, SourceNode
from clinker_engine.config.model.patches import SourcePatch
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes.channels import INVALID_OP, INVALID_OVERRIDE, INVALID_PATCH
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.wording import an, listed, nearest


class EditedNodes(NamedTuple):
    """The nodes after a change."""

    # The change. None for the pipeline itself.
    at: Place | None
    nodes: tuple[NodeConfig, ...]
    # The compositions whose sources are patched, by the name of their call.
    bodies: Mapping[str, Document]


class OpApplier:
    """What cannot be applied is reported, and then left out or applied to the node that was likely meant."""

    def __init__(self, base: Analysis, document: Document, layers: Sequence[Document]) -> None:
        self._base, self._document, self._layers = base, document, tuple(layers)
        self._nodes: list[Any] = list(document.nodes)
        self._bodies: dict[str, Document] = {}
        # The layer and the op that are being applied.
        self._layer, self._op = document, ""
        self._anchors: list[tuple[Place, Place]] = []
        # Where the pipeline's file shows each node: an added one, at the node that it was put beside.
        self._shown_at = {str(node.name): node.name.place for node in reversed(document.nodes)}
        self._pipeline = cast(Pipeline, document.model)
        self._elsewhere = self._pipeline.key_at("nodes")
        self._schema_files: list[Document] = []
        # The sources and sinks that ops have brought.
        self._brought: set[str] = set()
        self.problems: list[Problem] = []
        self.versions = [EditedNodes(None, document.nodes, {})]
        self.changes: dict[str, tuple[NodeChange, ...]] = {}
        # False once a change could not be made as written.
        self.faithful = True

    def apply(self, settings: Mapping[str, Sequence[Setting]]) -> None:
        patches = [
            (layer, key, patch)
            for layer in self._layers
            if isinstance(layer.model, Overlay)
            for key, patch in layer.model.sources.items()
        ]
        for self._layer, key, patch in patches:
            if "." not in key:
                self._patch(key, patch)
        for layer in self._layers:
            self._layer, model = layer, layer.model
            self.faithful &= not getattr(model, "broken", frozenset()) & {"overrides", "sources"}
            for op in filter(None, model.overrides) if isinstance(model, Overlay | Group) else ():
                self._apply(op)
            self._bind_resources(settings)
        for self._layer, key, patch in patches:
            if "." in key:
                self._patch_body(key, patch)
        self._keep_files()

    @property
    def removed_sinks(self) -> tuple[SinkNode, ...]:
        split_before = {
            one.name for one in self._document.nodes if isinstance(one, SinkNode) and one.config.split
        }
        # A replacement that newly splits its file leaves the whole one unwritten too.
        sinks = (node for node in self._nodes if isinstance(node, SinkNode))
        kept = {sink.name for sink in sinks if not sink.config.split or sink.name in split_before}
        return tuple(
            one for one in self._document.nodes if isinstance(one, SinkNode) and one.name not in kept
        )

    def document(self, version: EditedNodes) -> Document:
        pipeline = self._pipeline
        return self._document.replace(
            model=pipeline.replace(nodes=version.nodes),
            sound=self._document.sound and all(layer.sound for layer in self._layers),
            layers=(*self._layers, *self._schema_files),
            anchors=tuple(self._anchors),
        )

    def _refuse(self, at: Place, message: str, **more: Any) -> None:
        self._report(Diagnostic(INVALID_OP, at, message, ops.CANNOT_APPLY, **more))

    def _report(self, *problems: Problem) -> None:
        self.problems += problems
        self.faithful &= not any(problem.code.rejected for problem in problems)

    def _done(self, name: str, at: Place) -> None:
        self.changes[name] = (*self.changes.get(name, ()), NodeChange(self._op, self._layer, at))
        self.versions.append(EditedNodes(at, tuple(self._nodes), dict(self._bodies)))

    def _anchor(self, part: Place, name: str | None) -> None:
        """Has the pipeline's file show what is wrong in `part` of a layer at its node `name`."""
        self._anchors.append((part, self._shown_at.get(name or "", self._elsewhere)))

    def _index(self, name: str) -> int | None:
        return next((index for index, node in enumerate(self._nodes) if node.name == name), None)

    def _find(self, name: Text, node: str | None = None) -> int | None:
        """The node that `name` names, or else the one that it probably means."""
        node = name if node is None else node
        if (index := self._index(node)) is not None or not name.known:
            return index
        names = [str(one.name) for one in self._nodes]
        if gone := self.changes.get(node):
            where = "" if gone[-1].layer is self._layer else f" in `{gone[-1].layer.source.name}`"
            self._refuse(
                name.place, f"`{node}` is gone by now: an earlier `{gone[-1].op}`{where} took it out"
            )
            return None
        message = f"the pipeline has no node `{node}`"
        if node == name:
            self._report(did_you_mean(INVALID_OP, name, message, names, ops.CANNOT_APPLY))
        else:
            self._refuse(name.place, message)
        return self._index(nearest(node, names) or "")

    def _apply(self, op: ops.Op) -> None:
        self._op, named = op.op, named_node(op)
        self._anchor(op.yaml.place, named and split(named)[0])
        if any(op_faults(op)):
            self.faithful = False
        if isinstance(op, ops.AddOp):
            self._add(op)
        elif named is not None and (index := self._find(named)) is not None:
            if isinstance(op, ops.RemoveOp):
                self._remove(op, index)
            elif isinstance(op, ops.ReplaceOp):
                self._replace(op, index)
            elif isinstance(op, ops.SetOp):
                self._set(op, index)
            elif isinstance(op, ops.BypassOp):
                self._bypass(op, index)
            elif isinstance(op, ops.PatchSchemaOp):
                self._patch_schema(op, index)

    def _add(self, op: ops.AddOp) -> None:
        anchor = op.after or op.before
        index = self._find(anchor) if anchor else None
        reads = op.input
        if anchor and index is None:
            reads = _unknown(anchor)
        elif op.after and index is not None:
            reads = _reference(op.after, self._nodes[index].name)
        elif op.before and index is not None and (reads := _only_input(self._nodes[index])) is None:
            kind = self._nodes[index].kind
            self._refuse(op.before.place, f"`before` needs a node of one input, and this is {an(kind)}")
            reads, index = _unknown(op.before), None
        node: Any = op.node or self._call_of(op, reads)
        if node is None:
            return
        if self._index(node.name) is not None:
            self._refuse(
                node.name.place, f"there is a node `{node.name}` already; rename this, or `replace` that"
            )
            return
        if reads is not None and _only_input(node) is None:
            if node.kind != "unknown":
                key = next(key for key in ("after", "before", "input") if op.has(key))
                message = f"`{key}` cannot give {an(node.kind)} its inputs; leave `{key}` out"
                self._refuse(op.key_at(key), message)
            index = None
        elif reads is not None:
            node = node.replace(input=reads)
        if index is None or anchor is None:
            self._nodes.append(node)
        elif op.after:
            old, new = self._nodes[index].name, _reference(anchor, node.name)
            self._nodes = [_rerouted(reader, old, new) for reader in self._nodes]
            self._nodes.insert(index + 1, node)
        else:
            new = _reference(anchor, node.name)
            self._nodes[index : index + 1] = node, _rerouted(self._nodes[index], str(reads), new)
        self._shown_at[node.name] = self._anchors[-1][1]
        self._placed(node, node.name.place)

    def _call_of(self, op: ops.AddOp, reads: Text | None) -> CompositionNode | None:
        if not (op.composition and op.alias):
            return None
        reads = _unknown(op.alias) if reads is None else reads
        signature = self._signature(op.composition)
        ports = list(signature.inputs) if signature else []
        # Clinker wires a port only if there is no other.
        inputs = {_reference(op.composition, ports[0]): reads} if len(ports) == 1 else {}
        return CompositionNode(
            yaml=op.yaml,
            type="composition",
            name=op.alias,
            input=reads,
            use=op.composition,
            inputs=inputs,
            config=op.config,
        )

    def _composition(self, use: Text) -> Document | None:
        return read_composition(use, self._document, self._base)[0]

    def _signature(self, use: Text) -> CompositionSignature | None:
        file = self._composition(use)
        return file.model.signature if file and isinstance(file.model, Composition) else None

    def _placed(self, node: Any, at: Place) -> None:
        """Clinker wants the inputs of a new node to be there already, whatever later ops add."""
        unknown = [one.text for one in references_of(node) if self._index(one.node) is None]
        for text in unknown:
            self._find(text, split(text)[0])
            node = _rerouted(node, text, _unknown(text))
        self._nodes[self._index(node.name) or 0] = node
        if isinstance(node, SourceNode | SinkNode):
            self._brought.add(node.name)
        self._done(node.name, at)

    def _remove(self, op: ops.RemoveOp, index: int) -> None:
        name, mistakes = self._nodes[index].name, len(self.problems)
        for key, reads in op.rewire.items():
            reader, field = split(key)
            if field != "input":
                fixes = retyped(key.scalar, f"{reader}.input")
                self._refuse(key.place, f"write `{reader}.input`: only that key can be rewired", fixes=fixes)
            if (at := self._find(key, reader)) is None:
                continue
            if _only_input(self._nodes[at]) is None:
                message = f"{an(self._nodes[at].kind)} has no single input to rewire; `replace` it first"
                self._refuse(key.place, message)
            else:
                self._nodes[at] = self._nodes[at].replace(input=reads)
        readers = [self._nodes[at].name for at in self._readers(index)]
        if not readers:
            del self._nodes[index]
        elif mistakes == len(self.problems):
            message = (
                f"{listed(readers)} would still read `{name}`; add `{readers[0]}.input` and its new input "
                "to `rewire`"
            )
            self._refuse(op.target.place, message)
        self._done(name, op.target.place)

    def _readers(self, index: int) -> list[int]:
        name = self._nodes[index].name
        return [at for at, node in enumerate(self._nodes) if at != index and name in named_by(node)]

    def _replace(self, op: ops.ReplaceOp, index: int) -> None:
        node, name = op.node, self._nodes[index].name
        if not op.has("node"):
            return
        if node.name.known and node.name != op.target and op.target == name:
            message = f"a replacement keeps the name of its target; write `{name}`"
            self._refuse(node.name.place, message, fixes=retyped(node.name.scalar, name))
        self._nodes[index] = node = (
            node if node.name == name else node.replace(name=_reference(node.name, name))
        )
        self._placed(node, op.target.place)

    def _set(self, op: ops.SetOp, index: int) -> None:
        node = self._nodes[index]
        if node.kind not in ("transform", "aggregate", "combine", "unknown"):
            self._refuse(op.target.place, f"{an(node.kind)} has no `config.cxl` to set; `replace` it instead")
        elif node.kind != "unknown" and "field" not in op.broken:
            config = node.config.replace(cxl=op.value, broken=node.config.broken - {"cxl"})
            self._nodes[index] = node.replace(config=config)
            self._done(node.name, op.target.place)

    def _bypass(self, op: ops.BypassOp, index: int) -> None:
        node, readers = self._nodes[index], self._readers(index)
        reads, names = _only_input(node), [self._nodes[at].name for at in readers]
        if reads is None:
            self._refuse(op.target.place, f"only a node of one input can be bypassed, not {an(node.kind)}")
        elif len(readers) != 1:
            fault = f"is read by {listed(names)}" if names else "has no reader"
            message = f"`{node.name}` {fault}, but `bypass` needs just one reader; use `remove`"
            self._refuse(op.target.place, message)
        elif _only_input(reader := self._nodes[readers[0]]) is None:
            message = f"its reader `{reader.name}` has no single input; `replace` that, then `remove` this"
            self._refuse(op.target.place, message)
        else:
            self._nodes[readers[0]] = reader.replace(input=reads)
            del self._nodes[index]
            self._done(node.name, op.target.place)

    def _patch_schema(self, op: ops.PatchSchemaOp, index: int) -> None:
        node = self._nodes[index]
        if not isinstance(node, SourceNode):
            self._refuse(op.target.place, f"only a source has a schema to patch, and this is {an(node.kind)}")
            return
        patcher = self._patcher(index)
        patcher.change_columns(op.schema, op.key_at("schema"))
        self._report(*(problem.replace(clinker_code=ops.CANNOT_APPLY) for problem in patcher.problems))

    def _patcher(self, index: int) -> Patcher:
        source = self._nodes[index]
        own = self._base.by_name.get(source.name)
        file = own.schema_file if own and own.model.config.schema is source.config.schema else None
        self._schema_files += [file] if file else []

        def after(at: Place) -> None:
            self._nodes[index], _ = patcher.result()
            self._done(source.name, at)

        patcher = Patcher(source, file.tree if file else None, after)
        return patcher

    def _source_named(self, key: Text, sources: Mapping[str, int]) -> int | None:
        if key not in sources:
            message = f"the pipeline has no source `{key}`"
            self._report(
                did_you_mean(INVALID_PATCH, key, message, [*sources, *self._inner_sources()], "E230")
            )
        return sources.get(key)

    def _inner_sources(self) -> Iterator[str]:
        for call in self._base.of(CompositionNode):
            yield from (f"{call.name}.{one.name}" for one in (call.body.of(SourceNode) if call.body else ()))

    def _patch(self, key: Text, patch: SourcePatch) -> None:
        self._op = "sources"
        self._anchor(key.place.to(patch.yaml.place), key)
        if (index := self._source_named(key, _sources_in(self._nodes))) is not None:
            patcher = self._patcher(index)
            patcher.apply(patch)
            self._report(*patcher.problems, *patcher.result()[1])

    def _patch_body(self, key: Text, patch: SourcePatch) -> None:
        self._op, (name, _) = "sources", split(key)
        self._anchor(key.place.to(patch.yaml.place), name)
        index, own = self._index(name), self._base.by_name.get(name)
        call = None if index is None else self._nodes[index]
        if not (own and own.kind == "composition"):
            self._source_named(key, {})
        elif isinstance(call, CompositionNode) and (
            body := self._bodies.get(name) or self._composition(call.use)
        ):
            sources = {f"{name}.{inner}": at for inner, at in _sources_in(body.nodes).items()}
            if (at := self._source_named(key, sources)) is None or not isinstance(body.model, Composition):
                return
            nodes: list[Any] = list(body.nodes)
            anchor = (key.place.to(patch.yaml.place), nodes[at].name.place)
            model, changed = body.model, body.replace(layers=(self._layer,), anchors=(anchor, *body.anchors))

            def after(place: Place) -> None:
                nodes[at], _ = patcher.result()
                self._bodies[name] = changed.replace(model=model.replace(nodes=tuple(nodes)))
                self._done(key, place)

            patcher = Patcher(nodes[at], None, after)
            patcher.apply(patch)
            self._report(*patcher.problems, *patcher.result()[1])

    def _bind_resources(self, settings: Mapping[str, Sequence[Setting]]) -> None:
        self._op = "resources"
        for key, given in getattr(self._layer.model, "resources", {}).items():
            name, slot = split(key)
            index = self._index(name)
            self._anchor(key.place.to(given.yaml.place), name)
            slots = self._slots(index)
            if not slot or "." in slot or slots is None:
                continue
            if slot not in slots or index is None:
                known = [
                    f"{one.name}.{each}"
                    for at, one in enumerate(self._nodes)
                    for each in self._slots(at) or ()
                ]
                is_call = index is not None and self._nodes[index].kind == "composition"
                message = f"no call of a composition has the resource slot `{key}`"
                self._report(
                    did_you_mean(
                        INVALID_OVERRIDE, key, message, known, "E103" if is_call else ops.CANNOT_APPLY
                    )
                )
            elif any(one.layer is self._layer for one in settings.get(f"resources.{key}", ())):
                call = self._nodes[index]
                bound = {**call.resources, _reference(key, slot): given.value}
                self._nodes[index] = call.replace(resources=bound)
                self._done(name, key.place)

    def _slots(self, index: int | None) -> list[str] | None:
        """The resource slots of a node. None where they are not known."""
        if index is None or not isinstance(call := self._nodes[index], CompositionNode):
            return []
        signature = self._signature(call.use)
        return list(signature.resources_schema) if signature and not signature.broken else None

    def _keep_files(self) -> None:
        for index, node in enumerate(self._nodes):
            if node.name in self._brought and isinstance(node, SourceNode | SinkNode):
                old = self._base.by_name.get(node.name)
                if old and old.kind == node.kind:
                    self._nodes[index], problems = quirks.keep_files_of_base(node, old.model)
                    self._report(*problems)
                else:
                    self._report(quirks.has_no_file(node))
        self.versions[-1] = self.versions[-1]._replace(nodes=tuple(self._nodes))


def named_node(op: ops.Op) -> Text | None:
    """The node that an op changes, or beside which it adds one."""
    if isinstance(op, ops.AddOp):
        return op.after or op.before or op.input
    target: Text = getattr(op, "target")  # noqa: B009
    return target


def _sources_in(nodes: Sequence[NodeConfig]) -> dict[str, int]:
    return {str(node.name): index for index, node in enumerate(nodes) if isinstance(node, SourceNode)}


def _only_input(node: NodeConfig) -> Text | None:
    reads = getattr(node, "input", None)
    return reads if isinstance(reads, Text) else None


def named_by(node: NodeConfig) -> list[str]:
    """The nodes that Clinker takes a node to read: for a composition, `input` and not `inputs`."""
    if isinstance(node, CompositionNode):
        return [split(node.input)[0]]
    return [reference.node for reference in references_of(node)]


def _rerouted(node: Any, old: str, new: Text) -> Any:
    """`node`, reading `new` wherever it read `old`."""
    changes: dict[str, object] = {}
    for key in ("input", "inputs", "body", "header"):
        written = getattr(node, key, None)
        if isinstance(written, dict) and old in written.values():
            changes[key] = {alias: new if text == old else text for alias, text in written.items()}
        elif isinstance(written, tuple) and old in written:
            changes[key] = tuple(new if text == old else text for text in written)
        elif written == old:
            changes[key] = new
    return node.replace(**changes) if changes else node


def _reference(cause: Text, name: str) -> Text:
    scalar = cause.scalar
    return Text.of(Implied(scalar.chunk, scalar.start, scalar.end, name, "", True), NameKind.INPUT)


def _unknown(cause: Text) -> Text:
    """An input whose mistake has been reported, so that nothing follows from it."""
    text = _reference(cause, "")
    text.known = False
    return text
