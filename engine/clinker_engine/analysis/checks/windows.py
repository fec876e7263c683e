"""What an `analytic_window` can read."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.checks.keys import unknown_columns
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem, has_window
from clinker_engine.analysis.shared_text import found_in
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.edits import Data, add_node, make_fixes
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.transform import AnalyticWindow
from clinker_engine.config.tree import Place, YamlMap, YamlSeq
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import ColumnRef, Local
from clinker_engine.diagnostics.codes.groups import UNFILLED_WINDOW, WINDOW_INPUT
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.text.source import Span
from clinker_engine.values.types import Kind


def check_windows(graph: Graph) -> Iterator[Problem]:
    for node in graph.where(has_window):
        window = node.model.config.analytic_window
        if root := graph.stream_into(node).root:
            refused = (_in_body if graph.signature else _in_pipeline)(node, window, root, graph)
            yield from (found_in(node, problem) for problem in (*refused, *_misplaced(node, root, graph)))


def _misplaced(node: Node[models.TransformNode], root: Node[Any], graph: Graph) -> Iterator[Problem]:
    edge = node.inputs[0]
    if not root.traits.fills_windows:
        harm = f"Clinker's run fails on a window over the rows of the {root.kind} `{root.name}`"
    elif root.kind != "merge" and edge.node != root.name:
        harm = f"Clinker fills this window with all rows of `{root.name}`, not just this branch's"
    else:
        return
    message = f"{harm}; put a transform between"
    fixes, fails = _transform_before(node, graph), not root.traits.fills_windows
    yield Diagnostic(UNFILLED_WINDOW, edge.reference.place, message, fixes=fixes, fails_run=fails)


def _transform_before(node: Node[models.TransformNode], graph: Graph) -> tuple[Fix[Place], ...]:
    """A fix that puts a transform, which changes nothing, before a node."""
    reference, name = node.inputs[0].reference, f"{node.name}_rows"
    column = next(filter(syntax.is_name, node.incoming), None)
    tree = graph.document and graph.document.tree
    listed = tree.get("nodes") if isinstance(tree, YamlMap) else None
    if not (column and isinstance(listed, YamlSeq)) or name in graph.by_name:
        return ()
    config: Data = {"cxl": f"emit {column} = {column}"}
    between = {"type": "transform", "name": name, "input": str(reference), "config": config}
    # Clinker wants a transform listed after its input.
    index = listed.items.index(node.model.yaml)
    added = add_node(listed, between, listed.items[index - 1]) if index else ()
    rewired = reference.scalar.edits(Edit(Span(0, len(reference)), name))
    return make_fixes("Put a transform between", (*added, *rewired) if added and rewired else ())


def _in_body(
    node: Node[models.TransformNode], window: AnalyticWindow, root: Node[Any], graph: Graph
) -> Iterator[Problem]:
    if window.on is not None or window.source not in (None, root.name):
        message = "in a composition a window reads only its own input; remove `source` and `on`"
        yield Diagnostic(
            WINDOW_INPUT, window.at("on" if window.source in (None, root.name) else "source"), message, "E165"
        )
    elif root.kind == "merge":
        yield _on_merge(node, root, graph, "E166")
    elif root.kind not in ("port", "source"):
        yield from _keys(window, root, "E168")


def _in_pipeline(
    node: Node[models.TransformNode], window: AnalyticWindow, root: Node[Any], graph: Graph
) -> Iterator[Problem]:
    sources = [
        model.name for model in (graph.document.nodes if graph.document else ()) if model.kind == "source"
    ]
    other = window.source
    if other is not None and other.known and other not in sources:
        yield did_you_mean(WINDOW_INPUT, other, f"there is no source `{other}`", sources, "E003")
        return
    # The first source listed stands for the transform's own input.
    own = [source.name for source in graph.stream_into(node).known_sources]
    if other is not None and own and other in sources[:1] and other not in own:
        message = (
            f"`{other}` is the first source listed, so Clinker fills the window from this transform's own "
            f"input instead; list `{own[0]}` first"
        )
        yield Diagnostic(UNFILLED_WINDOW, other.place, message)
    if other is not None and other in sources[1:]:
        root = graph.by_name[other]
    elif root.kind == "merge":
        yield _on_merge(node, root, graph, "E150d")
        return
    else:
        yield from _keys(window, root, "E150b")
        yield from _locals(node, root)
    if root.kind == "combine":
        yield from _collected(node, root)
    elif root.kind == "source" and root.model.config.correlation_key and not _recomputes(window, node, graph):
        message = (
            f"a window cannot sit right on `{root.name}`, which has a `correlation_key`; "
            "put a transform between"
        )
        yield Diagnostic(WINDOW_INPUT, node.model.config.key_at("analytic_window"), message, "E150")


def _recomputes(window: AnalyticWindow, node: Node[Any], graph: Graph) -> bool:
    """Whether Clinker buffers the window anyway, because an aggregate groups across correlation keys."""
    return bool(set(node.incoming.correlation_keys) - set(window.group_by)) and any(
        set(other.incoming.correlation_keys) - set(other.model.config.group_by)
        for other in graph.of(models.AggregateNode)
    )


def _keys(window: AnalyticWindow, root: Node[Any], clinker_code: str) -> Iterator[Problem]:
    yield from unknown_columns(window.group_by, "group_by", root.outgoing, clinker_code)
    yield from unknown_columns((key.field for key in window.sort_by), "sort_by", root.outgoing, clinker_code)


def _on_merge(node: Node[models.TransformNode], merge: Node[Any], graph: Graph, clinker_code: str) -> Problem:
    message = f"a window cannot sit right on the merge `{merge.name}`; put a transform between"
    at = node.model.config.key_at("analytic_window")
    return Diagnostic(WINDOW_INPUT, at, message, clinker_code, _transform_before(node, graph))


def _locals(node: Node[models.TransformNode], root: Node[Any]) -> Iterator[Problem]:
    """The first read of a `let`, a closure's `it` or the like, which Clinker takes for a column here."""
    program = node.program
    for read, found in program.checked.references.items() if program and program.sound else ():
        is_local = isinstance(found, Local) and not isinstance(found.binder, syntax.WindowCall)
        if program and is_local and isinstance(read, syntax.Name) and root.outgoing.lacks(read.name):
            message = (
                f"in a transform with an `analytic_window`, Clinker takes `{read.name}` for a column and "
                "refuses it; compute this in a transform before or after this one"
            )
            yield Diagnostic(WINDOW_INPUT, program.at(read.span), message, "E150b")
            return


def _collected(node: Node[models.TransformNode], combine: Node[Any]) -> Iterator[Problem]:
    program = node.expression(node.model.config.cxl)
    for part, found in program.checked.references.items() if program.checked.window_calls else ():
        if (
            isinstance(found, ColumnRef)
            and (column := combine.outgoing.get(found.name))
            and column.type.kind is Kind.ARRAY
        ):
            message = (
                f"a transform with a window cannot read `{found.name}`, an array from `{combine.name}`; "
                "reduce it first"
            )
            yield Diagnostic(WINDOW_INPUT, program.at(part.span), message, "E150e")
