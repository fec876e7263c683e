"""An analysis together with the trace of its run."""

from pathlib import Path

from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.tree import Place
from clinker_engine.record import Record
from clinker_engine.run.trace.model import Trace
from clinker_engine.text.source import Span
from clinker_engine.workspace.spelling import relative_name


class Preview(Record):
    analysis: Analysis
    trace: Trace

    def span(self, place: Place) -> Span:
        assert self.analysis.document
        return self.analysis.document.span(place)

    def name_span(self, node: str) -> Span:
        return self.span(self.analysis.by_name[node].model.name.place)

    def line(self, offset: int) -> int:
        """Counts from 1."""
        return self.analysis.source.position(offset).line + 1

    def relative(self, path: Path | None) -> str | None:
        """As the pipeline would spell it."""
        pipeline = self.analysis.source.path
        return relative_name(path, pipeline.parent) if path and pipeline else None
