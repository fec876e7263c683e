"""Nodes and ports whose rows go nowhere."""

import re
from collections.abc import Iterator
from functools import reduce
from operator import or_
from pathlib import PurePosixPath
from typing import Any

from clinker_engine.analysis.edges import MAIN_PORT, joined, split
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem, cached_on_node, has_window
from clinker_engine.config.edits import Data, add_node, make_fixes
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.tree import Place, YamlSeq
from clinker_engine.cxl.satisfiability import cases_of
from clinker_engine.cxl.syntax import TraceStatement
from clinker_engine.diagnostics.codes import graph as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix
from clinker_engine.text.wording import numbered
from clinker_engine.values.types import Kind


def check_unread(graph: Graph) -> Iterator[Problem]:
    readers = graph.readers
    ends = (node for node in graph.unread if node.kind != "sink")
    candidates = graph.in_order({*ends, *graph.where(_has_several_ports)})
    # A lone source is a pipeline just begun, and a broken input was probably meant to read a candidate.
    if not candidates or len(graph.nodes) == 1 or not _all_connected(graph):
        return
    used = set(_used_otherwise(graph))
    for node in candidates:
        edges = [edge for _, edge in readers[node.name]]
        if node.name in used or node.kind == "port" or _has_side_effects(node):
            continue
        if not edges:
            message = f"nothing reads `{node.name}`, so its rows reach no output"
            yield Diagnostic(
                codes.UNREAD_NODE, node.model.name.place, message, None, _sink_for(node, None, graph)
            )
        elif all(
            edge.port or (None in node.ports and split(edge.reference)[1] in ("", MAIN_PORT))
            for edge in edges
        ):
            read = {edge.port for edge in edges}
            if node.kind == "cull":
                # Such a `removed_to` is an error of its own.
                read |= {port for port in node.ports if port is not None and port.strip() in ("", node.name)}
            unread = (port for port in node.ports if port not in read and not _stays_empty(node, port))
            yield from (_unread_port(node, port, graph) for port in unread)


def _has_several_ports(node: Node[Any]) -> bool:
    return len(node.ports) > 1


@cached_on_node
def _stays_empty(node: Node[Any], port: str | None) -> bool:
    """Whether it is the default of a route whose conditions take every row."""
    if node.kind != "route" or port in node.model.config.conditions:
        return False
    cases = all(test.sound for test in node.expressions) and cases_of(
        [test.checked for test in node.expressions]
    )
    return bool(cases and not cases.possible & ~reduce(or_, cases.meeting, 0))


def _all_connected(graph: Graph) -> bool:
    if len(graph.by_name) < len(graph.nodes) or graph.of(models.UnknownNode) or "" in graph.by_name:
        return False
    signature = graph.signature
    if signature and (
        not signature.outputs or any(split(o.ref)[0] not in graph.by_name for o in signature.outputs.values())
    ):
        return False
    return not graph.where(_has_broken_input)


def _has_broken_input(node: Node[Any]) -> bool:
    return not (
        node.model.yaml.complete
        and node.model.broken.isdisjoint(("input", "inputs", "body", "header"))
        and all(edge.node for edge in node.inputs)
    )


def _used_otherwise(graph: Graph) -> Iterator[str]:
    if graph.signature:
        yield from (split(output.ref)[0] for output in graph.signature.outputs.values())
    yield from (split(call.model.input)[0] for call in graph.of(models.CompositionNode) if not call.inputs)
    windows = (node.model.config.analytic_window for node in graph.where(has_window))
    yield from (window.source for window in windows if window and window.source)


def _has_side_effects(node: Node[Any]) -> bool:
    if node.kind != "transform":
        return False
    config = node.model.config
    traces = any(isinstance(part, TraceStatement) for part in node.expression(config.cxl).checked.nodes)
    return config.phase == "init" or "phase" in config.broken or bool(config.log) or traces


def _unread_port(node: Node[Any], port: str | None, graph: Graph) -> Problem:
    definitions = (text for text in node.model.texts() if text.role is NameKind.PORT and text == port)
    at, rows = next(definitions, node.model.name).place, "its rows"
    if node.kind == "cull":
        rows = "the groups that it removes" if port else "the groups that it keeps"
    elif node.kind == "route":
        is_branch = port in node.model.config.conditions
        rows = "the rows that take this branch" if is_branch else "the rows that match no condition"
    message = f"nothing reads `{joined(node.name, port)}`, so {rows} reach no output"
    # A cull is also the way to pick out groups, such as duplicates, and then only its side port is read.
    code = codes.UNREAD_PORT.hint_if(node.kind == "cull" and port is None)
    return Diagnostic(code, at, message, None, _sink_for(node, port, graph))


def _sink_for(node: Node[Any], port: str | None, graph: Graph) -> tuple[Fix[Place], ...]:
    """Adds a sink below the node, spelt like the other sinks and writing beside them."""
    listed = graph.pipeline.yaml.get("nodes") if graph.pipeline else None
    if not isinstance(listed, YamlSeq) or port not in node.ports or "." in (port or node.name):
        return ()
    sinks = [sink.model for sink in graph.of(models.SinkNode)]
    spelling = sinks[0].type if sinks else "output" if graph.settings.options.dialect == "output" else "sink"
    folder = PurePosixPath(sinks[0].config.path if sinks and "{" not in sinks[0].config.path else "").parent
    nested = any(column.type.kind in (Kind.ARRAY, Kind.MAP) for column in node.outgoing.values())
    file_type = "json" if nested else "csv"
    stem = re.sub(r"[^\w-]", "_", f"{node.name}_{port or 'out'}")
    name = next(
        name
        for name in numbered(stem)
        if name not in graph.by_name and f"{name}.{file_type}" not in graph.source.text
    )
    config: Data = {"name": name, "type": file_type, "path": str(folder / f"{name}.{file_type}")}
    sink = {"type": str(spelling), "name": name, "input": joined(node.name, port), "config": config}
    return make_fixes(f"Add a sink for `{joined(node.name, port)}`", add_node(listed, sink, node.model.yaml))
