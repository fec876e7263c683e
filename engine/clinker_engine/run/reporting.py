"""From a fault to what a user is shown."""

from typing import Any

from clinker_engine.config.tree import Place
from clinker_engine.run import quirks
from clinker_engine.run.context import Context
from clinker_engine.run.errors import RowError
from clinker_engine.run.operators.base import Step
from clinker_engine.run.outcome import RunError
from clinker_engine.run.rows import origin_of
from clinker_engine.text.source import Span
from clinker_engine.values.values import to_text


def failure_of(fault: RowError, step: Step[Any] | None, context: Context) -> RunError:
    file, line = fault.where
    if fault.row:
        origin = origin_of(fault.row)
        file, line = context.origins.file(origin).path, context.origins.line(origin)
    return RunError(
        fault.message,
        quirks.COMPOSITION_FAILURE if step and step.callers else fault.status,
        step.name if step else None,
        span_of(fault.at, step, context) if step else context.analysis.span(fault.at) if fault.at else None,
        (fault.at.text or None) if fault.at else None,
        file,
        line,
        fault.column,
        None if fault.value is None else to_text(fault.value),
    )


def span_of(place: Place | None, step: Step[Any], context: Context) -> Span:
    """In the pipeline's own file. What lies in another is shown at the name of the node that uses it."""
    if not place or step.callers or place.piece is not step.node.model.yaml.piece:
        outermost: Step[Any] = step.outermost
        place = outermost.node.model.name.place
    return context.analysis.span(place)
