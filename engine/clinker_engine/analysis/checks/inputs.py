"""What each node reads: nodes, ports, cycles and the order of listing."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.edges import MAIN_PORT, joined, split
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Input, Node, Problem
from clinker_engine.analysis.shared_text import found_in
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.nodes import RouteNode, SinkNode
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes import graph as codes
from clinker_engine.diagnostics.codes.compositions import FAILING_BODY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed, nearest

# Further unknown inputs get no suggestion, since each is a search among all the names.
_MOST_SUGGESTIONS = 20


def check_inputs(graph: Graph) -> Iterator[Problem]:
    unknown, early = 0, []
    for node in _suspects(graph):
        for edge in node.inputs:
            if malformed := _malformed(edge, graph):
                unknown += 1
                problems = [malformed]
            elif edge.node is None:
                unknown += 1
                problems = list(_unconnected(node, edge, graph, suggest=unknown <= _MOST_SUGGESTIONS))
            else:
                producer = graph.by_name[edge.node]
                problems = [_reads_sink(edge, producer)] if producer.kind == "sink" else []
                if not problems and graph.index_of(producer) > graph.index_of(node):
                    early.append((node, edge, producer))
                if edge.node != edge.reference or producer.kind == "route":
                    problems += _port(node, edge, producer, graph)
            yield from (found_in(node, problem) for problem in problems)
    # In a cycle some node must come early, so that is reported first.
    for node, edge, producer in () if unknown else early:
        yield from (found_in(node, problem) for problem in _listed_early(node, edge, producer))


def _suspects(graph: Graph) -> list[Node[Any]]:
    """Leaves out the nodes whose inputs just name nodes further up, none of them a sink or a route."""
    producers: list[Node[Any]] = [*graph.of(SinkNode), *graph.of(RouteNode)]
    readers = (reader for producer in producers for reader, _ in graph.readers[producer.name])
    return graph.in_order({*graph.where(_has_unusual_input), *readers, *graph.listed_early})


def _has_unusual_input(node: Node[Any]) -> bool:
    return any(edge.node != edge.reference for edge in node.inputs)


def _malformed(edge: Input, graph: Graph) -> Problem | None:
    """An input that ends in its dot, or has a second one."""
    text, (name, port) = edge.reference, split(edge.reference)
    if not (text.known and name and (text.endswith(".") or "." in port)) or text in graph.by_name:
        return None
    ports = graph.by_name[name].ports if name in graph.by_name else {}
    named = [joined(name, one) for one in ports if one in port.split(".")]
    choices = named or [joined(name, one) for one in ports]
    advice = f"; write {listed(choices, 'or')}" if choices else ""
    message = f"Clinker refuses `{text}`: an input is `node` or `node.port`{advice}"
    fixes = tuple(fix for choice in choices[:8] for fix in retyped(text.scalar, choice))
    return Diagnostic(codes.UNKNOWN_NODE, text.place, message, None, fixes)


def _unconnected(node: Node[Any], edge: Input, graph: Graph, *, suggest: bool) -> Iterator[Problem]:
    text, (name, port) = edge.reference, split(edge.reference)
    if not text.known or ("." in text and text in graph.by_name):
        return
    if not name:
        yield Diagnostic(
            codes.UNKNOWN_NODE, text.place, "an input must start with the `name` of another node"
        )
        return
    if name in graph.by_name:
        yield cycle(node, edge.reference.place, graph.by_name[name], graph)
        return
    if ("" in graph.by_name and not graph.by_name[""].model.name.known) or (
        graph.signature and "inputs" in graph.signature.broken and not graph.signature.inputs
    ):
        return  # it may mean the node whose name is broken
    at = text.scalar.locate(Span(0, len(name)))
    if graph.caller and name in graph.caller.nodes:
        message = (
            f"`{name}` is a node of the caller, which a composition cannot see; read it through an input port"
        )
        yield Diagnostic(codes.UNKNOWN_NODE, at, message, "E108" if node.kind == "transform" else None)
        return
    meant = _meant(text, node, graph) if suggest else None
    message = f"there is no node `{text if port and meant and '.' not in meant else name}`"
    fixes = retyped(text.scalar, meant) if meant else ()
    advice = f"; did you mean `{meant}`?" if meant else "; an input is the `name` of another node"
    if node.kind == "composition":
        yield Diagnostic(codes.UNKNOWN_NODE, at, message + advice, "E102", fixes)
    elif graph.signature:
        yield Diagnostic(FAILING_BODY, at, f"{message}, so a run fails{advice}", None, fixes)
    else:
        yield Diagnostic(codes.UNKNOWN_NODE, at, message + advice, "E004", fixes)


def _meant(reference: str, reader: Node[Any], graph: Graph) -> str | None:
    """The input that was probably meant, by a port, a file or a similar name. It never closes a cycle."""
    name, port = split(reference)
    below = graph.downstream(reader)
    others = [node for node in graph.nodes if node.name not in below and node.kind != "sink"]
    for node in others:
        if reference in node.ports:
            return f"{node.name}.{reference}"
        if node.kind == "source" and node.model.config.path == reference:
            return node.name
    near = nearest(name, (node.name for node in others))
    return f"{near}.{port}" if near and port in graph.by_name[near].ports else near


def cycle(node: Node[Any], at: Place, producer: Node[Any], graph: Graph) -> Problem:
    if producer is node:
        message, clinker_code = f"`{node.name}` reads itself; name the node before it", "E002"
    else:
        message = f"this closes a cycle: `{producer.name}` is itself made from the rows of `{node.name}`"
        clinker_code = "E003"
    return Diagnostic(codes.CYCLE, at, message, "E107" if graph.signature else clinker_code)


def _reads_sink(edge: Input, sink: Node[Any]) -> Problem:
    message = f"`{sink.name}` is a sink, which passes no rows on, so the run fails"
    if not (sink.inputs and (feeder := sink.inputs[0]).node):
        return Diagnostic(codes.READS_SINK, edge.reference.place, message)
    instead = joined(feeder.node, feeder.port)
    fixes = retyped(edge.reference.scalar, instead)
    return Diagnostic(
        codes.READS_SINK, edge.reference.place, f"{message}; read `{instead}`, as it does", None, fixes
    )


def _listed_early(node: Node[Any], edge: Input, producer: Node[Any]) -> Iterator[Problem]:
    """A node that is listed above the input from which it takes its columns."""
    takes_columns = edge is node.inputs[0] or node.kind in ("combine", "composition")
    if node.kind in ("sink", "unknown") or not takes_columns:
        return
    clinker_code = {"combine": "E304", "composition": "E102"}.get(node.kind)
    harm = "knows none of its columns here" if clinker_code else "skips this node, and the run fails"
    yield Diagnostic(
        codes.INPUT_LISTED_LATER if clinker_code else codes.LISTED_BEFORE_INPUT,
        edge.reference.place,
        f"`{producer.name}` is listed further down, so Clinker {harm}; move `{node.name}` below it",
        clinker_code,
        related=(Related[Place](producer.model.name.place, "listed here"),),
    )


def _port(node: Node[Any], edge: Input, producer: Node[Any], graph: Graph) -> Iterator[Problem]:
    text, port = edge.reference, split(edge.reference)[1]
    ports = _port_names(producer)
    if node.kind == "composition" and port:
        message = f"a composition's port takes a whole node; put a transform between `{text}` and this call"
        yield Diagnostic(codes.UNKNOWN_NODE, text.place, message, "E102")
    elif edge.port or ports is None or port in ports or (producer.kind, port) == ("cull", MAIN_PORT):
        return
    elif not port:
        choices = [f"{producer.name}.{branch}" for branch in ports]
        fails = node.kind != "sink" or len(graph.readers[producer.name]) > 1
        harm = "fails the run" if fails else "gets no rows"
        message = f"`{text}` is a route, so this {harm}; write {listed(choices, 'or')}"
        fixes = tuple(fix for choice in choices[:8] for fix in retyped(text.scalar, choice))
        yield Diagnostic(codes.MISSING_BRANCH, text.place, message, None, fixes, fails_run=fails)
    else:
        yield _unknown_port(edge, port, producer, ports, graph)


def _port_names(node: Node[Any]) -> list[str] | None:
    """The named ports of a node. None if a mistake hides some."""
    if node.kind == "composition":
        signature = node.body and node.body.signature
        return list(signature.outputs) if signature and "outputs" not in signature.broken else None
    names = [name for name in node.ports if name is not None]
    if node.kind == "route":
        return None if node.model.config.broken & {"conditions", "default"} or not names else names
    if node.kind == "cull":
        return names if names and names != [node.name] else None
    return None if node.kind in ("unknown", "sink") else names


def _unknown_port(edge: Input, port: str, producer: Node[Any], ports: list[str], graph: Graph) -> Problem:
    text, name = edge.reference, producer.name
    at = text.scalar.locate(Span(len(name) + 1, len(text)))
    near = nearest(port, ports) or (ports[-1] if (producer.kind, port) == ("route", "default") else None)
    choices = [f"{name}.{one}" for one in ([near] if near else ports)]
    if producer.kind == "route":
        message = (
            f"`{name}` has no branch `{port}`, so this gets no rows or fails the run; it has {listed(ports)}"
        )
    elif producer.kind == "cull":
        others = [other for _, other in graph.readers[name] if other.reference != text]
        if not near and others and all(other.port for other in others):
            message = f"`{name}` has no port `{port}`, so this reads its kept rows; write `{name}` to say so"
            return Diagnostic(codes.MADE_UP_PORT, at, message, None, retyped(text.scalar, name, safe=True))
        message = (
            f"`{name}` has no port `{port}`, so Clinker hands over the kept rows here and loses the removed "
            f"ones; write `{name}.{ports[0]}` for the removed rows, or `{name}` for the kept"
        )
        choices.append(name)
    elif ports:
        message = f"`{name}` has no output `{port}`, so Clinker hands over its first; it has {listed(ports)}"
    else:
        message = (
            f"`{name}` has one output and no ports, so Clinker ignores `.{port}` and hands over every row; "
            f"write `{name}`"
        )
        choices = [name]
    fixes = tuple(fix for choice in choices[:8] for fix in retyped(text.scalar, choice))
    return Diagnostic(codes.UNKNOWN_PORT, at, message, None, fixes)
