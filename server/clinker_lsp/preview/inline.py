"""What an editor shows of a run without being asked."""

from typing import NamedTuple

from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.source import Span
from clinker_lsp.preview.findings import new_findings
from clinker_lsp.preview.hints import Hint, hints
from clinker_lsp.preview.model import Preview


class Inline(NamedTuple):
    hints: list[Hint]
    findings: list[Diagnostic[Span]]


def inline(preview: Preview) -> Inline:
    return Inline(hints(preview), new_findings(preview))
