"""Runs the lints."""

from collections.abc import Sequence

from clinker_engine.cxl.checked import Checked, Findings
from clinker_engine.text.diagnostic import Diagnostic
from clinker_engine.text.source import Span


def lint(checked: Checked, errors: Sequence[Diagnostic[Span]]) -> Findings:
    yield from ()
