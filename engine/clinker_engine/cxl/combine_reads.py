"""Which columns a combine of two inputs can really read.

Clinker wires up only those that it finds written as `input.column`, and it does not look under an index or
inside a closure. Any other reads as null, though it passes the check.
"""

from functools import lru_cache

from clinker_engine.cxl import syntax
from clinker_engine.cxl.parser.parse import parse


@lru_cache(maxsize=256)
def wired_columns(*texts: str) -> frozenset[tuple[str, str]]:
    """The (qualifier, column) pairs that are readable, given the combine's `where` and `cxl`."""
    found = set()
    pending: list[syntax.SyntaxNode] = [parse(text) for text in texts]
    while pending:
        node = pending.pop()
        if isinstance(node, syntax.Dotted):
            found.add((node.parts[0].text, node.parts[1].text))
        elif not isinstance(node, syntax.Subscript | syntax.Closure):
            pending += node.children
    return frozenset(found)
