"""Text that PyYAML parses, masked or not, and Clinker refuses. Each check gives the offset of the fault."""

import re
from collections.abc import Iterable

from clinker_engine.config.tree import Scalar, YamlMap, YamlSeq, column_of

_LINE_START = re.compile(r"[\r\n]( *+)[^\r\n]")


def shallow_quote(text: str, scalar: Scalar, block: YamlMap | YamlSeq) -> int | None:
    """A quoted scalar that goes on too far left. PyYAML lets it swallow the keys that follow."""
    for line in _LINE_START.finditer(text, scalar.start, scalar.end - 1):
        if len(line[1]) <= column_of(text, block.start) + isinstance(block, YamlMap):
            return line.end(1)
    return None


def masked_start(text: str, scalar: Scalar) -> int | None:
    """Outside brackets, a plain scalar that starts as none may."""
    return scalar.start if re.compile(r"[|>]|\?(?!\S)").match(text, scalar.start, scalar.end) else None


def stray_tab(text: str, scalar: Scalar, blocks: Iterable[YamlMap | YamlSeq]) -> int | None:
    """A tab that indents a scalar, or parts a word from its colon. `blocks` hold it, innermost first."""
    start = max(scalar.start - 200, 0)
    if "\t" not in (before := text[start : scalar.start]):
        return None
    if not scalar.style and re.match(r"[-\w]", scalar.text, re.ASCII) and re.search(r":\t+\Z", before):
        return start + len(before.rstrip("\t"))
    if found := re.search(r"[\r\n]( *)\t[-\[{ \t]*\Z", before):
        tab = start + found.end(1)
        block = next((block for block in blocks if block.start < tab), None)
        if block and len(found[1]) + scalar.in_flow <= column_of(text, block.start):
            return tab
    return None
