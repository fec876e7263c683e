"""The names of nodes, and the two spellings of a sink."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.nodes import SinkNode, SourceNode, UnknownNode
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes import graph as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, Related


def check_node_names(graph: Graph) -> Iterator[Problem]:
    are_distinct = len(graph.by_name) == len(graph.nodes)
    for node in graph.where(_has_dotted_name) if are_distinct else graph.nodes:
        first = graph.by_name[node.name]
        if node.kind == "port" or (first is node and "." not in node.name) or not node.model.name.known:
            continue
        name = node.model.name
        if "." in name:
            message = f"a node's name cannot hold a dot, which marks a port; write `{name.replace('.', '_')}`"
            yield Diagnostic(
                codes.DOTTED_NODE_NAME, name.place, message, "E010", _rename_without_dots(node, graph)
            )
        elif first.kind == "port":
            yield Diagnostic(
                codes.DUPLICATE_NODE, name.place, f"an input port is called `{name}` too; rename one"
            )
        else:
            earlier = Related[Place](first.model.name.place, "first used here")
            message = f"another node is called `{name}` already; rename one"
            yield Diagnostic(codes.DUPLICATE_NODE, name.place, message, "E001", related=(earlier,))


def _has_dotted_name(node: Node[Any]) -> bool:
    return "." in node.name


def _rename_without_dots(node: Node[SourceNode], graph: Graph) -> tuple[Fix[Place], ...]:
    old, new = node.name, node.name.replace(".", "_")
    texts = [node.model.name, *(edge.reference for other in graph.nodes for edge in other.inputs)]
    if node.kind in ("source", "sink"):
        texts.append(node.model.config.name)
    edits = {
        edit.at: edit
        for text in texts
        if text == old
        for fix in retyped(text.scalar, new)
        for edit in fix.edits
    }
    return (Fix(f"Rename to `{new}`", tuple(edits.values())),) if edits and new not in graph.by_name else ()


def check_config_name(node: Node[SourceNode | SinkNode]) -> Iterator[Problem]:
    outer, inner = node.model.name, node.model.config.name
    if outer.known and inner.known and outer != inner:
        fails = node.kind == "source"
        harm = "fails the run" if fails else "leaves the file empty or fails the run"
        message = f"`config.name` is `{inner}` but the node is `{outer}`, which {harm}; write `{outer}`"
        if not node.model.yaml.place.holds(inner.place):
            # It comes through an alias from another node, which is not to blame and which a fix would break.
            yield Diagnostic(codes.NAME_MISMATCH, outer.place, message, fails_run=fails)
            return
        related = (Related[Place](outer.place, "the node's name"),)
        fixes = retyped(inner.scalar, outer, safe=True)
        yield Diagnostic(codes.NAME_MISMATCH, inner.place, message, None, fixes, related, fails_run=fails)


def check_has_source(graph: PipelineGraph) -> Iterator[Problem]:
    pipeline = graph.pipeline
    if not pipeline or len(graph.of(SourceNode)) or len(graph.of(UnknownNode)):
        return
    listed = "nodes" in pipeline.yaml.entries and (graph.nodes or "nodes" not in pipeline.broken)
    if listed and pipeline.yaml.complete:
        message = "a pipeline needs at least one node of `type: source`"
        yield Diagnostic(codes.NO_SOURCE, pipeline.at("nodes"), message)


def check_dialect(graph: Graph) -> Iterator[Problem]:
    sinks = [node.model for node in graph.of(SinkNode)]
    pinned = graph.settings.options.dialect
    wanted = "sink" if pinned == "any" else pinned
    odd = [sink for sink in sinks if sink.type != wanted]
    if pinned != "any":
        code, message = codes.WRONG_DIALECT, f'`clinker-lsp.toml` sets `dialect = "{pinned}"`'
    elif len(odd) < len(sinks):
        code = codes.WRONG_DIALECT
        message = "this file mixes `type: output` with `type: sink`, which no version of Clinker accepts"
    else:
        code, message = codes.OLD_SPELLING, "current Clinker refuses `type: output`"
    # One fix changes them all, since any mixture is an error.
    edits = tuple(Edit(place, wanted) for place in dict.fromkeys(sink.at("type") for sink in odd))
    fix = Fix(f"Write `type: {wanted}` throughout", edits, safe=pinned != "any")
    if odd:
        first, *others = (sink.at("type") for sink in odd)
        clinker_code = "E376" if wanted == "sink" else None
        related = tuple(Related[Place](place, "here too") for place in others)
        yield Diagnostic(code, first, f"{message}; write `type: {wanted}`", clinker_code, (fix,), related)
