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
    nodes = (node for text in texts for node in syntax.walk(parse(text), (syntax.Subscript, syntax.Closure)))
    return frozenset((n.parts[0].text, n.parts[1].text) for n in nodes if isinstance(n, syntax.Dotted))
