"""The inside of a `.comp.yaml` file."""

from collections.abc import Iterator

from clinker_engine.analysis.binding.calls import result_of
from clinker_engine.analysis.checks.composition_calls import value_problem
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.variables import shared
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.model.composition import Composition, CompositionSignature
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.config.model.source import MATCHERS
from clinker_engine.diagnostics.codes import compositions as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.values.types import UNKNOWN


def check_body(graph: Graph) -> Iterator[Problem]:
    composition = graph.document and graph.document.model
    if not isinstance(composition, Composition):
        return
    signature = composition.signature
    if composition.nodes:
        yield from _outputs(signature, graph)
    elif "nodes" not in composition.broken and composition.yaml.complete:
        yield Diagnostic(
            codes.EMPTY_BODY, composition.at("nodes"), "a composition needs at least one node", "E111"
        )
    for source in graph.of(SourceNode):
        yield from _source(source, signature)
    for sink in graph.of(SinkNode):
        message = "a sink inside a composition fails the run; give its rows to the caller through `outputs`"
        yield Diagnostic(codes.FAILING_BODY, sink.model.at("type"), message)
    for name, parameter in signature.config_schema.items():
        if parameter.default and (fault := value_problem(parameter.default, parameter)):
            yield Diagnostic(codes.PARAMETER_VALUE, parameter.at("default"), f"`{name}` {fault}")
    yield from _scoped_variables(signature, graph)


def _outputs(signature: CompositionSignature, graph: Graph) -> Iterator[Problem]:
    if "outputs" in signature.broken or "" in graph.by_name or not signature.yaml.entries:
        return
    if not signature.outputs:
        message = "a composition without `outputs` fails the run; add `outputs: {out: NODE}`"
        yield Diagnostic(codes.FAILING_BODY, signature.at("outputs"), message)
    result = result_of(graph)
    for output in signature.outputs.values():
        name = split(output.ref)[0]
        node = graph.by_name.get(name)
        if node is None:
            own = [other.name for other in graph.nodes if other.kind != "port"]
            yield did_you_mean(
                codes.FAILING_BODY, output.ref, f"there is no node `{name}`, so a run fails", own
            )
        elif node.kind in ("route", "cull", "port"):
            message = (
                f"an output straight from the {node.kind} `{name}` fails the run; put a transform after it"
            )
            yield Diagnostic(codes.FAILING_BODY, output.ref.place, message)
        elif node is not result and not graph.readers[name]:
            message = (
                "a composition can give only one stream, and a second fails the run; branch in the caller"
            )
            yield Diagnostic(codes.FAILING_BODY, output.ref.place, message)


def _source(node: Node[SourceNode], signature: CompositionSignature) -> Iterator[Problem]:
    config = node.model.config
    direct = next((key for key in MATCHERS if config.has(key)), None)
    if direct or config.resource is None:
        message = (
            "a source in a composition cannot name its files; write only `resource: SLOT`, declare that in "
            "`resources_schema`, and bind it in each call"
        )
        if direct or not config.broken:
            yield Diagnostic(codes.INVALID_RESOURCE, config.key_at(direct or "type"), message, "E103")
    elif config.transport and config.transport.kind != "file":
        message = "a resource is a file; remove `transport`"
        yield Diagnostic(codes.INVALID_RESOURCE, config.key_at("transport"), message, "E103")
    elif config.resource.known and config.resource not in signature.resources_schema:
        message = f"`resources_schema` has no slot `{config.resource}`"
        yield did_you_mean(
            codes.INVALID_RESOURCE, config.resource, message, signature.resources_schema, "E103"
        )


def check_pipeline_resources(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(SourceNode):
        if node.model.config.resource is not None:
            message = (
                "only a source in a composition reads a `resource`; write `path`, `paths`, `glob` or `regex`"
            )
            at = node.model.config.yaml.entries["resource"].place
            yield Diagnostic(codes.INVALID_RESOURCE, at, message, "E103")


def _scoped_variables(signature: CompositionSignature, graph: Graph) -> Iterator[Problem]:
    offered = graph.caller.variables if graph.caller else None
    if offered is None:
        return
    for variable in shared(signature):
        theirs = offered.get(variable.key)
        if theirs is None:
            message = f"no transform of the caller `declares` `${variable.key}`"
            yield Diagnostic(codes.SCOPED_VARIABLE, variable.name.place, message, "E174")
        elif theirs != variable.type and UNKNOWN not in (theirs, variable.type):
            message = f"the caller declares `${variable.key}` as `{theirs}`; the types must be the same"
            yield Diagnostic(codes.SCOPED_VARIABLE, variable.section.at("type"), message, "E174")
