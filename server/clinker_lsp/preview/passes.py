"""From a sample to the pass that replaces it: what an editor asks of each, and what it is told meanwhile."""

from pathlib import Path

from clinker_engine.run.trace.model import Trace
from clinker_lsp.preview.inline import Inline
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.report import Json
from clinker_lsp.preview.tenants import inline_in


def inline_and_sampled(preview: Preview, path: Path | None) -> tuple[Inline, bool]:
    return inline_in(preview, path), preview.trace.sampled


def inline_and_trace(preview: Preview, path: Path | None) -> tuple[Inline, Trace]:
    return inline_in(preview, path), preview.trace


def pass_report(stopped: str | None, *, whole: bool) -> Json:
    """The keys to add. Whoever asked for whole files has a `problem` if they get a sample instead."""
    state = {"pass": {"state": "stopped" if stopped else "running", "problem": stopped}}
    return state | {"problem": stopped} if stopped and whole else state
