"""The reference of CXL's builtins, from their table."""

from collections.abc import Iterable

from clinker_engine.cxl.builtins.base import Builtin
from clinker_engine.cxl.builtins.table import AGGREGATES, EXAMPLE_ROWS, METHOD_GROUPS, WINDOW_FUNCTIONS
from clinker_engine.values.values import to_literal

INTRODUCTION = """\
# CXL builtins

Generated from the table of builtins by `make generate`. A test runs every example, and
`clinker-lsp eval EXPR` tries one of your own.

A method gives null when its receiver is null, unless its entry says otherwise. At run time it also gives null
for a value of the wrong type. `[name]` marks an optional argument."""


def render() -> str:
    rows = "\n".join(map(to_literal, EXAMPLE_ROWS))
    parts = [INTRODUCTION]
    for title, methods in METHOD_GROUPS.items():
        parts += _section(title, methods)
    usage = (
        "For an aggregate node or a cull's `drop_group_when`. The examples use one group:"
        f"\n\n```\n{rows}\n```"
    )
    parts += _section("Aggregates", AGGREGATES.values(), usage)
    usage = (
        "For a transform with an `analytic_window`. The examples use the same rows as one partition, "
        "sorted by `region`, and list the result for each row. Where a column is wanted, any other "
        "expression gives null."
    )
    parts += _section("Window functions", WINDOW_FUNCTIONS.values(), usage, prefix="$window.")
    return "\n\n".join(parts) + "\n"


def _section(title: str, entries: Iterable[Builtin], *notes: str, prefix: str = "") -> list[str]:
    parts = [f"## {title}", *notes]
    for entry in entries:
        receiver = f"{entry.receiver.name}." if entry.receiver else prefix
        example = f"```cxl\n{entry.example.cxl}  # {entry.example.result}\n```"
        parts += [f"### `{prefix}{entry.name}`", f"`{receiver}{entry.signature}`", entry.doc, example]
    return parts
