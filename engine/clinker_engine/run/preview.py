"""Running a pipeline to see what it does. Nothing is written."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType

from clinker_engine.analysis.graph import Analysis
from clinker_engine.run.context import NO_PIPELINE, Mode, context_for, refusal_of
from clinker_engine.run.dlq.writer import write_dlq
from clinker_engine.run.errors import AbortRun
from clinker_engine.run.executor import Loop
from clinker_engine.run.operators.source import Source
from clinker_engine.run.plan.build import Plan
from clinker_engine.run.trace.builder import TraceBuilder
from clinker_engine.run.trace.causes import by_cause
from clinker_engine.run.trace.model import RowId, RunEvent, Trace
from clinker_engine.run.trace.recording import Noticed, Recording, RecordingPolicy
from clinker_engine.workspace.files import Workspace


def trace_pipeline(
    analysis: Analysis,
    workspace: Workspace,
    *,
    fixtures: Mapping[str, Path] = MappingProxyType({}),
    sample: int | None = None,
) -> Trace:
    """Each source reads at most `sample` rows. Whatever can run does."""
    if not analysis.pipeline:
        return Trace(problem=NO_PIPELINE)
    context = context_for(analysis, workspace, Mode.PREVIEW, fixtures, RecordingPolicy)
    context, policy = context.replace(sample=sample, tracing=True), context.error_policy
    assert isinstance(policy, RecordingPolicy)
    marked: list[RowId] = []
    plan = Plan(context, partial(Recording, marked, policy))
    plan_nodes = [plan_node for plan_node in plan.plan_nodes if isinstance(plan_node, Recording)]
    for plan_node in plan_nodes:
        if plan.exits[plan_node.step.outermost.node.name] is plan_node:
            plan_node.name = plan_node.step.node.name
    Loop(to_the_end=True).run(plan.run_order())

    stops = [(one.step, one.error) for one in policy.noticed if one.fatal]
    for plan_node in plan_nodes:
        if (error := plan_node.error) and not error.only_ours:
            stops.append((plan_node.step, error))
            # What has no row or line to blame is the node's problem, not a finding about the data.
            if (error.row or error.where[1]) and plan_node.step not in policy.doomed:
                policy.noticed.append(Noticed(plan_node.step, error, "failure", fatal=True))
    builder = TraceBuilder(context, policy, marked, plan_nodes)
    nodes = {node.name: builder.node(node) for node in analysis.nodes if analysis.by_name[node.name] is node}
    made = (plan_node.operator for plan_node in plan_nodes if hasattr(plan_node, "operator"))
    read_options = {one.step.name: one.read_options for one in made if isinstance(one, Source)}
    findings, causes = by_cause(map(builder.finding, policy.noticed), read_options, analysis)
    stop = refusal_of(analysis)
    if stops and not stop:
        step, error = min(stops, key=lambda one: one[0].rank)
        stop = context.run_error(error, step)
    if not stop and not any(node.sampled or node.problem for node in nodes.values()):
        try:
            write_dlq(context, plan.source_ranks)
        except AbortRun as excess:
            stop = context.run_error(excess.error)
            findings += (RunEvent("failure", stop, stops_run=True),)
    return Trace(nodes, None if nodes or not stop else stop.message, findings, stop, causes)
