"""Finds YAML that PyYAML parses but Clinker refuses. Each check returns the error's offset, or None."""

import re
from collections.abc import Iterable

from clinker_engine.config.tree import Scalar, YamlMap, YamlSeq, column_of

_LINE_START = re.compile(r"[\r\n]( *+)[^\r\n]")


def shallow_quote(text: str, scalar: Scalar, block: YamlMap | YamlSeq) -> int | None:
    """Finds a line of a quoted scalar that is indented too little. PyYAML would swallow later keys."""
    for line in _LINE_START.finditer(text, scalar.start, scalar.end - 1):
        if len(line[1]) <= column_of(text, block.start) + isinstance(block, YamlMap):
            return line.end(1)
    return None


def masked_start(text: str, scalar: Scalar) -> int | None:
    """Finds a plain scalar that starts with `|`, `>` or `? `, which masking hid from the parser."""
    return scalar.start if re.compile(r"[|>]|\?(?!\S)").match(text, scalar.start, scalar.end) else None


def misplaced_tab(text: str, scalar: Scalar, blocks: Iterable[YamlMap | YamlSeq]) -> int | None:
    """Finds a tab that indents a scalar or follows its key's colon. `blocks` enclose it, innermost first."""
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
