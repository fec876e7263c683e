"""The names in a manifest, an overlay or a group. They mean what they do in the tenant's pipeline."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.layers import Layer
from clinker_engine.config.model.nodes import CompositionNode

# A text, the pipeline or composition in which it is looked up, and the node that it is about.
Placed = tuple[Text, Analysis, Node[Any] | None]


def placed_texts(layer: Layer, applied: Analysis) -> Iterator[Placed]:
    about: dict[int, tuple[Analysis, Node[Any] | None]] = {}
    for op in filter(None, getattr(layer, "overrides", ())):
        added = getattr(op, "node", None)
        name = added.name if added else getattr(op, "alias", None) or getattr(op, "target", "")
        about |= dict.fromkeys(map(id, op.texts()), (applied, applied.by_name.get(name)))
    for key, patch in getattr(layer, "sources", {}).items():
        outer, inner = split(key)
        node = applied.by_name.get(outer)
        home = (node.body, node.body.by_name.get(inner)) if node and node.body else (applied, node)
        about |= dict.fromkeys(map(id, patch.texts()), home)
    return ((text, *about.get(id(text), (applied, None))) for text in layer.texts() if text.role)


def calls_in(analysis: Analysis) -> list[tuple[Analysis, Node[CompositionNode]]]:
    """The calls of compositions at any depth, each with the file that it is in."""
    files, calls = [analysis], []
    for file in files:
        for call in file.of(CompositionNode):
            calls.append((file, call))
            files += [call.body] if call.body and call.body not in files else []
    return calls


def scope_of(layer: Layer, name: Text) -> str | None:
    """The CXL namespace of a variable that the layer gives a value."""
    given = layer.vars
    tables = [("vars", given.static), ("pipeline", given.pipeline), ("record", given.record)]
    tables += (("source", table) for table in given.source.values())
    return next((scope for scope, table in tables if any(key is name for key in table)), None)
