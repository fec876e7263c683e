"""Runs the pipeline of a fixture test on its inputs."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.clock import Clock, stopped_clock
from clinker_engine.run.trace.builder import trace_of
from clinker_engine.run.trace.model import Trace
from clinker_engine.run.trace.recording import RecordedRun, RunRequest
from clinker_engine.values.date_patterns import parse_datetime
from clinker_engine.values.dates import DateTime
from clinker_engine.workspace.fixture_tests import CLOCK, MANIFEST, BrokenTest, FixtureTest, StoredClock
from clinker_lsp.preview.testing.expected_rows import Output, outputs


class Ran(NamedTuple):
    trace: Trace
    outputs: Mapping[str, Output]
    # None if the pipeline reads neither the time nor the run's ids.
    clock: StoredClock | None


def run_test(test: FixtureTest, analysis: Analysis) -> Ran:
    """Raises `BrokenTest` unless the pipeline runs to its end."""
    workspace = analysis.workspace
    fixtures = analysis.settings.fixtures(test.pipeline) | test.fixtures
    clock = _clock(test.clock(workspace))
    run = RecordedRun(RunRequest(analysis, workspace, fixtures, sys.maxsize, tracing=True, clock=clock))
    if unknown := test.fixtures.keys() - run.steps.keys():
        raise BrokenTest(
            f"`{MANIFEST}` has a fixture for `{min(unknown)}`, but the pipeline has no such source"
        )
    trace = whole_trace(run.finish())
    stored = StoredClock(DateTime.text(clock.now, "T"), clock.execution_id, clock.batch_id)
    return Ran(trace, outputs(run, trace), stored if run.context.variables.reads_clock else None)


def whole_trace(run: RecordedRun) -> Trace:
    """Of a run that has finished. Raises `BrokenTest` unless the pipeline ran to its end."""
    trace = trace_of(run)
    problems = (f"`{node.name}`: {node.problem}" for node in trace.nodes.values() if node.problem)
    if reason := trace.problem or (trace.stop and trace.stop.message) or next(problems, None):
        raise BrokenTest(f"the pipeline does not run to its end: {reason}")
    return trace


def _clock(stored: StoredClock | None) -> Clock:
    if not stored:
        return stopped_clock()
    if (now := parse_datetime(stored.now, "%Y-%m-%dT%H:%M:%S%.f")) is None:
        raise BrokenTest(f'in `{CLOCK}`, `now` must be a time like "2024-03-01T09:30:00"')
    return Clock(now, stored.execution_id, stored.batch_id)
