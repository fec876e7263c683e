"""What an overlay may name: only the nodes and the compositions that its pipeline has without any layer."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.channels.ops import named_node
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.project_config import Catalog
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.model.layers import Overlay
from clinker_engine.config.model.nodes import CompositionNode
from clinker_engine.config.model.ops import AddOp
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.codes.channels import INVALID_CHANNEL, INVALID_OP
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.workspace.paths import real_path


class Reach(NamedTuple):
    """A pipeline with the compositions that it calls, at any depth."""

    nodes: frozenset[str]
    # The real path of each composition, and the catalog's ids of them.
    paths: frozenset[Path]
    ids: frozenset[str]
    # Why no layer can be applied to it.
    problems: list[Problem]


def reach_of(base: Graph, catalog: Catalog) -> Reach:
    ids = {real_path(path): name for name, path in catalog.compositions.items()}
    nodes, paths = set[str](), set[Path]()
    problems = [one for one in base.document.diagnostics if one.code.rejected] if base.document else []
    # Each graph, with the `use` in the pipeline that leads to it.
    graphs: list[tuple[Graph, Place | None]] = [(base, None)]
    for graph, outer in graphs:
        nodes.update(node.name for node in graph.nodes if node.kind != "port")
        for call in graph.of(CompositionNode):
            if not (call.body and call.body.source.path):
                continue
            use, path = call.model.use, real_path(call.body.source.path)
            if _real(use, graph) != path:
                message = (
                    f"with a channel or a group Clinker does not search for `{use}`; write its exact path"
                )
                problems.append(Diagnostic(INVALID_CHANNEL, outer or use.place, message))
            elif path not in ids and catalog.complete:
                message = (
                    f"with a channel or a group, `[catalog.compositions]` of `clinker.toml` must list `{use}`"
                )
                problems.append(Diagnostic(INVALID_CHANNEL, outer or use.place, message))
            if path not in paths:
                paths.add(path)
                graphs.append((call.body, outer or use.place))
    return Reach(frozenset(nodes), frozenset(paths), frozenset(ids[one] for one in paths & {*ids}), problems)


def scope_faults(overlay: Overlay, base: Graph, reach: Reach) -> Iterator[Problem]:
    added = set[str | None]()
    for op in filter(None, overlay.overrides):
        named = named_node(op)
        if named and named.known:
            name = split(named)[0] if isinstance(op, AddOp) and named is op.input else named
            if name in added - reach.nodes:
                message = (
                    f"an overlay may name only the pipeline's own nodes, and `{name}` is added; use a group"
                )
                yield Diagnostic(INVALID_OP, named.place, message)
            elif split(name)[0] in reach.nodes and name not in reach.nodes:
                yield Diagnostic(
                    INVALID_OP, named.place, "this takes a node, never a port; use `before` or `input`"
                )
            elif name not in reach.nodes:
                message = f"the pipeline itself has no node `{name}`, and an overlay may name no other"
                yield did_you_mean(INVALID_OP, named, message, list(base.by_name) if name == named else ())
        if isinstance(op, AddOp):
            added.add(op.node.name if op.node else op.alias)
            if op.composition and op.composition.known and _real(op.composition, base) not in reach.paths:
                message = (
                    "an overlay may add only a composition that its pipeline calls, by a path from the "
                    "pipeline's folder; a group may add any"
                )
                yield Diagnostic(INVALID_OP, op.composition.place, message)


def _real(use: str, user: Graph) -> Path:
    folder = user.source.path.parent if user.source.path else Path()
    return real_path(folder / use.replace("\0", ""))
