"""The ranges of lines that an editor can fold."""

from collections.abc import Iterator
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis


class FoldingRange(NamedTuple):
    first: int
    last: int
    is_comment: bool = False


def folds(analysis: Analysis) -> list[FoldingRange]:
    """The folding ranges, found by indentation so that they work in YAML, CXL and broken text alike."""
    source = analysis.source
    lines = [source.line(number) for number in range(len(source.line_starts))]
    return sorted([*_blocks(lines), *_comments(lines)])


def _blocks(lines: list[str]) -> Iterator[FoldingRange]:
    opened: list[tuple[float, int]] = []
    last = 0
    written = [(number, line) for number, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    for number, line in [*written, (len(lines), "")]:
        text = line.lstrip()
        # A list may stand at the indentation of its key, and still belongs to it.
        depth = len(line) - len(text) + (0.5 if text.startswith("- ") else 0)
        while opened and opened[-1][0] >= depth:
            if (first := opened.pop()[1]) < last:
                yield FoldingRange(first, last)
        opened.append((depth, number))
        last = number


def _comments(lines: list[str]) -> Iterator[FoldingRange]:
    first = 0
    for number, line in enumerate([*lines, ""]):
        if not line.lstrip().startswith("#"):
            if number - first > 1:
                yield FoldingRange(first, number - 1, is_comment=True)
            first = number + 1
