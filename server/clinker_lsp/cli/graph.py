"""`clinker-lsp graph`: prints a pipeline's nodes and edges as text, Mermaid or JSON."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.edges import joined
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.diagnostics.code import Severity
from clinker_engine.text.wording import visible
from clinker_lsp.cli import inputs, pipeline
from clinker_lsp.cli.terminal import Paint
from clinker_lsp.cli.usage import add_allow_read, add_invocation, existing_file, flags_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=existing_file, metavar="FILE")
    parser.add_argument("--format", choices=_FORMATS, default="text")
    add_allow_read(parser)
    add_invocation(parser)


def main(arguments: argparse.Namespace) -> int:
    flags = flags_of(arguments)
    found = inputs.as_tenant(inputs.named(arguments.file, flags.workspace(arguments.file)), flags)
    if found.analysis:
        print(*_FORMATS[arguments.format](found.analysis), sep="\n", flush=True)
    errors = [diagnostic for diagnostic in found.diagnostics if diagnostic.code.severity is Severity.ERROR]
    pipeline.show(found.source, errors)
    return int(bool(errors))


def _text(analysis: Analysis) -> Iterator[str]:
    paint = Paint(sys.stdout)
    for node in analysis.nodes:
        reads = ", ".join(joined(edge.node or edge.reference, edge.port) for edge in node.inputs)
        yield (
            f"{paint(visible(node.name), 'bold')}  {node.kind}, {_mode(node)}"
            + f"  ← {visible(reads)}" * bool(reads)
        )
        if any(node.ports):
            yield visible(f"  ports: {', '.join(joined(node.name, port) for port in node.ports)}")
        columns = [f"{column.name}: {column.type}" for column in node.outgoing.values()]
        yield visible(f"  columns: {', '.join(columns + ['…'] * (not node.outgoing.complete))}")


def _json(analysis: Analysis) -> Iterator[str]:
    nodes = [
        {
            "name": node.name,
            "type": node.kind,
            "blocking": node.blocking,
            "inputs": [{"node": edge.node, "port": edge.port} for edge in node.inputs],
            "ports": [
                {
                    "name": port,
                    "columns": [{"name": one.name, "type": str(one.type)} for one in columns.values()],
                }
                for port, columns in node.ports.items()
            ],
        }
        for node in analysis.nodes
    ]
    yield json.dumps({"nodes": nodes}, indent=2)


def _mermaid(analysis: Analysis) -> Iterator[str]:
    ids = {node: f"n{number}" for number, node in enumerate(analysis.nodes)}
    yield "flowchart TD"
    for node in analysis.nodes:
        yield f'  {ids[node]}["{_entities(node.name)}<br>{node.kind}, {_mode(node)}"]'
        for edge in node.inputs:
            if edge.node:
                label = f'|"{_entities(edge.port)}"|' if edge.port else ""
                yield f"  {ids[analysis.by_name[edge.node]]} -->{label} {ids[node]}"


def _entities(text: str) -> str:
    """Escapes `text` as entities, since Mermaid reads markup even between quotes."""
    return "".join(c if c.isalnum() or c in "_- " else f"#{ord(c)};" for c in text)


def _mode(node: Node[Any]) -> str:
    return "blocking" if node.blocking else "streaming"


_FORMATS = {"text": _text, "mermaid": _mermaid, "json": _json}
