"""Short forms of common nodes, from which the examples of codes are put together."""

from collections.abc import Iterable, Mapping

from clinker_engine.diagnostics.code import CodeExample, NodesExample


def nodes(*lines: str, files: Mapping[str, str] | None = None) -> NodesExample:
    return NodesExample("\n".join(lines), files or {})


def indented(text: str) -> str:
    return "".join("  " + line if line.strip() else line for line in text.splitlines(keepends=True))


def _block(kind: str, name: str, keys: list[str], config: Iterable[str]) -> str:
    lines = [f"- type: {kind}", f"name: {name}", *keys, "config:", indented("\n".join(config))]
    return "\n".join(lines).replace("\n", "\n  ")


def node(kind: str, name: str, reads: str, *config: str) -> str:
    """A node in block style. The further arguments are the lines of its `config`."""
    return _block(kind, name, [f"input: {reads}"], config)


def one_node(kind: str, name: str, *config: str, reads: str = "orders") -> NodesExample:
    """A node between the sample source and a sink."""
    return nodes(node(kind, name, reads, *config), sink(name))


def sink_with(config: str) -> NodesExample:
    """A CSV sink of the sample source, with more lines in its `config`."""
    return nodes(node("sink", "out", "orders", "name: out", "type: csv", config))


def transform(name: str, reads: str, cxl: str) -> str:
    return f'- {{type: transform, name: {name}, input: {reads}, config: {{cxl: "{cxl}"}}}}'


def sink(reads: str, name: str = "out") -> str:
    config = f"{{name: {name}, type: csv, path: {name}.csv}}"
    return f"- {{type: sink, name: {name}, input: {reads}, config: {config}}}"


def source(name: str, columns: str, *config: str, path: str = "orders.csv") -> str:
    """A second source, by default on the sample data."""
    lines = [f"name: {name}", "type: csv", f"path: {path}", f"schema: [{columns}]", *config]
    return _block("source", name, [], lines)


def reading(config: str, *after: str, files: Mapping[str, str] | None = None) -> CodeExample:
    """A whole pipeline: the source `orders` with this `config`, then the nodes of `after`."""
    listed = "\n".join([_block("source", "orders", [], ["name: orders", config]), *after])
    return CodeExample("pipeline: {name: sample}\nnodes:\n" + indented(listed), files or {})
