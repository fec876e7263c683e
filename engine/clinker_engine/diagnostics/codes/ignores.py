"""Ignore comments."""

from clinker_engine.diagnostics.code import Code, Severity
from clinker_engine.diagnostics.examples import nodes, sink, transform

UNKNOWN_IGNORE = Code(
    "unknown-ignore",
    Severity.WARNING,
    "An ignore comment names a code that does not exist, so it silences nothing. Write "
    "`# clinker-lsp: ignore[code, code]` at the end of a line, or alone on the line above. For the line on "
    "which some CXL starts, it covers all of that CXL.",
    nodes(
        "# clinker-lsp: ignore[«unused-node¦unread-node»]",
        transform("draft", "orders", "emit total = qty * price"),
        sink("orders"),
    ),
)
