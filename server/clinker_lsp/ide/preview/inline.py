"""What an editor shows of a run without being asked."""

from typing import NamedTuple

from clinker_lsp.ide.preview.findings import RunFinding, news
from clinker_lsp.ide.preview.hints import Hint, hints
from clinker_lsp.ide.preview.preview import Preview


class Inline(NamedTuple):
    hints: list[Hint]
    findings: list[RunFinding]


def inline(preview: Preview) -> Inline:
    return Inline(hints(preview), news(preview))
