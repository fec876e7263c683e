"""Whether the call of a composition fits its signature."""

from collections.abc import Iterator, Mapping
from typing import Any

from clinker_engine.analysis.checks.inputs import cycle
from clinker_engine.analysis.checks.route_merge import hidden_layout_advice, layout_difference
from clinker_engine.analysis.compositions import compositions_below
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Input, Node, Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.document import read_document
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.composition import CompositionParameter, InputPort, ResourceSlot
from clinker_engine.config.model.nodes import CompositionNode
from clinker_engine.config.tree import Place, Scalar, YamlNode
from clinker_engine.diagnostics.codes import compositions as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Elsewhere, Related
from clinker_engine.text.wording import listed, nearest
from clinker_engine.values.types import ANY, UNKNOWN
from clinker_engine.workspace.files import Unreadable

_VALUE_TYPES: Mapping[str, tuple[type, ...]] = {"int": (int,), "float": (int, float), "bool": (bool,)}


def check_call(node: Node[CompositionNode]) -> Iterator[Problem]:
    body, model = node.body, node.model
    signature = body and body.signature
    if not (
        body and signature and "_compose" not in getattr(body.document and body.document.model, "broken", ())
    ):
        return
    yield from _bindings(model, "inputs", "input port", signature.inputs)
    yield from _bindings(model, "config", "parameter", signature.config_schema)
    yield from _bindings(model, "resources", "resource slot", signature.resources_schema)
    for name, value in model.config.items():
        if name in signature.config_schema and (fault := value_problem(value, signature.config_schema[name])):
            yield Diagnostic(codes.PARAMETER_VALUE, name.place.to(value.place), f"`{name}` {fault}")
    for name, edge in zip(model.inputs, node.inputs, strict=True):
        if name in signature.inputs and edge.columns.complete:
            yield from _port_columns(name, edge, body)


def _bindings(
    call: CompositionNode,
    key: str,
    noun: str,
    declared: Mapping[Text, InputPort | CompositionParameter | ResourceSlot],
) -> Iterator[Problem]:
    given = getattr(call, key)
    unbound = [name for name in declared if name not in given]
    meant = set()
    for name in given:
        if name not in declared:
            meant.add(nearest(name, unbound))
            yield did_you_mean(
                codes.INVALID_CALL, name, f"`{call.use}` has no {noun} `{name}`", unbound, "E103"
            )
    missing = [
        name
        for name in unbound
        if declared[name].required and not declared[name].has("default") and name not in meant
    ]
    if missing and key not in call.broken and call.yaml.complete:
        message = f"`{call.use}` requires the {noun} {listed(missing)}; give it under `{key}`"
        at = call.key_at(key) if key in call.yaml.entries else call.use.place
        yield Diagnostic(codes.INVALID_CALL, at, message, "E103" if key == "resources" else "E104")


def value_problem(value: YamlNode, parameter: CompositionParameter) -> str | None:
    """What is wrong with a parameter's value, as the rest of a sentence."""
    if parameter.broken or (isinstance(value, Scalar) and (value.is_null or not value.known)):
        return None
    given = value.value if isinstance(value, Scalar) else value
    if parameter.type == "int" and isinstance(given, float):
        return None if given.is_integer() else "is an `int`, so Clinker cuts the fraction off"
    if type(given) not in _VALUE_TYPES.get(parameter.type, (str,)):
        return f"must be of type `{parameter.type}`, or Clinker makes it null"
    allowed = [choice for choice in parameter.enum or () if isinstance(choice, Scalar)]
    if allowed and given not in [choice.value for choice in allowed]:
        return f"should be {listed((choice.text for choice in allowed), 'or')}, though Clinker does not check"
    if (
        parameter.range
        and isinstance(given, int | float)
        and not parameter.range[0] <= given <= parameter.range[1]
    ):
        return (
            f"should be from {parameter.range[0]:g} to {parameter.range[1]:g}, though Clinker does not check"
        )
    return None


