"""Resolves the inputs of nodes."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.columns import UNKNOWN_COLUMNS
from clinker_engine.analysis.node import Input, Node
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import Text
from clinker_engine.record import Record

# A cull's name for the port of its kept rows.
MAIN_PORT = "main"


class Reference(Record):
    """An input as it is written."""

    text: Text
    alias: str | None
    node: str
    port: str


def references_of(model: models.NodeConfig) -> tuple[Reference, ...]:
    return tuple([Reference(text, alias, *split(text)) for alias, text in written_inputs(model)])


def split(reference: str) -> tuple[str, str]:
    """Splits `node.port`. The port is empty if there is no dot."""
    node, _, port = reference.partition(".")
    return node, port


def joined(node: str, port: str | None) -> str:
    """How an input names a port: `node.port`, or `node` for the main one."""
    return f"{node}.{port}" if port else node


def written_inputs(model: models.NodeConfig) -> Iterator[tuple[str | None, Text]]:
    """Each with its alias."""
    # A composition's `input` is required, but only its `inputs` carry rows.
    keys = ("inputs",) if isinstance(model, models.CompositionNode) else ("input", "inputs", "body", "header")
    for key in keys:
        if (written := getattr(model, key, None)) is None:
            continue
        if isinstance(written, Text):
            yield (key if key in ("body", "header") else None), written
        elif isinstance(written, dict):
            yield from written.items()
        else:
            yield from ((None, text) for text in written)


def connect(reference: Reference, reader: str, producer: Node[Any] | None) -> Input:
    """An input of the node `reader`. `producer` is the node of that name, if one is bound before it."""
    if producer is None or not reference.text.known:
        return Input(reference.text, reference.alias, None, None, UNKNOWN_COLUMNS)
    wanted = reference.port or reader
    port = wanted if wanted in producer.ports else None
    return Input(reference.text, reference.alias, producer.name, port, producer.outgoing)
