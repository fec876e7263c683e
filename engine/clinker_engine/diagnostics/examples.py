"""Short forms of common nodes, from which the examples of codes are put together."""

from collections.abc import Mapping

from clinker_engine.diagnostics.code import NodesExample


def nodes(*lines: str, files: Mapping[str, str] | None = None) -> NodesExample:
    return NodesExample("\n".join(lines), files or {})


def node(kind: str, name: str, reads: str, *config: str) -> str:
    """A node in block style, with one line of `config` for each further argument."""
    return "\n".join([f"- type: {kind}", f"  name: {name}", f"  input: {reads}", "  config:"]) + "".join(
        f"\n    {line}" for line in config
    )


def transform(name: str, reads: str, cxl: str) -> str:
    return f'- {{type: transform, name: {name}, input: {reads}, config: {{cxl: "{cxl}"}}}}'


def sink(reads: str, name: str = "out") -> str:
    config = f"{{name: {name}, type: csv, path: {name}.csv}}"
    return f"- {{type: sink, name: {name}, input: {reads}, config: {config}}}"


def source(name: str, columns: str, *config: str) -> str:
    """A second source on the sample data."""
    lines = [f"name: {name}", "type: csv", "path: orders.csv", f"schema: [{columns}]", *config]
    return f"- type: source\n  name: {name}\n  config:" + "".join(f"\n    {line}" for line in lines)