def _port_columns(name: Text, edge: Input, body: Graph) -> Iterator[Problem]:
    port, given = body.by_name[name], edge.columns
    at = name.place.to(edge.reference.place) if name.place.chunk is edge.reference.place.chunk else name.place
    faults = []
    for column in port.outgoing.values():
        theirs = given.get(column.name)
        if theirs is None and not given.open:
            faults.append((column, f"has no column `{column.name}`"))
        elif theirs and theirs.type != column.type and {theirs.type, column.type}.isdisjoint((ANY, UNKNOWN)):
            faults.append((column, f"has `{column.name}` as `{theirs.type}`, not `{column.type}`"))
    for column, fault in faults:
        there = Elsewhere(body.source, body.span(port.definitions[column.name]))
        message = f"`{edge.reference}` {fault}, which the port `{name}` requires"
        yield Diagnostic(codes.PORT_COLUMNS, at, message, "E102", related=(Related(there, "required here"),))
    if (
        faults
        or not port.outgoing.complete
        or not (difference := layout_difference(given, port.outgoing, "the port"))
    ):
        return
    readers = [reader for reader, _ in body.readers[name]]
    # These pick their columns by position and make new rows, so only the positions matter.
    by_position = all(reader.kind in ("aggregate", "combine") for reader in readers)
    if not by_position or given.layout[: len(port.outgoing)] != list(port.outgoing):
        harm = "the body reads the wrong columns" if by_position else "the run fails"
        advice = (
            hidden_layout_advice(given, port.outgoing)
            or "a port must declare all its caller's columns, in order"
        )
        message = f"`{edge.reference}` {difference}, so {harm}; {advice}"
        if readers:
            yield Diagnostic(codes.PORT_MISMATCH, at, message)


def check_call_surroundings(graph: Graph) -> Iterator[Problem]:
    for node in graph.of(CompositionNode):
        yield from _resources(node, graph)
        # Rows do not come through `input`, yet Clinker looks for cycles along it.
        named = graph.by_name.get(split(node.model.input)[0])
        apart = all(edge.node not in (None, named and named.name) for edge in node.inputs)
        if named and apart and named.name in graph.downstream(node):
            yield cycle(node, node.model.input.place, named, graph)


def _resources(node: Node[CompositionNode], graph: Graph) -> Iterator[Problem]:
    catalog, signature = graph.catalog, node.body and node.body.signature
    if not (node.body and signature):
        return
    for slot, name in node.model.resources.items():
        if slot not in signature.resources_schema or not (name.known and catalog.complete):
            continue
        if name not in catalog.resources:
            message = f"`clinker.toml` has no `[catalog.resources.{name}]`"
            yield did_you_mean(codes.INVALID_RESOURCE, name, message, catalog.resources, "E103")
        elif not catalog.resources[name].readable:
            message = f'the resource `{name}` has `access = "write"`, but a source must read it'
            yield Diagnostic(codes.INVALID_RESOURCE, name.place, message, "E103")
    for source in node.body.nodes:
        read = source.model.config.resource if source.kind == "source" else None
        declared = signature.resources_schema.get(read) if read else None
        if declared and not declared.required and read not in node.model.resources:
            message = f"the source `{source.name}` reads the slot `{read}`; bind it under `resources`"
            yield Diagnostic(codes.INVALID_RESOURCE, node.model.use.place, message, "E103")


def check_neighbours(graph: PipelineGraph) -> Iterator[Problem]:
    calls: list[Node[Any]] = [*graph.of(CompositionNode)]
    if not (calls and graph.source.path):
        return
    first, used = calls[0], set()
    folder = (graph.invocation.fixes_workspace and graph.catalog.root) or graph.source.path.parent
    for call in calls:
        if call.body and call.body.source.path not in used:
            used.add(call.body.source.path)
            calls += call.body.of(CompositionNode)
    # The folders of a thousand tenants are too many to list on each keystroke.
    for path in compositions_below(folder, graph.workspace, graph.catalog.channel_parents):
        try:
            file = None if path in used else read_document(graph.workspace.read(path), {}, "composition")
        except Unreadable:
            continue
        if file and (fault := next((one for one in file.diagnostics if one.code.rejected), None)):
            name = path.relative_to(folder).as_posix()
            message = (
                f"Clinker reads every composition in its workspace, and refuses `{name}`; fix or move it"
            )
            there = Related[Place](Elsewhere(file.source, file.span(fault.at)), fault.message)
            yield Diagnostic(codes.BROKEN_NEIGHBOUR, first.model.use.place, message, related=(there,))
